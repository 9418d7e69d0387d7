// The score beside the roll. Its pages are pictures, so nothing in a file can run in them.

import { el, make } from "../core/dom.js";
import { state, update } from "../core/store.js";
import { fetched } from "../core/stored.js";
import { spanOf } from "../core/sorted.js";
import { placeOf, seek } from "../sound/player.js";
import { pathOf } from "./music.js";

const SETTLING_MS = 700;
const RETRY_MS = 3000;
const marker = make(el(".bar-marker"));
/** The last score that came. It stays, faded, until that of a new version does. */
let shown = null;
let marked = "";
let settling = 0;
let [retrying, attempts] = [0, 0];

/** While notes are being edited, engraving waits for a pause. */
function isSettled(id) {
  if (state.drafts[id]) {
    clearTimeout(settling);
    settling = setTimeout(() => {
      settling = 0;
      update();
    }, SETTLING_MS);
  }
  return !settling;
}

function pageView({ id, music, path, layout }, [width, height], page) {
  const onclick = ({ clientX, clientY, currentTarget }) => {
    const frame = currentTarget.getBoundingClientRect();
    const [x, y] = [(clientX - frame.left) / frame.width, (clientY - frame.top) / frame.height];
    const holds = ([left, top, wide, high]) =>
      x >= left && x < left + wide && y > top - high / 4 && y < top + 1.25 * high;
    const bar = layout.bars.findIndex((each) => each.page === page && holds(each.box));
    if (bar >= 0) seek(id, music.lines[bar]);
  };
  const onerror = () => {
    clearTimeout(retrying);
    retrying = setTimeout(() => {
      attempts++;
      update();
    }, RETRY_MS);
  };
  const [src, alt] = [`api/${path}/${page}?attempt=${attempts}`, `Page ${page + 1} of the score`];
  return el(".page", { onclick }, el("img", { loading: "lazy", src, width, height, alt, onerror }));
}

export function scoreView(id, music) {
  const path = `${pathOf(id, music.id)}/score`;
  const { value: layout, error } = isSettled(id) ? fetched(path) : {};
  if (layout) shown = { id, music, path, layout };
  else if (shown?.id !== id || error) shown = null;
  return el(
    ".score",
    { key: id, tabIndex: 0, role: "group", "aria-label": "Score", "aria-busy": !layout },
    shown?.layout.shapes.map((shape, page) => pageView(shown, shape, page)),
    !shown && el("p.waiting", {}, error?.message ?? "Engraving…"),
  );
}

/** Mark the bar that is playing, and keep it in sight. */
export function followScore() {
  const score = document.querySelector(".score");
  if (!shown || !score) return;
  const index = spanOf(shown.music.lines, placeOf(shown.id));
  const bar = shown.layout.bars[index];
  if (!bar || (marked === `${shown.path} ${index}` && marker.isConnected)) return;
  marked = `${shown.path} ${index}`;
  const [left, top, width, height] = bar.box.map((share) => `${100 * share}%`);
  Object.assign(marker.style, { left, top, width, height });
  score.children[bar.page].append(marker);
  const [place, window] = [marker, score].map((element) => element.getBoundingClientRect());
  if (place.top < window.top || place.bottom > window.bottom - window.height / 4)
    score.scrollBy({ top: place.top - window.top - 0.3 * Math.min(place.height, 200) });
}
