// The Compose screen.

import { post, studio } from "./api.js";
import {
  button,
  captioned,
  field,
  form,
  intro,
  METERS,
  number,
  numberIn,
  segments,
  select,
  slider,
  stylePicker,
  temperatureSlider,
  Work,
} from "./controls.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { player } from "./player.js";
import { Stage } from "./stage.js";
import { clock, percent, styleName, withAccidentals } from "./words.js";

const KEYS = [
  ..."C G D A E B F# Db Ab Eb Bb F".split(" ").map((tonic) => `${tonic} major`),
  ..."A E B F# C# G# Eb Bb F C G D".split(" ").map((tonic) => `${tonic} minor`),
];
const FORMS = [
  ["AABA", "AABA, song"],
  ["ABA", "ABA, ternary"],
  ["AABB", "AABB, binary"],
  ["ABACA", "ABACA, rondo"],
  ["AA'BA'", "AA′BA′, varied"],
];
const IDEAS = [
  ["A bright sonatina", { style: "mozart", key: "C major", meter: "4/4", tempo: 126 }],
  ["A wistful waltz", { style: "chopin", key: "A minor", meter: "3/4", tempo: 132 }],
  ["A baroque prelude", { style: "bach", key: "D minor", meter: "4/4", tempo: 84 }],
  ["A rag", { style: "ragtime", key: "F major", meter: "2/4", tempo: 80 }],
  ["A lullaby", { key: "Eb major", meter: "6/8", tempo: 66, bars: 16 }],
  [
    "A piece for a beginner",
    { key: "G major", meter: "3/4", tempo: 100, bars: 16, difficulty: "easy" },
  ],
];
const ANY = ["", "Any"];

const style = stylePicker();
const blendWith = select([
  ["", "Nothing"],
  ...studio.styles.map((name) => [name, styleName(name)]),
]);
const blendShare = slider("Its share", { min: 0.1, max: 0.9, step: 0.05, value: 0.3 }, [], percent);
const blending = el(".pair.fitting", {}, field("Blend with", blendWith), blendShare);
const words = {
  key: select([ANY, ...KEYS.map((key) => [key, withAccidentals(key)])]),
  meter: select([ANY, ...METERS]),
  form: select([ANY, ...FORMS]),
  difficulty: select([ANY, ["easy", "Easy"], ["medium", "Medium"], ["hard", "Hard"]]),
};
const bestOf = select([
  ["", "As it comes"],
  ...[2, 4, 8].map((drafts) => [drafts, `The judge’s best of ${drafts}`]),
]);
const numbers = {
  tempo: number(20, 400, { placeholder: "Any" }),
  bars: number(1, studio.limits.bars, { value: 32, required: true }),
  seed: number(0, 2 ** 52, { placeholder: "Any" }),
};
const temperature = temperatureSlider();
const takeCount = segments("Takes", [1, 2, 3, 4], 3);
const work = new Work();

function settings() {
  const chosen = { ...style.choice, temperature: temperature.value };
  chosen.best_of = Number(bestOf.value) || undefined;
  if (chosen.style && blendWith.value) {
    chosen.style += `=${(1 - blendShare.value).toFixed(2)},${blendWith.value}=${blendShare.value}`;
  }
  for (const [name, control] of Object.entries(words)) chosen[name] = control.value || undefined;
  for (const [name, control] of Object.entries(numbers)) chosen[name] = numberIn(control);
  return chosen;
}

/** Fill the panel in from a piece's recorded settings. */
export function useSettings({ model = "built-in", bars = 32, ...given }) {
  const [main, other] = given.style?.split(",").map((part) => part.split("=")) ?? [];
  style.choice = { model, style: main?.[0] };
  [blendWith.value, blendShare.value] = other ?? ["", 0.3];
  for (const [name, control] of Object.entries({ ...words, ...numbers }))
    control.value = { bars, ...given }[name] ?? "";
  bestOf.value = ""; // the seed holds the judge’s choice
  temperature.value = given.temperature ?? studio.temperature;
  location.hash = "compose";
  onChange();
}

let preparing = 0;
function onChange() {
  blending.hidden = !style.choice.style;
  blendShare.hidden = !blendWith.value;
  clearTimeout(preparing);
  // Any fault in the settings is reported when they are really used.
  preparing = setTimeout(() => post("compose/ahead", settings()).catch(() => {}), 300);
}

const stage = new Stage({
  actions: (piece) => el("a.button", { href: `#edit/${piece.id}` }, icon("edit"), "Edit"),
});
const takes = el(".takes", { role: "group", "aria-label": "Takes" });
const welcome = intro(
  "What shall we hear?",
  "Ritornello writes a whole piano piece, with a theme that comes back. Leave every choice to it, or set as many as you like.",
  button(".primary.large", "Play something new", compose, "play"),
  el(
    ".ideas",
    {},
    IDEAS.filter(([, idea]) => !idea.style || studio.styles.includes(idea.style)).map(
      ([label, idea]) =>
        button(".chip", label, () => {
          useSettings(idea);
          return compose();
        }),
    ),
  ),
);

function choose(piece, card) {
  for (const other of takes.querySelectorAll("button")) other.ariaPressed = other === card;
  if (stage.piece === piece) return player.toggle(piece);
  stage.show(piece);
  return player.play(piece);
}

function takeCard(piece, place) {
  const card = button(".take", "", () => choose(piece, card));
  card.ariaPressed = false;
  return fill(
    card,
    el("img", { src: `api/pieces/${piece.id}/sketch`, alt: "" }),
    el("b", {}, `Take ${place}`),
    el("span", {}, `${withAccidentals(piece.key)} · ${piece.meter} · ${clock(piece.seconds)}`),
  );
}

let round = 0;
async function compose() {
  const [mine, wanted] = [++round, Number(takeCount.value)];
  const cards = [];
  clearTimeout(preparing);
  try {
    for await (const piece of work.run("Composing", `compose?takes=${wanted}`, settings())) {
      cards.push(takeCard(piece, cards.length + 1));
      if (cards.length > 1) {
        takes.querySelector(".coming").replaceWith(cards.at(-1));
        continue;
      }
      fill(
        takes,
        cards,
        Array.from({ length: wanted - 1 }, () => el(".take.coming", {}, "Composing…")),
      );
      const hadFocus = welcome.contains(document.activeElement);
      [welcome.hidden, takes.hidden] = [true, wanted === 1];
      await choose(piece, cards[0]);
      if (hadFocus) stage.roll.element.focus({ preventScroll: true, focusVisible: false });
    }
  } finally {
    if (mine === round) {
      for (const card of takes.querySelectorAll(".coming")) card.remove();
      onChange();
    }
  }
}

const panel = form(
  ".panel.settings",
  compose,
  field("Style", style),
  blending,
  el(".pair", {}, field("Key", words.key), field("Meter", words.meter)),
  el(".pair", {}, field("Tempo", numbers.tempo), field("Bars", numbers.bars)),
  el(".pair", {}, field("Form", words.form), field("Difficulty", words.difficulty)),
  temperature,
  el(".pair", {}, captioned("Takes", takeCount), field("Seed", numbers.seed)),
  field("Each take", bestOf),
  el(".go", {}, el("button.primary.large", {}, icon("play"), "Compose"), work.element),
);
panel.oninput = onChange;
takes.hidden = true;

export const screen = {
  element: el(".with-panel", {}, panel, el(".main", {}, welcome, takes, stage.element)),
  enter: onChange,
  shows: (piece) => piece.id === stage.piece?.id,
};
