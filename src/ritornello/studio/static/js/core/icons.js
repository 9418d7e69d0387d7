import { el } from "./dom.js";

const PATHS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
  rewind: "M6 6v12M18 6.5v11L9.5 12z",
  loop: "M5 11V10a3 3 0 0 1 3-3h11M16 4l3 3-3 3M19 13v1a3 3 0 0 1-3 3H5M8 14l-3 3 3 3",
  star: "M12 4l2.4 5.1 5.6.7-4.1 3.9 1 5.5L12 16.5 7.1 19.2l1-5.5L4 9.8l5.6-.7z",
  edit: "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  trash: "M5 7h14M10 7V4.5h4V7M7 7l.8 12.5h8.4L17 7",
  undo: "M9 5L4.5 9.5 9 14M5 9.5h9.5a4.75 4.75 0 0 1 0 9.5H11",
  redo: "M15 5l4.5 4.5L15 14M19 9.5H9.5a4.75 4.75 0 0 0 0 9.5H13",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  again: "M19 12a7 7 0 1 1-2.2-5.1M19 4v4h-4",
  theme: "M12 4.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15v15M12 8l6-.5M12 12h7.5M12 16l6 .5",
  person: "M12 11.5a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M5 20a7 6 0 0 1 14 0",
  machine: "M7 7h10v10H7zM10 4v3M14 4v3M10 17v3M14 17v3M4 10h3M4 14h3M17 10h3M17 14h3",
  close: "M7 7l10 10M17 7L7 17",
  grip: "M9 6v.1M9 12v.1M9 18v.1M15 6v.1M15 12v.1M15 18v.1",
  compare: "M5 8.5h13l-3.5-3.5M19 15.5H6l3.5 3.5",
};

export const icon = (name) =>
  el(
    `svg.icon.${name}`,
    { viewBox: "0 0 24 24", "aria-hidden": true },
    el("path", { d: PATHS[name] }),
  );
