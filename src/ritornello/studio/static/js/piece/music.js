// A version's music, as the roll and the player use it. It never changes, so it is fetched once.

import { interpolate, runningMaximum } from "../core/sorted.js";
import { entryOf, state } from "../core/store.js";
import { fetched, prime, shelve } from "../core/stored.js";

export const secondsAt = ({ clock }, quarters) =>
  interpolate(clock.quarters, clock.seconds, quarters);
export const quartersAt = ({ clock }, seconds) =>
  interpolate(clock.seconds, clock.quarters, seconds);

export const pathOf = (id, version = entryOf("pieces", id).version) =>
  `pieces/${id}/versions/${version}`;

/** What tells a note from the others, before and after it is saved. */
export const keyOf = ({ strip, pitch, start }) =>
  `${strip} ${pitch} ${Math.round(start * 48 + 0.01)}`;

function rows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, i) => {
    const row = {};
    for (const name of names) row[name] = columns[name][i];
    return row;
  });
}

/** The music with these notes, which are in order of start. */
export const withNotes = (music, notes) => ({
  ...music,
  notes,
  reach: runningMaximum(notes.map((note) => note.end)),
  presets: [...new Set(notes.map((note) => note.preset))],
});

function decode(sent) {
  const channels = rows(sent.channels).map((each) => ({
    ...each,
    pan: each.is_seated ? null : each.pan,
  }));
  const length = secondsAt(sent, sent.lines.at(-1));
  return withNotes({ ...sent, channels, length }, rows(sent.notes));
}

const read = async (response) => decode(await response.json());
const versionOf = (id, version) => fetched(pathOf(id, version), { read });

/** `{ value, error }` of a piece's music, with any edits by hand that are on their way. */
export const musicOf = (id) => (state.drafts[id] ? { value: state.drafts[id] } : versionOf(id));

/** The same for the side of a comparison that is heard, and for the one that is not. */
export const heardOf = (id, { other, hearsOther }) =>
  other && hearsOther ? versionOf(id, other) : musicOf(id);
export const unheardOf = (id, desk) =>
  desk.other ? heardOf(id, { ...desk, hearsOther: !desk.hearsOther }) : {};

/** Take in a piece that the server has just made or changed. Returns its entry. */
export function receive({ piece, music }) {
  prime(pathOf(piece.id, music.id), decode(music));
  return shelve("pieces", piece);
}
