// Bringing a folder of music in, and showing what was read and what was skipped.

import { folders, post, studio } from "./api.js";
import { chooser, deleteButton, field, options, segments, table } from "./controls.js";
import { dismissFailures, el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { count } from "./words.js";

const MOST_ROWS = 500;
const isMusic = (name) => studio.endings.some((ending) => name.toLowerCase().endsWith(ending));
const isHidden = (name) =>
  name.split("/").some((part) => part.startsWith(".") || part === "__MACOSX");

/** The `{ name, file }` of everything that was dropped, however deep its folders go. */
export async function droppedFiles({ items }) {
  const found = [];
  const walk = async (entry) => {
    if (found.length > studio.limits.folder_files) return;
    if (entry.isFile) {
      return found.push({
        name: entry.fullPath.slice(1),
        file: await new Promise((...settle) => entry.file(...settle)),
      });
    }
    const reader = entry.createReader();
    for (
      let batch;
      (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;
    ) {
      for (const child of batch) if (!isHidden(child.name)) await walk(child);
    }
  };
  // The items are gone after the first `await`.
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  for (const [entry, file] of dropped) {
    if (entry) await walk(entry);
    else found.push({ name: file.name, file });
  }
  return found;
}

function upload(all) {
  const { file_bytes, folder_bytes, folder_files } = studio.limits;
  const files = all
    .filter(({ name }) => !isHidden(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  // Only enough of a file is sent for the server to say why it cannot be used.
  const parts = files.map(({ name, file }) => file.slice(0, isMusic(name) ? file_bytes + 1 : 0));
  if (
    files.length > folder_files ||
    parts.reduce((sum, part) => sum + part.size + 1000, 0) > folder_bytes
  ) {
    throw new Error(
      `A folder may hold ${count(folder_files, "file")} and ${folder_bytes >> 20} MB. Choose a part of this one.`,
    );
  }
  const body = new FormData();
  body.append("names", JSON.stringify(files.map(({ name }) => name)));
  for (const part of parts) body.append("files", part);
  return post("folders", body);
}

function report({ read, skipped }) {
  const lists = {
    read: [
      ["File", "Bars", "Notes"],
      read.map((file) => [
        [file.name, file.remarks.map((remark) => el("small", {}, remark))],
        file.bars,
        file.notes,
      ]),
    ],
    skipped: [["File", "Why"], skipped.map((file) => [file.name, file.cause])],
  };
  const tabs = segments(
    "Files",
    [
      ["read", `${read.length} read`],
      ["skipped", `${skipped.length} skipped`],
    ],
    read.length ? "read" : "skipped",
  );
  const listing = el(".listing", { tabIndex: 0, role: "group", "aria-label": "Files" });
  tabs.onchange = () => {
    const [headings, rows] = lists[tabs.value];
    const more =
      rows.length > MOST_ROWS && el("p.hint", {}, `And ${rows.length - MOST_ROWS} more.`);
    fill(listing, table(headings, rows.slice(0, MOST_ROWS)), more);
  };
  tabs.onchange();
  const total = (name) => read.reduce((sum, file) => sum + file[name], 0);
  const size = `${count(total("notes"), "note")} · ${count(Math.ceil(total("seconds") / 60), "minute")}`;
  return [
    el(
      ".spread",
      {},
      tabs,
      el("span.hint", {}, read.length ? size : "None of these files can be used."),
    ),
    listing,
  ];
}

/** Chooses a folder that the library has, or adds one. `onChange` gets it, or undefined. */
export class FolderPicker {
  folder = undefined;
  #select = el("select", { onchange: () => this.#show() });
  #bin = el("span");
  #kept = el(".kept", { hidden: true }, field("Folder", this.#select), this.#bin);
  #words = el("b", { role: "status" }, "Drop a folder of MIDI, MusicXML or ABC files here");
  #report = el(".stack");

  constructor(onChange) {
    this.onChange = onChange;
    const add = (files) =>
      this.add(files.map((file) => ({ name: file.webkitRelativePath || file.name, file })));
    const { folder_files, folder_bytes } = studio.limits;
    this.element = el(
      ".stack",
      {},
      el(
        ".drop",
        {},
        icon("folder"),
        el(
          "div",
          {},
          this.#words,
          el(
            "p.hint",
            {},
            `Up to ${count(folder_files, "file")} and ${folder_bytes >> 20} MB. They stay on this computer.`,
          ),
        ),
        el(
          ".row",
          {},
          chooser("", "Choose a folder", { webkitdirectory: true }, add),
          chooser("", "Choose files", { multiple: true }, add),
        ),
      ),
      this.#kept,
      this.#report,
    );
    folders.addEventListener("change", () => this.#list(this.#select.value));
  }

  async add(files) {
    const invitation = this.#words.textContent;
    this.#words.textContent = `Reading ${count(files.length, "file")}…`;
    try {
      const folder = await upload(files);
      dismissFailures();
      await folders.refresh();
      if (folder.id) return this.#list(folder.id);
      this.#select.selectedIndex = -1;
      this.#show();
      fill(this.#report, report(folder));
    } finally {
      this.#words.textContent = invitation;
    }
  }

  #list(chosen) {
    fill(
      this.#select,
      options(
        folders.entries.map(({ id, name, read }) => [
          id,
          `${name} (${count(read.length, "piece")})`,
        ]),
      ),
    );
    this.#select.selectedIndex = Math.max(
      folders.entries.findIndex(({ id }) => id === chosen),
      0,
    );
    this.#kept.hidden = !folders.entries.length;
    this.#show();
  }

  #show() {
    const folder = folders.entries.find(({ id }) => id === this.#select.value);
    if (folder && folder.id === this.folder?.id) return;
    this.folder = folder;
    fill(this.#bin, folder && deleteButton(folders, folder));
    fill(this.#report, folder && report(folder));
    this.onChange(folder);
  }
}
