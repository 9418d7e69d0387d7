// The Library screen: every piece and style, and the trash.

import { get, studio } from "../core/api.js";
import {
  button,
  deleteButton,
  hint,
  iconButton,
  intro,
  nameBox,
  restore,
  segments,
  starButton,
  table,
  text,
} from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { formOf, state } from "../core/store.js";
import { count, day, provenance, styleName } from "../core/words.js";
import { pieceCard } from "../piece/card.js";
import { useSettings } from "./compose.js";
import { curve } from "./curve.js";

const PAGE = 48;
const SHELVES = [
  ["all", "All pieces"],
  ["starred", "Favourites"],
  ["take", "Takes"],
  ["edited", "Edited"],
  ["file", "Files"],
  ["duet", "Duets"],
  ["styles", "Styles"],
];
const CUT_SHORT = { interrupted: "stopped early", "not yet": "unfinished" };
const KEY = /(?<![\p{L}\d])([a-g])[ -]?(b|#|flat|sharp)?[ -](major|minor|\p{L}+ian)\b/u;
const browsing = formOf("library", { shelf: "all", search: "", shown: PAGE });

/** Without case or accents, and with a key's signs as they are typed. */
const folded = (words) =>
  words
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replaceAll("♭", "b")
    .replaceAll("♯", "#")
    .toLowerCase();
const wordsOf = (words) => folded(words).match(/[\p{L}\d#/]+/gu) ?? [];

/** A letter or a number is sought whole, a word by its start, and a script with no spaces anywhere. */
const matches = (own, word) =>
  /^([a-z]|\d+)$/.test(word)
    ? own === word
    : /^[ -~]/.test(word)
      ? own.startsWith(word)
      : own.includes(word);

/** A key is sought as a key. */
function matcher(search) {
  const [phrase = "", tonic, sign = "", mode] = folded(search).match(KEY) ?? [];
  const key = phrase && `${tonic}${{ flat: "b", sharp: "#" }[sign] ?? sign} ${mode}`;
  const wanted = wordsOf(folded(search).replace(phrase, " "));
  return (entry) => {
    const about = entry.settings
      ? [entry.key, entry.meter, provenance(entry), entry.settings.parts]
      : [];
    const words = wordsOf([entry.name, ...about].join(" "));
    const has = (word) => words.some((own) => matches(own, word));
    return (!key || folded(entry.key ?? "") === key) && wanted.every(has);
  };
}

export function styleCard(entry) {
  const { id, family, minutes, stopped, has_improved, made } = entry;
  const training = [
    family !== "theme" && family,
    `trained for ${count(minutes, "minute")}`,
    CUT_SHORT[stopped],
  ];
  const outcome =
    has_improved === false ? "Training did not improve it" : training.filter(Boolean).join(" · ");
  return el(
    "article.card.item",
    { key: id },
    el(".picture", {}, minutes ? curve(entry.curve, { isSketch: true }) : icon("folder")),
    nameBox("styles", entry),
    el("p", {}, `${count(entry.pieces, "piece")} · ${count(entry.notes, "note")}`),
    el("p", {}, minutes ? outcome : "taken at once, with no training"),
    el(
      "footer",
      {},
      el("span", {}, day(made)),
      button(".small", "Use this style", () => useSettings({ model: id })),
      starButton("styles", entry),
      deleteButton("styles", entry),
    ),
  );
}

function card(piece) {
  const recall = async () => useSettings((await get(`pieces/${piece.id}/versions`))[0].settings);
  return pieceCard(
    piece,
    piece.kind === "take" && iconButton("again", "Use these settings", recall),
  );
}

function view() {
  const { shelf, search, shown } = browsing.values;
  const isStyles = shelf === "styles";
  const entries = isStyles ? state.styles : state.pieces;
  const isOnShelf = (entry) =>
    [
      "styles",
      "all",
      entry.kind,
      entry.starred && "starred",
      entry.versions > 1 && "edited",
    ].includes(shelf);
  const found = entries.filter(isOnShelf).filter(matcher(search));
  const [what, where] = isStyles
    ? ["Styles that you teach", "Teach"]
    : ["Pieces that you compose, edit or open", "Compose"];
  const start = el("a.button.primary.large", { href: `#${where.toLowerCase()}` }, where);
  const afresh = (name) => ({
    ...browsing.bind(name),
    set: (value) => browsing.set({ [name]: value, shown: PAGE }),
  });
  return el(
    ".page-of.wide",
    {},
    el(
      "header.spread",
      {},
      el("h1", {}, "Library"),
      segments("Show", SHELVES, afresh("shelf")),
      el(
        ".row",
        {},
        text(afresh("search"), {
          type: "search",
          placeholder: "Search names, keys and seeds",
          "aria-label": "Search",
        }),
        el(
          "a.button",
          { href: "#trash" },
          icon("trash"),
          "Trash",
          state.trash.length && ` (${state.trash.length})`,
        ),
      ),
    ),
    el(".cards", {}, found.slice(0, shown).map(isStyles ? styleCard : card)),
    found.length > shown &&
      button(".more", `Show more of the ${found.length}`, () =>
        browsing.set({ shown: shown + PAGE }),
      ),
    !entries.length && intro("Nothing here yet", `${what} are kept here by themselves.`, start),
    entries.length &&
      !found.length &&
      intro("Nothing matches", "Try other words, or another shelf."),
    el("p.hint.footnote", {}, `Kept in ${studio.library}`),
  );
}

function trashView() {
  const row = ({ id, name, noun, deleted }) => {
    const back = button(".small", "Restore", () => restore(`${noun}s`, id), {
      "aria-label": `Restore ${name}`,
    });
    return Object.assign(
      [name, noun === "test" ? "Listening test" : styleName(noun), day(deleted), back],
      { key: id },
    );
  };
  return el(
    ".page-of",
    {},
    el(
      "header.spread",
      {},
      el("h1", {}, "Trash"),
      el("a.button", { href: "#library" }, "Back to the library"),
    ),
    hint(
      `Whatever is deleted or cancelled waits here for ${studio.limits.trash_days} days. A piece comes back with all its versions.`,
    ),
    state.trash.length
      ? el("section.card", {}, table(["Name", "Kind", "Deleted", ""], state.trash.map(row)))
      : intro("The trash is empty", "Nothing has been deleted lately."),
  );
}

export const screen = { title: "Library", view };
export const trash = { title: "Trash", view: trashView, under: "library" };
