// The piano roll. The canvas is only as large as its window; it draws what the scroll bars show.

import { freshContext } from "../core/canvas.js";
import { el, make } from "../core/dom.js";
import { clamp, spanOf } from "../core/sorted.js";
import { state } from "../core/store.js";
import { placeOf } from "../sound/player.js";
import { barTool } from "./roll-bars.js";
import { noteTool } from "./roll-notes.js";
import { GUTTER, headOf, paint } from "./roll-paint.js";

const FEWEST_KEYS = 36;
const ROW_FOR_EDITING = 13;
const KIT = [36, 38, 42, 46, 49];
const DRAG_PIXELS = 4;
const HANDS_OFF_MS = 2500;

class Roll {
  /** Pixels to a quarter note, or 0 until the roll has a width. */
  scale = 0;
  /** What a drag would do: `{ hidden, notes }`, or a `box` around notes. */
  preview = null;
  #canvas = make(el("canvas"));
  #extent = make(el(".roll-extent", {}, this.#canvas));
  element = make(el(".roll", { tabIndex: 0, role: "application" }, this.#extent));
  #frame = 0;
  #isStale = true;
  #scroll = [0, 0];
  #scrolledAt = -Infinity;

  constructor() {
    const { element } = this;
    element.onscroll = () => {
      if (Math.abs(element.scrollLeft - this.#scroll[0]) > 2) this.#scrolledAt = performance.now();
      this.#scroll = [element.scrollLeft, element.scrollTop];
      this.invalidate();
    };
    element.onkeydown = (event) => {
      const zoom =
        !(event.ctrlKey || event.metaKey) && { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
      if (zoom) this.zoom(zoom);
      if (zoom || this.#tool.onKey(this, event)) event.preventDefault();
    };
    element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.#canvas.onpointerdown = (event) => event.button === 0 && this.#onPress(event);
    this.#canvas.onpointermove = (event) => {
      if (!event.buttons)
        this.#canvas.style.cursor = this.#toolAt(event).cursor(this, this.#point(event));
    };
    this.#canvas.ondblclick = (event) =>
      this.#toolAt(event).onDoubleClick?.(this, this.#point(event));
    new ResizeObserver(() => {
      this.#isStale = true;
      this.draw();
    }).observe(element);
  }

  /** `ghost` is the unheard side of a comparison. Without `onChords`, chords cannot be typed. */
  show({ id, music, ghost, desk, editsNotes, onChords }) {
    const [isNew, toolChanged] = [id !== this.id, editsNotes !== this.editsNotes];
    if (isNew) Object.assign(this, { scale: 0, low: 127, high: 0, kit: [], playhead: undefined });
    if (music !== this.music || ghost !== this.ghost || isNew) this.#fit([music, ghost]);
    Object.assign(this, { id, music, ghost, desk, editsNotes, onChords });
    if (isNew) this.#scroll = [0, 0];
    if (isNew || toolChanged) this.#scroll[1] = NaN;
    this.element.ariaLabel = `Piano roll. ${this.#tool.keys} Space plays.`;
    this.element.dataset.notes = music.notes.length;
    this.#isStale = true;
    this.invalidate();
    return this.element;
  }

  /** The rows only grow, so that they hold still from one version to the next. */
  #fit(musics) {
    const kit = new Set(this.kit);
    for (const { notes, strips } of musics.filter(Boolean)) {
      for (const { pitch, strip } of notes) {
        if (strips[strip].is_drum) kit.add(pitch);
        else if (pitch <= this.low || pitch >= this.high)
          [this.low, this.high] = [Math.min(this.low, pitch - 4), Math.max(this.high, pitch + 4)];
      }
    }
    if (this.low > this.high) [this.low, this.high] = [60, 60];
    const margin = Math.max(Math.ceil((FEWEST_KEYS - this.high + this.low) / 2), 0);
    [this.low, this.high] = [Math.max(this.low - margin, 0), Math.min(this.high + margin, 127)];
    this.kit = kit.size ? [...new Set([...kit, ...KIT])].sort((a, b) => b - a) : [];
  }

  /** Rows count from the top: the keys, a gap, and the drums. */
  rowOf({ pitch, strip }, { strips } = this.music) {
    return strips[strip].is_drum
      ? this.high - this.low + 2 + this.kit.indexOf(pitch)
      : this.high - pitch;
  }

  pitchAt(row, isDrum) {
    const keys = this.high - this.low;
    return isDrum
      ? this.kit[clamp(row - keys - 2, 0, this.kit.length - 1)]
      : this.high - clamp(row, 0, keys);
  }

  x = (quarters) => GUTTER + quarters * this.scale - this.element.scrollLeft;
  y = (row) => this.top + row * this.row - this.element.scrollTop;

  zoom(factor, around = this.element.clientWidth / 3) {
    const quarters = (this.element.scrollLeft + around - GUTTER) / this.scale;
    this.scale = clamp(this.scale * factor, 3, 240);
    this.#measure();
    this.#scrollTo(GUTTER + quarters * this.scale - around);
    this.draw();
  }

  /** Scroll, if need be, so that a note is in sight. */
  reveal(note) {
    if (this.#isStale) this.#restore();
    const { clientWidth, clientHeight, scrollLeft, scrollTop } = this.element;
    const [x, y] = [this.x(note.start), this.y(this.rowOf(note))];
    this.#scrollTo(
      scrollLeft + x - clamp(x, GUTTER + 20, clientWidth - 80),
      scrollTop + y - clamp(y, this.top + this.row, clientHeight - 2 * this.row),
    );
    this.#scrolledAt = performance.now();
  }

  invalidate() {
    this.#frame ||= requestAnimationFrame(() => this.draw());
  }

  /** Keeps the playhead in sight: always while playing, unless the user has just scrolled. */
  draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.element.clientWidth) return;
    if (this.#isStale) this.#restore();
    const { clientWidth: width, clientHeight: height, scrollLeft } = this.element;
    const [place, isPlaying] = [placeOf(this.id), state.playing === this.id];
    const x = this.x(place);
    const isLost = x < GUTTER || x > (isPlaying && !this.editsNotes ? 0.4 : 0.95) * width;
    const isFree = performance.now() > this.#scrolledAt + HANDS_OFF_MS;
    if (isLost && (isPlaying ? isFree : place !== this.playhead && !this.isPlaying))
      this.#scrollTo(scrollLeft + x - (this.editsNotes ? GUTTER + 20 : 0.4 * width));
    Object.assign(this, { playhead: place, isPlaying });
    paint(freshContext(this.#canvas, width, height), this, width, height);
  }

  get #tool() {
    return this.editsNotes ? noteTool : barTool;
  }

  #toolAt(event) {
    return this.#point(event).y < this.top ? barTool : this.#tool;
  }

  #measure() {
    const { clientWidth, clientHeight } = this.element;
    const { lines } = this.music;
    const shown = lines.at(-1) * Math.min(8 / (lines.length - 1), 1);
    const rows = this.high - this.low + 1 + (this.kit.length && this.kit.length + 1);
    this.scale ||= clamp((clientWidth - GUTTER - 12) / shown, 14, 90);
    this.top = headOf(this).bottom;
    this.row = Math.max((clientHeight - this.top) / rows, this.editsNotes ? ROW_FOR_EDITING : 0);
    this.#extent.style.width = `${GUTTER + lines.at(-1) * this.scale + 12}px`;
    this.#extent.style.height = this.editsNotes ? `${this.top + rows * this.row}px` : "";
  }

  /** An element that has been off the page has lost its scrolling. */
  #restore() {
    this.#isStale = false;
    this.#measure();
    const [left, top] = this.#scroll;
    const { notes } = this.music;
    // With no place of its own yet, it opens on the first part.
    const lead =
      Number.isNaN(top) && notes.find((note) => !note.strip && note.end * this.scale > left);
    const middle = lead
      ? this.rowOf(lead) * this.row - (this.element.clientHeight - this.top) / 2
      : 0;
    if (Number.isNaN(top) || !this.element.scrollLeft)
      this.#scrollTo(left, Number.isNaN(top) ? middle : top);
  }

  #scrollTo(left, top = this.element.scrollTop) {
    this.element.scrollTo(left, top);
    this.#scroll = [this.element.scrollLeft, this.element.scrollTop];
  }

  #point({ clientX, clientY, shiftKey }) {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const quarters = (x - this.x(0)) / this.scale;
    const row = Math.floor((y - this.y(0)) / this.row);
    return { x, y, quarters, row, bar: spanOf(this.music.lines, quarters), shiftKey };
  }

  /** A tool answers a press with what a `click`, a `drag` and its `drop` are to do. */
  #onPress(press) {
    const gesture = this.#toolAt(press).onPress(this, this.#point(press));
    const listening = new AbortController();
    let [last, isDragging] = [press, false];
    const drag = () => {
      const { x } = this.#point(last);
      this.#scrolledAt = performance.now();
      isDragging ||=
        Math.hypot(last.clientX - press.clientX, last.clientY - press.clientY) > DRAG_PIXELS;
      if (!isDragging) return;
      this.element.scrollLeft += (x - clamp(x, GUTTER, this.element.clientWidth - 20)) / 3;
      gesture.drag?.(this.#point(last));
      this.invalidate();
    };
    const timer = setInterval(drag, 30);
    const finish = ({ type }) => {
      clearInterval(timer);
      listening.abort();
      const { preview } = this;
      this.preview = null;
      this.invalidate();
      if (type === "pointerup") return isDragging ? gesture.drop?.(preview) : gesture.click?.();
    };
    const listen = (type, listener) =>
      addEventListener(type, listener, { signal: listening.signal });
    listen("pointermove", (move) => drag((last = move)));
    listen("pointerup", finish);
    listen("pointercancel", finish);
    this.#canvas.setPointerCapture(press.pointerId);
  }

  #onWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 150), this.#point(event).x);
  }
}

export const roll = new Roll();
