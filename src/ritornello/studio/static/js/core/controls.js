// Controls that several screens use. One that holds a value takes `{ value, set }`.

import { notify, oneAtATime } from "./actions.js";
import { el } from "./dom.js";
import { icon } from "./icons.js";
import { amend, state } from "./store.js";
import { send } from "./stored.js";

const press = (run, { repeats, ...properties }) => ({
  type: "button",
  ...(repeats ? { onclick: run, "data-repeats": "" } : { onclick: oneAtATime(run) }),
  ...properties,
});

/** One that `repeats`, such as Undo, obeys every click. */
export const button = (selector, label, run, { icon: name, ...properties } = {}) =>
  el(`button${selector}`, press(run, properties), name && icon(name), label);

export const iconButton = (name, label, run, properties = {}) =>
  el("button.plain", press(run, { title: label, "aria-label": label, ...properties }), icon(name));

export const playButton = (selector, isPlaying, run) => {
  const label = isPlaying ? "Pause" : "Play";
  return button(selector, "", run, {
    icon: label.toLowerCase(),
    "aria-label": label,
    title: label,
  });
};

export function field(label, { selector, properties, children }, ...more) {
  const id = label.toLowerCase().replace(/\W+/g, "-");
  const control = el(selector, { id, ...properties }, children);
  return el(".field", {}, el("label", { htmlFor: id }, label), control, more);
}

export const captioned = (label, ...controls) =>
  el(".field", {}, el("span.caption", {}, label), controls);

export const pair = (...fields) => el(".pair", {}, fields);
export const hint = (...words) => el("p.hint", {}, words);

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(event);
  };
  return el(`form${selector}`, { onsubmit }, children);
}

const valueOf = (item) => String([item].flat()[0]);
const labelOf = (item) => String([item].flat().at(-1));
const option = (item) =>
  item.group
    ? item.list.length && el("optgroup", { label: item.group }, item.list.map(option))
    : el("option", { key: valueOf(item), value: valueOf(item) }, labelOf(item));

/** Options are values, pairs of value and label, or `{ group, list }`. It never hides its value. */
export function select(list, { value, set }, properties = {}) {
  const values = list.flatMap((item) => (item.list ?? [item]).map(valueOf));
  const all = values.includes(String(value)) ? list : [...list, value];
  const onchange = ({ target }) => set(target.value);
  return el("select", { value, onchange, ...properties }, all.map(option));
}

export const text = ({ value, set }, properties = {}) =>
  el("input", { ...properties, value, oninput: ({ target }) => set(target.value) });

export const number = (min, max, bound, properties = {}) =>
  text(bound, { type: "number", min, max, ...properties });

/** A box's number, or undefined if it is empty. */
export const numberIn = (value) => (value === "" ? undefined : Number(value));

export const checkbox = (label, { value, set }, properties = {}) =>
  el(
    "label.check",
    properties,
    el("input", {
      type: "checkbox",
      checked: value,
      onchange: ({ target }) => set(target.checked),
    }),
    label,
  );

/** Radio buttons in a row. */
export function segments(label, list, { value, set }) {
  const radio = (item) => {
    const checked = valueOf(item) === String(value);
    const onchange = () => set([item].flat()[0]);
    return el(
      "label",
      {},
      el("input", { type: "radio", name: label, checked, onchange }),
      labelOf(item),
    );
  };
  return el(".segments", { role: "radiogroup", "aria-label": label }, list.map(radio));
}

/** A labelled slider with a word under each end. */
export const slider = (label, { value, set }, range, ends, shown) =>
  field(
    label,
    text({ value, set: (moved) => set(Number(moved)) }, { type: "range", ...range }),
    el("span.reading", { "aria-hidden": true }, shown(value)),
    el(
      ".ends",
      {},
      ends.map((word) => el("span", {}, word)),
    ),
  );

/** A box whose text counts once it is left or entered. Then it shows what is stored again. */
export function committed(selector, key, { value, set }, properties) {
  const typed = (entry) => amend("typed", { [key]: entry });
  return el(selector, {
    ...properties,
    value: state.typed[key]?.text ?? value,
    oninput: ({ target }) => typed({ text: target.value }),
    onblur: () => queueMicrotask(() => state.typed[key]?.isSent || typed(undefined)),
    async onchange({ target }) {
      typed({ text: target.value, isSent: true });
      try {
        await set(target.value);
      } finally {
        typed(undefined);
      }
    },
  });
}

/** A name that can be typed over. */
export function nameBox(shelf, { id, name }, shown = name) {
  const set = (typed) => typed.trim() && send("PATCH", `${shelf}/${id}`, { name: typed });
  const onkeydown = ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing) target.blur();
  };
  const properties = { key: id, maxLength: 200, title: "Rename", spellcheck: false, onkeydown };
  return committed(
    "input.name",
    id,
    { value: shown, set },
    { "aria-label": "Name", ...properties },
  );
}

export const starButton = (shelf, { id, starred }) =>
  iconButton("star", "Favourite", () => send("PATCH", `${shelf}/${id}`, { starred: !starred }), {
    "aria-pressed": starred,
  });

export const restore = (shelf, id) => send("POST", `${shelf}/${id}/restore`);

export async function discard(shelf, { id, name }) {
  await send("DELETE", `${shelf}/${id}`);
  notify(`“${name}” is in the trash.`, {
    action: { label: "Restore", run: () => restore(shelf, id) },
  });
}

export const deleteButton = (shelf, entry) =>
  iconButton("trash", "Delete", () => discard(shelf, entry), { key: entry.id });

/** A button that opens the system's chooser, and hands `onFiles` what was chosen. */
export function chooser(selector, label, properties, onFiles) {
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    return onFiles(files);
  };
  return [
    button(selector, label, ({ currentTarget }) => currentTarget.nextSibling.click()),
    el("input", { type: "file", hidden: true, onchange, ...properties }),
  ];
}

/** A list that opens under its summary, and closes at a choice, a click elsewhere or Escape. */
export function menu(summary, ...items) {
  const onkeydown = ({ key, currentTarget }) => {
    if (key !== "Escape") return;
    currentTarget.open = false;
    currentTarget.firstChild.focus();
  };
  return el("details.menu", { onkeydown }, summary, el("div", {}, items));
}

addEventListener("click", ({ target }) => {
  for (const open of document.querySelectorAll(".menu[open]"))
    open.open = open.contains(target) && !target.closest("button, a");
});

export const intro = (title, words, ...children) =>
  el(".intro", {}, el("h1", {}, title), el("p", {}, words), children);

export const step = (place, title) => el("h2.step", {}, el("i", {}, place), title);

export function table(headings, rows) {
  const cell = (value) =>
    typeof value === "number"
      ? el("td.number", {}, value.toLocaleString("en"))
      : el("td", {}, value);
  const heading = (words, i) =>
    el(typeof rows[0]?.[i] === "number" ? "th.number" : "th", {}, words);
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, headings.map(heading))),
    el(
      "tbody",
      {},
      rows.map((row) => el("tr", { key: row.key }, row.map(cell))),
    ),
  );
}
