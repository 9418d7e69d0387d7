// How each piece is being listened to. Parts go by name, so this holds from version to version.

import { state, update } from "../core/store.js";

const MOST_DESKS = 30;

export const PLAIN = {
  /** In quarter notes. */
  place: 0,
  /** `{ first, last }`, by index of bar. */
  passage: null,
  /** Null leaves it to the piece, which may be a loop. */
  loops: null,
  speed: 1,
  muted: [],
  soloed: [],
  /** The parts that the model is to leave alone. */
  kept: [],
  /** The version that is being compared with the piece's own. */
  other: null,
  hearsOther: false,
};

export const deskOf = (id) => state.desks[id] ?? PLAIN;

export function setDesk(id, changes) {
  const others = Object.entries(state.desks).filter(([other]) => other !== id);
  const desks = [...others.slice(-MOST_DESKS), [id, { ...deskOf(id), ...changes }]];
  update({ desks: Object.fromEntries(desks) });
}

/** Put a part on one of the desk's lists, or take it off. */
export function toggleOn(id, list, name) {
  const names = deskOf(id)[list];
  setDesk(id, {
    [list]: names.includes(name) ? names.filter((n) => n !== name) : [...names, name],
  });
}

export const isSilent = ({ muted, soloed }, { strips }, { name }) =>
  strips.some((strip) => soloed.includes(strip.name))
    ? !soloed.includes(name)
    : muted.includes(name);

/** As much of the chosen passage as this version has. */
export function passageOf({ passage }, { beats }) {
  if (!passage || passage.first >= beats.length) return null;
  return { first: passage.first, last: Math.min(passage.last, beats.length - 1) };
}

/** The start and end, in quarter notes, of what is played round and round. */
export function loopOf(desk, music) {
  if (!(desk.loops ?? music.is_loop)) return undefined;
  const { first = 0, last = music.beats.length - 1 } = passageOf(desk, music) ?? {};
  return [music.lines[first], music.lines[last + 1]];
}
