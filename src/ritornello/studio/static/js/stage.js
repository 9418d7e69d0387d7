// One piece on show: its name, the transport, the roll and the score.

import { pieces, request } from "./api.js";
import { button, iconButton, nameBox, segments, select, starButton } from "./controls.js";
import { el, fill, isTyping, notify } from "./dom.js";
import { icon } from "./icons.js";
import { player, quartersAt, secondsAt } from "./player.js";
import { themeOf } from "./roll-paint.js";
import { Roll } from "./roll.js";
import { Score } from "./score.js";
import { clock, facts, provenance, withAccidentals } from "./words.js";

const FORMS = { mid: "MIDI", mp3: "Audio (MP3)", wav: "Audio (WAV)", musicxml: "Score (MusicXML)" };
const MOST_SECTIONS = 100;

export function downloadMenu(piece, label) {
  const close = () => {
    menu.open = false;
    menu.firstChild.focus();
  };
  const save = async (form) => {
    close();
    if (form !== "mid") notify(`Preparing ${FORMS[form]}…`);
    const response = await request("GET", `pieces/${piece.id}/download/${form}`);
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    el("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const menu = el(
    "details.menu",
    {
      onkeydown({ key }) {
        if (key === "Escape") close();
      },
    },
    el(
      label ? "summary.button" : "summary.button.plain",
      { "aria-label": "Download", title: "Download" },
      icon("download"),
      label,
    ),
    el(
      "div",
      {},
      Object.entries(FORMS).map(([form, name]) => button(".plain", name, () => save(form))),
    ),
  );
  return menu;
}

addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

export function showPlaying(control, isPlaying) {
  const label = isPlaying ? "Pause" : "Play";
  if (control.ariaLabel !== label)
    fill(Object.assign(control, { ariaLabel: label, title: label }), icon(label.toLowerCase()));
}

export class Stage {
  piece = null;
  #frame = 0;
  #heading = el(".heading");
  #actions = el(".row");
  #play = button(".round.primary", "", () => player.toggle(this.piece));
  #loop = iconButton("loop", "Loop", () => this.#toggleLoop());
  #time = el("span.time");
  #form = el(".form-strip", { "aria-hidden": true });
  #seek = el("input", { type: "range", min: 0, step: "any", "aria-label": "Position" });
  #speed = select([0.5, 0.75, 1, 1.25, 1.5].map((speed) => [speed, `${speed}×`]));
  #hands = ["Right", "Left"].map((name, hand) =>
    button(`.hand.${name.toLowerCase()}`, `${name} hand`, () => this.#toggleHand(hand)),
  );
  #remarks = el("p.remarks");

  /** `actions(piece)` gives the buttons for the heading. */
  constructor({ actions, onSelect }) {
    this.actions = actions;
    const seek = (seconds) => player.seek(this.piece, seconds);
    this.roll = new Roll({ onSelect, onSeek: (quarters) => seek(secondsAt(this.piece, quarters)) });
    this.score = new Score(seek);
    this.#seek.oninput = () => seek(this.#seek.valueAsNumber);
    this.#speed.ariaLabel = "Speed";
    this.#speed.onchange = () => player.adjust({ speed: Number(this.#speed.value) });
    const views = el(".views", {}, this.roll.element, this.score.element);
    const view = segments(
      "View",
      [
        ["roll", "Roll"],
        ["both", "Both"],
        ["score", "Score"],
      ],
      "both",
    );
    view.onchange = () => (views.dataset.show = view.value);
    const zoom = [
      ["minus", "Zoom out", 1 / 1.4],
      ["plus", "Zoom in", 1.4],
    ].map(([name, label, factor]) => iconButton(name, label, () => this.roll.zoom(factor)));
    const rewind = iconButton("rewind", "Back to the start", () => seek(0));
    this.element = el(
      "section.stage.card",
      { hidden: true },
      el("header", {}, this.#heading, this.#actions),
      el(
        ".transport",
        {},
        this.#play,
        rewind,
        this.#loop,
        el(".seek", {}, this.#form, this.#seek),
        this.#time,
        this.#speed,
      ),
      views,
      el("footer", {}, this.#hands, this.#remarks, zoom, view),
    );
    player.addEventListener("change", () => this.#sync());
    new ResizeObserver(() => this.#sync()).observe(this.element);
    pieces.addEventListener("change", ({ detail }) => {
      if (!detail || detail.id !== this.piece?.id) return;
      Object.assign(this.piece, detail);
      if (!this.element.contains(document.activeElement)) this.#describe();
    });
    addEventListener("keydown", (event) => {
      if (
        event.key !== " " ||
        !this.element.clientWidth ||
        isTyping(event) ||
        event.target.matches("button, summary")
      )
        return;
      event.preventDefault();
      player.toggle(this.piece);
    });
  }

  show(piece, keepView = false) {
    this.piece = piece;
    this.element.hidden = false;
    this.#describe();
    this.#seek.max = piece.seconds;
    this.#remarks.textContent = this.#remarks.title = piece.remarks.join(" ");
    const sections = piece.sections.length > MOST_SECTIONS ? [] : piece.sections;
    const share = (section) =>
      section ? (100 * secondsAt(piece, section.start)) / piece.seconds : 100;
    const blocks = sections.map((section, i) => {
      const block = el(`span.${themeOf(section.label)}`, {}, section.label);
      Object.assign(block.style, {
        left: `${share(section)}%`,
        right: `${100 - share(sections[i + 1])}%`,
      });
      return block;
    });
    fill(this.#form, blocks);
    this.roll.show(piece, keepView);
    this.score.show(piece);
    this.#sync();
  }

  #describe() {
    const { piece } = this;
    const shared =
      piece.passage && `Longest passage shared with the training music: ${piece.passage}`;
    const about = el("p", { title: shared }, `${facts(piece)} · ${provenance(piece)}`);
    fill(this.#heading, nameBox(pieces, piece, withAccidentals(piece.name)), about);
    fill(
      this.#actions,
      starButton(pieces, piece),
      this.actions(piece),
      downloadMenu(piece, "Download"),
    );
  }

  #toggleHand(hand) {
    player.adjust({ muted: player.muted.with(hand, !player.muted[hand]) });
    this.#sync();
  }

  /** Loop the chosen bars, or else the whole piece. */
  #toggleLoop() {
    const { piece, roll } = this;
    const { first = 0, last = piece.lines.length - 2 } = roll.selection ?? {};
    if (!player.holds(piece)) player.seek(piece, 0);
    player.adjust({
      loop: player.loop ? null : [first, last + 1].map((bar) => secondsAt(piece, piece.lines[bar])),
    });
  }

  #sync() {
    cancelAnimationFrame(this.#frame);
    const { piece } = this;
    if (!piece || !this.element.clientWidth) return;
    showPlaying(this.#play, player.plays(piece));
    this.#loop.ariaPressed = Boolean(player.holds(piece) && player.loop);
    this.#speed.value = player.speed;
    this.#hands.forEach((control, hand) => (control.ariaPressed = !player.muted[hand]));
    this.#tick();
  }

  #tick() {
    const { piece } = this;
    const seconds = player.holds(piece) ? Math.min(player.position, piece.seconds) : 0;
    const time = `${clock(seconds)} / ${clock(piece.seconds)}`;
    this.roll.follow(quartersAt(piece, seconds), player.plays(piece));
    this.score.follow(seconds);
    if (!player.plays(piece) || Math.abs(this.#seek.value - seconds) > piece.seconds / 600)
      this.#seek.value = seconds;
    if (this.#time.textContent !== time) this.#time.textContent = this.#seek.ariaValueText = time;
    if (player.plays(piece)) this.#frame = requestAnimationFrame(() => this.#tick());
  }
}
