// Puts the screens together. The address after the # says which one is open.

import { get, studio, styles } from "./api.js";
import { screen as compose } from "./compose.js";
import { button, iconButton } from "./controls.js";
import { attempt, dismissFailures, el, fill } from "./dom.js";
import { screen as duet } from "./duet.js";
import { screen as edit, openFile } from "./edit.js";
import { droppedFiles } from "./folders.js";
import { screen as library } from "./library.js";
import { screen as listen } from "./listen.js";
import { player } from "./player.js";
import { checkLesson, lessonBadge, screen as teach } from "./teach.js";

const screens = new Map(Object.entries({ compose, edit, duet, teach, listen, library }));
let current = null;

const route = attempt(async () => {
  const [asked, id] = location.hash.slice(1).split("/");
  const name = screens.has(asked) ? asked : "compose";
  if (current !== screens.get(name)) {
    current?.leave?.();
    dismissFailures();
  }
  current = screens.get(name);
  for (const screen of screens.values()) screen.element.hidden = screen !== current;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Ritornello`;
  }
  showGoingsOn();
  await current.enter(id);
  showGoingsOn();
});

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
function applyTheme() {
  document.documentElement.dataset.theme =
    localStorage.theme ?? (systemIsDark.matches ? "dark" : "light");
  dispatchEvent(new Event("theme"));
}

function switchTheme() {
  const wantsDark = document.documentElement.dataset.theme === "light";
  if (wantsDark === systemIsDark.matches) localStorage.removeItem("theme");
  else localStorage.theme = wantsDark ? "dark" : "light";
  applyTheme();
}

const warming = el("span.pill", { role: "status", hidden: true }, el("i.pulse"), "Warming up");
const playing = button(".pill", "Playing", () => player.pause(), "pause");
function showGoingsOn() {
  playing.hidden = !player.isPlaying || Boolean(current.shows?.(player.piece));
}

const watchWarming = attempt(async () => {
  Object.assign(studio, await get("studio"));
  warming.hidden = studio.is_warm;
  if (!studio.is_warm) setTimeout(watchWarming, 700);
});

const onDrop = attempt(async (event) => {
  const files = await droppedFiles(event.dataTransfer);
  if (!files.length) return;
  if (current.takeFiles) return current.takeFiles(files);
  if (files.length === 1) return openFile([files[0].file]);
  location.hash = "teach";
  return teach.takeFiles(files);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") onDrop(event);
  });
}

systemIsDark.onchange = applyTheme;
applyTheme();
fill(
  document.getElementById("goings-on"),
  warming,
  lessonBadge,
  playing,
  iconButton("theme", "Light or dark", switchTheme),
);
fill(
  document.querySelector("main"),
  [...screens.values()].map((screen) => screen.element),
);
player.addEventListener("change", showGoingsOn);
addEventListener("hashchange", route);
route();
watchWarming();
checkLesson();
attempt(() => styles.refresh())();
