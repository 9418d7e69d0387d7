// The score beside the roll. Its pages are pictures, so nothing in a file can run in them.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { countBelow } from "./sorted.js";

export class Score {
  element = el(".score", { tabIndex: 0, role: "group", "aria-label": "Score" });
  #marker = el(".bar-marker");
  #piece = null;
  #asked = null;
  #bars = [];
  #starts = [];
  #pages = [];
  #marked = -1;
  #seconds = 0;

  constructor(onSeek) {
    this.onSeek = onSeek;
    new ResizeObserver(() => {
      this.#marked = -1;
      this.#load();
      this.follow(this.#seconds);
    }).observe(this.element);
  }

  show(piece) {
    [this.#piece, this.#asked, this.#bars, this.#marked] = [piece, null, [], -1];
    fill(this.element, el("p.waiting", {}, "Engraving…"));
    this.#load();
  }

  follow(seconds) {
    this.#seconds = seconds;
    const index = Math.max(countBelow(this.#starts, seconds + 1e-3) - 1, 0);
    if (index === this.#marked || !this.#bars[index]) return;
    const { page, box } = this.#bars[(this.#marked = index)];
    const [left, top, width, height] = box.map((share) => `${100 * share}%`);
    Object.assign(this.#marker.style, { left, top, width, height });
    this.#pages[page].append(this.#marker);
    const [bar, window] = [this.#marker, this.element].map((element) =>
      element.getBoundingClientRect(),
    );
    if (bar.top < window.top || bar.bottom > window.bottom - window.height / 4) {
      this.element.scrollBy({ top: bar.top - window.top - 0.6 * bar.height });
    }
  }

  /** A score that is out of sight is not engraved. */
  async #load() {
    const piece = this.#piece;
    if (!piece || this.#asked === piece || !this.element.clientWidth) return;
    this.#asked = piece;
    const layout = await get(`pieces/${piece.id}/score`).catch((error) => error);
    if (this.#piece !== piece) return;
    if (layout instanceof Error) return fill(this.element, el("p.waiting", {}, layout.message));
    [this.#bars, this.#starts] = [layout.bars, layout.bars.map((bar) => bar.start)];
    this.#pages = layout.shapes.map(([width, height], page) => {
      const source = `api/pieces/${piece.id}/score/${page}`;
      const picture = el("img", {
        loading: "lazy",
        src: source,
        width,
        height,
        alt: `Page ${page + 1} of the score`,
      });
      return el(".page", { onclick: (event) => this.#onClick(event, page) }, picture);
    });
    fill(this.element, this.#pages).scrollTo({ top: 0, behavior: "instant" });
    this.follow(this.#seconds);
  }

  #onClick(event, clicked) {
    const frame = this.#pages[clicked].getBoundingClientRect();
    const [x, y] = [
      (event.clientX - frame.left) / frame.width,
      (event.clientY - frame.top) / frame.height,
    ];
    const bar = this.#bars.find(
      ({ page, box: [left, top, width, height] }) =>
        page === clicked &&
        x >= left &&
        x < left + width &&
        y > top - height / 4 &&
        y < top + 1.25 * height,
    );
    if (bar) this.onSeek(bar.start);
  }
}
