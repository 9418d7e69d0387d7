// Bringing a folder of music in, and showing what was read and what was skipped.

import { notify, task } from "../core/actions.js";
import { Failure, studio } from "../core/api.js";
import { chooser, deleteButton, field, hint, segments, select, table } from "../core/controls.js";
import { el } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { entryOf, formOf, state, update } from "../core/store.js";
import { fetched, send } from "../core/stored.js";
import { count } from "../core/words.js";

const MOST_ROWS = 500;
const picking = formOf("folders", { folder: "", list: "read" });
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
  if (!files.length) throw new Failure("That folder is empty. Choose one that holds music.");
  // Only enough of a file is sent for the server to say why it cannot be used.
  const parts = files.map(({ name, file }) => file.slice(0, isMusic(name) ? file_bytes + 1 : 0));
  if (
    files.length > folder_files ||
    parts.reduce((sum, part) => sum + part.size + 1000, 0) > folder_bytes
  ) {
    throw new Failure(
      `A folder may hold ${count(folder_files, "file")} and ${folder_bytes >> 20} MB. Choose a part of this one.`,
    );
  }
  const body = new FormData();
  body.append("names", JSON.stringify(files.map(({ name }) => name)));
  for (const part of parts) body.append("files", part);
  return send("POST", "folders", body);
}

/** The folder that Teach and the listening test work with. */
export const chosenFolder = () =>
  state.unusable ? undefined : (entryOf("folders", picking.values.folder) ?? state.folders[0]);

/** Returns the new folder, unless none of its files can be used. */
export async function addFolder(files) {
  const folder = await task("folder", `Reading ${count(files.length, "file")}`, () =>
    upload(files),
  );
  update({ unusable: folder.id ? null : folder });
  picking.set({ folder: folder.id, list: folder.id ? "read" : "skipped" });
  return folder.id ? folder : undefined;
}

function report({ read, skipped }) {
  const remarked = ({ name, remarks }) => [name, remarks.map((remark) => el("small", {}, remark))];
  const [headings, rows] =
    picking.values.list === "read"
      ? [["File", "Bars", "Notes"], read.map((file) => [remarked(file), file.bars, file.notes])]
      : [["File", "Why"], skipped.map((file) => [file.name, file.cause])];
  const lists = [
    ["read", `${read.length} read`],
    ["skipped", `${skipped.length} skipped`],
  ];
  const total = (name) => read.reduce((sum, file) => sum + file[name], 0);
  const size = `${count(total("notes"), "note")} · ${count(Math.ceil(total("seconds") / 60), "minute")}`;
  return [
    el(
      ".spread",
      {},
      segments("Files", lists, picking.bind("list")),
      el("span.hint", {}, read.length ? size : "None of these files can be used."),
    ),
    el(
      ".listing",
      { tabIndex: 0, role: "group", "aria-label": "Files" },
      table(headings, rows.slice(0, MOST_ROWS)),
      rows.length > MOST_ROWS && hint(`And ${rows.length - MOST_ROWS} more.`),
    ),
  ];
}

/** Chooses a folder that the library has, or hands `takeFiles` a new one's. */
export function folderPicker(takeFiles) {
  const { folder_files, folder_bytes } = studio.limits;
  const folder = chosenFolder();
  const listed = state.unusable ?? (folder && fetched(`folders/${folder.id}`).value);
  const take = (files) =>
    takeFiles(files.map((file) => ({ name: file.webkitRelativePath || file.name, file })));
  const set = (id) => {
    update({ unusable: null });
    picking.set({ folder: id });
  };
  const known = state.folders.map(({ id, name, pieces }) => [
    id,
    `${name} (${count(pieces, "piece")})`,
  ]);
  return [
    el(
      ".drop",
      {},
      icon("folder"),
      el(
        "div",
        {},
        el("b", {}, "Drop a folder of MIDI, MusicXML or ABC files here"),
        hint(
          `Up to ${count(folder_files, "file")} and ${folder_bytes >> 20} MB. They stay on this computer.`,
        ),
      ),
      el(
        ".row",
        {},
        chooser("", "Choose a folder", { webkitdirectory: true, oncancel: noneChosen }, take),
        chooser("", "Choose files", { multiple: true }, take),
      ),
    ),
    known.length &&
      el(
        ".kept",
        {},
        field("Folder", select(known, { value: folder?.id ?? "", set })),
        folder && deleteButton("folders", folder),
      ),
    listed && report(listed),
  ];
}

/** Some browsers report an empty folder as they do a press of Cancel. */
const noneChosen = () => notify("No files came: the choice was cancelled, or the folder is empty.");
