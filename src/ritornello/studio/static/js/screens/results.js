// The teacher's page for a listening test, and what it shares with the listener's.

import { notify } from "../core/actions.js";
import { button, hint, iconButton, intro, table } from "../core/controls.js";
import { el } from "../core/dom.js";
import { amend, entryOf, state, update } from "../core/store.js";
import { fetched } from "../core/stored.js";
import { count, percent } from "../core/words.js";

export const sound = new Audio();
sound.onplay =
  sound.onpause =
  sound.ontimeupdate =
    () =>
      amend("clip", {
        isPlaying: !sound.paused,
        seconds: Math.max(sound.currentTime, state.clip.seconds),
        share: sound.currentTime / sound.duration || 0,
      });
sound.onerror = () =>
  notify("This clip could not be loaded. Press Play to try again.", { isFailure: true });

export function playClip(test, name) {
  if (state.clip.name !== name || sound.error) {
    sound.src = `api/tests/${test}/clips/${name}`;
    update({ clip: { name, seconds: 0 } });
  }
  sound.play().catch(() => {}); // `onerror` tells of a failure
}

export const titleOf = (test) => `${test.name} against ${test.model}`;

function measure(label, { share, interval: [low, high], count: hits, total }) {
  const range = el("i.range", { style: { left: percent(low), right: percent(1 - high) } });
  return el(
    ".measure",
    {},
    el(".spread", {}, el("span", {}, label), el("b", {}, percent(share))),
    el(".scale", {}, range, el("i.point", { style: { left: percent(share) } })),
    hint(`${hits} of ${total}; 95% interval ${percent(low)} to ${percent(high)}`),
  );
}

export const figures = ({ verdict, correct, fooled, believed }) =>
  el(
    "section.card.stack",
    {},
    el("h2", {}, verdict),
    correct.total &&
      el(
        ".measures",
        {},
        measure("Right answers (chance is 50%)", correct),
        measure("The model, taken for a person", fooled),
        measure("Real music, taken for real", believed),
      ),
  );

function listenerRow({ name, answered, results }, clips) {
  if (!results) return [name, `Unfinished: ${answered} of ${clips} answered`, ""];
  const { count: right, total, interval } = results.correct;
  return [name, `${right} of ${total}`, interval[0] > 0.5 ? el("span.tag.good", {}, "Yes") : "No"];
}

function answerKey(test) {
  const row = ([clip, { is_composed, source, says_human, answers }]) => [
    iconButton("play", `Play ${source}`, () => playClip(test.id, clip)),
    is_composed ? "The model" : "A person",
    `${says_human} of ${answers}`,
    source,
  ];
  const { value = {} } = fetched(`tests/${test.id}/key`, { tag: state.revision });
  return table(["Clip", "Written by", "Said “a person”", "Source"], Object.entries(value).map(row));
}

function view() {
  const test = entryOf("tests", state.detail);
  if (!test) return intro("No such test", "It may be in the trash.");
  const { value, error } = fetched(`tests/${test.id}/results`, { tag: state.revision });
  const { everyone, listeners = [] } = value ?? {};
  return el(
    ".page-of",
    {},
    el(
      "header.spread",
      {},
      el("h1", {}, titleOf(test)),
      el("a.button", { href: "#listen" }, "Back to the tests"),
    ),
    hint(
      everyone
        ? `${count(everyone.listeners, "listener")} finished. Only they are counted.`
        : error?.message,
    ),
    everyone && figures(everyone),
    listeners.length &&
      el(
        "section.card",
        {},
        table(
          ["Listener", "Right", "Beat chance"],
          listeners.map((each) => listenerRow(each, test.clips)),
        ),
      ),
    el(
      "section.card",
      {},
      state.showsKey
        ? answerKey(test)
        : el(
            ".spread",
            {},
            hint("Anyone who sees this can no longer take the test blind."),
            button("", "Show who wrote each clip", () => update({ showsKey: true })),
          ),
    ),
  );
}

export const screen = {
  title: "Results",
  under: "listen",
  view,
  leave() {
    sound.pause();
    update({ showsKey: false });
  },
};
