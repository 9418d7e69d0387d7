// The Edit screen. Every edit is a new piece in the library, so undo only goes back to its parent.

import { get, pieces, post, studio } from "./api.js";
import {
  button,
  chooser,
  field,
  form,
  intro,
  number,
  options,
  segments,
  select,
  stylePicker,
  temperatureSlider,
  Work,
} from "./controls.js";
import { attempt, dismissFailures, el, fill, isTyping } from "./dom.js";
import { pieceCard } from "./library.js";
import { player, secondsAt } from "./player.js";
import { clamp } from "./sorted.js";
import { Stage } from "./stage.js";
import { count } from "./words.js";

const fromBar = number(0, 1, { required: true });
const toBar = number(0, 1, { required: true });
const hand = segments(
  "Hands",
  [
    ["", "Both"],
    ["left", "Left"],
    ["right", "Right"],
  ],
  "",
);
const newBars = number(1, studio.limits.bars, { value: 8, required: true });
const ending = select([
  ["close", "Finish"],
  ["open", "Leave open"],
]);
const melody = el("select");
const style = stylePicker();
const temperature = temperatureSlider();
const work = new Work();
const undone = [];

const undoButton = button("", "Undo", undo, "undo");
const redoButton = button("", "Redo", redo, "redo");
const stage = new Stage({
  actions: () => [undoButton, redoButton],
  onSelect(first, last) {
    [fromBar.value, toBar.value] = [first, last].map((bar) => bar + stage.piece.first_bar);
    markSelection();
  },
});

function markSelection() {
  const [first, last] = [fromBar, toBar].map((box) => box.valueAsNumber - stage.piece.first_bar);
  const isPassage = first >= 0 && first <= last && last < stage.piece.beats.length;
  stage.roll.select(
    isPassage ? { first, last, hand: ["right", "left"].indexOf(hand.value) } : null,
  );
}

function show(piece, isVersion = false) {
  if (!isVersion) {
    [undone.length, fromBar.value, toBar.value] = [0, "", ""];
    style.choice = { model: piece.settings.model, style: piece.settings.style };
  }
  if (!player.holds(piece)) player.pause();
  [welcome.hidden, tools.disabled] = [true, false];
  [undoButton.disabled, redoButton.disabled] = [!piece.parent, !undone.length];
  stage.show(piece, isVersion);
  for (const box of [fromBar, toBar]) Object.assign(box, { min: piece.first_bar, max: piece.bars });
  const tracks = piece.tracks.map(({ number, name }) => [number, name || `Track ${number}`]);
  fill(melody, options([["", "The top line"], ...(tracks.length > 1 ? tracks : [])]));
  markSelection();
  if (!screen.element.hidden) history.replaceState(null, "", `#edit/${piece.id}`);
}

async function edit(words, action, asked) {
  const old = stage.piece;
  const chosen = { ...style.choice, temperature: temperature.value, ...asked };
  for await (const piece of work.run(words, `pieces/${old.id}/${action}`, chosen)) {
    undone.length = 0;
    show(piece, true);
    // From the bar before, so that the join is heard.
    const bar = clamp(
      (piece.changed_bars?.[0] ?? 0) - piece.first_bar - 1,
      0,
      piece.beats.length - 1,
    );
    await player.play(piece, secondsAt(piece, piece.lines[bar]));
  }
}

async function undo() {
  const { piece } = stage;
  if (!piece?.parent) return;
  const parent = await get(`pieces/${piece.parent}`);
  if (stage.piece !== piece) return;
  undone.push(piece);
  show(parent, true);
}

function redo() {
  if (undone.length) show(undone.pop(), true);
}

function askForTune(file, tunes) {
  const choice = select(tunes.map((tune) => [tune, tune]));
  const open = () => {
    dialog.close();
    return openFile([file], choice.value);
  };
  const dialog = el(
    "dialog",
    { onclose: () => dialog.remove(), "aria-label": "Choose a tune" },
    form(
      ".stack",
      open,
      el("h2", {}, `${file.name} is a book of ${count(tunes.length, "tune")}`),
      field("Tune", choice),
      el(
        ".row",
        {},
        el("button.primary", {}, "Open"),
        button("", "Cancel", () => dialog.close()),
      ),
    ),
  );
  document.body.appendChild(dialog).showModal();
}

/** Add a file, or one tune of a book, to the library, and edit it. */
export async function openFile([file], tune = "") {
  const limit = studio.limits.file_bytes;
  if (file.size > limit)
    throw new Error(`Cannot open ${file.name}. It is larger than the limit of ${limit >> 20} MB.`);
  const piece = await post(`pieces?${new URLSearchParams({ name: file.name, tune })}`, file.slice());
  dismissFailures();
  if (piece.tunes) return askForTune(file, piece.tunes);
  show(piece);
  location.hash = `edit/${piece.id}`;
}

const opener = (selector) =>
  chooser(selector, "Open a file", { accept: studio.endings.join() }, openFile);
const recent = el(".cards");
pieces.addEventListener("change", ({ detail }) => {
  if (!detail) fill(recent, pieces.entries.slice(0, 3).map(pieceCard));
});
const welcome = el(
  ".welcome",
  {},
  intro(
    "Bring a piece",
    `Drop a MIDI, MusicXML or ABC file anywhere, up to ${studio.limits.file_bytes >> 20} MB. Rewrite some bars or one hand, carry it on, or put an accompaniment under a melody.`,
    opener(".primary.large"),
  ),
  recent,
);

const tool = (title, hint, submit, ...controls) =>
  form(".tool", submit, el("h2", {}, title), el("p.hint", {}, hint), controls);

const rewriting = tool(
  "Rewrite",
  "Drag over bars in the roll.",
  () =>
    edit("Rewriting", "rewrite", {
      from_bar: fromBar.valueAsNumber,
      to_bar: toBar.valueAsNumber,
      hand: hand.value || undefined,
    }),
  el(".pair", {}, field("From bar", fromBar), field("To bar", toBar)),
  hand,
  el("button.primary", {}, "Rewrite"),
);
rewriting.oninput = markSelection;

const tools = el(
  "fieldset.tools",
  { disabled: true },
  rewriting,
  tool(
    "Extend",
    "Carry on from the last bar.",
    () =>
      edit(`Adding ${count(newBars.valueAsNumber, "bar")}`, "extend", {
        bars: newBars.valueAsNumber,
        close: ending.value === "open" ? false : undefined,
      }),
    el(".pair", {}, field("New bars", newBars), field("Ending", ending)),
    el("button", {}, "Extend"),
  ),
  tool(
    "Harmonize",
    "Keep a melody, and accompany it anew.",
    () => edit("Harmonizing", "harmonize", { tracks: melody.value || undefined, top_line: true }),
    el(".pair.ending-level", {}, field("Melody", melody), el("button", {}, "Harmonize")),
  ),
  el(".tool", {}, el(".pair", {}, field("Style", style), temperature), opener("")),
);

addEventListener(
  "keydown",
  attempt((event) => {
    const action = { z: event.shiftKey ? redo : undo, y: redo }[event.key?.toLowerCase()];
    if (screen.element.hidden || !action || !(event.ctrlKey || event.metaKey) || isTyping(event))
      return;
    event.preventDefault();
    return action();
  }),
);

export const screen = {
  element: el(
    ".with-panel",
    {},
    el(".panel", {}, tools),
    el(".main", {}, welcome, stage.element, work.element),
  ),
  shows: (piece) => piece.id === stage.piece?.id,
  async enter(id) {
    if (id && id !== stage.piece?.id) show(await get(`pieces/${encodeURIComponent(id)}`));
    if (!stage.piece) await pieces.refresh();
  },
};
