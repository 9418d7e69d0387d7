// Controls that several screens use.

import { results, studio, styles } from "./api.js";
import { attempt, dismissFailures, el, fill, notify } from "./dom.js";
import { icon } from "./icons.js";
import { styleName } from "./words.js";

export const METERS = ["4/4", "3/4", "2/4", "2/2", "6/8", "3/8", "9/8", "12/8", "5/4"];
let names = 0;

export const button = (selector, label, run, iconName) =>
  el(
    `button${selector}`,
    { type: "button", onclick: attempt(run) },
    iconName && icon(iconName),
    label,
  );

export const iconButton = (name, label, run) =>
  el(
    "button.plain",
    { type: "button", title: label, "aria-label": label, onclick: attempt(run) },
    icon(name),
  );

export function field(label, control) {
  control.id ||= `field-${names++}`;
  return el(".field", {}, el("label", { htmlFor: control.id }, label), control);
}

export const form = (selector, submit, ...children) =>
  el(
    `form${selector}`,
    {
      onsubmit: attempt((event) => {
        event.preventDefault();
        return submit();
      }),
    },
    children,
  );

/** Options are values, or pairs of value and label. */
export const options = (list) =>
  list.map((item) => el("option", { value: [item].flat()[0] }, String([item].flat().at(-1))));

export const select = (list) => el("select", {}, options(list));

export const number = (min, max, properties = {}) =>
  el("input", { type: "number", min, max, ...properties });

/** A number box's value, or undefined if it is empty. */
export const numberIn = (input) => (input.value === "" ? undefined : Number(input.value));

/** Radio buttons in a row, with a `value` like a select's. */
export function segments(label, list, value) {
  const name = `segments-${names++}`;
  const radios = list.map((item) => el("input", { type: "radio", name, value: [item].flat()[0] }));
  const labels = list.map((item, i) => el("label", {}, radios[i], String([item].flat().at(-1))));
  const group = el(".segments", { role: "radiogroup", "aria-label": label }, labels);
  Object.defineProperty(group, "value", {
    get: () => radios.find((radio) => radio.checked)?.value,
    set: (wanted) => radios.forEach((radio) => (radio.checked = radio.value === String(wanted))),
  });
  return Object.assign(group, { value });
}

export const captioned = (label, ...controls) =>
  el(".field", {}, el("span.caption", {}, label), controls);

/** Chooses a model and one of its styles. Its `choice` is `{ model, style }`. */
export function stylePicker() {
  const picker = el("select");
  const option = (model, style, label) =>
    el("option", { value: JSON.stringify({ model, style }) }, label);
  Object.defineProperty(picker, "choice", {
    get: () => JSON.parse(picker.value),
    set: ({ model, style }) => {
      picker.value = JSON.stringify({ model, style });
      if (picker.selectedIndex < 0) picker.selectedIndex = 0;
    },
  });
  const list = () => {
    const before = picker.value && picker.choice;
    const taught = styles.entries.flatMap(({ id, name, parts }) => [
      option(id, undefined, name),
      parts.map((part) => option(id, part, `${name}: ${styleName(part)}`)),
    ]);
    const builtIn = studio.styles.map((style) => option("built-in", style, styleName(style)));
    fill(
      picker,
      option("built-in", undefined, "Any style"),
      taught.length && el("optgroup", { label: "Taught by you" }, taught),
      builtIn.length && el("optgroup", { label: "Built in" }, builtIn),
    );
    if (before) picker.choice = before;
  };
  styles.addEventListener("change", list);
  list();
  return picker;
}

/** A labelled slider with a word under each end, and a `value`. */
export function slider(label, properties, ends, shown) {
  const input = el("input", { type: "range", ...properties });
  const reading = el("span.reading", { "aria-hidden": true });
  const element = field(label, input);
  const show = () => fill(reading, shown(input.valueAsNumber));
  element.append(
    reading,
    el(
      ".ends",
      {},
      ends.map((word) => el("span", {}, word)),
    ),
  );
  input.addEventListener("input", show);
  show();
  return Object.defineProperty(element, "value", {
    get: () => input.valueAsNumber,
    set: (value) => {
      input.value = value;
      show();
    },
  });
}

export const temperatureSlider = () =>
  slider(
    "Temperature",
    { min: 0.5, max: 1.5, step: 0.01, value: studio.temperature },
    ["Safe", "Wild"],
    (t) => t.toFixed(2),
  );

/** Runs one long job at a time, under a bar with a Cancel button. */
export class Work {
  #bar = el("progress", { max: 1, "aria-label": "Progress" });
  #words = el("span");
  #running = null;
  element = el(
    ".work",
    { hidden: true },
    this.#words,
    button(".small", "Cancel", () => this.#running.abort()),
    this.#bar,
  );

  async *run(words, path, body) {
    this.#running?.abort();
    const mine = (this.#running = new AbortController());
    dismissFailures();
    this.#bar.removeAttribute("value");
    this.#words.textContent = studio.is_warm
      ? words
      : "Warming up. This is slow only the first time";
    this.element.hidden = false;
    try {
      yield* results(path, body, mine.signal, ({ done, total }) => {
        if (done) [this.#bar.value, this.#words.textContent] = [done / total, words];
      });
    } finally {
      if (this.#running === mine) this.element.hidden = true;
    }
  }
}

/** A name that can be typed over. */
export function nameBox(shelf, entry, shown = entry.name) {
  const box = el("input.name", {
    value: shown,
    maxLength: 200,
    "aria-label": "Name",
    title: "Rename",
    spellcheck: false,
  });
  box.onchange = attempt(async () => {
    if (box.value.trim()) await shelf.change(entry.id, { name: box.value });
    else box.value = shown;
  });
  return box;
}

export function starButton(shelf, entry) {
  const star = iconButton("star", "Favourite", async () => {
    const starred = star.ariaPressed !== "true";
    await shelf.change(entry.id, { starred });
    star.ariaPressed = starred;
  });
  return Object.assign(star, { ariaPressed: entry.starred });
}

export const deleteButton = (shelf, { id, name }) =>
  iconButton("trash", "Delete", async () => {
    await shelf.discard(id);
    notify(`Deleted “${name}”.`, { action: { label: "Undo", run: () => shelf.restore(id) } });
  });

/** A button that opens the system's chooser, and hands `onFiles` what was chosen. */
export function chooser(selector, label, properties, onFiles) {
  const input = el("input", { type: "file", hidden: true, ...properties });
  input.onchange = attempt(() => {
    const files = [...input.files];
    input.value = "";
    return files.length && onFiles(files);
  });
  return [button(selector, label, () => input.click()), input];
}

export const intro = (title, words, ...children) =>
  el(".intro", {}, el("h1", {}, title), el("p", {}, words), children);

export function table(headings, rows) {
  const cell = (value) =>
    typeof value === "number"
      ? el("td.number", {}, value.toLocaleString("en"))
      : el("td", {}, value);
  const heading = (text, i) => el(typeof rows[0]?.[i] === "number" ? "th.number" : "th", {}, text);
  const body = rows.map((row) => el("tr", {}, row.map(cell)));
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, headings.map(heading))),
    el("tbody", {}, body),
  );
}
