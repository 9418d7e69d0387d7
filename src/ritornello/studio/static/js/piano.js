// The instrument: one sample for every few keys, retuned to the keys between.

import { request, studio } from "./api.js";
import { attempt } from "./dom.js";
import { clamp } from "./sorted.js";

const DAMPING_SECONDS = 0.07;
const ROOM_SECONDS = 1.4;

export const audio = new AudioContext({ latencyHint: "interactive" });
const output = new GainNode(audio, { gain: 0.8 });
const limiter = new DynamicsCompressorNode(audio, {
  threshold: -8,
  knee: 8,
  ratio: 12,
  attack: 0.002,
});
output.connect(limiter).connect(audio.destination);
output
  .connect(room())
  .connect(new GainNode(audio, { gain: 0.2 }))
  .connect(limiter);

let samples;
export const ready = attempt(async () => {
  samples = await audio.decodeAudioData(await (await request("GET", "piano")).arrayBuffer());
})();

// A browser lets sound start only from a gesture, and a piece may arrive long after its click.
for (const gesture of ["pointerdown", "keydown", "click"])
  addEventListener(gesture, () => audio.resume(), true);

/** Reverberation from dull noise that dies away. */
function room() {
  const buffer = audio.createBuffer(2, ROOM_SECONDS * audio.sampleRate, audio.sampleRate);
  for (const channel of [0, 1]) {
    const wave = buffer.getChannelData(channel);
    for (let i = 1, noise = 0; i < wave.length; i++) {
      noise += 0.25 * (2 * Math.random() - 1 - noise);
      wave[i] = noise * Math.exp((-6.5 * i) / wave.length);
    }
  }
  return new ConvolverNode(audio, { buffer });
}

/** Strike a key at a time on the audio clock. Returns the function that releases it. */
export function strike(pitch, velocity, when = audio.currentTime, onEnded = null) {
  if (!samples) return () => {};
  const { lowest, step, count, seconds } = studio.piano;
  const index = clamp(Math.round((pitch - lowest) / step), 0, count - 1);
  const force = velocity / 127;
  const source = new AudioBufferSourceNode(audio, {
    buffer: samples,
    detune: 100 * (pitch - lowest - step * index),
  });
  const tone = new BiquadFilterNode(audio, {
    frequency: 1200 + 11000 * force ** 2 + 20 * pitch,
    Q: -3,
  });
  const level = new GainNode(audio, { gain: 0.02 + 1.2 * force ** 1.8 });
  const place = new StereoPannerNode(audio, { pan: clamp((pitch - 64) / 90, -1, 1) });
  source.connect(tone).connect(level).connect(place).connect(output);
  source.onended = () => {
    place.disconnect();
    onEnded?.();
  };
  source.start(when, index * seconds, seconds - 0.5);
  let releasedAt = Infinity;
  return (time = audio.currentTime) => {
    if (time >= releasedAt) return;
    releasedAt = time;
    level.gain.setTargetAtTime(0, time, DAMPING_SECONDS);
    source.stop(time < when ? time : time + 7 * DAMPING_SECONDS);
  };
}
