// The listening test. Until a listener has finished, the page knows each clip only by a random name.

import { folders, get, post, styles, tests } from "./api.js";
import {
  button,
  captioned,
  deleteButton,
  field,
  form,
  iconButton,
  options,
  segments,
  table,
  Work,
} from "./controls.js";
import { el, fill, isTyping, notify } from "./dom.js";
import { FolderPicker } from "./folders.js";
import { player } from "./player.js";
import { showPlaying } from "./stage.js";
import { count, day, percent } from "./words.js";

const listener = el("input", {
  required: true,
  maxLength: 100,
  value: localStorage.listener ?? "",
});
const model = el("select");
const clips = segments("Clips", [6, 10, 20, 40], 10);
const build = el("button.primary", { disabled: true }, "Make the test");
const picker = new FolderPicker((folder) => (build.disabled = !folder));
const work = new Work();
const testList = el(".stack");
const sound = el("audio");
const room = el(".room", { hidden: true });

styles.addEventListener("change", () => {
  fill(
    model,
    options([["built-in", "Built-in"], ...styles.entries.map(({ id, name }) => [id, name])]),
  );
});
tests.addEventListener("change", () => {
  const rows = tests.entries.map((test) =>
    el(
      ".test",
      {},
      el(
        "div",
        {},
        el("b", {}, `${test.name} against ${test.model}`),
        el("p.hint", {}, `${count(test.clips, "clip")} · ${day(test.made)}`),
      ),
      button(".primary", "Take the test", () => sit(test)),
      deleteButton(tests, test),
    ),
  );
  fill(
    testList,
    rows,
    !rows.length && el("p.hint", {}, "There is no test yet. Make one from a folder of real music."),
  );
});

async function makeTest() {
  const asked = { folder: picker.folder.id, model: model.value, clips: Number(clips.value) };
  for await (const test of work.run("Composing the clips", "tests", asked)) {
    if (test.clips < asked.clips)
      notify(`This music gives only ${count(test.clips, "clip")}. Add pieces for more.`);
    await tests.refresh();
    listener.focus();
  }
}

async function sit(test) {
  if (!listener.reportValidity()) return;
  localStorage.listener = listener.value;
  const sitting = await get(
    `tests/${test.id}/sitting?listener=${encodeURIComponent(listener.value)}`,
  );
  player.pause();
  [lobby.hidden, room.hidden] = [true, false];
  carryOn(test, sitting);
}

function leave() {
  sound.pause();
  [lobby.hidden, room.hidden] = [false, true];
}

function playClip(test, clip) {
  sound.src = `api/tests/${test.id}/clips/${clip}`;
  sound
    .play()
    .catch(
      (error) =>
        error.name === "NotSupportedError" &&
        notify("This clip cannot be played. Open the test again.", { failure: true }),
    );
}

function carryOn(test, sitting) {
  if (sitting.truth) reveal(test, sitting);
  else
    ask(
      test,
      sitting,
      sitting.order.findIndex((clip) => !(clip in sitting.answers)),
    );
}

function ask(test, sitting, place) {
  const { order, answers } = sitting;
  const clip = order[place];
  const play = button(".round.primary.huge", "", () =>
    sound.paused ? sound.play() : sound.pause(),
  );
  const heard = el("progress", { max: 1, value: 0, "aria-label": "Heard" });
  const guess = (says_human, label, iconName, key) => {
    const choice = button(
      ".choice",
      [label, el("kbd", {}, key)],
      async () => {
        carryOn(
          test,
          await post(`tests/${test.id}/answers`, { listener: listener.value, clip, says_human }),
        );
      },
      iconName,
    );
    return Object.assign(choice, {
      ariaPressed: answers[clip] === says_human,
      ariaKeyShortcuts: key,
    });
  };
  const back = Object.assign(
    button(".plain", "Back a clip", () => ask(test, sitting, place - 1)),
    { disabled: !place },
  );
  fill(
    room,
    el(
      "section.card.question",
      {},
      el(
        ".dots",
        {},
        order.map((name, i) => el(i === place ? "i.here" : name in answers ? "i.done" : "i")),
      ),
      el("p.hint", { role: "status" }, `Clip ${place + 1} of ${order.length}`),
      el("h1", {}, "Who wrote this?"),
      play,
      heard,
      el(
        ".pair",
        {},
        guess(true, "A person", "person", "1"),
        guess(false, "The model", "machine", "2"),
      ),
      el(".spread", {}, back, button(".plain", "Finish later", leave)),
    ),
  );
  sound.onplay = sound.onpause = () => showPlaying(play, !sound.paused);
  sound.ontimeupdate = () => (heard.value = sound.currentTime / sound.duration || 0);
  showPlaying(play, false);
  playClip(test, clip);
  play.focus();
}

function measure(label, { share, interval: [low, high], count: hits, total }) {
  const [range, point] = [el("i.range"), el("i.point")];
  Object.assign(range.style, { left: percent(low), right: percent(1 - high) });
  point.style.left = percent(share);
  return el(
    ".measure",
    {},
    el(".spread", {}, el("span", {}, label), el("b", {}, percent(share))),
    el(".scale", {}, range, point),
    el("p.hint", {}, `${hits} of ${total}; 95% interval ${percent(low)} to ${percent(high)}`),
  );
}

function reveal(test, { order, answers, truth, yours, everyone }) {
  sound.pause();
  const figures = (title, results) =>
    el(
      "section.card.stack",
      {},
      el("h2", {}, title),
      measure("The model, taken for a person", results.fooled),
      measure("Real music, taken for real", results.believed),
      measure("Right answers (chance is 50%)", results.correct),
    );
  const rows = order.map((clip, i) => {
    const { is_composed, source } = truth[clip];
    const isRight = answers[clip] !== is_composed;
    const verdict = el(isRight ? "span.tag.good" : "span.tag.bad", {}, isRight ? "Right" : "Wrong");
    return [
      iconButton("play", `Play clip ${i + 1}`, () => playClip(test, clip)),
      is_composed ? "The model" : "A person",
      verdict,
      source,
    ];
  });
  const title = el(
    "h1",
    { tabIndex: -1 },
    `You got ${yours.correct.count} of ${yours.correct.total} right`,
  );
  fill(
    room,
    el("header.spread", {}, title, button("", "Back to the tests", leave)),
    el(
      ".columns",
      {},
      figures("You", yours),
      figures(`Everyone (${count(everyone.listeners, "listener")})`, everyone),
    ),
    el("section.card", {}, table(["Clip", "Written by", "Your answer", "Source"], rows)),
  );
  title.focus();
}

addEventListener("keydown", (event) => {
  if (
    screen.element.hidden ||
    room.hidden ||
    event.repeat ||
    event.ctrlKey ||
    event.metaKey ||
    isTyping(event)
  )
    return;
  if (["1", "2"].includes(event.key)) room.querySelectorAll(".choice")[event.key - 1]?.click();
});

const lobby = el(
  ".room",
  {},
  el(
    "header",
    {},
    el("h1", {}, "Person or model?"),
    el(
      "p",
      {},
      "Half of the clips are real and half are composed. All are played alike, so that only the notes can tell you.",
    ),
  ),
  el(
    ".columns",
    {},
    form(
      ".card.stack",
      makeTest,
      el("h2.step", {}, el("i", {}, "1"), "Make a test from real music"),
      picker.element,
      el(".pair", {}, field("Against", model), captioned("Clips", clips)),
      build,
      work.element,
    ),
    el(
      "section.card.stack",
      {},
      el("h2.step", {}, el("i", {}, "2"), "Take it"),
      field("Your name", listener),
      testList,
    ),
  ),
);

export const screen = {
  element: el(".page-of", {}, lobby, room, sound),
  enter: () => Promise.all([folders.refresh(), tests.refresh()]),
  leave: () => sound.pause(),
  takeFiles: (files) => picker.add(files),
};
