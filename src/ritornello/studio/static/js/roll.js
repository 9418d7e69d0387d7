// The piano roll. The canvas is only as wide as the window; it draws what the scroll bar shows.

import { el, freshContext } from "./dom.js";
import { GUTTER, paint } from "./roll-paint.js";
import { clamp, runningMaximum, spanOf } from "./sorted.js";

const FEWEST_KEYS = 36;
const DRAG_PIXELS = 5;
const HANDS_OFF_MS = 2500;

export class Roll {
  piece = null;
  /** In quarter notes. */
  playhead = 0;
  /** `{ first, last, hand }`, by index of bar; `hand` is 0, 1, or -1 for both. */
  selection = null;
  /** Pixels to a quarter note, or 0 until the roll has a width. */
  scale = 0;
  #canvas = el("canvas");
  #length = el(".roll-length", {}, this.#canvas);
  #frame = 0;
  #followedTo = 0;
  #scrolledAt = -Infinity;
  #anchor = 0;

  /** `onSelect` is left out where bars cannot be chosen. */
  constructor({ onSeek, onSelect }) {
    Object.assign(this, { onSeek, onSelect });
    const keys = `Arrow keys move by bars${onSelect ? ", and select them with Shift" : ""}. Space plays.`;
    this.element = el(
      ".roll",
      { tabIndex: 0, role: "application", "aria-label": `Piano roll. ${keys}` },
      this.#length,
    );
    this.element.classList.toggle("selectable", Boolean(onSelect));
    this.element.onscroll = () => {
      if (Math.abs(this.element.scrollLeft - this.#followedTo) > 2)
        this.#scrolledAt = performance.now();
      this.invalidate();
    };
    this.element.onkeydown = (event) => this.#onKey(event);
    this.element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.#canvas.onpointerdown = (event) => event.button === 0 && this.#onPress(event);
    new ResizeObserver(() => this.draw()).observe(this.element);
    addEventListener("theme", () => this.invalidate());
  }

  show(piece, keepView = false) {
    const { pitch, end } = piece.notes;
    const [low, high] = [Math.min, Math.max].map((pick) => pitch.reduce((a, b) => pick(a, b)));
    const margin = Math.max(2, Math.ceil((FEWEST_KEYS - high + low) / 2));
    Object.assign(this, {
      piece,
      low: low - margin,
      high: high + margin,
      reach: runningMaximum(end),
      selection: null,
    });
    if (!keepView) [this.scale, this.element.scrollLeft, this.#followedTo] = [0, 0, 0];
    this.element.dataset.notes = pitch.length;
    this.invalidate();
  }

  zoom(factor, around = this.element.clientWidth / 3) {
    const quarters = this.#quartersAt(around);
    this.scale = clamp(this.scale * factor, 3, 150);
    this.draw();
    this.#scrollTo(GUTTER + quarters * this.scale - around);
  }

  /** Keep the playhead in sight: always while playing, unless the user has just scrolled. */
  follow(quarters, isPlaying) {
    const { clientWidth, scrollLeft } = this.element;
    const x = GUTTER + quarters * this.scale - scrollLeft;
    const isLost = x < GUTTER || x > (isPlaying ? 0.4 : 0.95) * clientWidth;
    const mayMove = isPlaying
      ? performance.now() > this.#scrolledAt + HANDS_OFF_MS
      : quarters !== this.playhead;
    Object.assign(this, { playhead: quarters, isPlaying });
    if (isLost && mayMove) this.#scrollTo(scrollLeft + x - 0.4 * clientWidth);
    this.draw();
  }

  select(selection) {
    this.selection = selection;
    this.invalidate();
  }

  invalidate() {
    this.#frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.piece || !width) return;
    const { lines } = this.piece;
    const shown = lines.at(-1) * Math.min(8 / (lines.length - 1), 1);
    this.scale ||= clamp((width - GUTTER - 12) / shown, 14, 90);
    this.#length.style.width = `${GUTTER + lines.at(-1) * this.scale + 12}px`;
    paint(freshContext(this.#canvas, width, height), this, this.element.scrollLeft, width, height);
  }

  #scrollTo(left) {
    this.element.scrollLeft = left;
    this.#followedTo = this.element.scrollLeft;
  }

  #quartersAt(x) {
    return (this.element.scrollLeft + x - GUTTER) / this.scale;
  }

  #choose(bar) {
    this.onSelect(Math.min(this.#anchor, bar), Math.max(this.#anchor, bar));
  }

  #onPress(press) {
    const { left, right } = this.element.getBoundingClientRect();
    const barAt = (x) => spanOf(this.piece.lines, this.#quartersAt(x - left));
    const pressed = barAt(press.clientX);
    let [x, isDragging] = [press.clientX, false];
    const drag = () => {
      this.#scrolledAt = performance.now();
      isDragging ||= Math.abs(x - press.clientX) > DRAG_PIXELS;
      if (!isDragging || !this.onSelect) return;
      this.element.scrollLeft += (x - clamp(x, left + GUTTER, right - 20)) / 3;
      this.#anchor = pressed;
      this.#choose(barAt(x));
    };
    const timer = setInterval(drag, 30);
    this.#canvas.setPointerCapture(press.pointerId);
    this.#canvas.onpointermove = (move) => {
      x = move.clientX;
      drag();
    };
    this.#canvas.onpointerup = this.#canvas.onpointercancel = ({ type }) => {
      clearInterval(timer);
      Object.assign(this.#canvas, {
        onpointermove: null,
        onpointerup: null,
        onpointercancel: null,
      });
      if (isDragging || type === "pointercancel") return;
      if (!press.shiftKey) this.onSeek(this.piece.lines[(this.#anchor = pressed)]);
      if (this.onSelect) this.#choose(pressed);
    };
  }

  #onKey(event) {
    const { lines } = this.piece;
    const here = spanOf(lines, this.playhead);
    const move = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -8,
      PageDown: 8,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (move) {
      const bar = clamp(here + move, 0, lines.length - 2);
      if (!event.shiftKey) this.#anchor = bar;
      this.#scrolledAt = -Infinity;
      this.onSeek(lines[bar]);
      if (this.onSelect) this.#choose(bar);
    } else if ("+=-".includes(event.key)) this.zoom(event.key === "-" ? 1 / 1.4 : 1.4);
    else return;
    event.preventDefault();
  }

  #onWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.zoom(
      Math.exp(-clamp(event.deltaY, -40, 40) / 150),
      event.clientX - this.element.getBoundingClientRect().left,
    );
  }
}
