// One frame of the piano roll. Its cost rests on what is in view, not on the piece's length.

import { palette } from "./dom.js";
import { player } from "./player.js";
import { countBelow, spanOf } from "./sorted.js";

export const GUTTER = 38;
const FORM_HEIGHT = 26;
const NUMBERS_HEIGHT = 20;
const THEMES = ["theme-a", "theme-b", "theme-c", "theme-d"];
const colours = palette(
  "surface",
  "sunken",
  "line",
  "ink",
  "soft",
  "accent",
  "right",
  "left",
  "fresh",
  "ivory",
  "ebony",
  ...THEMES,
);

export const isBlack = (pitch) => [1, 3, 6, 8, 10].includes(pitch % 12);

export function paint(pen, roll, scroll, width, height) {
  const { piece, scale, low, high } = roll;
  const top = NUMBERS_HEIGHT + (piece.sections.length ? FORM_HEIGHT : 0);
  const row = (height - top) / (high - low + 1);
  const view = {
    pen,
    roll,
    piece,
    width,
    height,
    top,
    row,
    colour: colours(),
    from: scroll / scale,
    to: (scroll + width - GUTTER) / scale,
    x: (quarters) => GUTTER + quarters * scale - scroll,
    y: (pitch) => top + (high - pitch) * row,
  };
  pen.textBaseline = "middle";
  paintGrid(view);
  paintForm(view);
  paintMarks(view);
  const sounding = paintNotes(view);
  box(view, "accent", view.x(roll.playhead) - 1, top, 2, height);
  paintKeys(view, sounding);
}

function box({ pen, colour }, name, x, y, width, height, alpha = 1) {
  Object.assign(pen, { fillStyle: colour[name], globalAlpha: alpha });
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function write({ pen, colour }, name, text, x, y, font = "11px system-ui, sans-serif") {
  Object.assign(pen, { fillStyle: colour[name], font });
  pen.fillText(text, x, y);
}

function paintGrid(view) {
  const { roll, piece, x, y, top, width, height } = view;
  for (let pitch = roll.low; pitch <= roll.high; pitch++) {
    if (isBlack(pitch)) box(view, "sunken", 0, y(pitch), width, view.row, 0.6);
    if (pitch % 12 === 0) box(view, "line", 0, Math.round(y(pitch - 1)), width, 1, 0.7);
  }
  const { lines, beats, first_bar } = piece;
  const barWidth = (roll.scale * lines.at(-1)) / beats.length;
  const every = 2 ** Math.max(Math.ceil(Math.log2(36 / barWidth)), 0);
  for (let bar = spanOf(lines, view.from); lines[bar] <= view.to; bar++) {
    const left = Math.round(x(lines[bar]));
    box(view, "soft", left, top - NUMBERS_HEIGHT + 4, 1, height, 0.35);
    if (bar === beats.length) break;
    const number = bar + first_bar;
    if (number && (number - 1) % every === 0) write(view, "soft", number, left + 5, top - 9);
    if (beats[bar] * roll.scale < 12) continue;
    for (let beat = lines[bar + 1] - beats[bar]; beat > lines[bar] + 1e-3; beat -= beats[bar]) {
      box(view, "line", Math.round(x(beat)), top, 1, height, 0.45);
    }
  }
  box(view, "line", 0, top - 1, width, 1);
}

/** Sections that share a first letter share a colour. */
export const themeOf = (label) => THEMES[((label.codePointAt(0) ?? 1) + 3) % THEMES.length];

function paintForm(view) {
  const { pen, piece, x } = view;
  piece.sections.forEach(({ start, label }, i) => {
    const end = piece.sections[i + 1]?.start ?? piece.lines.at(-1);
    if (end < view.from || start > view.to) return;
    const [left, right] = [Math.max(x(start), GUTTER), Math.min(x(end), view.width + 9)];
    pen.save();
    pen.beginPath();
    pen.roundRect(left + 1, 5, Math.max(right - left - 2, 0), FORM_HEIGHT - 6, 5);
    pen.clip();
    box(view, themeOf(label), left, 0, right - left, FORM_HEIGHT, 0.3);
    write(view, "ink", label.slice(0, 80), left + 8, 16, "600 12px system-ui, sans-serif");
    pen.restore();
  });
}

function paintMarks(view) {
  const { piece, roll, x, top, height } = view;
  const edges = (first, last) => [first, last + 1].map((bar) => x(piece.lines[bar]));
  if (piece.changed_bars) {
    const [left, right] = edges(...piece.changed_bars.map((number) => number - piece.first_bar));
    box(view, "fresh", left, top - 3, right - left, 3);
    if (!roll.selection) box(view, "fresh", left, top, right - left, height, 0.06);
  }
  if (roll.selection) {
    const [left, right] = edges(roll.selection.first, roll.selection.last);
    box(view, "accent", left, top - NUMBERS_HEIGHT + 2, right - left, height, 0.08);
    for (const edge of [left, right])
      box(view, "accent", edge - 0.5, top - NUMBERS_HEIGHT + 2, 1, height, 0.7);
  }
}

/** Returns the hand on each key that is down. */
function paintNotes({ pen, roll, piece, colour, x, y, row, from, to, width }) {
  const { pitch, start, end, velocity, hand } = piece.notes;
  const { selection, playhead } = roll;
  const chosen = selection && [piece.lines[selection.first], piece.lines[selection.last + 1]];
  const thickness = Math.max(row - 0.8, 2.5);
  const sounding = new Map();
  for (let i = countBelow(roll.reach, from); start[i] <= to; i++) {
    if (end[i] < from) continue;
    const isMuted = player.muted[hand[i]];
    const isDown = roll.isPlaying && !isMuted && start[i] <= playhead && playhead < end[i];
    const isSpared =
      chosen && selection.hand === 1 - hand[i] && start[i] >= chosen[0] && start[i] < chosen[1];
    const name = hand[i] ? "left" : "right";
    const left = Math.max(x(start[i]), 0);
    const length = Math.max(Math.min(x(end[i]), width + 9) - left - 1, 3);
    const swell = isDown ? 1.5 : 0;
    if (isDown) sounding.set(pitch[i], name);
    pen.fillStyle = colour[name];
    pen.globalAlpha =
      isMuted || isSpared ? 0.22 : isDown ? 1 : Math.min(0.52 + velocity[i] / 200, 1);
    pen.beginPath();
    pen.roundRect(left, y(pitch[i]) - swell, length, thickness + 2 * swell, 2.5);
    pen.fill();
  }
  pen.globalAlpha = 1;
  return sounding;
}

function paintKeys(view, sounding) {
  const { roll, y, row, top, height } = view;
  const edge = GUTTER - 2;
  box(view, "surface", 0, 0, GUTTER - 1, height);
  box(view, "ivory", 0, top, edge, height);
  for (let pitch = roll.low; pitch <= roll.high; pitch++) {
    if (isBlack(pitch)) box(view, "ebony", 0, y(pitch) + row / 2, edge, 0.5, 0.35);
    else if (!isBlack(pitch + 11)) box(view, "ebony", 0, y(pitch - 1), edge, 0.5, 0.35);
    const name = sounding.get(pitch) ?? (isBlack(pitch) && "ebony");
    if (name) box(view, name, 0, y(pitch), isBlack(pitch) ? 20 : edge, row);
  }
  for (let pitch = 12 * Math.ceil(roll.low / 12); pitch <= roll.high; pitch += 12) {
    write(
      view,
      "ebony",
      `C${pitch / 12 - 1}`,
      22,
      y(pitch) + row / 2 - 1,
      "9px system-ui, sans-serif",
    );
  }
  box(view, "line", edge, top, 1, height);
}
