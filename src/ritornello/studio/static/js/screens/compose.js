// The Compose screen.

import { job } from "../core/actions.js";
import { post, studio } from "../core/api.js";
import {
  BUILT_IN,
  choiceField,
  METERS,
  partsField,
  styleField,
  styleOf,
  styleValue,
  temperatureField,
} from "../core/choices.js";
import {
  button,
  captioned,
  checkbox,
  field,
  form,
  intro,
  number,
  numberIn,
  pair,
  segments,
  select,
  slider,
  text,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { entryOf, formOf, go, state, update } from "../core/store.js";
import { clock, percent, styleName, withAccidentals } from "../core/words.js";
import { sketch } from "../piece/card.js";
import { receive } from "../piece/music.js";
import { focusStage, stage } from "../piece/stage.js";
import { play, toggle } from "../sound/player.js";

const ANY = ["", "Any"];
const TONICS = {
  major: "C G D A E B F# Db Ab Eb Bb F",
  minor: "A E B F# C# G# Eb Bb F C G D",
  dorian: "D A E B F# Bb F C G",
  mixolydian: "G D A E B Eb Bb F C",
  phrygian: "E B F# C# C G D A",
  lydian: "F C G D A Ab Eb Bb",
};
const KEYS = Object.entries(TONICS).map(([mode, tonics]) => ({
  group: styleName(mode),
  list: tonics.split(" ").map((tonic) => [`${tonic} ${mode}`, withAccidentals(`${tonic} ${mode}`)]),
}));
const FORMS = [
  ["AABA", "Song (AABA)"],
  ["AA'BA'", "Varied (AA′BA′)"],
  ...["verse-chorus", "binary", "ternary", "rondo", "blues"].map((name) => [name, styleName(name)]),
];
const DRAFTS = [["", "As it comes"], ...[2, 4, 8].map((n) => [n, `The judge’s best of ${n}`])];
const IDEAS = [
  ["A bright sonatina", { style: "mozart", key: "C major", meter: "4/4", tempo: 126 }],
  ["A wistful waltz", { style: "chopin", key: "A minor", meter: "3/4", tempo: 132 }],
  ["A rag", { style: "ragtime", key: "F major", meter: "2/4", tempo: 80 }],
  ["A jig", { style: "jig", key: "D major" }],
  ["A hymn", { style: "hymn", parts: "choir", bars: 16 }],
  ["A loop for a game", { style: "game", loop: true, bars: 16 }],
  ["A band over four chords", { parts: "band", chords: "C | G | Am | F", bars: 16 }],
  [
    "A piece for a beginner",
    { key: "G major", meter: "3/4", tempo: 100, bars: 16, difficulty: "beginner" },
  ],
].filter(([, idea]) => !idea.style || studio.styles.includes(idea.style));

const WORDS = [
  "key",
  "meter",
  "form",
  "difficulty",
  "parts",
  "chords",
  "texture",
  "shortest",
  "title",
];
const NUMBERS = ["tempo", "bars", "seed", "best_of"];
const MORE = ["chords", "loop", "texture", "shortest", "title", "seed", "best_of", "blend"];
const composing = formOf("compose", {
  ...Object.fromEntries([...WORDS, ...NUMBERS].map((name) => [name, ""])),
  ...{ style: BUILT_IN, blend: "", share: 0.3, bars: 32, loop: false, takes: 3, showsMore: false },
  temperature: studio.temperature,
});

function settings() {
  const { values } = composing;
  const chosen = {
    ...styleOf(values.style),
    temperature: values.temperature,
    loop: values.loop || undefined,
  };
  if (chosen.style && values.blend)
    chosen.style += `=${(1 - values.share).toFixed(2)},${values.blend}=${values.share}`;
  for (const name of WORDS) chosen[name] = values[name].trim() || undefined;
  for (const name of NUMBERS) chosen[name] = numberIn(values[name]);
  return chosen;
}

/** Fill the panel in. With a seed, that makes one piece again, so it asks for one take. */
export function useSettings({ model, style, model_name, ...given }) {
  const [[main], [blend = "", share = 0.3] = []] = (style ?? "")
    .split(",")
    .map((part) => part.split("="));
  const takes = given.seed === undefined ? composing.values.takes : 1;
  const values = {
    ...given,
    style: styleValue({ model, style: main }),
    blend,
    share: Number(share),
    takes,
  };
  composing.reset({
    ...values,
    showsMore: MORE.some((name) => values[name] || values[name] === 0),
  });
  go("compose");
}

let [prepared, preparing] = ["", 0];
/** Have a take composed before the click. Any fault in the settings is reported at the click. */
function prepare() {
  const wanted = JSON.stringify(settings());
  if (wanted === prepared || state.jobs.compose) return;
  prepared = wanted;
  clearTimeout(preparing);
  preparing = setTimeout(() => post("compose/ahead", JSON.parse(wanted)).catch(() => {}), 300);
}

async function compose() {
  const takes = [];
  clearTimeout(preparing);
  prepared = "";
  focusStage();
  for await (const result of job(
    "compose",
    "Composing",
    `compose?takes=${composing.values.takes}`,
    settings(),
  )) {
    const { id } = receive(result);
    update({ takes: [...takes, id] });
    if (takes.push(id) > 1) continue;
    update({ take: id });
    if (state.screen === "compose") play(id, 0);
  }
}

const takes = () => state.takes.map((id) => entryOf("pieces", id)).filter(Boolean);
const chosenTake = () => entryOf("pieces", state.take) ?? takes()[0];

function takeCards() {
  const { done = 0 } = state.jobs.compose ?? {};
  const coming = done ? Math.max(composing.values.takes - done, 0) : 0;
  const card = (piece) => {
    const isChosen = piece === chosenTake();
    const choose = () => {
      update({ take: piece.id });
      return isChosen ? toggle(piece.id) : play(piece.id, 0);
    };
    const facts = `${withAccidentals(piece.key)} · ${piece.meter} · ${clock(piece.seconds)}`;
    const label = [
      sketch(piece),
      el("b", {}, `Take ${state.takes.indexOf(piece.id) + 1}`),
      el("span", {}, facts),
    ];
    return button(".take", label, choose, { key: piece.id, "aria-pressed": isChosen });
  };
  const cards = [...takes().map(card), ...Array(coming).fill(el(".take.coming", {}, "Composing…"))];
  return cards.length > 1 && el(".takes", { role: "group", "aria-label": "Takes" }, cards);
}

const welcome = intro(
  "What shall we hear?",
  "Ritornello writes a whole piece, with a theme that comes back. Leave every choice to it, or set as many as you like.",
  button(".primary.large", "Play something new", compose, { icon: "play" }),
  el(
    ".ideas",
    {},
    IDEAS.map(([label, idea]) =>
      button(".chip", label, () => {
        useSettings(idea);
        return compose();
      }),
    ),
  ),
);

function more({ bind, values }) {
  const blends = [["", "Nothing"], ...studio.styles.map((name) => [name, styleName(name)])];
  const used = MORE.filter((name) => values[name] || values[name] === 0).length;
  const ontoggle = ({ target }) => composing.set({ showsMore: target.open });
  return el(
    "details.more-settings",
    { open: values.showsMore, ontoggle },
    el("summary", {}, "Chords, loop and more", used && el("span.pill", {}, `${used} set`)),
    el(
      ".settings",
      {},
      field("Chords", text(bind("chords"), { placeholder: "C | G | Am | F", spellcheck: false })),
      checkbox("Loop: the last bar leads into the first", bind("loop")),
      pair(
        choiceField("Texture", "texture", bind("texture")),
        choiceField("Shortest note", "shortest", bind("shortest")),
      ),
      styleOf(values.style).style && field("Blend the style with", select(blends, bind("blend"))),
      styleOf(values.style).style &&
        values.blend &&
        slider("Its share", bind("share"), { min: 0.1, max: 0.9, step: 0.05 }, [], percent),
      temperatureField(bind("temperature")),
      pair(
        field("Title", text(bind("title"), { placeholder: "Any", maxLength: 150 })),
        field("Seed", number(0, 2 ** 52, bind("seed"), { placeholder: "Any" })),
      ),
      field("Each take", select(DRAFTS, bind("best_of"))),
    ),
  );
}

function view() {
  const { bind } = composing;
  const piece = chosenTake();
  const edit = piece && el("a.button", { href: `#edit/${piece.id}` }, icon("edit"), "Edit");
  prepare();
  return el(
    ".with-panel",
    {},
    form(
      ".panel.settings",
      compose,
      styleField(bind("style")),
      partsField("Played by", "Whoever suits the style", bind("parts")),
      pair(
        field("Key", select([ANY, ...KEYS], bind("key"))),
        field("Meter", select([ANY, ...METERS], bind("meter"))),
      ),
      pair(
        field("Tempo", number(20, 400, bind("tempo"), { placeholder: "Any" })),
        field("Bars", number(1, studio.limits.bars, bind("bars"), { required: true })),
      ),
      pair(
        field("Form", select([ANY, ...FORMS], bind("form"))),
        choiceField("Difficulty", "difficulty", bind("difficulty")),
      ),
      captioned("Takes", segments("Takes", [1, 2, 3, 4], bind("takes"))),
      more(composing),
      el(".go", {}, el("button.primary.large", {}, icon("play"), "Compose")),
    ),
    el(".main", {}, takeCards(), piece ? stage(piece, { actions: edit, takes: takes() }) : welcome),
  );
}

export const screen = { title: "Compose", view, onStage: () => chosenTake()?.id };
