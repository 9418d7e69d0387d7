// The page's own sound: one audio context, and instruments that load when they are first wanted.

import { update } from "../core/store.js";
import { fetched } from "../core/stored.js";
import { createOutput, readTones, strike } from "./sampler.js";

const AUDITION_SECONDS = 0.35;
export const PIANO = 0;

export const audio = new AudioContext({ latencyHint: "interactive" });
audio.onstatechange = () => update();
// A download is normalised. Here a limiter keeps a loud piece from clipping.
const limiter = new DynamicsCompressorNode(audio, {
  threshold: -6,
  knee: 6,
  ratio: 16,
  attack: 0.002,
});
limiter.connect(audio.destination);
export const output = createOutput(limiter);

// A browser lets sound start only from a gesture, and a piece may arrive long after its click.
for (const gesture of ["pointerdown", "keydown", "click"])
  addEventListener(gesture, () => void audio.resume(), true);

/** `{ value, error }`, as `fetched` gives them. */
export const tonesOf = (preset) => fetched(`tones/${preset}`, { read: readTones });

/** Sound a note now, until its `release`. Nothing comes back while its instrument is loading. */
export function press(note) {
  const { value } = tonesOf(note.preset ?? PIANO);
  return value && strike(output, value, note, audio.currentTime);
}

export function audition(notes) {
  for (const note of notes) press(note)?.release(audio.currentTime + AUDITION_SECONDS);
}
