// Taking turns. The answer is asked for early in a silence, so it is ready if that is the pause.

import { studio } from "../core/api.js";

export const now = () => performance.now() / 1000;
const ECHO_SECONDS = 0.05;

/** A stroke is `[pitch, start, end, velocity]`, in seconds; one that is held ends at Infinity. */
export class Partner {
  /** All that each player has played in this visit. */
  yours = [];
  answers = [];
  /** The stroke on each key that is down. */
  held = new Map();
  sounding = new Map();
  #phrase = [];
  #reply = [];
  #timers = [];
  #turn = 0;

  /**
   * `respond(phrase)` promises strokes; `sound(pitch, velocity)` gets 0 for a release.
   * `onTurn` gets each phrase and as much as was heard of its answer, once both are over.
   */
  constructor({ respond, sound, pause, onState, onTurn, onFailure }) {
    Object.assign(this, { respond, sound, pause, onState, onTurn, onFailure });
  }

  /** A keyboard with MIDI thru sends the answer's own notes back. */
  isEcho(pitch, velocity) {
    const ours = this.sounding.get(pitch);
    return ours?.[3] === velocity && now() - ours[1] < ECHO_SECONDS;
  }

  press(pitch, velocity, time = now()) {
    this.release(pitch, time);
    this.#fallSilent();
    if (this.#reply.length) this.#endTurn();
    const stroke = [pitch, time, Infinity, velocity];
    this.held.set(pitch, stroke);
    this.#phrase.push(stroke);
    this.yours.push(stroke);
    this.onState("listening");
  }

  release(pitch, time = now()) {
    if (!this.held.has(pitch)) return;
    this.held.get(pitch)[2] = time;
    this.held.delete(pitch);
    if (!this.held.size)
      this.#after(studio.duet.think_after, () => this.#think(time + this.pause()));
  }

  stop() {
    for (const pitch of [...this.held.keys()]) this.release(pitch);
    this.#fallSilent();
    this.#endTurn();
    this.onState("waiting");
  }

  #endTurn() {
    if (this.#phrase.length) this.onTurn({ yours: this.#phrase, answers: this.#reply });
    [this.#phrase, this.#reply] = [[], []];
  }

  #think(overAt) {
    const turn = this.#turn;
    const reply = this.respond(this.#phrase).catch((error) => error);
    this.#after(overAt - now(), async () => {
      const strokes = await reply;
      if (turn !== this.#turn) return;
      if (strokes instanceof Error) {
        this.stop();
        return this.onFailure(strokes);
      }
      for (const [pitch, start, end, velocity] of strokes) {
        if (start) this.#after(start, () => this.#strike(pitch, velocity, end - start));
        else this.#strike(pitch, velocity, end);
      }
      this.onState("answering");
      this.#after(Math.max(0, ...strokes.map((stroke) => stroke[2])) + 0.05, () => this.stop());
    });
  }

  #strike(pitch, velocity, seconds) {
    this.#letGo(pitch);
    const stroke = [pitch, now(), Infinity, velocity];
    this.sounding.set(pitch, stroke);
    this.answers.push(stroke);
    this.#reply.push(stroke);
    this.sound(pitch, velocity);
    this.#after(seconds, () => this.sounding.get(pitch) === stroke && this.#letGo(pitch));
  }

  #letGo(pitch) {
    if (!this.sounding.has(pitch)) return;
    this.sounding.get(pitch)[2] = now();
    this.sounding.delete(pitch);
    this.sound(pitch, 0);
  }

  #fallSilent() {
    this.#turn++;
    this.#timers.splice(0).forEach(clearTimeout);
    for (const pitch of [...this.sounding.keys()]) this.#letGo(pitch);
  }

  #after(seconds, run) {
    this.#timers.push(setTimeout(run, 1000 * seconds));
  }
}
