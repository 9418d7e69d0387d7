// The Library screen: every piece and style, with what would make it again.

import { get, pieces, studio, styles } from "./api.js";
import { useSettings } from "./compose.js";
import {
  button,
  deleteButton,
  iconButton,
  intro,
  nameBox,
  segments,
  starButton,
} from "./controls.js";
import { curve } from "./curve.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { player } from "./player.js";
import { downloadMenu, showPlaying } from "./stage.js";
import { clock, count, day, facts, provenance, withAccidentals } from "./words.js";

const PAGE = 48;
const FILTERS = [
  ["all", "All pieces"],
  ["starred", "Favourites"],
  ["take", "Takes"],
  ["edit", "Edits"],
  ["file", "Files"],
  ["duet", "Duets"],
  ["styles", "Styles"],
];
const CUT_SHORT = { interrupted: "stopped early", "not yet": "unfinished" };

export function pieceCard(entry) {
  const play = button(".round", "", async () =>
    player.toggle(player.holds(entry) ? player.piece : await get(`pieces/${entry.id}`)),
  );
  play.dataset.piece = entry.id;
  showPlaying(play, player.plays(entry));
  const asked = Object.entries(entry.settings).filter(([name]) => name !== "model");
  return el(
    "article.card.item",
    {},
    el(
      ".picture",
      {},
      el("img", { loading: "lazy", src: `api/pieces/${entry.id}/sketch`, alt: "" }),
    ),
    el(".titled", {}, nameBox(pieces, entry, withAccidentals(entry.name)), play),
    el("p", {}, `${facts(entry)} · ${clock(entry.seconds)}`),
    el(
      "p",
      { title: asked.map(([name, value]) => `${name.replace("_", " ")}: ${value}`).join("\n") },
      provenance(entry),
    ),
    el(
      "footer",
      {},
      el("span", {}, day(entry.made)),
      starButton(pieces, entry),
      el(
        "a.button.plain",
        { href: `#edit/${entry.id}`, title: "Edit", "aria-label": "Edit" },
        icon("edit"),
      ),
      entry.kind === "take" &&
        iconButton("again", "Use these settings", () => useSettings(entry.settings)),
      downloadMenu(entry),
      deleteButton(pieces, entry),
    ),
  );
}

player.addEventListener("change", () => {
  for (const play of document.querySelectorAll("[data-piece]"))
    showPlaying(play, player.plays({ id: play.dataset.piece }));
});

function styleCard(entry) {
  const how = [
    entry.family,
    count(entry.minutes, "minute"),
    `seed ${entry.seed}`,
    CUT_SHORT[entry.stopped],
  ];
  return el(
    "article.card.item",
    {},
    el(".picture", {}, curve(entry.curve, { isSketch: true })),
    nameBox(styles, entry),
    el("p", {}, `${count(entry.pieces, "piece")} · ${count(entry.notes, "note")}`),
    el("p", {}, how.filter(Boolean).join(" · ")),
    el(
      "footer",
      {},
      el("span", {}, day(entry.made)),
      button(".small", "Use this style", () => useSettings({ model: entry.id })),
      deleteButton(styles, entry),
    ),
  );
}

const filter = segments("Show", FILTERS, "all");
const search = el("input", {
  type: "search",
  placeholder: "Search names, keys and seeds",
  "aria-label": "Search",
});
const list = el("div");
let shown = PAGE;

function render(most = shown) {
  shown = most;
  const wanted = search.value.toLowerCase().split(/\s+/);
  const isStyles = filter.value === "styles";
  const text = (entry) =>
    (isStyles
      ? entry.name
      : `${entry.name} ${entry.key} ${facts(entry)} ${provenance(entry)}`
    ).toLowerCase();
  const passes = (entry) =>
    isStyles || ["all", entry.kind, entry.starred && "starred"].includes(filter.value);
  const { entries } = isStyles ? styles : pieces;
  const found = entries.filter(
    (entry) => passes(entry) && wanted.every((word) => text(entry).includes(word)),
  );
  const [what, where] = isStyles
    ? ["Styles that you teach", "Teach"]
    : ["Pieces that you compose, edit or open", "Compose"];
  const start = el("a.button.primary.large", { href: `#${where.toLowerCase()}` }, where);
  fill(
    list,
    el(".cards", {}, found.slice(0, shown).map(isStyles ? styleCard : pieceCard)),
    found.length > shown &&
      button(".more", `Show more of the ${found.length}`, () => render(shown + PAGE)),
    !entries.length && intro("Nothing here yet", `${what} are kept here by themselves.`, start),
    entries.length &&
      !found.length &&
      intro("Nothing matches", "Try other words, or another shelf."),
  );
}

filter.onchange = search.oninput = () => render(PAGE);
// A renamed or starred card shows its change already, and drawing it again would lose the focus.
for (const shelf of [pieces, styles])
  shelf.addEventListener("change", ({ detail }) => detail || screen.element.hidden || render());

export const screen = {
  element: el(
    ".page-of.wide",
    {},
    el("header.spread", {}, el("h1", {}, "Library"), filter, search),
    list,
    el("p.hint.footnote", {}, `Kept in ${studio.library}`),
  ),
  enter: () => Promise.all([pieces.refresh(), styles.refresh()]),
};
