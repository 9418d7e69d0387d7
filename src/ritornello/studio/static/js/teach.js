// The Teach screen. The lesson goes on in the server, whichever screen is open.

import { folders, get, post, styles } from "./api.js";
import { useSettings } from "./compose.js";
import { button, captioned, field, form, segments, select } from "./controls.js";
import { curve } from "./curve.js";
import { attempt, el, fill, notify } from "./dom.js";
import { FolderPicker } from "./folders.js";
import { percent } from "./words.js";

const POLL_MS = 500;
const FAMILIES = [
  ["theme", "Theme (recommended)"],
  ["biaxial", "Biaxial LSTM"],
  ["esn", "Echo state network"],
];

const name = el("input", { required: true, maxLength: 200 });
const minutes = segments(
  "Minutes",
  [
    [1, "1 min"],
    [3, "3 min"],
    [10, "10 min"],
    [30, "30 min"],
  ],
  1,
);
const family = select(FAMILIES);
const start = el("button.primary.large", { disabled: true }, "Learn this style");
const picker = new FolderPicker((folder) => {
  name.value = folder?.name ?? "";
  start.disabled = !folder || isRunning(lesson);
});

const headline = el("h2", { role: "status" });
const detail = el("span.hint");
const bar = el("progress", { max: 1, "aria-label": "Learning" });
const chart = el("div");
const buttons = el(".row");
const watching = el(
  "section.card.stack",
  { hidden: true },
  el(".spread", {}, headline, detail),
  bar,
  chart,
  buttons,
);
/** In the masthead while a lesson goes on. */
export const lessonBadge = el("a.pill", { href: "#teach", hidden: true });

let lesson = null;
let polling = 0;
const isRunning = (status) => ["learning", "stopping"].includes(status?.state);

function buttonsFor({ id, state, has_style }) {
  const ask = (path) => async () => watch(await post(path));
  return [
    state === "learning" && button("", "Stop and keep the best", ask("lesson/stop")),
    isRunning({ state }) && button("", "Cancel", ask("lesson/cancel")),
    has_style &&
      button(".primary", "Compose in this style", () => useSettings({ model: id }), "play"),
  ];
}

async function watch(status) {
  clearTimeout(polling);
  if (!status) return;
  if (status.has_style) await styles.refresh();
  const [before, called] = [lesson, `“${status.asked.name}”`];
  lesson = status;
  watching.hidden = false;
  lessonBadge.hidden = bar.hidden = !isRunning(status);
  start.disabled = !picker.folder || isRunning(status);
  const isLearning = status.stage === "Learning" && status.share > 0;
  if (isLearning) bar.value = status.share;
  else bar.removeAttribute("value");
  fill(lessonBadge, el("i.pulse"), isLearning ? `Learning ${percent(status.share)}` : "Learning");
  detail.textContent = isRunning(status)
    ? isLearning
      ? `${percent(status.share)}, ${status.note}`
      : `${status.stage}…`
    : "";
  const explanation =
    "Surprise at notes that were held back: lower is better, and the best point is kept.";
  fill(
    chart,
    status.curve.length && [
      curve(status.curve, { seconds: 60 * status.asked.minutes }),
      el("p.hint", {}, explanation),
    ],
  );
  if (before?.id !== status.id || before.state !== status.state) {
    const words = {
      learning: `Learning ${called}`,
      stopping: "Keeping the best so far",
      done: `${called} is ready`,
      cancelled: "Cancelled: no style was kept",
      failed: status.error,
    };
    headline.textContent = words[status.state];
    fill(buttons, buttonsFor(status));
    if (isRunning(before) && screen.element.hidden && status.state === "failed")
      notify(status.error, { failure: true });
    if (isRunning(before) && screen.element.hidden && status.state === "done") {
      notify(`${words.done}.`, {
        action: { label: "Use it", run: () => useSettings({ model: status.id }) },
      });
    }
  }
  if (isRunning(status)) polling = setTimeout(checkLesson, POLL_MS);
}

export const checkLesson = attempt(async () => watch(await get("lesson")));

async function learn() {
  const asked = {
    folder: picker.folder.id,
    name: name.value,
    minutes: Number(minutes.value),
    family: family.value,
  };
  await watch(await post("lesson", asked));
  watching.scrollIntoView({ block: "nearest" });
}

export const screen = {
  element: el(
    ".page-of",
    {},
    el(
      "header",
      {},
      el("h1", {}, "Teach it a style"),
      el(
        "p",
        {},
        "Give it a folder of piano music. Each subfolder becomes a style that you can ask for. Composing and playing go on while it learns.",
      ),
    ),
    el(
      ".columns",
      {},
      el(
        "section.card.stack",
        {},
        el("h2.step", {}, el("i", {}, "1"), "The music"),
        picker.element,
      ),
      el(
        ".stack",
        {},
        form(
          ".card.stack",
          learn,
          el("h2.step", {}, el("i", {}, "2"), "The lesson"),
          el(".pair", {}, field("Name of the style", name), field("Model", family)),
          captioned("Time to learn", minutes),
          start,
        ),
        watching,
      ),
    ),
  ),
  enter: () => Promise.all([folders.refresh(), checkLesson()]),
  takeFiles: (files) => picker.add(files),
};
