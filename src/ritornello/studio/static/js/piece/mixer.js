// A piece's parts: mute, solo, another instrument, and each as MIDI.

import { studio } from "../core/api.js";
import { byFamily } from "../core/choices.js";
import { button, menu, select } from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { deskOf, isSilent, toggleOn } from "./desk.js";
import { midiLink } from "./downloads.js";
import { isLocked, setInstrument } from "./revising.js";
import { colourOf } from "./roll-paint.js";

const PROGRAMS = byFamily(studio.instruments.slice(0, 128), ({ program, name }) => [program, name]);

export function mixer(piece, music) {
  const { id } = piece;
  const desk = deskOf(id);
  const stripView = (strip, index) => {
    const { name, program, is_drum } = strip;
    const toggle = (list, letter, verb) =>
      button(".plain.toggle", letter, () => toggleOn(id, list, name), {
        title: `${verb} ${name}`,
        "aria-label": `${verb} ${name}`,
        "aria-pressed": desk[list].includes(name),
      });
    const set = (chosen) => setInstrument(id, index, Number(chosen));
    const properties = { "aria-label": `Instrument of ${name}`, disabled: isLocked(id) };
    return el(
      ".strip",
      {
        style: { "--part": `var(--${colourOf(index)})` },
        "data-silent": isSilent(desk, music, strip),
      },
      menu(
        el("summary.part", { title: `${name}: instrument and MIDI` }, el("span", {}, name)),
        !is_drum && el("span.caption", {}, "Instrument"),
        !is_drum && select(PROGRAMS, { value: program, set }, properties),
        el("a.button", midiLink(piece, music, index), icon("grip"), "Drag or save as MIDI"),
      ),
      toggle("muted", "M", "Mute"),
      toggle("soloed", "S", "Solo"),
    );
  };
  return el(".mixer", { role: "group", "aria-label": "Parts" }, music.strips.map(stripView));
}
