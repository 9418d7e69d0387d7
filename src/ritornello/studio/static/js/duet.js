// The Duet screen: call and response, on a MIDI keyboard, the computer's keys or the screen's.

import { post, studio } from "./api.js";
import {
  button,
  field,
  METERS,
  number,
  numberIn,
  options,
  select,
  slider,
  stylePicker,
  temperatureSlider,
} from "./controls.js";
import { el, fill, notify } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { Partner } from "./partner.js";
import { strike } from "./piano.js";
import { player } from "./player.js";
import { count } from "./words.js";

const [NOTE_OFF, NOTE_ON, CONTROL] = [0x80, 0x90, 0xb0];
const [SUSTAIN, ALL_SOUND_OFF, ALL_NOTES_OFF] = [64, 120, 123];
const STATES = {
  waiting: ["Your turn", "Play a phrase, then pause."],
  listening: ["Listening", "It answers when you pause."],
  answering: ["Answering", "Break in whenever you like."],
};

const style = stylePicker();
const bars = select([
  ["", "As long as yours"],
  ...[1, 2, 4, 8].map((length) => [length, count(length, "bar")]),
]);
const tempo = number(20, 400, { placeholder: "By ear" });
const meter = select([["", "By ear"], ...METERS]);
const pause = slider(
  "Pause",
  { min: 0.3, max: 3, step: 0.1, value: studio.duet.pause },
  ["Eager", "Patient"],
  (seconds) => `${seconds} s`,
);
const temperature = temperatureSlider();
const output = select([["", "This computer"]]);
const monitor = el("input", { type: "checkbox", checked: true });
const ports = el(
  "p.hint",
  { role: "status" },
  "Or play on the computer’s keys, from A. Z and X change the octave.",
);
const midiSettings = el(
  ".stack",
  { hidden: true },
  field("Answer through", output),
  el("label.row", {}, monitor, "Sound my keyboard’s notes here"),
);
const connectButton = button("", "Connect a MIDI keyboard", connect);
const keepButton = Object.assign(button("", "Keep in the library", keep), { disabled: true });
const status = el(".turn", { role: "status" });

let midi = null;
let isPedalDown = false;
/** For each pitch, what releases it. */
const [yourVoices, pedalled, answerVoices] = [new Map(), new Map(), new Map()];

const partner = new Partner({
  respond: (phrase) =>
    post("duet/answer", {
      ...style.choice,
      phrase,
      bars: Number(bars.value) || undefined,
      tempo: numberIn(tempo),
      meter: meter.value || undefined,
      temperature: temperature.value,
    }),
  sound(pitch, velocity) {
    const port = midi?.outputs.get(output.value);
    const send = (...message) => port.state === "connected" && port.send(message);
    letGo(answerVoices, pitch);
    if (velocity && port) send(NOTE_ON, pitch, velocity);
    if (velocity)
      answerVoices.set(pitch, port ? () => send(NOTE_OFF, pitch, 64) : strike(pitch, velocity));
  },
  pause: () => pause.value,
  onState(state) {
    if (status.dataset.state !== state)
      fill(status, el("i.pulse"), el("h1", {}, STATES[state][0]), el("p", {}, STATES[state][1]));
    status.dataset.state = state;
    keyboard.draw();
  },
  onFailure: (error) => notify(error.message, { failure: true }),
});
const keyboard = new Keyboard(partner, play);

function letGo(voices, pitch) {
  voices.get(pitch)?.();
  voices.delete(pitch);
}

function play(pitch, velocity, time, isHeardHere = true) {
  if (velocity) {
    player.pause();
    for (const voices of [yourVoices, pedalled]) letGo(voices, pitch);
    if (isHeardHere) yourVoices.set(pitch, strike(pitch, velocity));
    partner.press(pitch, velocity, time);
    keepButton.disabled = false;
  } else {
    if (isPedalDown && yourVoices.has(pitch)) pedalled.set(pitch, yourVoices.get(pitch));
    else yourVoices.get(pitch)?.();
    yourVoices.delete(pitch);
    partner.release(pitch, time);
  }
}

function setPedal(isDown) {
  isPedalDown = isDown;
  if (!isDown) for (const pitch of [...pedalled.keys()]) letGo(pedalled, pitch);
}

function stop() {
  setPedal(false);
  for (const pitch of [...yourVoices.keys()]) letGo(yourVoices, pitch);
  partner.stop();
}

function hear({ data: [first, key, value], timeStamp }) {
  const kind = first & 0xf0;
  if (screen.element.hidden) return;
  if (kind === NOTE_ON && partner.isEcho(key, value)) return;
  if (kind === NOTE_ON || kind === NOTE_OFF)
    play(key, kind === NOTE_ON ? value : 0, timeStamp / 1000, monitor.checked);
  else if (kind === CONTROL && key === SUSTAIN) setPedal(value >= 64);
  else if (kind === CONTROL && [ALL_SOUND_OFF, ALL_NOTES_OFF].includes(key)) stop();
}

async function connect() {
  if (!navigator.requestMIDIAccess)
    throw new Error(
      "This browser has no Web MIDI. Use Chrome, Edge or Firefox, or run: ritornello jam",
    );
  midi = await navigator.requestMIDIAccess().catch(() => {
    throw new Error(
      "The browser gave no access to MIDI. Allow it in this site’s settings, and try again.",
    );
  });
  midi.onstatechange = (event) => {
    // A keyboard that is unplugged never releases its keys.
    if (event?.port.state === "disconnected") stop();
    const [inputs, chosen] = [[...midi.inputs.values()], output.value];
    for (const input of inputs) input.onmidimessage = hear;
    ports.textContent = inputs.length
      ? `Listening to ${inputs.map(({ name }) => name).join(", ")}.`
      : "No MIDI keyboard is plugged in yet.";
    fill(
      output,
      options([
        ["", "This computer"],
        ...[...midi.outputs.values()].map(({ id, name }) => [id, name]),
      ]),
    );
    output.value = midi.outputs.has(chosen) ? chosen : "";
  };
  midi.onstatechange();
  [connectButton.hidden, midiSettings.hidden] = [true, false];
}

async function keep() {
  stop();
  const piece = await post("duet/keep", { yours: partner.yours, answers: partner.answers });
  [partner.yours, partner.answers, keepButton.disabled] = [[], [], true];
  notify("The duet is in the library.", {
    action: { label: "Open", run: () => (location.hash = `edit/${piece.id}`) },
  });
}

addEventListener("pagehide", stop);
addEventListener("keydown", ({ key }) => key === "Escape" && stop());

export const screen = {
  element: el(
    ".with-panel",
    {},
    el(
      ".panel.settings",
      {},
      el(".stack", {}, connectButton, ports, midiSettings),
      field("Style", style),
      field("Answer", bars),
      el(".pair", {}, field("Tempo", tempo), field("Meter", meter)),
      pause,
      temperature,
    ),
    el(
      ".main",
      {},
      el(
        "section.card.stage",
        {},
        el(
          "header",
          {},
          status,
          el(
            ".row",
            {},
            el("span.hand.right", {}, "You"),
            el("span.hand.left", {}, "Ritornello"),
            button("", "Stop", stop),
            keepButton,
          ),
        ),
        keyboard.element,
      ),
    ),
  ),
  enter: stop,
  leave: stop,
};
