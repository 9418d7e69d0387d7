// Numbers and names as a musician reads them.

export const count = (number, thing) =>
  `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

const DAY = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});
export const day = (seconds) => DAY.format(1000 * seconds);

export const withAccidentals = (text) =>
  text.replace(
    /\b([A-G])([b#])(?= (major|minor|\w+ian))/,
    (_, letter, sign) => letter + (sign === "b" ? "♭" : "♯"),
  );

const LETTERS = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
export const pitchName = (pitch) => `${LETTERS[pitch % 12]}${Math.floor(pitch / 12) - 1}`;

// prettier-ignore
const DRUMS = {
  35: "Kick 2", 36: "Kick", 37: "Rim", 38: "Snare", 39: "Clap", 40: "Snare 2", 41: "Tom 6",
  42: "Hi-hat", 43: "Tom 5", 44: "Pedal", 45: "Tom 4", 46: "Open", 47: "Tom 3", 48: "Tom 2",
  49: "Crash", 50: "Tom 1", 51: "Ride", 53: "Bell", 54: "Tamb.", 56: "Cowbell", 57: "Crash 2",
};
export const drumName = (pitch) => DRUMS[pitch] ?? `No. ${pitch}`;

export const barsName = (first, last) =>
  first === last ? `bar ${first}` : `bars ${first}–${last}`;

export const styleName = (name) =>
  name.replaceAll("-", " ").replace(/(^| )\p{L}/gu, (start) => start.toUpperCase());

/** A compound meter is counted in dotted beats, as in the score. */
function tempoMark({ meter, tempo }) {
  const [beats, unit] = meter.split("/").map(Number);
  return beats > 3 && beats % 3 === 0 && unit === 8
    ? `♩. = ${Math.round(tempo / 1.5)}`
    : `♩ = ${tempo}`;
}

export const facts = (piece) =>
  [withAccidentals(piece.key), piece.meter, tempoMark(piece), count(piece.bars, "bar")]
    .filter(Boolean)
    .join(" · ");

/** Where a piece comes from, with its seed if it has one. */
export function provenance({ kind, change, settings }) {
  if (settings.seed === undefined)
    return change || (kind === "duet" ? "Recorded duet" : "Your file");
  const blend = settings.style
    ?.split(",")
    .map((part) => styleName(part.split("=")[0]))
    .join(" + ");
  const taught = settings.model !== "built-in" && settings.model_name;
  return [change, taught, blend, `seed ${settings.seed}`].filter(Boolean).join(" · ");
}
