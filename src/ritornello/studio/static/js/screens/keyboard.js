// The duet's piano: keys to click or type on, under the trails of what both players have played.

import { freshContext, palette } from "../core/canvas.js";
import { el, isTyping, make } from "../core/dom.js";
import { clamp } from "../core/sorted.js";
import { isBlack } from "../piece/roll-paint.js";
import { now } from "./partner.js";

const [LOWEST, HIGHEST] = [36, 96];
const TRAIL_SECONDS = 12;
const VELOCITY = 80;
// By place, not by letter, so that the rows are a piano in any keyboard layout.
const TYPED = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`).concat("Semicolon", "Quote");
const colours = palette("part-0", "part-1", "line");

export class Keyboard {
  #canvas = make(el("canvas"));
  #trails = make(el(".trails", {}, this.#canvas));
  #keys = new Map();
  #places = new Map();
  #typed = new Map();
  #firstTyped = 60;
  #frame = 0;

  /** `play(pitch, velocity)` gets 0 for a release. */
  constructor(partner, play) {
    Object.assign(this, { partner, play });
    const pitches = Array.from({ length: HIGHEST - LOWEST + 1 }, (_, i) => LOWEST + i);
    const white = 1 / pitches.filter((pitch) => !isBlack(pitch)).length;
    let edge = 0;
    for (const pitch of pitches) {
      const [left, width] = isBlack(pitch)
        ? [edge - 0.31 * white, 0.62 * white]
        : [(edge += white) - white, white];
      const key = make(el(isBlack(pitch) ? ".key.black" : ".key", { "data-pitch": pitch }));
      Object.assign(key.style, { left: `${100 * left}%`, width: `${100 * width}%` });
      key.onpointerdown = (event) => {
        key.setPointerCapture(event.pointerId);
        play(pitch, VELOCITY);
      };
      key.onlostpointercapture = () => play(pitch, 0);
      this.#keys.set(pitch, key);
      this.#places.set(pitch, left + width / 2);
    }
    const keys = el(".keys", { "aria-hidden": true }, [...this.#keys.values()]);
    this.element = make(el(".keyboard", {}, this.#trails, keys));
    this.#shift(0);
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    addEventListener("keyup", ({ code }) => this.#lift(code));
    addEventListener("blur", () => [...this.#typed.keys()].forEach((code) => this.#lift(code)));
    new ResizeObserver(() => this.draw()).observe(this.#trails);
  }

  #onKeyDown(event) {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const place = TYPED.indexOf(event.code);
    const octave = { KeyZ: -12, KeyX: 12 }[event.code];
    if (!this.element.clientWidth || isChord || (place < 0 && !octave)) return;
    // After a setting is changed the next letter is a note, and must not change it again.
    if (isTyping(event)) event.target.blur();
    event.preventDefault();
    if (event.repeat) return;
    if (octave) return this.#shift(octave);
    this.#typed.set(event.code, this.#firstTyped + place);
    this.play(this.#firstTyped + place, VELOCITY);
  }

  #lift(code) {
    if (this.#typed.has(code)) this.play(this.#typed.get(code), 0);
    this.#typed.delete(code);
  }

  #shift(semitones) {
    this.#firstTyped = clamp(this.#firstTyped + semitones, LOWEST, HIGHEST - 24);
    for (const [pitch, key] of this.#keys) {
      const code = TYPED[pitch - this.#firstTyped] ?? "";
      key.textContent = { Semicolon: ";", Quote: "'" }[code] ?? code.slice(3);
    }
  }

  /** Draws until the last trail has left the top. */
  draw() {
    cancelAnimationFrame(this.#frame);
    const { clientWidth: width, clientHeight: height } = this.#trails;
    if (!width) return;
    const { yours, answers, held, sounding } = this.partner;
    const [pen, colour, time] = [freshContext(this.#canvas, width, height), colours(), now()];
    const y = (seconds) => height * (1 - (time - Math.min(seconds, time)) / TRAIL_SECONDS);
    pen.fillStyle = colour.line;
    for (const [pitch, key] of this.#keys) {
      key.classList.toggle("yours", held.has(pitch));
      key.classList.toggle("answer", sounding.has(pitch));
      if (pitch % 12 === 0 && pitch > LOWEST) pen.fillRect(key.offsetLeft, 0, 1, height);
    }
    let isMoving = false;
    for (const [strokes, name] of [
      [yours, "part-0"],
      [answers, "part-1"],
    ]) {
      for (const [pitch, start, end, velocity] of strokes.slice(-500)) {
        if (y(end) < 0) continue;
        isMoving = true;
        const [centre, half] = [
          width * this.#places.get(clamp(pitch, LOWEST, HIGHEST)),
          width / 130,
        ];
        Object.assign(pen, {
          fillStyle: colour[name],
          globalAlpha: Math.min(0.45 + velocity / 170, 1),
        });
        pen.beginPath();
        pen.roundRect(centre - half, y(start), 2 * half, Math.max(y(end) - y(start) - 1, 4), 4);
        pen.fill();
      }
    }
    pen.globalAlpha = 1;
    if (isMoving) this.#frame = requestAnimationFrame(() => this.draw());
  }
}
