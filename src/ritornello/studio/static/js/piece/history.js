// A piece's versions: going to any of them, and comparing one with the piece as it stands.

import { button, iconButton, segments } from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { fetched } from "../core/stored.js";
import { count, day, provenance } from "../core/words.js";
import { deskOf, setDesk } from "./desk.js";
import { goTo } from "./revising.js";

/** The oldest first. */
export const versionsOf = ({ id, versions }) =>
  fetched(`pieces/${id}/versions`, { tag: versions }).value ?? [];

const numberOf = (piece, version) => versionsOf(piece).findIndex(({ id }) => id === version) + 1;

export function history(piece) {
  const { other } = deskOf(piece.id);
  const versions = versionsOf(piece);
  const rows = [];
  // A run of edits by hand takes one line. Undo still goes through them one by one.
  let folded = 0;
  versions.forEach((version, i) => {
    const [next, isOwn] = [versions[i + 1], version.id === piece.version];
    const goesOn = version.token && next?.token && next.parent === version.id;
    if (goesOn && !isOwn && version.id !== other) return folded++;
    const what = folded
      ? `${count(folded + 1, "edit")} by hand`
      : version.change || (version.kind === "take" ? "As composed" : provenance(version));
    const label = [
      el("b", {}, i + 1),
      el("span", {}, version.starred && icon("star"), what),
      el(
        "small",
        {},
        [version.name !== piece.name && `“${version.name}”`, day(version.made)]
          .filter(Boolean)
          .join(" · "),
      ),
    ];
    const compare = () =>
      setDesk(piece.id, {
        other: other === version.id ? null : version.id,
        hearsOther: other !== version.id,
      });
    folded = 0;
    rows.unshift(
      el(
        "li",
        { key: version.id },
        button(".plain.version", label, () => goTo(piece.id, () => version.id), {
          "aria-current": isOwn,
        }),
        !isOwn &&
          iconButton("compare", `Compare with version ${i + 1}`, compare, {
            "aria-pressed": other === version.id,
          }),
      ),
    );
  });
  return el("section.history", {}, el("h2", {}, "Versions"), el("ol", {}, rows));
}

export function switchSides(id) {
  const { other, hearsOther } = deskOf(id);
  if (other) setDesk(id, { hearsOther: !hearsOther });
}

export function comparison(piece) {
  const { id } = piece;
  const { other, hearsOther } = deskOf(id);
  if (!other) return null;
  const sides = [
    [false, `Version ${numberOf(piece, piece.version)}`],
    [true, `Version ${numberOf(piece, other)}`],
  ];
  return el(
    ".toolbar.comparing",
    {},
    el("b", {}, "Hear"),
    segments("Side", sides, { value: hearsOther, set: () => switchSides(id) }),
    el("span.hint", {}, "C switches, at the same place. The other’s notes are outlined."),
    hearsOther && button(".small", "Use this one", () => goTo(id, () => other)),
    button(".small", "Stop comparing", () => setDesk(id, { other: null, hearsOther: false })),
  );
}
