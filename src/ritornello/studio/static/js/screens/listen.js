// The listening test. Until a listener has finished, the page knows each clip only by a random name.

import { job, notify } from "../core/actions.js";
import { get, post } from "../core/api.js";
import { BUILT_IN, styleOf, taughtName } from "../core/choices.js";
import {
  button,
  captioned,
  deleteButton,
  field,
  form,
  hint,
  iconButton,
  pair,
  playButton,
  segments,
  select,
  step,
  table,
  text,
} from "../core/controls.js";
import { el, isTyping } from "../core/dom.js";
import { amend, entryOf, formOf, state, update } from "../core/store.js";
import { shelve } from "../core/stored.js";
import { count, day } from "../core/words.js";
import { pause } from "../sound/player.js";
import { addFolder, chosenFolder, folderPicker } from "./folders.js";
import { figures, playClip, sound, titleOf } from "./results.js";

const making = formOf("listen", { model: BUILT_IN, clips: 10 });
const sitting = () => (entryOf("tests", state.sitting?.test) ? state.sitting : null);

async function makeTest() {
  const { model, clips } = making.values;
  const asked = { folder: chosenFolder().id, model: styleOf(model).model, clips };
  for await (const test of job("test", "Composing the clips", "tests", asked)) {
    shelve("tests", test);
    if (test.clips < clips)
      notify(`This music gives only ${count(test.clips, "clip")}. Add pieces for more.`);
  }
}

/** The name is never kept for the next person, and the truth is never kept at all. */
async function sit(test) {
  if (!document.getElementById("your-name").reportValidity()) return;
  const { listener } = state.typed;
  carryOn(
    { test: test.id, listener },
    await get(`tests/${test.id}/sitting?${new URLSearchParams({ listener })}`),
  );
  amend("typed", { listener: undefined });
  pause();
}

function carryOn({ test, listener }, { order, answers, ...outcome }) {
  if (!outcome.truth)
    return ask(
      { test, listener, order, answers },
      order.findIndex((clip) => !(clip in answers)),
    );
  leave();
  update({ reveal: { test, order, answers, ...outcome } });
}

function ask(current, place) {
  update({ sitting: { ...current, place } });
  playClip(current.test, current.order[place]);
}

function leave() {
  sound.pause();
  update({ sitting: null, reveal: null });
}

function question(current) {
  const { test, listener, order, answers, place } = current;
  const clip = order[place];
  const { name, isPlaying, seconds = 0, share = 0 } = state.clip;
  // No clip can be answered unheard, as it would be by a second press that was meant for the last.
  const disabled = name !== clip || seconds < 0.5;
  const guess = (says_human, label, icon, key) => {
    const answer = async () =>
      carryOn(current, await post(`tests/${test}/answers`, { listener, clip, says_human }));
    const properties = {
      icon,
      disabled,
      "aria-pressed": answers[clip] === says_human,
      "aria-keyshortcuts": key,
    };
    return button(".choice", [label, el("kbd", {}, key)], answer, properties);
  };
  return el(
    "section.card.question",
    {},
    el(
      ".dots",
      {},
      order.map((each, i) => el(i === place ? "i.here" : each in answers ? "i.done" : "i")),
    ),
    el("p.hint", { role: "status" }, `${listener}: clip ${place + 1} of ${order.length}`),
    el("h1", {}, "Who wrote this?"),
    playButton(".round.primary.huge", isPlaying, () =>
      isPlaying ? sound.pause() : playClip(test, clip),
    ),
    el("progress", { max: 1, value: name === clip ? share : 0, "aria-label": "Heard" }),
    el(
      ".pair",
      { key: clip },
      guess(true, "A person", "person", "1"),
      guess(false, "The model", "machine", "2"),
    ),
    el(
      ".spread",
      {},
      button(".plain", "Back a clip", () => ask(current, place - 1), { disabled: !place }),
      button(".plain", "Finish later", leave),
    ),
  );
}

function reveal({ test, order, answers, truth, yours }) {
  const row = (clip, i) => {
    const { is_composed, source } = truth[clip];
    const isRight = answers[clip] !== is_composed;
    return [
      iconButton("play", `Play clip ${i + 1}`, () => playClip(test, clip)),
      is_composed ? "The model" : "A person",
      el(isRight ? "span.tag.good" : "span.tag.bad", {}, isRight ? "Right" : "Wrong"),
      source,
    ];
  };
  return [
    el(
      "header.spread",
      {},
      el("h1", {}, `You got ${yours.correct.count} of ${yours.correct.total} right`),
      button(".primary", "Hide this for the next listener", leave),
    ),
    figures(yours),
    el("section.card", {}, table(["Clip", "Written by", "Your answer", "Source"], order.map(row))),
  ];
}

const testRow = (test) =>
  el(
    ".test",
    { key: test.id },
    el(
      "div",
      {},
      el("b", {}, titleOf(test)),
      hint(`${count(test.clips, "clip")} · ${day(test.made)}`),
    ),
    el(
      ".row",
      {},
      button(".primary", "Take the test", () => sit(test)),
      el("a.button", { href: `#results/${test.id}` }, "Results"),
      deleteButton("tests", test),
    ),
  );

function lobby() {
  const models = [
    [BUILT_IN, "Built-in"],
    ...state.styles.map((style) => [style.id, taughtName(style)]),
  ];
  const model = { ...making.bind("model"), value: styleOf(making.values.model).model };
  const listener = {
    value: state.typed.listener ?? "",
    set: (listener) => amend("typed", { listener }),
  };
  return [
    el(
      "header",
      {},
      el("h1", {}, "Person or model?"),
      el(
        "p",
        {},
        "Half of the clips are real and half are composed. All are played alike, in strict time, so that only the notes can tell you.",
      ),
    ),
    el(
      ".columns",
      {},
      form(
        ".card.stack",
        makeTest,
        step("1", "Make a test from real music"),
        folderPicker(addFolder),
        pair(
          field("Against", select(models, model)),
          captioned("Clips", segments("Clips", [6, 10, 20, 40], making.bind("clips"))),
        ),
        hint(
          "The built-in model writes for piano here. For other music, teach a style from other pieces of its kind, and test against that.",
        ),
        el("button.primary", { disabled: !chosenFolder() }, "Make the test"),
      ),
      el(
        "section.card.stack",
        {},
        step("2", "Take it"),
        field("Your name", text(listener, { required: true, maxLength: 100, autocomplete: "off" })),
        state.tests.map(testRow),
        !state.tests.length && hint("There is no test yet. Make one from a folder of real music."),
      ),
    ),
  ];
}

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || isTyping(event)) return;
  if (event.key === " " && event.target === document.body)
    document.querySelector(".question .huge")?.click();
  if (["1", "2"].includes(event.key)) document.querySelectorAll(".choice")[event.key - 1]?.click();
});

export const screen = {
  title: "Listening test",
  view: () =>
    el(
      ".page-of.room",
      {},
      state.reveal ? reveal(state.reveal) : sitting() ? question(sitting()) : lobby(),
    ),
  takeFiles: addFolder,
  leave() {
    sound.pause();
    update({ reveal: null });
  },
};
