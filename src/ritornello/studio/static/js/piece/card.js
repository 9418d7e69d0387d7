// A piece as one item of the library.

import { deleteButton, nameBox, playButton, starButton } from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { state } from "../core/store.js";
import { clock, count, day, facts, provenance, withAccidentals } from "../core/words.js";
import { toggle } from "../sound/player.js";
import { downloadMenu } from "./downloads.js";
import { pathOf } from "./music.js";

export const sketch = ({ id }) =>
  el("img", { loading: "lazy", src: `api/${pathOf(id)}/sketch`, alt: "" });

export function pieceCard(piece, ...more) {
  const { id, settings, versions } = piece;
  const asked = Object.entries(settings).filter(([name]) => name !== "model");
  const title = asked.map(([name, value]) => `${name.replace("_", " ")}: ${value}`).join("\n");
  return el(
    "article.card.item",
    { key: id },
    el(
      ".picture",
      {},
      sketch(piece),
      versions > 1 && el("span.pill", {}, count(versions, "version")),
    ),
    el(
      ".titled",
      {},
      nameBox("pieces", piece, withAccidentals(piece.name)),
      playButton(".round", state.playing === id, () => toggle(id)),
    ),
    el("p", {}, `${facts(piece)} · ${clock(piece.seconds)}`),
    el("p", { title }, provenance(piece)),
    el(
      "footer",
      {},
      el("span", {}, day(piece.made)),
      starButton("pieces", piece),
      el(
        "a.button.plain",
        { href: `#edit/${id}`, title: "Edit", "aria-label": "Edit" },
        icon("edit"),
      ),
      more,
      downloadMenu(piece),
      deleteButton("pieces", piece),
    ),
  );
}
