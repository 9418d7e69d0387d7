// The roll's tool for bars: going to one, choosing a passage, and opening the lane of chords.

import { clamp, spanOf } from "../core/sorted.js";
import { placeOf, seek } from "../sound/player.js";
import { deskOf, loopOf, passageOf, setDesk } from "./desk.js";
import { headOf } from "./roll-paint.js";

const MOVES = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -8,
  PageDown: 8,
  Home: -Infinity,
  End: Infinity,
};
let anchor = 0;

function choose({ id }, bar) {
  const [first, last] = [Math.min(anchor, bar), Math.max(anchor, bar)];
  const { passage } = deskOf(id);
  if (passage?.first !== first || passage.last !== last) setDesk(id, { passage: { first, last } });
}

/** Where bars can be rewritten, going to one chooses it. A loop is left by going outside it. */
function goTo(roll, bar) {
  const { id, music, desk, onChords } = roll;
  const passage = passageOf(desk, music);
  seek(id, music.lines[(anchor = bar)]);
  if (onChords && !loopOf(desk, music)) choose(roll, bar);
  else if (passage && (bar < passage.first || bar > passage.last)) setDesk(id, { passage: null });
}

const isOnChords = (roll, { y }) => roll.onChords && y >= headOf(roll).chords && y < roll.top;

export const barTool = {
  keys: "Arrow keys move by bars, and select them with Shift.",
  cursor: (roll, point) => (isOnChords(roll, point) ? "text" : "crosshair"),

  onPress: (roll, pressed) => ({
    click() {
      if (isOnChords(roll, pressed)) roll.onChords(pressed.bar);
      else if (pressed.shiftKey) choose(roll, pressed.bar);
      else goTo(roll, pressed.bar);
    },
    drag({ bar }) {
      anchor = pressed.bar;
      choose(roll, bar);
    },
  }),

  onKey(roll, { key, shiftKey, ctrlKey, metaKey, altKey }) {
    const { id, music } = roll;
    if (key === "Escape") setDesk(id, { passage: null });
    if (!MOVES[key] || ctrlKey || metaKey || altKey) return false;
    const { first, last } = passageOf(deskOf(id), music) ?? {};
    const here = spanOf(music.lines, placeOf(id));
    if (first === undefined) anchor = here;
    const from = shiftKey && first !== undefined ? (first === anchor ? last : first) : here;
    const bar = clamp(from + MOVES[key], 0, music.beats.length - 1);
    if (shiftKey) choose(roll, bar);
    else goTo(roll, bar);
    return true;
  },
};
