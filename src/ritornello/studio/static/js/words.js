// Numbers and names as a musician reads them.

export const count = (number, thing) =>
  `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const day = (seconds) =>
  new Date(1000 * seconds).toLocaleString(undefined, {
    day: "numeric",
    month: "short",
    hour: "numeric",
    minute: "2-digit",
  });

export const withAccidentals = (text) =>
  text.replace(
    /\b([A-G])([b#])(?= (major|minor))/,
    (_, letter, sign) => letter + (sign === "b" ? "♭" : "♯"),
  );

export const styleName = (name) =>
  name.replaceAll("-", " ").replace(/(^| )\p{L}/gu, (start) => start.toUpperCase());

export const facts = (piece) =>
  [withAccidentals(piece.key), piece.meter, `♩ = ${piece.tempo}`, count(piece.bars, "bar")].join(
    " · ",
  );

/** Where a piece comes from, with its seed if it has one. */
export function provenance({ kind, change, settings }) {
  if (settings.seed === undefined) return kind === "duet" ? "Recorded duet" : "Your file";
  const blend = settings.style
    ?.split(",")
    .map((part) => styleName(part.split("=")[0]))
    .join(" + ");
  const taught = settings.model !== "built-in" && settings.model_name;
  return [change, taught, blend, `seed ${settings.seed}`].filter(Boolean).join(" · ");
}
