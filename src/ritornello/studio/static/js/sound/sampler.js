// Playing a SoundFont's tones as `render/sound/sampler.py` does, but for its slow oscillators.

import { studio } from "../core/api.js";

const { rate, velocity_step, fields } = studio.tones;
const RANGE = (96 / 20) * Math.LN10; // an envelope falls by 96 dB
const SILENT = 0.7; // of that fall
const ROOM_SECONDS = 1.6;
const STOPPING_SECONDS = 0.25;

/** One instrument: its wave, and the tones for each key and step of velocity. */
export async function readTones(response) {
  const data = await response.arrayBuffer();
  const numbers = new Float64Array(data, 8, new Float64Array(data, 0, 1)[0] * fields.length);
  const points = new Int16Array(data, 8 + numbers.byteLength);
  const buffer = new AudioBuffer({ length: points.length, sampleRate: rate });
  buffer.getChannelData(0).set(points);
  const strikes = [];
  for (let row = 0; row < numbers.length; row += fields.length) {
    const tone = {};
    fields.forEach((name, i) => (tone[name] = numbers[row + i]));
    (strikes[tone.strike] ??= []).push(tone);
  }
  return { buffer, strikes };
}

/** Where voices go: through a room, and on to `destination`. */
export function createOutput(destination) {
  const { context } = destination;
  const output = new GainNode(context, { gain: 0.9 });
  const buffer = context.createBuffer(2, ROOM_SECONDS * context.sampleRate, context.sampleRate);
  let seed = 1; // so that the room is always the same
  for (const channel of [0, 1]) {
    const wave = buffer.getChannelData(channel);
    for (let i = 1, noise = 0; i < wave.length; i++) {
      seed = (48271 * seed) % (2 ** 31 - 1);
      noise += 0.25 * (seed / 2 ** 30 - 1 - noise);
      wave[i] = noise * Math.exp((-6.9 * i) / wave.length);
    }
  }
  output.connect(destination);
  output
    .connect(new ConvolverNode(context, { buffer }))
    .connect(new GainNode(context, { gain: 0.25 }))
    .connect(destination);
  return output;
}

/**
 * Strike a note at a time on the output's clock. `settings` are its channel's, from that time on.
 * It sounds until `release`, unless it dies away first; `stop` cuts it short.
 */
export function strike(output, tones, note, when, settings = [{ time: when, gain: 1, cents: 0 }]) {
  const { pitch, velocity, gain = 1, seat = 0 } = note;
  const step = Math.floor(velocity / velocity_step);
  const force = gain * (velocity / ((step + 0.5) * velocity_step)) ** 2;
  const voices = (tones.strikes[(pitch * 128) / velocity_step + step] ?? []).map((tone) =>
    voice(output, tones.buffer, tone, when, force, settings[0].pan ?? seat, settings),
  );
  const now = () => output.context.currentTime;
  return {
    when,
    release: (time = now()) => voices.forEach((each) => each.fade(time)),
    stop: () => voices.forEach((each) => each.fade(now(), STOPPING_SECONDS)),
    isOver: () => voices.every((each) => each.hasEnded),
  };
}

function voice(output, buffer, tone, when, force, pan, settings) {
  const { context } = output;
  const source = new AudioBufferSourceNode(context, {
    buffer,
    loop: tone.looping > 0,
    loopStart: tone.loop_start / rate,
    loopEnd: tone.loop_end / rate,
  });
  const stages = (prefix) => {
    let time = when;
    return ["delay", "attack", "hold"].map((stage) => (time += tone[prefix + stage] / rate));
  };
  /** Take a frequency, or a speed, up by so many cents and back as the tone's sweep says. */
  const sweep = (parameter, base, cents) => {
    const [begin, peak, held] = stages("sweep_");
    const at = (share) => Math.min(base * 2 ** ((cents * share) / 1200), 0.45 * context.sampleRate);
    parameter.value = at(0);
    if (!cents) return;
    const settled = held + (tone.sweep_decay / rate) * tone.sweep_sustain;
    parameter.setValueAtTime(at(0), begin).exponentialRampToValueAtTime(at(1), peak);
    parameter.setValueAtTime(at(1), held);
    parameter.exponentialRampToValueAtTime(at(1 - tone.sweep_sustain), settled);
  };
  sweep(source.playbackRate, 2 ** (tone.cents / 1200), tone.sweep_to_pitch);
  const chain = [source];
  if (tone.cutoff < 13500 || tone.sweep_to_cutoff < 0) {
    chain.push(new BiquadFilterNode(context, { Q: 20 * Math.log10(tone.resonance) }));
    sweep(chain[1].frequency, 8.176 * 2 ** (tone.cutoff / 1200), tone.sweep_to_cutoff);
  }

  const [envelope, level] = [0, 0].map((gain) => new GainNode(context, { gain }));
  const [begin, peak, held] = stages("");
  envelope.gain.setValueAtTime(0, begin).linearRampToValueAtTime(1, peak).setValueAtTime(1, held);
  const settled = held + (tone.decay / rate) * tone.sustain;
  envelope.gain.exponentialRampToValueAtTime(Math.exp(-RANGE * tone.sustain), settled);
  for (const { time, gain, cents } of settings) {
    level.gain.setValueAtTime(force * tone.gain * gain, time);
    if (cents || time > when) source.detune.setValueAtTime(cents, time);
  }
  const place = new StereoPannerNode(context, { pan: pan + tone.pan * (1 - Math.abs(pan)) });
  [...chain, envelope, level, place, output].reduce((from, to) => from.connect(to));
  source.start(begin, tone.start / rate, ...(source.loop ? [] : [(tone.end - tone.start) / rate]));

  let silentAt = Infinity;
  const own = {
    hasEnded: false,
    fade(time, seconds = tone.release / rate) {
      if (time + SILENT * seconds >= silentAt) return;
      silentAt = time < when ? time : time + SILENT * seconds;
      level.gain.cancelScheduledValues(time + 1e-4).setTargetAtTime(0, time, seconds / RANGE);
      source.stop(silentAt);
    },
  };
  source.onended = () => {
    place.disconnect();
    own.hasEnded = true;
  };
  return own;
}

/** Play one of a piece's notes. `timeOf` turns the piece's seconds into the output's. */
export function playNote(
  output,
  tones,
  { channels },
  note,
  timeOf,
  from = note.on,
  until = Infinity,
) {
  const off = note.off < 0 ? Infinity : Math.min(note.off, until);
  const settings = [];
  for (let i = note.setting; i <= note.last_setting; i++) {
    const time = Math.max(channels[i].time, from);
    if (settings.length && time > Math.min(note.off, until)) break;
    settings.push({ ...channels[i], time: timeOf(settings.length ? time : from) });
  }
  const struck = strike(output, tones, note, timeOf(from), settings);
  if (off < Infinity) struck.release(timeOf(Math.max(off, from + 0.01)));
  return struck;
}
