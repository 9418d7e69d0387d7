// The musical choices that several screens offer: style, instruments, texture and temperature.

import { studio } from "./api.js";
import { field, iconButton, select, slider } from "./controls.js";
import { el } from "./dom.js";
import { entryOf, state } from "./store.js";
import { styleName } from "./words.js";

export const METERS = ["4/4", "3/4", "2/4", "2/2", "6/8", "3/8", "9/8", "12/8", "5/4"];
export const BUILT_IN = "built-in";

/** A style is chosen as "model style". One that has left the library is no longer chosen. */
export function styleOf(value) {
  const [, model, style] = value.match(/^(\S*) ?(.*)$/s);
  const offered = model === BUILT_IN ? studio.styles : entryOf("styles", model)?.parts;
  if (!offered) return { model: BUILT_IN };
  return { model, style: offered.includes(style) ? style : undefined };
}

export const styleValue = ({ model = BUILT_IN, style }) => [model, style].join(" ").trim();

export function styleField({ value, set }) {
  const taught = state.styles.flatMap((entry) => [
    [entry.id, taughtName(entry)],
    ...entry.parts.map((part) => [
      `${entry.id} ${part}`,
      `${taughtName(entry)}: ${styleName(part)}`,
    ]),
  ]);
  const builtIn = studio.styles.map((style) => [`${BUILT_IN} ${style}`, styleName(style)]);
  const list = [
    [BUILT_IN, "Any style"],
    { group: "Taught by you", list: taught },
    { group: "Built in", list: builtIn },
  ];
  return field("Style", select(list, { value: styleValue(styleOf(value)), set }));
}

/** Two styles of one name are told apart by their training. */
export function taughtName({ id, name, minutes }) {
  const isShared = state.styles.some((other) => other.name === name && other.id !== id);
  return isShared && minutes ? `${name} (trained ${minutes} min)` : name;
}

export const temperatureField = (bound) =>
  slider("Temperature", bound, { min: 0.5, max: 1.5, step: 0.01 }, ["Safe", "Wild"], (value) =>
    value.toFixed(2),
  );

/** One of the options that the server declares with its choices. */
export const choiceField = (label, name, bound) =>
  studio.choices[name] &&
  field(label, select([["", "Any"], ...studio.choices[name].map((c) => [c, styleName(c)])], bound));

/** Instruments in their families, each as `item` makes it. */
export const byFamily = (instruments, item) =>
  [...new Set(instruments.map(({ family }) => family))].map((family) => ({
    group: styleName(family),
    list: instruments.filter((each) => each.family === family).map(item),
  }));

const INSTRUMENTS = byFamily(studio.instruments, ({ name }) => name);

/** A list of ensembles and instruments, as the option `parts` takes it. */
export function partsField(label, nobody, { value, set }) {
  const chosen = value.split(",").filter(Boolean);
  const ensembles = { group: "Ensembles", list: studio.ensembles.map((e) => [e, styleName(e)]) };
  const add = (name) => set(studio.ensembles.includes(name) ? name : [...chosen, name].join());
  const chip = (name, i) =>
    el(
      "span.pill",
      { key: `${i} ${name}` },
      styleName(name),
      iconButton("close", `Remove ${styleName(name)}`, () => set(chosen.toSpliced(i, 1).join())),
    );
  const first = ["", chosen.length ? "Add an instrument…" : nobody];
  return field(
    label,
    select([first, ensembles, ...INSTRUMENTS], { value: "", set: add }),
    el(".chips", {}, chosen.map(chip)),
  );
}
