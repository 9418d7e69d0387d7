// The one player. It goes on from screen to screen, and fires "change".

import { audio, ready, strike } from "./piano.js";
import { countBelow, interpolate } from "./sorted.js";

const LEAD_SECONDS = 0.04;
const LOOK_AHEAD_SECONDS = 0.8;

export const secondsAt = ({ clock }, quarters) =>
  interpolate(clock.quarters, clock.seconds, quarters);
export const quartersAt = ({ clock }, seconds) =>
  interpolate(clock.seconds, clock.quarters, seconds);

class Player extends EventTarget {
  piece = null;
  isPlaying = false;
  speed = 1;
  muted = [false, false];
  /** The start and end, in seconds, of what is played round and round. */
  loop = null;
  #from = 0;
  #began = 0;
  #next = 0;
  #timer = 0;
  #voices = new Set();
  #lastOnKey = [];

  /** Seconds into the piece. */
  get position() {
    return (
      this.#from + (this.isPlaying ? Math.max(audio.currentTime - this.#began, 0) * this.speed : 0)
    );
  }

  holds(piece) {
    return Boolean(piece) && this.piece?.id === piece.id;
  }

  plays(piece) {
    return this.isPlaying && this.holds(piece);
  }

  async play(piece, from = 0) {
    await ready;
    this.#set(piece, from, true);
  }

  pause() {
    if (this.isPlaying) this.#set(this.piece, this.position, false);
  }

  toggle(piece) {
    if (this.plays(piece)) this.pause();
    else this.play(piece, this.holds(piece) ? this.position : 0);
  }

  seek(piece, seconds) {
    if (this.loop && (seconds < this.loop[0] || seconds >= this.loop[1])) this.loop = null;
    this.#set(piece, seconds, this.plays(piece));
  }

  /** Change `speed`, `muted` or `loop` without losing the place. */
  adjust(changes) {
    const position = this.position;
    Object.assign(this, changes);
    if (this.piece) this.#set(this.piece, position, this.isPlaying);
  }

  #set(piece, from, isPlaying) {
    clearInterval(this.#timer);
    for (const release of this.#voices) release();
    if (!this.holds(piece)) this.loop = null;
    if (this.loop && (from < this.loop[0] || from >= this.loop[1])) from = this.loop[0];
    Object.assign(this, { piece, isPlaying });
    this.#from = from;
    if (isPlaying) this.#start(from, audio.currentTime + LEAD_SECONDS);
    this.dispatchEvent(new Event("change"));
  }

  #start(from, when) {
    clearInterval(this.#timer);
    [this.#from, this.#began] = [from, when];
    this.#next = countBelow(this.piece.notes.on, from - 1e-3);
    this.#timer = setInterval(() => this.#schedule(), 25);
    this.#schedule();
  }

  #schedule() {
    const { pitch, velocity, hand, on, off } = this.piece.notes;
    const end = this.loop?.[1] ?? this.piece.seconds + 0.3;
    const time = (seconds) => this.#began + (seconds - this.#from) / this.speed;
    const horizon = Math.min(this.position + LOOK_AHEAD_SECONDS * this.speed, end - 1e-3);
    for (let i; on[(i = this.#next)] < horizon; this.#next++) {
      if (this.muted[hand[i]]) continue;
      this.#lastOnKey[pitch[i]]?.(time(on[i]));
      const release = strike(pitch[i], velocity[i], time(on[i]), () =>
        this.#voices.delete(release),
      );
      release(time(Math.min(Math.max(off[i], on[i] + 0.03), end)));
      this.#voices.add((this.#lastOnKey[pitch[i]] = release));
    }
    if (!this.loop && this.position >= end) this.#set(this.piece, 0, false);
    else if (this.loop && time(end) < audio.currentTime + 2 * LEAD_SECONDS) {
      this.#start(this.loop[0], Math.max(time(end), audio.currentTime));
    }
  }
}

export const player = new Player();
