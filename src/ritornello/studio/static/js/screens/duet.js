// The Duet screen: call and response, on a MIDI keyboard, the computer's keys or the screen's.

import { notify } from "../core/actions.js";
import { post, studio } from "../core/api.js";
import { BUILT_IN, METERS, styleField, styleOf, temperatureField } from "../core/choices.js";
import {
  button,
  checkbox,
  discard,
  field,
  hint,
  number,
  numberIn,
  pair,
  select,
  slider,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { formOf, go, state, update } from "../core/store.js";
import { count } from "../core/words.js";
import { receive } from "../piece/music.js";
import { PIANO, press, tonesOf } from "../sound/audio.js";
import { pause } from "../sound/player.js";
import { Keyboard } from "./keyboard.js";
import { Partner } from "./partner.js";
import { connect, senderTo } from "./ports.js";

const [NOTE_OFF, NOTE_ON, CONTROL] = [0x80, 0x90, 0xb0];
const [SUSTAIN, ALL_SOUND_OFF, ALL_NOTES_OFF] = [64, 120, 123];
const BETWEEN_TURNS = 10; // seconds, which the server takes for a silence and closes
const STATES = {
  waiting: ["Your turn", "Play a phrase, then pause."],
  listening: ["Listening", "It answers when you pause."],
  answering: ["Answering", "Break in whenever you like."],
};
const LENGTHS = [
  ["", "As long as yours"],
  ...[1, 2, 4, 8].map((bars) => [bars, count(bars, "bar")]),
];
const playing = formOf("duet", {
  ...{ style: BUILT_IN, bars: "", tempo: "", meter: "", output: "", monitor: true },
  ...{ pause: studio.duet.pause, temperature: studio.temperature },
});
const beat = () => ({
  tempo: numberIn(playing.values.tempo),
  meter: playing.values.meter || undefined,
});

let isPedalDown = false;
/** For each pitch, the voice that sounds it. */
const [yourVoices, pedalled, answerVoices] = [new Map(), new Map(), new Map()];

const partner = new Partner({
  respond(phrase) {
    const { style, bars, temperature } = playing.values;
    return post("duet/answer", {
      ...styleOf(style),
      ...beat(),
      phrase,
      bars: numberIn(bars),
      temperature,
    });
  },
  sound(pitch, velocity) {
    const send = senderTo(playing.values.output);
    letGo(answerVoices, pitch);
    if (!velocity) return;
    send?.(NOTE_ON, pitch, velocity);
    answerVoices.set(
      pitch,
      send ? { release: () => send(NOTE_OFF, pitch, 64) } : press({ pitch, velocity }),
    );
  },
  pause: () => playing.values.pause,
  onState(turn) {
    if (turn !== state.turn) update({ turn });
    keyboard.draw();
  },
  // A phrase that was stopped before its answer was only a try.
  onTurn: (turn) =>
    update({ turns: [...state.turns, { ...turn, isKept: turn.answers.length > 0 }] }),
  onFailure: (error) => notify(error.message, { isFailure: true }),
});
const keyboard = new Keyboard(partner, play);

function letGo(voices, pitch) {
  voices.get(pitch)?.release();
  voices.delete(pitch);
}

function play(pitch, velocity, time, isHeardHere = true) {
  if (velocity) {
    pause();
    for (const voices of [yourVoices, pedalled]) letGo(voices, pitch);
    if (isHeardHere) yourVoices.set(pitch, press({ pitch, velocity }));
    partner.press(pitch, velocity, time);
  } else {
    if (isPedalDown && yourVoices.has(pitch)) pedalled.set(pitch, yourVoices.get(pitch));
    else yourVoices.get(pitch)?.release();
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
  if (state.screen !== "duet" || (kind === NOTE_ON && partner.isEcho(key, value))) return;
  if (kind === NOTE_ON || kind === NOTE_OFF)
    return play(key, kind === NOTE_ON ? value : 0, timeStamp / 1000, playing.values.monitor);
  if (kind !== CONTROL) return;
  if (key === SUSTAIN) setPedal(value >= 64);
  // Some keyboards send All Notes Off whenever the last key lifts, so the phrase stands.
  else if (key === ALL_NOTES_OFF && state.turn === "listening")
    for (const pitch of [...partner.held.keys()]) play(pitch, 0);
  else if (key === ALL_SOUND_OFF || key === ALL_NOTES_OFF) stop();
}

/** Move some turns into the library, one after another. */
async function shelveTurns(turns) {
  const strokes = { yours: [], answers: [] };
  let end = 0;
  for (const turn of turns) {
    const shift = end + BETWEEN_TURNS - turn.yours[0][1];
    for (const player of ["yours", "answers"])
      for (const [pitch, on, off, velocity] of turn[player]) {
        strokes[player].push([pitch, on + shift, off + shift, velocity]);
        end = Math.max(end, off + shift);
      }
  }
  const before = state.turns.length;
  const piece = receive(await post("duet/keep", { ...strokes, ...beat() }));
  update({ turns: state.turns.slice(before) });
  return piece;
}

async function keep() {
  const known = state.turns.length;
  stop();
  const { id, name } = await shelveTurns(
    state.turns.filter((turn, i) => turn.isKept || i >= known),
  );
  notify(`“${name}” is in the library.`, {
    action: { label: "Open", run: () => go(`edit/${id}`) },
  });
}

async function startAgain() {
  stop();
  await discard("pieces", await shelveTurns(state.turns));
}

function turnBox(turn, i) {
  const set = (isKept) => update({ turns: state.turns.with(i, { ...turn, isKept }) });
  const title = `${count(turn.yours.length, "note")}, ${turn.answers.length ? "answered" : "not answered"}`;
  return checkbox(`Turn ${i + 1}`, { value: turn.isKept, set }, { title });
}

function midiSettings() {
  if (!state.midi)
    return [
      button("", "Connect a MIDI keyboard", () => connect({ onMessage: hear, onUnplug: stop })),
      hint("Or play on the computer’s keys, from A. Z and X change the octave."),
    ];
  const { inputs, outputs } = state.midi;
  const output = {
    ...playing.bind("output"),
    ...(!senderTo(playing.values.output) && { value: "" }),
  };
  return [
    hint(
      inputs.length
        ? `Listening to ${inputs.map(([, name]) => name).join(", ")}.`
        : "No MIDI keyboard is plugged in yet.",
    ),
    field("Answer through", select([["", "This computer"], ...outputs], output)),
    checkbox("Sound my keyboard’s notes here", playing.bind("monitor")),
  ];
}

function view() {
  const { bind } = playing;
  const [title, words] = STATES[state.turn];
  const isPlaying = state.turn !== "waiting";
  const silence = tonesOf(PIANO).error;
  return el(
    ".with-panel",
    {},
    el(
      ".panel.settings",
      {},
      el(".stack", {}, midiSettings()),
      styleField(bind("style")),
      field("Answer", select(LENGTHS, bind("bars"))),
      pair(
        field("Tempo", number(20, 400, bind("tempo"), { placeholder: "By ear" })),
        field("Meter", select([["", "By ear"], ...METERS], bind("meter"))),
      ),
      slider(
        "Pause",
        bind("pause"),
        { min: 0.3, max: 3, step: 0.1 },
        ["Eager", "Patient"],
        (s) => `${s} s`,
      ),
      temperatureField(bind("temperature")),
    ),
    el(
      ".main",
      {},
      el(
        "section.card.stage.duet",
        {},
        el(
          "header",
          {},
          el(
            ".turn",
            { role: "status", "data-state": state.turn },
            el("i.pulse"),
            el("h1", {}, title),
            el("p", {}, silence?.message ?? words),
          ),
          el(
            ".row",
            {},
            button("", "Stop", stop),
            button("", "Start again", startAgain, { disabled: !state.turns.length && !isPlaying }),
            button(".primary", "Keep", keep, {
              disabled: !state.turns.some((turn) => turn.isKept) && !isPlaying,
            }),
          ),
        ),
        el(
          ".toolbar",
          {},
          el("span.part.yours", {}, "You"),
          el("span.part.answer", {}, "Ritornello"),
          el(".checks", {}, state.turns.map(turnBox)),
          state.turns.length && el("span.hint", {}, "The ticked turns are kept."),
        ),
        keyboard.element,
      ),
    ),
  );
}

addEventListener("pagehide", stop);
addEventListener("keydown", ({ key }) => void (key === "Escape" && stop()));

export const screen = { title: "Duet", view, leave: stop };
