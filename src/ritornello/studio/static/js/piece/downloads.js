// Taking a piece or a part away: as a download, or dragged into another program.

import { job } from "../core/actions.js";
import { button, menu, segments } from "../core/controls.js";
import { el, make } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { entryOf, formOf } from "../core/store.js";
import { pathOf } from "./music.js";
import { inTurn } from "./revising.js";

const FORMS = [
  ["Notes", { mid: "MIDI" }],
  ["Sound", { mp3: "MP3", wav: "WAV", ogg: "Ogg" }],
  ["Score", { pdf: "PDF", musicxml: "MusicXML", abc: "ABC" }],
];
const BY_PART = { wav: "WAV stems", mid: "MIDI parts", pdf: "PDF parts" };

const save = (address) => make(el("a", { href: `api/${address}`, download: "" })).click();

/** Letter where the browser's language says that it is the custom. */
const PAPER = /-(US|CA|MX|PH)$/.test(navigator.language) ? "letter" : "a4";
const printing = formOf("downloads", { paper: PAPER });

/** `sources` are the `{ id, version }` of each piece. A missing version is the piece's own, once saved. */
async function exportAs(name, sources, asked) {
  const pieces = await inTurn(() =>
    sources.map(({ id, version }) => [id, version ?? entryOf("pieces", id).version]),
  );
  if (name === "MIDI") return save(`${pathOf(...pieces[0])}/midi`);
  const body = { pieces, ...asked, paper: printing.values.paper };
  for await (const { address } of job(`${pieces} ${name}`, `Making the ${name}`, "exports", body))
    save(address);
}

/** `takes` are the pieces that it can share a PDF with. */
export function downloadMenu({ id }, { label, version, takes = [] } = {}) {
  const line = (title, forms, stems = false, sources = [{ id, version }]) =>
    el(
      ".forms",
      {},
      el("span.caption", {}, title),
      Object.entries(forms).map(([form, name]) =>
        button(".small", name, () => exportAs(name, sources, { form, stems })),
      ),
    );
  const properties = { "aria-label": "Download", title: "Download" };
  return menu(
    el(label ? "summary.button" : "summary.button.plain", properties, icon("download"), label),
    FORMS.map(([title, forms]) => line(title, forms)),
    line("Each part", BY_PART, true),
    takes.length > 1 &&
      line(
        `All ${takes.length} takes`,
        { pdf: "PDF of all takes" },
        false,
        takes.map(({ id }) => ({ id })),
      ),
    label &&
      segments(
        "Paper",
        [
          ["a4", "A4 paper"],
          ["letter", "Letter"],
        ],
        printing.bind("paper"),
      ),
  );
}

/** The properties of a link to MIDI. Chrome and Edge turn its drag into a file. */
export function midiLink(piece, music, strip) {
  const href = `api/${pathOf(piece.id, music.id)}/midi${strip === undefined ? "" : `?strip=${strip}`}`;
  const name = [piece.name, music.strips[strip]?.name].filter(Boolean).join(" - ");
  const file = `audio/midi:${name.replace(/[\\/:*?"<>|]+/g, " ")}.mid:${new URL(href, location)}`;
  return {
    href,
    download: "",
    ondragstart: ({ dataTransfer }) => dataTransfer.setData("DownloadURL", file),
  };
}
