// One piece on show: its name, the transport, the roll, the score and the parts.

import {
  button,
  iconButton,
  nameBox,
  playButton,
  segments,
  select,
  starButton,
} from "../core/controls.js";
import { el, isTyping, make } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { formOf, state, update } from "../core/store.js";
import { barsName, clock, facts, provenance, withAccidentals } from "../core/words.js";
import { tonesOf } from "../sound/audio.js";
import { placeOf, seek, toggle } from "../sound/player.js";
import { deskOf, loopOf, passageOf, setDesk } from "./desk.js";
import { downloadMenu, midiLink } from "./downloads.js";
import { comparison, switchSides } from "./history.js";
import { mixer } from "./mixer.js";
import { heardOf, quartersAt, secondsAt, unheardOf } from "./music.js";
import { roll } from "./roll.js";
import { themeOf } from "./roll-paint.js";
import { followScore, scoreView } from "./score.js";

const MOST_SECTIONS = 100;
const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5].map((speed) => [speed, `${speed}×`]);
const VIEWS = [
  ["roll", "Roll"],
  ["both", "Both"],
  ["score", "Score"],
];
const isWide = matchMedia("(min-width: 700px)");
const viewing = formOf("stage", { view: "both" });
isWide.onchange = () => update();

/** What is on stage. While a new version loads, the last one stays. */
let shown = null;
let frame = 0;
// These two change with every frame, so they are kept out of the store.
const time = make(el("span.time"));
const position = make(
  el("input", {
    ...{ type: "range", min: 0, step: "any", "aria-label": "Position" },
    oninput: () => seek(shown.id, quartersAt(shown.music, position.valueAsNumber)),
  }),
);

function tick() {
  if (!position.isConnected) return;
  const { id, music } = shown;
  const [seconds, isPlaying] = [
    Math.min(secondsAt(music, placeOf(id)), music.length),
    state.playing === id,
  ];
  const words = `${clock(seconds)} / ${clock(music.length)}`;
  position.max = music.length;
  if (!isPlaying || Math.abs(position.value - seconds) > music.length / 600)
    position.value = seconds;
  if (time.textContent !== words) time.textContent = position.ariaValueText = words;
  followScore();
  if (!isPlaying) return;
  roll.draw();
  frame = requestAnimationFrame(tick);
}

function formStrip(music) {
  const sections = music.sections.length > MOST_SECTIONS ? [] : music.sections;
  const share = (section) =>
    section ? (100 * secondsAt(music, section.start)) / music.length : 100;
  const block = (section, i) => {
    const style = { left: `${share(section)}%`, right: `${100 - share(sections[i + 1])}%` };
    return el(`span.${themeOf(section.label)}`, { style }, section.label);
  };
  return el(".form-strip", { "aria-hidden": true }, sections.map(block));
}

function transport(id, music, desk) {
  const [passage, loop] = [passageOf(desk, music), loopOf(desk, music)];
  const bars = passage && barsName(passage.first + music.first_bar, passage.last + music.first_bar);
  const setSpeed = (speed) => setDesk(id, { speed: Number(speed) });
  return el(
    ".transport",
    {},
    playButton(".round.primary", state.playing === id, () => toggle(id)),
    iconButton("rewind", "Back to the start", () => seek(id, loop?.[0] ?? 0)),
    button(".plain", bars, () => setDesk(id, { loops: !loop }), {
      icon: "loop",
      title: bars ? `Loop ${bars}` : "Loop. Drag over bars to loop only those",
      "aria-label": "Loop",
      "aria-pressed": Boolean(loop),
    }),
    el(".seek", {}, formStrip(music), position),
    time,
    select(SPEEDS, { value: desk.speed, set: setSpeed }, { "aria-label": "Speed" }),
  );
}

/** `actions` go in the heading. `editing(music)` gives the roll's `toolbar`, `overlay` and powers. */
export function stage(piece, { actions, editing, takes }) {
  const { id } = piece;
  const desk = deskOf(id);
  const { value, error } = heardOf(id, desk);
  const music = value ?? (shown?.id === id && !error && shown.music);
  if (!music)
    return el("section.stage.card", {}, el("p.waiting", {}, error?.message ?? "Opening…"));
  const { toolbar, overlay, ...powers } = editing?.(music) ?? {};
  const views = isWide.matches ? VIEWS : VIEWS.toSpliced(1, 1);
  const view = views.some(([name]) => name === viewing.values.view) ? viewing.values.view : "roll";
  const shared =
    music.passage && `Longest passage shared with the training music: ${music.passage}`;
  const drag = { ...midiLink(piece, music), title: "Drag into a DAW, or click to save" };
  shown = { id, music };
  music.presets.forEach(tonesOf);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(tick);
  return el(
    "section.stage.card",
    {},
    el(
      "header",
      { key: id },
      el(
        ".heading",
        {},
        nameBox("pieces", piece, withAccidentals(piece.name)),
        el("p", { title: shared }, `${facts(music)} · ${provenance(music)}`),
      ),
      el(
        ".row",
        {},
        starButton("pieces", piece),
        actions,
        el("a.button.plain", drag, icon("grip"), "MIDI"),
        downloadMenu(piece, {
          label: "Download",
          takes,
          version: desk.hearsOther ? desk.other : undefined,
        }),
      ),
    ),
    transport(id, music, desk),
    comparison(piece) ?? toolbar,
    el(
      ".views",
      {},
      view !== "score" &&
        el(
          ".roll-frame",
          {},
          roll.show({ id, music, desk, ghost: unheardOf(id, desk).value, ...powers }),
          overlay,
        ),
      view !== "roll" && scoreView(id, music),
    ),
    el(
      "footer",
      {},
      mixer(piece, music),
      el(
        ".row",
        {},
        view !== "score" && [
          iconButton("minus", "Zoom out", () => roll.zoom(1 / 1.4), { repeats: true }),
          iconButton("plus", "Zoom in", () => roll.zoom(1.4), { repeats: true }),
        ],
        segments("View", views, { ...viewing.bind("view"), value: view }),
      ),
    ),
    music.remarks.length &&
      el("p.remarks", { title: music.remarks.join(" ") }, music.remarks.join(" ")),
  );
}

/** Give the keys to the piece, so that Space pauses it and Ctrl-Z undoes its last edit. */
export function focusStage() {
  document.activeElement.blur();
  roll.element.focus({ preventScroll: true, focusVisible: false });
  document.querySelector(".main")?.scrollIntoView({ block: "nearest" });
}

addEventListener("keydown", (event) => {
  if (!position.isConnected || isTyping(event) || event.ctrlKey || event.metaKey) return;
  if (event.key === "c") switchSides(shown.id);
  if (event.key !== " " || event.target.matches("button, summary, [type=checkbox]")) return;
  event.preventDefault();
  if (!event.repeat) toggle(shown.id);
});
