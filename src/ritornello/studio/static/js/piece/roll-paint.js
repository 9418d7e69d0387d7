// One frame of the piano roll. Its cost rests on what is in view, not on the piece's length.

import { palette } from "../core/canvas.js";
import { countBelow, spanOf } from "../core/sorted.js";
import { state } from "../core/store.js";
import { drumName } from "../core/words.js";
import { isSilent, passageOf } from "./desk.js";
import { keyOf } from "./music.js";

export const GUTTER = 44;
const [FORM_HEIGHT, NUMBERS_HEIGHT, CHORDS_HEIGHT] = [26, 20, 22];
const THEMES = ["theme-a", "theme-b", "theme-c", "theme-d"];
const PARTS = [0, 1, 2, 3, 4, 5, 6].map((n) => `part-${n}`);
const INKS = ["surface", "sunken", "line", "ink", "soft", "accent", "fresh", "ivory", "ebony"];
const colours = palette(...INKS, ...THEMES, ...PARTS);

export const isBlack = (pitch) => [1, 3, 6, 8, 10].includes(pitch % 12);
export const colourOf = (strip) => PARTS[strip % PARTS.length];
/** Sections that share a first letter share a colour. */
export const themeOf = (label) => THEMES[((label.codePointAt(0) ?? 1) + 3) % THEMES.length];

/** Where each lane above the notes begins, and where the last ends. */
export function headOf({ music, onChords }) {
  const numbers = music.sections.length ? FORM_HEIGHT : 0;
  const chords = numbers + NUMBERS_HEIGHT;
  return {
    numbers,
    chords,
    bottom: chords + (onChords || music.has_written_chords ? CHORDS_HEIGHT : 0),
  };
}

export function paint(pen, roll, width, height) {
  const { scrollLeft, scrollTop } = roll.element;
  const { music, scale, top, row } = roll;
  const view = {
    ...{ pen, roll, music, width, height, top, row, colour: colours(), head: headOf(roll) },
    from: scrollLeft / scale,
    to: (scrollLeft + width - GUTTER) / scale,
    x: (quarters) => GUTTER + quarters * scale - scrollLeft,
    y: (index) => top + index * row - scrollTop,
  };
  pen.textBaseline = "middle";
  paintGrid(view);
  const sounding = paintNotes(view);
  paintKeys(view, sounding);
  box(view, "surface", 0, 0, width, top);
  paintForm(view);
  paintNumbers(view);
  if (view.head.chords < top) paintChords(view);
  box(view, "line", 0, top - 1, width, 1);
  pen.save();
  pen.beginPath();
  pen.rect(GUTTER - 1, 0, width, height);
  pen.clip();
  paintMarks(view);
  pen.restore();
}

function box({ pen, colour }, name, x, y, width, height, alpha = 1) {
  Object.assign(pen, { fillStyle: colour[name], globalAlpha: alpha });
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function write({ pen, colour }, name, text, x, y, font = "11px") {
  Object.assign(pen, { fillStyle: colour[name], font: `${font} system-ui, sans-serif` });
  pen.fillText(text, x, y);
}

function* barsIn({ music: { lines }, from, to }) {
  for (let bar = spanOf(lines, from); lines[bar] <= to; bar++) yield bar;
}

function paintGrid(view) {
  const { roll, music, x, y, top, width, height } = view;
  for (let pitch = roll.low; pitch <= roll.high; pitch++) {
    const level = y(roll.high - pitch);
    if (isBlack(pitch)) box(view, "sunken", 0, level, width, view.row, 0.6);
    if (pitch % 12 === 0) box(view, "line", 0, Math.round(level + view.row), width, 1, 0.7);
  }
  if (roll.kit.length) box(view, "line", 0, y(roll.high - roll.low + 1.4), width, 2);
  const { lines, beats } = music;
  for (const bar of barsIn(view)) {
    box(view, "soft", Math.round(x(lines[bar])), top, 1, height, 0.35);
    if (!(beats[bar] * roll.scale >= 12)) continue;
    for (let beat = lines[bar + 1] - beats[bar]; beat > lines[bar] + 1e-3; beat -= beats[bar])
      box(view, "line", Math.round(x(beat)), top, 1, height, 0.45);
  }
}

function paintNumbers(view) {
  const { roll, music, head, x } = view;
  const barWidth = (roll.scale * music.lines.at(-1)) / music.beats.length;
  const every = 2 ** Math.max(Math.ceil(Math.log2(36 / barWidth)), 0);
  for (const bar of barsIn(view)) {
    const [left, number] = [Math.round(x(music.lines[bar])), bar + music.first_bar];
    if (left < GUTTER) continue;
    box(view, "soft", left, head.numbers + 4, 1, head.bottom - head.numbers - 4, 0.35);
    if (bar < music.beats.length && number && (number - 1) % every === 0)
      write(view, "soft", number, left + 5, head.numbers + 11);
  }
}

/** Chords that were only heard in the notes are fainter than those that are written. */
function paintChords(view) {
  const { pen, music, head, x } = view;
  const middle = head.chords + CHORDS_HEIGHT / 2;
  box(view, "sunken", 0, head.chords, view.width, CHORDS_HEIGHT, 0.5);
  write(view, "soft", "Chords", 4, middle, "10px");
  let free = GUTTER;
  for (const { start, label } of music.chords.slice(countBelow(music.chords, view.from, "start"))) {
    if (start > view.to) break;
    if (x(start) < free) continue;
    write(view, music.has_written_chords ? "ink" : "soft", label, x(start) + 4, middle, "600 12px");
    free = x(start) + pen.measureText(label).width + 4;
  }
}

function paintForm(view) {
  const { pen, music, x } = view;
  music.sections.forEach(({ start, label }, i) => {
    const end = music.sections[i + 1]?.start ?? music.lines.at(-1);
    if (end < view.from || start > view.to) return;
    const [left, right] = [Math.max(x(start), GUTTER), Math.min(x(end), view.width + 9)];
    pen.save();
    pen.beginPath();
    pen.roundRect(left + 1, 5, Math.max(right - left - 2, 0), FORM_HEIGHT - 6, 5);
    pen.clip();
    box(view, themeOf(label), left, 0, right - left, FORM_HEIGHT, 0.3);
    write(view, "ink", label.slice(0, 80), left + 8, 16, "600 12px");
    pen.restore();
  });
}

function paintMarks(view) {
  const { music, roll, head, x, y, top, height } = view;
  const edges = (first, last) => [first, last + 1].map((bar) => x(music.lines[bar]));
  const passage = passageOf(roll.desk, music);
  if (music.changed_bars && !state.drafts[roll.id]) {
    const [left, right] = edges(...music.changed_bars.map((number) => number - music.first_bar));
    box(view, "fresh", left, top - 3, right - left, 3);
  }
  if (passage) {
    const [left, right] = edges(passage.first, passage.last);
    box(view, "accent", left, head.numbers + 2, right - left, height, 0.08);
    for (const edge of [left, right])
      box(view, "accent", edge - 0.5, head.numbers + 2, 1, height, 0.7);
  }
  if (roll.preview?.box) {
    const [from, to, first, last] = roll.preview.box;
    box(view, "ink", x(from), y(first), x(to) - x(from), y(last + 1) - y(first), 0.12);
  }
  box(view, "accent", x(roll.playhead) - 1, top, 2, height);
}

const inView = ({ notes, reach }, { from, to }) =>
  notes.slice(countBelow(reach, from), countBelow(notes, to, "start")).filter((n) => n.end >= from);

/** Returns the colour of each row whose key is down. */
function paintNotes(view) {
  const { pen, roll, music, colour, x, y, row, width } = view;
  const { playhead, preview, ghost } = roll;
  const silent = music.strips.map((strip) => isSilent(roll.desk, music, strip));
  const sounding = new Map();
  const outline = (note, owner, swell = 0) => {
    const left = Math.max(x(note.start), 0);
    const length = Math.max(Math.min(x(note.end), width + 9) - left - 1, 4);
    pen.beginPath();
    pen.roundRect(
      left,
      y(roll.rowOf(note, owner)) - swell,
      length,
      Math.max(row - 0.8, 2.5) + 2 * swell,
      2.5,
    );
  };
  Object.assign(pen, { strokeStyle: colour.ink, lineWidth: 1, globalAlpha: 0.55 });
  for (const note of ghost ? inView(ghost, view) : []) {
    outline(note, ghost);
    pen.stroke();
  }
  pen.lineWidth = 1.6;
  const dragged = new Set(preview?.notes);
  for (const note of [...inView(music, view).filter((n) => !preview?.hidden?.has(n)), ...dragged]) {
    const isDown =
      roll.isPlaying && !silent[note.strip] && note.start <= playhead && playhead < note.end;
    const isChosen = roll.editsNotes && (dragged.has(note) || state.chosenNotes.has(keyOf(note)));
    if (isDown) sounding.set(roll.rowOf(note), colourOf(note.strip));
    pen.fillStyle = colour[colourOf(note.strip)];
    pen.globalAlpha =
      isDown || isChosen ? 1 : silent[note.strip] ? 0.18 : Math.min(0.52 + note.velocity / 200, 1);
    outline(note, music, isDown ? 1.5 : 0);
    pen.fill();
    if (isChosen) pen.stroke();
  }
  pen.globalAlpha = 1;
  return sounding;
}

function paintKeys(view, sounding) {
  const { roll, y, row, height } = view;
  const [edge, keys] = [GUTTER - 2, roll.high - roll.low + 1];
  box(view, "surface", 0, 0, GUTTER - 1, height);
  box(view, "ivory", 0, y(0), edge, keys * row);
  for (let index = 0; index < keys; index++) {
    const pitch = roll.high - index;
    if (isBlack(pitch)) box(view, "ebony", 0, y(index + 0.5), edge, 0.5, 0.35);
    else if (!isBlack(pitch + 11)) box(view, "ebony", 0, y(index + 1), edge, 0.5, 0.35);
    const name = sounding.get(index) ?? (isBlack(pitch) && "ebony");
    if (name) box(view, name, 0, y(index), isBlack(pitch) ? 22 : edge, row);
  }
  for (let pitch = 12 * Math.ceil(roll.low / 12); pitch <= roll.high; pitch += 12)
    write(view, "ebony", `C${pitch / 12 - 1}`, 27, y(roll.high - pitch + 0.5) - 1, "9px");
  const names = row >= 8 ? roll.kit.map(drumName) : roll.kit.slice(0, 1).map(() => "Drums");
  names.forEach((name, i) =>
    write(view, "soft", name, 3, y(keys + 1.5 + i) + (row < 8) * 6, "10px"),
  );
  box(view, "line", edge, 0, 1, height);
}
