// The learning curve: the loss on music that was held back, against time.

import { el } from "../core/dom.js";
import { clock } from "../core/words.js";

/** `seconds` is the least that the time axis spans. A sketch has no axes. */
export function curve(points, { seconds = 1, isSketch = false }) {
  const [width, height] = isSketch ? [300, 100] : [640, 250];
  const [left, right, top, bottom] = isSketch ? [10, 290, 14, 86] : [46, 620, 14, 222];
  const chart = (...parts) =>
    el(
      "svg.curve",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Learning curve" },
      parts,
    );
  const known = points.filter((point) => point.valid_loss !== null);
  if (!known.length) return chart();
  const losses = known.map((point) => point.valid_loss);
  const [least, most] = [Math.min(...losses), Math.max(...losses)];
  const margin = Math.max(0.12 * (most - least), 0.015);
  const [low, high, span] = [
    least - margin,
    most + margin,
    Math.max(seconds, known.at(-1).seconds),
  ];
  const x = (time) => left + ((right - left) * time) / span;
  const y = (loss) => top + ((bottom - top) * (high - loss)) / (high - low);
  const ticks = (isSketch ? [] : [0, 1 / 3, 2 / 3, 1]).map((share) => {
    const loss = low + share * (high - low);
    return [
      el("path.rule", { d: `M${left} ${y(loss)}H${right}` }),
      el("text", { x: left - 8, y: y(loss) + 4, "text-anchor": "end" }, loss.toFixed(2)),
      el(
        "text",
        { x: x(share * span), y: height - 8, "text-anchor": "middle" },
        clock(share * span),
      ),
    ];
  });
  const line = `M${known.map((point) => `${x(point.seconds)} ${y(point.valid_loss)}`).join("L")}`;
  const dot = ({ seconds, valid_loss }) =>
    el(valid_loss === least ? "circle.best" : "circle", {
      cx: x(seconds),
      cy: y(valid_loss),
      r: valid_loss === least ? 5 : 3,
    });
  return chart(
    ticks,
    el("path.area", { d: `${line}V${bottom}H${x(known[0].seconds)}z` }),
    el("path.line", { d: line }),
    known.map(dot),
  );
}
