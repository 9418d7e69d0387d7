// The Edit screen. Every edit, by hand or by the model, is a new version of the piece.

import { task } from "../core/actions.js";
import { Failure, post, studio } from "../core/api.js";
import { styleValue } from "../core/choices.js";
import {
  button,
  chooser,
  field,
  form,
  iconButton,
  intro,
  segments,
  select,
  text,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { clamp, spanOf } from "../core/sorted.js";
import { entryOf, go, state, update } from "../core/store.js";
import { count, drumName, pitchName } from "../core/words.js";
import { pieceCard } from "../piece/card.js";
import { deskOf, passageOf, setDesk } from "../piece/desk.js";
import { history } from "../piece/history.js";
import { musicOf, receive } from "../piece/music.js";
import { redo, undo } from "../piece/revising.js";
import { roll } from "../piece/roll.js";
import { addNote, chosenIn, deleteNotes, pencil } from "../piece/roll-notes.js";
import { headOf } from "../piece/roll-paint.js";
import { focusStage, stage } from "../piece/stage.js";
import { editing, rewrite, tools } from "./tools.js";

const MODES = [
  ["bars", "Choose bars"],
  ["notes", "Edit notes"],
];
const GRIDS = [4, 8, 12, 16, 24, 32].map((part) => [
  4 / part,
  part % 3 ? `1/${part}` : `1/${(2 * part) / 3} triplet`,
]);
const piece = () => entryOf("pieces", state.editing);

/** Add a file, or one tune of a book, to the library, and edit it. */
export async function openFile([file], tune = "") {
  const limit = studio.limits.file_bytes;
  if (!file) return;
  if (file.size > limit)
    throw new Failure(
      `Cannot open ${file.name}. It is larger than the limit of ${limit >> 20} MB.`,
    );
  const path = `pieces?${new URLSearchParams({ name: file.name, tune })}`;
  const opened = await task("file", `Opening ${file.name}`, () => post(path, file.slice()));
  if (opened.tunes) update({ book: { file, tunes: opened.tunes, tune: opened.tunes[0] } });
  else go(`edit/${receive(opened).id}`);
}

/** Asks which tune of a book to open. */
export function bookDialog() {
  const { file, tunes, tune } = state.book;
  const close = () => update({ book: null });
  const open = () => {
    close();
    return openFile([file], tune);
  };
  queueMicrotask(() => document.querySelector("dialog:not([open])")?.showModal());
  return el(
    "dialog",
    { onclose: close, "aria-label": "Choose a tune" },
    form(
      ".stack",
      open,
      el("h2", {}, `${file.name} is a book of ${count(tunes.length, "tune")}`),
      field(
        "Tune",
        select(tunes, { value: tune, set: (tune) => update({ book: { file, tunes, tune } }) }),
      ),
      el(".row", {}, el("button.primary", {}, "Open"), button("", "Cancel", close)),
    ),
  );
}

function openChords(id, music, bar) {
  const chosen = passageOf(deskOf(id), music);
  const { first, last } =
    chosen && bar >= chosen.first && bar <= chosen.last ? chosen : { first: bar, last: bar };
  const start = music.chart[first] || first === music.beats.length - 1 ? first : first + 1; // an upbeat has no chord
  const passage = { first: start, last: Math.max(start, last) };
  setDesk(id, { passage });
  editing.set({ tool: "Rewrite" });
  update({
    chordEntry: { ...passage, text: music.chart.slice(start, passage.last + 1).join(" | ") },
  });
  queueMicrotask(() => document.querySelector(".chord-entry input").select());
}

/** Typed over the lane of chords. More bars than were chosen carry on into the next. */
function chordEntry(id, music) {
  const entry = state.chordEntry;
  const close = () => update({ chordEntry: null });
  const apply = async () => {
    const typed = entry.text.split("|").filter((bar) => bar.trim()).length;
    const passage = {
      first: entry.first,
      last: clamp(entry.first + typed - 1, entry.last, music.beats.length - 1),
    };
    setDesk(id, { passage });
    await rewrite(id, music, passage, entry.text);
    close();
  };
  const bound = { value: entry.text, set: (text) => update({ chordEntry: { ...entry, text } }) };
  const left = clamp(
    roll.x(music.lines[entry.first]),
    4,
    Math.max(roll.element.clientWidth - 340, 4),
  );
  const style = { left: `${left}px`, top: `${headOf({ music }).chords - 4}px` };
  return el(
    ".chord-entry",
    { style, onkeydown: ({ key }) => void (key === "Escape" && close()) },
    form(
      ".row",
      apply,
      text(bound, { "aria-label": "Chords", required: true, spellcheck: false }),
      el("button.primary.small", {}, "Follow"),
      iconButton("close", "Leave the chords", close),
    ),
    el("p.hint", {}, "Such as Am | F G7. The ticked parts follow them."),
  );
}

function noteTools(music) {
  const notes = chosenIn(music);
  const names = music.strips.map(({ name }) => name);
  const part = {
    ...pencil.bind("part"),
    value: names.find((name) => name === pencil.values.part) ?? names[0],
  };
  const describe = ({ pitch, start, strip }) =>
    `${(music.strips[strip].is_drum ? drumName : pitchName)(pitch)}, bar ${spanOf(music.lines, start) + music.first_bar}`;
  const thenRoll = (run) => () => {
    focusStage();
    run(roll);
  };
  return [
    select(names, part, { "aria-label": "Part for new notes", title: "Part for new notes" }),
    select(GRIDS, pencil.bind("grid"), { "aria-label": "Grid", title: "Grid" }),
    iconButton("plus", "Add a note", thenRoll(addNote)),
    iconButton("trash", "Delete the chosen notes", thenRoll(deleteNotes), {
      disabled: !notes.length,
    }),
    el(
      "span.hint",
      { role: "status" },
      notes.length
        ? `${notes.length > 1 ? count(notes.length, "note") : describe(notes[0])}. ↑↓ change the pitch; Ctrl ←→ move.`
        : "Drag a note, or its end. Double-click to add one.",
    ),
  ];
}

function powers(id, music) {
  const editsNotes = editing.values.mode === "notes" && !deskOf(id).other;
  return {
    editsNotes,
    onChords: (bar) => openChords(id, music, bar),
    overlay: state.chordEntry && chordEntry(id, music),
    toolbar: el(
      ".toolbar",
      {},
      segments("Tool", MODES, editing.bind("mode")),
      editsNotes
        ? noteTools(music)
        : el("span.hint", {}, "Drag over bars to rewrite or loop them."),
    ),
  };
}

const opener = (selector) =>
  chooser(selector, "Open a file", { accept: studio.endings.join() }, openFile);

const welcome = () =>
  el(
    ".page-of.welcome",
    {},
    intro(
      "Bring a piece",
      `Drop a MIDI, MusicXML or ABC file anywhere, up to ${studio.limits.file_bytes >> 20} MB. Mend a note, change the chords, rewrite some bars, add parts, or carry it on.`,
      opener(".primary.large"),
    ),
    el(
      ".cards",
      {},
      state.pieces.slice(0, 3).map((each) => pieceCard(each)),
    ),
  );

function view() {
  if (!piece()) return welcome();
  const { id, parent, undone } = piece();
  const music = musicOf(id).value ?? (roll.id === id && roll.music);
  const [isBusy, isUnsaved] = [Boolean(state.jobs[id]), Boolean(state.drafts[id])];
  const actions = [
    iconButton("undo", "Undo", () => undo(id), {
      repeats: true,
      disabled: isBusy || !(parent || isUnsaved),
    }),
    iconButton("redo", "Redo", () => redo(id), {
      repeats: true,
      disabled: isBusy || isUnsaved || !undone.length,
    }),
  ];
  return el(
    ".with-panel",
    { key: id },
    el(
      ".panel.editing",
      {},
      music && tools(id, music),
      history(piece()),
      el("div", {}, opener("")),
    ),
    el(".main", {}, stage(piece(), { actions, editing: (shown) => powers(id, shown) })),
  );
}

addEventListener("keydown", (event) => {
  const action = { z: event.shiftKey ? redo : undo, y: redo }[event.key?.toLowerCase()];
  const isInText = event.target.matches?.("input:not([type]), [type=search]");
  if (
    state.screen !== "edit" ||
    !piece() ||
    !action ||
    !(event.ctrlKey || event.metaKey) ||
    isInText
  )
    return;
  event.preventDefault();
  action(state.editing);
});

export const screen = {
  title: "Edit",
  view,
  onStage: () => state.editing,
  enter(id) {
    if (!id || id === state.editing) return;
    const { tool, mode } = editing.values;
    const { model, style } = entryOf("pieces", id)?.settings ?? {};
    editing.reset({ tool, mode, style: styleValue({ model, style: style?.split("=")[0] }) });
    update({ editing: id, chosenNotes: new Set(), chordEntry: null });
    if (!piece()) throw new Failure("That piece is not in the library. It may be in the trash.");
  },
};
