// The one player. It follows the store: whatever `state.playing` names is heard as it now stands.

import { notify } from "../core/actions.js";
import { countBelow } from "../core/sorted.js";
import { entryOf, state, update } from "../core/store.js";
import { forgetFailures } from "../core/stored.js";
import { deskOf, isSilent, loopOf, PLAIN, setDesk } from "../piece/desk.js";
import { heardOf, quartersAt, secondsAt } from "../piece/music.js";
import { audio, output, tonesOf } from "./audio.js";
import { playNote } from "./sampler.js";

const LEAD_SECONDS = 0.04;
const LOOK_AHEAD_SECONDS = 0.8;
const RINGING_SECONDS = 0.5;

/** One stretch of playing, at one speed and with one loop. Its own times are in seconds. */
class Run {
  #lap = 0;
  #strips = [];

  constructor({ id, music, tones, speed, loop, side }, from, voices) {
    const [start, end] = loop ?? [0, music.length];
    Object.assign(this, { id, music, tones, speed, loop, side, start, end, voices });
    this.from = from >= start - 1e-3 && from < end ? from : start;
    this.began = audio.currentTime + LEAD_SECONDS;
    this.next = countBelow(music.notes, this.from - 1e-3, "on");
    this.timer = setInterval(() => this.schedule(), 40);
  }

  get elapsed() {
    return this.from + Math.max(audio.currentTime - this.began, 0) * this.speed;
  }

  get place() {
    const { elapsed, start, end, loop, music } = this;
    const seconds = loop && elapsed > end ? start + ((elapsed - end) % (end - start)) : elapsed;
    return quartersAt(music, Math.min(seconds, end));
  }

  mix(desk) {
    this.music.strips.forEach((strip, i) => {
      const gain = isSilent(desk, this.music, strip) ? 0 : 1;
      if (!this.#strips[i]) (this.#strips[i] = new GainNode(audio, { gain })).connect(output);
      else this.#strips[i].gain.setTargetAtTime(gain, audio.currentTime, 0.01);
    });
  }

  /** Sound the long notes that began before this run did. */
  catchUp() {
    const place = quartersAt(this.music, this.from);
    for (const note of this.music.notes.slice(Math.max(this.next - 200, 0), this.next))
      if (note.end > place + 0.5 && note.off > this.from) this.#play(note, this.from);
  }

  schedule() {
    const { music, start, end, loop } = this;
    const horizon = this.elapsed + LOOK_AHEAD_SECONDS * this.speed;
    for (;;) {
      const note = music.notes[this.next];
      const isPast = !note || note.on >= end - 1e-3;
      if ((isPast ? end : note.on) + this.#lap * (end - start) > horizon || (isPast && !loop))
        break;
      if (isPast)
        [this.#lap, this.next] = [this.#lap + 1, countBelow(music.notes, start - 1e-3, "on")];
      else this.#play(music.notes[this.next++]);
    }
    this.voices = this.voices.filter((voice) => !voice.isOver());
    if (!loop && this.elapsed > end + RINGING_SECONDS) pause(0);
  }

  #play(note, from = note.on) {
    const shift = this.#lap * (this.end - this.start) - this.from;
    const timeOf = (seconds) => Math.max(this.began + (seconds + shift) / this.speed, 0);
    const [strip, until] = [this.#strips[note.strip], this.loop ? this.end : Infinity];
    this.voices.push(
      playNote(strip, this.tones.get(note.preset), this.music, note, timeOf, from, until),
    );
  }

  /** Returns the voices that are left to ring. */
  halt(letsRing = false) {
    clearInterval(this.timer);
    const rings = (voice) => letsRing && voice.when < audio.currentTime + LEAD_SECONDS;
    for (const voice of this.voices) if (!rings(voice)) voice.stop();
    return this.voices.filter(rings);
  }
}

let run = null;

/** In quarter notes. */
export const placeOf = (id) => (run?.id === id ? run.place : deskOf(id).place);

export function pause(place = run?.place) {
  if (run) setDesk(run.id, { place });
  run?.halt();
  run = null;
  if (state.playing) update({ playing: null });
}

export function play(id, place = placeOf(id)) {
  pause();
  forgetFailures();
  setDesk(id, { place });
  update({ playing: id });
}

export const toggle = (id) => (state.playing === id ? pause() : play(id));

export const seek = (id, place) =>
  state.playing === id ? play(id, place) : setDesk(id, { place });

/** Only the piece that is `onStage` is muted, slowed or looped: no such setting acts unseen. */
export function follow(onStage) {
  const id = state.playing;
  if (!id) return;
  if (!entryOf("pieces", id)) return pause();
  const desk = id === onStage ? deskOf(id) : PLAIN;
  const { value: music, error } = heardOf(id, desk);
  const loads = new Map(music?.presets.map((preset) => [preset, tonesOf(preset)]));
  const failure = error ?? [...loads.values()].find((load) => !load.value && load.error)?.error;
  if (failure) {
    pause();
    return notify(`It cannot be played. ${failure.message}`, { isFailure: true });
  }
  if (!music || ![...loads.values()].every((load) => load.value)) return;
  const loop = loopOf(desk, music)?.map((quarters) => secondsAt(music, quarters));
  const isAlike = run && run.speed === desk.speed && run.side === desk.hearsOther;
  if (isAlike && run.music === music && String(run.loop) === String(loop)) return run.mix(desk);
  // An edit is taken up in stride: what sounds goes on, and the clock does not stop.
  const tones = new Map([...loads].map(([preset, load]) => [preset, load.value]));
  const from = secondsAt(music, placeOf(id)) + (run ? LEAD_SECONDS * desk.speed : 0);
  const voices = run?.halt(isAlike) ?? [];
  run = new Run({ id, music, tones, speed: desk.speed, loop, side: desk.hearsOther }, from, voices);
  audio.resume();
  run.mix(desk);
  if (!isAlike) run.catchUp();
  run.schedule();
}

addEventListener("pagehide", () => pause());
