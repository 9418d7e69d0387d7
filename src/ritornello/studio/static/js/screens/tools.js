// What the model can do to the piece in Edit.

import { notify } from "../core/actions.js";
import { Failure, studio } from "../core/api.js";
import {
  BUILT_IN,
  choiceField,
  partsField,
  styleField,
  styleOf,
  temperatureField,
} from "../core/choices.js";
import {
  captioned,
  checkbox,
  committed,
  field,
  form,
  hint,
  number,
  pair,
  select,
  text,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { clamp } from "../core/sorted.js";
import { formOf, go, state } from "../core/store.js";
import { barsName, count } from "../core/words.js";
import { deskOf, passageOf, setDesk, toggleOn } from "../piece/desk.js";
import { musicOf } from "../piece/music.js";
import { askModel } from "../piece/revising.js";
import { focusStage } from "../piece/stage.js";
import { play } from "../sound/player.js";

/** All but the open tool belongs to one piece, and starts afresh with the next. */
export const editing = formOf("edit", {
  ...{ tool: "Rewrite", mode: "bars", style: BUILT_IN, temperature: studio.temperature },
  ...{ chords: "", parts: "", texture: "", bars: 8, ending: "close", variations: 2, melody: null },
});

async function edit(id, words, action, asked) {
  const { style, temperature } = editing.values;
  focusStage();
  const piece = await askModel(id, words, action, { ...styleOf(style), temperature, ...asked });
  if (!piece) return;
  if (state.screen !== "edit" || state.editing !== id) {
    const open = { label: "Open", run: () => go(`edit/${id}`) };
    return notify(`“${piece.name}” has a new version.`, { action: open });
  }
  // From the bar before, so that the join is heard.
  const { lines, first_bar, beats } = musicOf(id).value;
  play(id, lines[clamp((piece.changed_bars?.[0] ?? 0) - first_bar - 1, 0, beats.length - 1)]);
}

const written = (id, { strips }) =>
  strips.flatMap(({ name }, index) => (deskOf(id).kept.includes(name) ? [] : [index]));

const wholeOr = (id, music) =>
  passageOf(deskOf(id), music) ?? { first: 0, last: music.beats.length - 1 };

export function rewrite(id, music, { first, last }, chords) {
  const [from_bar, to_bar] = [first, last].map((bar) => bar + music.first_bar);
  const asked = {
    from_bar,
    to_bar,
    strips: written(id, music),
    chords: chords.trim() || undefined,
  };
  return edit(id, `Rewriting ${barsName(from_bar, to_bar)}`, "rewrite", asked);
}

function partsToWrite(id, { strips }) {
  const box = ({ name }) =>
    checkbox(name, {
      value: !deskOf(id).kept.includes(name),
      set: () => toggleOn(id, "kept", name),
    });
  return (
    strips.length > 1 &&
    captioned("Write these parts, and keep the others", el(".checks", {}, strips.map(box)))
  );
}

function barField(id, music, label, end) {
  const passage = wholeOr(id, music);
  const set = (typed) => {
    const bar = clamp(Math.round(typed) - music.first_bar, 0, music.beats.length - 1);
    const [first, last] = [Math.min(passage.first, bar), Math.max(passage.last, bar)];
    setDesk(id, { passage: typed === "" ? null : { first, last, [end]: bar } });
  };
  const properties = { type: "number", min: music.first_bar, max: music.bars };
  return field(
    label,
    committed("input", label, { value: passage[end] + music.first_bar, set }, properties),
  );
}

const chordsField = (placeholder) =>
  field("Over these chords", text(editing.bind("chords"), { placeholder, spellcheck: false }));
const overChords = () => ({ chords: editing.values.chords.trim() || undefined });
const textureField = () => choiceField("Texture", "texture", editing.bind("texture"));
const accompaniment = () => ({
  ...overChords(),
  parts: editing.values.parts || undefined,
  texture: editing.values.texture || undefined,
});

/** The name of the part that is the melody, or "" for the top line. */
function melodyOf({ strips, tune }) {
  const { melody } = editing.values;
  return melody === "" || strips.some(({ name }) => name === melody)
    ? melody
    : (strips[tune]?.name ?? "");
}

const TOOLS = {
  Rewrite: (id, music) => {
    const { first, last } = wholeOr(id, music);
    return {
      about: "Drag over bars in the roll, or click its lane of chords to change those.",
      fields: [
        pair(barField(id, music, "From bar", "first"), barField(id, music, "To bar", "last")),
        partsToWrite(id, music),
        chordsField("Any"),
      ],
      label: `Rewrite ${barsName(first + music.first_bar, last + music.first_bar)}`,
      run: () => rewrite(id, music, wholeOr(id, music), editing.values.chords),
    };
  },
  "Add parts": (id) => ({
    about: "Keep everything, and write more to go with it.",
    fields: [
      partsField("New parts", "Choose…", editing.bind("parts")),
      pair(textureField(), chordsField("Its own")),
    ],
    label: "Add",
    run() {
      if (!editing.values.parts) throw new Failure("Choose the instruments to add.");
      return edit(id, "Adding parts", "add", accompaniment());
    },
  }),
  Harmonize: (id, music) => {
    const lines = music.strips.filter(({ is_drum }) => !is_drum);
    const melody = { value: melodyOf(music), set: editing.bind("melody").set };
    const track = lines.find(({ name }) => name === melody.value)?.track;
    const tracks = track === undefined ? undefined : [track + 1];
    return {
      about: "Keep only the melody, and accompany it anew.",
      fields: [
        field("Melody", select([["", "The top line"], ...lines.map(({ name }) => name)], melody)),
        partsField("Accompanied by", "Piano", editing.bind("parts")),
        pair(textureField(), chordsField("Any")),
      ],
      run: () =>
        edit(id, "Harmonizing", "harmonize", { ...accompaniment(), tracks, top_line: true }),
    };
  },
  Extend: (id, music) => ({
    about: "Carry on from the last bar.",
    fields: [
      pair(
        field("New bars", number(1, studio.limits.bars, editing.bind("bars"), { required: true })),
        field(
          "Ending",
          select(
            [
              ["close", "Finish"],
              ["open", "Leave open"],
            ],
            editing.bind("ending"),
          ),
        ),
      ),
      partsToWrite(id, music),
      chordsField("Any"),
    ],
    run() {
      const [bars, close] = [
        Number(editing.values.bars),
        editing.values.ending === "open" ? false : undefined,
      ];
      return edit(id, `Adding ${count(bars, "bar")}`, "extend", {
        bars,
        close,
        strips: written(id, music),
        ...overChords(),
      });
    },
  }),
  Vary: (id) => ({
    about: "Follow the piece with variations, on the same phrases and harmony.",
    fields: field("Variations", number(1, 8, editing.bind("variations"), { required: true })),
    run: () =>
      edit(id, "Writing variations", "vary", { variations: Number(editing.values.variations) }),
  }),
};

/** One tool is open at a time. */
export function tools(id, music) {
  const tool = ([name, describe]) => {
    const isOpen = name === editing.values.tool;
    const { about, fields, label = name, run } = isOpen ? describe(id, music) : {};
    const open = {
      type: "button",
      "aria-expanded": isOpen,
      onclick: () => editing.set({ tool: name }),
    };
    return el(
      "section.tool",
      {},
      el("h2", {}, el("button", open, name)),
      isOpen && form(".stack", run, hint(about), fields, el("button.primary", {}, label)),
    );
  };
  return el(
    ".tools",
    {},
    Object.entries(TOOLS).map(tool),
    el(
      "section.tool",
      {},
      pair(styleField(editing.bind("style")), temperatureField(editing.bind("temperature"))),
    ),
  );
}
