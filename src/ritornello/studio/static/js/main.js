// Draws the page from the store. The address after the # says which screen is open.

import { dismissFailure } from "./core/actions.js";
import { GONE } from "./core/api.js";
import { button, iconButton } from "./core/controls.js";
import { el, render } from "./core/dom.js";
import { entryOf, go, state, subscribe, update } from "./core/store.js";
import { keepInSync, send } from "./core/stored.js";
import { flush } from "./piece/revising.js";
import { screen as compose } from "./screens/compose.js";
import { screen as duet } from "./screens/duet.js";
import { bookDialog, screen as edit, openFile } from "./screens/edit.js";
import { droppedFiles } from "./screens/folders.js";
import { screen as library, trash } from "./screens/library.js";
import { screen as listen } from "./screens/listen.js";
import { screen as results } from "./screens/results.js";
import { lessonBadge, screen as teach } from "./screens/teach.js";
import { audio } from "./sound/audio.js";
import { follow, pause } from "./sound/player.js";

const screens = new Map(
  Object.entries({ compose, edit, duet, teach, listen, results, library, trash }),
);
const current = () => screens.get(state.screen);
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const usualTheme = () => (systemIsDark.matches ? "dark" : "light");

function route() {
  const [asked, detail] = location.hash.slice(1).split("/");
  const screen = screens.has(asked) ? asked : "compose";
  if (screen !== state.screen) {
    current().leave?.();
    dismissFailure();
  }
  update({ screen, detail });
  current().enter?.(detail);
}

function switchTheme() {
  const wanted = document.documentElement.dataset.theme === "light" ? "dark" : "light";
  update({ theme: wanted === usualTheme() ? null : wanted });
}

function masthead() {
  const link = ([name, { title, under }]) => {
    const isHere = name === (current().under ?? state.screen);
    return (
      !under && el("a", { href: `#${name}`, "aria-current": isHere ? "page" : undefined }, title)
    );
  };
  const elsewhere = state.playing !== current().onStage?.() && entryOf("pieces", state.playing);
  return el(
    "header.masthead",
    {},
    el(
      "span.brand",
      {},
      el("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
      el("span", {}, "Ritornello"),
    ),
    el("nav", { "aria-label": "Screens" }, [...screens].map(link)),
    el(
      ".row",
      {},
      lessonBadge(),
      elsewhere &&
        button(".pill", "Playing", () => pause(), { icon: "pause", title: elsewhere.name }),
      iconButton("theme", "Light or dark", switchTheme),
    ),
  );
}

/** It has a place of its own, so it is always in sight and covers nothing. */
function statusBar() {
  const { text, isFailure, action } = state.notice ?? {};
  const dismiss = () => update({ notice: null });
  const act = () => {
    dismiss();
    return action.run();
  };
  const jobView = ([name, { words, share, control }]) =>
    el(
      ".job",
      { key: name },
      el("span", {}, words),
      el("progress", { max: 1, value: share, "aria-label": words }),
      control && button(".small", "Cancel", () => control.abort()),
    );
  return el(
    "footer.status",
    {},
    !state.isConnected && el(".notice.failure", { role: "alert" }, el("span", {}, GONE)),
    text &&
      (state.isConnected || text !== GONE) &&
      el(
        isFailure ? ".notice.failure" : ".notice",
        { key: text, role: isFailure ? "alert" : "status" },
        el("span", {}, text),
        action && button(".small", action.label, act),
        iconButton("close", "Dismiss", dismiss),
      ),
    state.playing &&
      audio.state !== "running" &&
      el(
        ".notice.late",
        { role: "status" },
        "The browser is waiting for a click before it makes any sound.",
      ),
    !state.isWarm &&
      el(
        ".job",
        { role: "status" },
        el("i.pulse"),
        "Warming up. This is slow only the first time.",
      ),
    Object.entries(state.jobs).map(jobView),
    state.unwatched.map((id) =>
      jobView([
        id,
        {
          words: "Finishing earlier work, for the library",
          control: { abort: () => send("DELETE", `jobs/${id}`) },
        },
      ]),
    ),
  );
}

let wasConnected = false;
function draw() {
  document.documentElement.dataset.theme = state.theme ?? usualTheme();
  document.title = `${current().title} · Ritornello`;
  follow(current().onStage?.());
  render(document.body, [
    masthead(),
    el("main", { key: state.screen }, current().view()),
    statusBar(),
    state.book && bookDialog(),
  ]);
  if (state.isConnected && !wasConnected) flush();
  wasConnected = state.isConnected;
}

async function onDrop({ dataTransfer }) {
  const files = await droppedFiles(dataTransfer);
  if (current().takeFiles) return current().takeFiles(files);
  if (files.length === 1 && !files[0].name.includes("/")) return openFile([files[0].file]);
  go("teach");
  return teach.takeFiles(files);
}

// A part that is dragged out, and let go over the page, is not a file coming in.
let isOurDrag = false;
for (const type of ["dragstart", "dragend"])
  addEventListener(type, () => (isOurDrag = type === "dragstart"));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (isOurDrag || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") onDrop(event);
  });
}

await keepInSync();
subscribe(draw);
systemIsDark.onchange = () => update();
addEventListener("hashchange", route);
route();
