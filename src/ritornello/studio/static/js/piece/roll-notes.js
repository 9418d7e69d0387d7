// The roll's tool for notes: select, add, move, resize and delete, with the mouse or the keys.

import { clamp, countBelow, spanOf } from "../core/sorted.js";
import { formOf, state, update } from "../core/store.js";
import { count } from "../core/words.js";
import { audition } from "../sound/audio.js";
import { placeOf } from "../sound/player.js";
import { isSilent } from "./desk.js";
import { keyOf, musicOf } from "./music.js";
import { isLocked, mend } from "./revising.js";

const EDGE_PIXELS = 7;
const MOST_HEARD = 6;

/** The grid in quarter notes, and the name of the part that new notes go to. */
export const pencil = formOf("pencil", { grid: 0.25, part: "" });
const grid = () => Number(pencil.values.grid);

export function chosenIn({ notes }) {
  const keys = state.chosenNotes;
  const pitches = new Set([...keys].map((key) => Number(key.split(" ")[1])));
  return notes.filter((note) => pitches.has(note.pitch) && keys.has(keyOf(note)));
}

const hear = (notes) =>
  audition(notes.filter((n) => n.start - notes[0].start < 0.1).slice(0, MOST_HEARD));

function choose({ music }, notes) {
  update({ chosenNotes: new Set(notes.map(keyOf)) });
  if (notes.length) pencil.set({ part: music.strips[notes.at(-1).strip].name });
}

function change({ id, music }, verb, old, fresh) {
  if (isLocked(id) || musicOf(id).value !== music || !(old.length || fresh.length)) return;
  const amount = Math.max(old.length, fresh.length);
  return mend(id, `${verb} ${amount > 1 ? count(amount, "note") : "a note"}`, old, fresh);
}

/** A part that is not heard is out of the pointer's reach, so a solo picks one out of a crowd. */
const isInReach = ({ desk, music }, note) => !isSilent(desk, music, music.strips[note.strip]);

function noteAt(roll, { x, quarters, row }) {
  const { notes, reach } = roll.music;
  const slack = 3 / roll.scale;
  const near = notes.slice(
    countBelow(reach, quarters - slack),
    countBelow(notes, quarters + slack, "start"),
  );
  const hits = near.filter(
    (note) => isInReach(roll, note) && roll.rowOf(note) === row && note.end + slack >= quarters,
  );
  const note = hits.findLast((hit) => hit.start <= quarters) ?? hits[0];
  const edge = note && Math.min(EDGE_PIXELS, ((note.end - note.start) * roll.scale) / 3);
  return { note, isEdge: note && x > roll.x(note.end) - edge };
}

/** The notes so many quarters later and semitones higher. A drum goes to the next in the kit. */
function moved(roll, notes, quarters, semitones) {
  const shift = Math.max(quarters, -notes[0].start);
  return notes.map((note) => ({
    ...note,
    start: note.start + shift,
    end: note.end + shift,
    pitch: roll.music.strips[note.strip].is_drum
      ? roll.pitchAt(roll.rowOf(note) - semitones, true)
      : clamp(note.pitch + semitones, 21, 108),
  }));
}

const resized = (notes, quarters) =>
  notes.map((note) => ({
    ...note,
    end: Math.max(note.end + quarters, Math.min(note.start + grid(), note.end)),
  }));

/** A note like its part's nearest, on this row or else at that note's pitch. */
export function addNote(roll, start = placeOf(roll.id), row = undefined) {
  const { strips, notes, lines } = roll.music;
  const named = strips.find(({ name }) => name === pencil.values.part) ?? strips[0];
  const isDrum = row === undefined ? named.is_drum : row > roll.high - roll.low;
  const strip = strips.indexOf([named, ...strips].find((each) => each.is_drum === isDrum));
  const line = lines[spanOf(lines, start)];
  const at = Math.max(line + Math.floor((start - line) / grid() + 0.05) * grid(), 0);
  const own = notes.filter((note) => note.strip === strip);
  const model = own[Math.max(countBelow(own, at + 1e-3, "start") - 1, 0)];
  if (!model) return;
  const length = Math.max(Math.round((model.end - model.start) / grid()), 1) * grid();
  const note = { ...model, start: at, end: at + Math.min(length, 1) };
  if (row !== undefined) note.pitch = roll.pitchAt(row, isDrum);
  else if (keyOf(note) === keyOf(model)) note.pitch = moved(roll, [note], 0, 1)[0].pitch;
  hear([note]);
  roll.reveal(note);
  return change(roll, "Added", [], [note]);
}

export const deleteNotes = (roll) => change(roll, "Deleted", chosenIn(roll.music), []);

function dragNotes(roll, pressed, note, isEdge) {
  const before = chosenIn(roll.music);
  const wasChosen = before.includes(note);
  const notes = wasChosen ? before : pressed.shiftKey ? [...before, note] : [note];
  let pitch = note.pitch;
  notes.sort((a, b) => a.start - b.start);
  choose(roll, notes);
  hear([note]);
  return {
    click: () =>
      wasChosen && choose(roll, pressed.shiftKey ? notes.filter((n) => n !== note) : [note]),
    drag({ quarters, row }) {
      const later = Math.round((quarters - pressed.quarters) / grid()) * grid();
      const fresh = isEdge ? resized(notes, later) : moved(roll, notes, later, pressed.row - row);
      const held = fresh[notes.indexOf(note)];
      if (held.pitch !== pitch) hear([held]);
      pitch = held.pitch;
      roll.preview = { hidden: new Set(notes), notes: fresh };
    },
    drop({ notes: fresh }) {
      const differs = (each, i) => each.pitch !== notes[i].pitch || each.end !== notes[i].end;
      if (fresh.some(differs)) return change(roll, isEdge ? "Resized" : "Moved", notes, fresh);
    },
  };
}

function dragBox(roll, pressed) {
  const before = pressed.shiftKey ? chosenIn(roll.music) : [];
  const ordered = (a, b) => [Math.min(a, b), Math.max(a, b)];
  return {
    click: () => choose(roll, before),
    drag({ quarters, row }) {
      roll.preview = {
        box: [...ordered(pressed.quarters, quarters), ...ordered(pressed.row, row)],
      };
    },
    drop({ box: [from, to, top, bottom] }) {
      const isInside = (note) =>
        note.end > from && note.start < to && roll.rowOf(note) >= top && roll.rowOf(note) <= bottom;
      const inside = roll.music.notes.filter((note) => isInside(note) && isInReach(roll, note));
      choose(roll, [...before, ...inside]);
      hear(inside);
    },
  };
}

/** Select the next or the last note of the same part. */
function step(roll, notes, direction, extending) {
  const { music } = roll;
  const from = notes.at(direction > 0 ? -1 : 0);
  const strip =
    from?.strip ??
    Math.max(
      music.strips.findIndex((s) => s.name === pencil.values.part),
      0,
    );
  const own = music.notes.filter((note) => note.strip === strip);
  const place = from
    ? own.indexOf(from) + direction
    : countBelow(own, placeOf(roll.id) - 1e-3, "start");
  const note = own[clamp(place, 0, own.length - 1)];
  choose(roll, extending ? [...notes, note] : [note]);
  hear([note]);
  roll.reveal(note);
}

export const noteTool = {
  keys:
    "Left and right choose a note; up and down change its pitch. With Ctrl, left and right move " +
    "it, and with Ctrl and Shift, resize it. Enter adds a note, and Delete deletes.",

  cursor(roll, point) {
    const { note, isEdge } = noteAt(roll, point);
    return isEdge ? "ew-resize" : note ? "grab" : "default";
  },

  onPress(roll, pressed) {
    const { note, isEdge } = noteAt(roll, pressed);
    return note ? dragNotes(roll, pressed, note, isEdge) : dragBox(roll, pressed);
  },

  onDoubleClick: (roll, point) =>
    noteAt(roll, point).note || addNote(roll, point.quarters, point.row),

  onKey(roll, { key, shiftKey, ctrlKey, metaKey }) {
    const [notes, isCommand] = [chosenIn(roll.music), ctrlKey || metaKey];
    const across = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const up = { ArrowDown: -1, ArrowUp: 1 }[key];
    if (across && !isCommand) step(roll, notes, across, shiftKey);
    else if ((across || up) && notes.length) {
      const isResizing = across && shiftKey;
      const fresh = isResizing
        ? resized(notes, across * grid())
        : moved(roll, notes, (across ?? 0) * grid(), (up ?? 0) * (shiftKey ? 12 : 1));
      change(roll, isResizing ? "Resized" : "Moved", notes, fresh);
      hear(fresh);
      roll.reveal(fresh[0]);
    } else if (key === "Enter")
      addNote(roll, notes.length ? notes.at(-1).end + grid() / 2 : undefined);
    else if (key === "Delete" || key === "Backspace") deleteNotes(roll);
    else if (key === "Escape") choose(roll, []);
    else if (key === "a" && isCommand)
      choose(
        roll,
        roll.music.notes.filter((note) => isInReach(roll, note)),
      );
    else return false;
    return true;
  },
};
