// The Teach screen. A folder's style is taken at once; a lesson goes on whichever screen is open.

import { job, notify } from "../core/actions.js";
import { studio } from "../core/api.js";
import {
  button,
  captioned,
  field,
  form,
  hint,
  pair,
  segments,
  select,
  step,
  text,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { entryOf, formOf, state, subscribe } from "../core/store.js";
import { send, shelve } from "../core/stored.js";
import { percent, styleName } from "../core/words.js";
import { pieceCard } from "../piece/card.js";
import { receive } from "../piece/music.js";
import { play } from "../sound/player.js";
import { useSettings } from "./compose.js";
import { curve } from "./curve.js";
import { addFolder, chosenFolder, folderPicker } from "./folders.js";

const FAMILIES = [
  ["theme", "Theme (recommended)"],
  ["biaxial", "Biaxial LSTM"],
  ["esn", "Echo state network"],
];
const MINUTES = [1, 3, 10, 30].map((minutes) => [minutes, `${minutes} min`]);
const SAMPLE_BARS = 16;
/** `name` is for the folder `named` only. */
const teaching = formOf("teach", { name: "", named: "", minutes: 1, family: "theme" });

const isRunning = (lesson) => ["learning", "stopping"].includes(lesson?.state);
const quickStyle = (folder) =>
  state.styles.find((style) => style.folder === folder.id && !style.minutes);

async function sample(folder) {
  if (!quickStyle(folder))
    for await (const style of job(folder.id, "Taking its style", `folders/${folder.id}/style`))
      shelve("styles", style);
  const style = quickStyle(folder);
  if (!style) return;
  for await (const result of job(style.id, "Composing", "compose", {
    model: style.id,
    bars: SAMPLE_BARS,
  })) {
    const { id } = receive(result);
    if (state.screen === "teach") play(id, 0);
  }
}

async function takeFiles(files) {
  const folder = await addFolder(files);
  if (folder) await sample(folder);
}

function sampling(folder) {
  const style = folder && quickStyle(folder);
  const piece = style && state.pieces.find(({ settings }) => settings.model === style.id);
  return el(
    "section.card.stack",
    {},
    step("2", "Hear its style"),
    piece
      ? pieceCard(piece)
      : hint("Within seconds of a folder’s arrival, a piece in its style plays here."),
    el(
      ".row",
      {},
      button("", piece ? "Another piece" : "Play a piece in its style", () => sample(folder), {
        disabled: !folder,
      }),
      style && button(".primary", "Compose in this style", () => useSettings({ model: style.id })),
    ),
    style &&
      el(
        "details.took",
        {},
        el("summary", {}, "What it found in the music"),
        Object.entries(style.took).map(([name, words]) =>
          el("p", {}, el("b", {}, styleName(name)), ` ${words}`),
        ),
      ),
  );
}

function training(folder) {
  const { name: typed, named, minutes, family } = teaching.values;
  const name = folder && named === folder.id ? typed : (folder?.name ?? "");
  const setName = (value) => teaching.set({ name: value, named: folder?.id });
  const learn = () => send("POST", "lesson", { folder: folder.id, name, minutes, family });
  return form(
    ".card.stack",
    learn,
    step("3", "Train for a closer likeness"),
    pair(
      field(
        "Name of the style",
        text({ value: name, set: setName }, { required: true, maxLength: 200 }),
      ),
      field("Model", select(FAMILIES, teaching.bind("family"))),
    ),
    !studio.can_train &&
      hint(
        'This needs PyTorch, except for the echo state network. Close the studio, and run: pip install ".[train]"',
      ),
    captioned("Time to learn", segments("Minutes", MINUTES, teaching.bind("minutes"))),
    el("button.large", { disabled: !folder || isRunning(state.lesson) }, "Train"),
  );
}

/** What has become of a lesson, going by what the library holds now. */
function headline({ id, asked, state: stage, error }) {
  const style = entryOf("styles", id);
  const called = `“${style?.name ?? asked.name}”`;
  if (stage === "learning") return `Learning ${called}`;
  if (stage === "stopping") return "Keeping the best so far";
  if (stage === "failed") return error;
  if (style?.has_improved === false)
    return `Training did not improve ${called}. It has the folder’s style, and the weights that it began with`;
  if (style) return `${called} is ready`;
  return entryOf("trash", id)
    ? `${called} is in the trash`
    : "Cancelled before anything was learned";
}

const shareOf = ({ stage, share }) => (stage === "Learning" && share > 0 ? share : undefined);

function watching(lesson) {
  const { id, asked, note, stage } = lesson;
  const share = shareOf(lesson);
  const stop = () => send("POST", "lesson/stop");
  return el(
    "section.card.stack",
    { key: id },
    el("h2", { role: "status" }, headline(lesson)),
    isRunning(lesson) && [
      el("progress", { max: 1, value: share, "aria-label": "Learning" }),
      hint(share ? `${percent(share)}, ${note}` : `${stage}…`),
      el(
        ".row",
        {},
        button("", "Stop and keep the best", stop, { disabled: lesson.state === "stopping" }),
        button("", "Cancel", () => send("DELETE", `styles/${id}`)),
      ),
    ],
    lesson.curve.length && [
      curve(lesson.curve, { seconds: 60 * asked.minutes }),
      hint("Surprise at notes that were held back: lower is better, and the best point is kept."),
    ],
    !isRunning(lesson) &&
      entryOf("styles", id) &&
      button(".primary", "Compose with the trained style", () => useSettings({ model: id })),
  );
}

/** In the masthead while a lesson goes on. */
export function lessonBadge() {
  const share = isRunning(state.lesson) && shareOf(state.lesson);
  return (
    isRunning(state.lesson) &&
    el("a.pill", { href: "#teach" }, el("i.pulse"), "Learning", share && ` ${percent(share)}`)
  );
}

let last = null;
subscribe(() => {
  const [before, { lesson }] = [last, state];
  last = lesson;
  if (!isRunning(before) || isRunning(lesson)) return;
  if (!lesson)
    return notify(
      "The studio was closed while it was learning. The best so far is in the library, if it had improved.",
    );
  const action = entryOf("styles", lesson.id) && {
    label: "Use it",
    run: () => useSettings({ model: lesson.id }),
  };
  if (state.screen !== "teach")
    notify(headline(lesson), { action, isFailure: lesson.state === "failed" });
});

function view() {
  const folder = chosenFolder();
  return el(
    ".page-of",
    {},
    el(
      "header",
      {},
      el("h1", {}, "Teach it a style"),
      el(
        "p",
        {},
        "Give it a folder of music, for any instruments. Each subfolder or book of tunes becomes a style that you can ask for.",
      ),
    ),
    el(
      ".columns",
      {},
      el("section.card.stack", {}, step("1", "The music"), folderPicker(takeFiles)),
      el(
        ".stack",
        {},
        sampling(folder),
        !isRunning(state.lesson) && training(folder),
        state.lesson && watching(state.lesson),
      ),
    ),
  );
}

export const screen = { title: "Teach", view, takeFiles };
