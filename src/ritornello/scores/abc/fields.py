"""The values of ABC's fields: meter, unit, tempo, key, clef and the order of parts."""

import re
from dataclasses import dataclass, field

from ritornello.errors import RitornelloError
from ritornello.music.keys import MODES, Key, fifths_to_name, parse_name
from ritornello.scores.words import words_to_marks
from ritornello.scores.written import Mark, Signature, check_size, one_line, to_signature

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_MODES = {mode[:3]: mode for mode in MODES} | {"ion": "major", "aeo": "minor", "m": "minor"}
_KEY = re.compile(
    r"([A-Ga-g])([#♯b♭]?) *(?:((?i:(?:maj|min|mix|dor|phr|lyd|loc|ion|aeo)[a-z]*)|[mM])\b)?"
    r"(?=$|[\s^_=(,;./-])"
)
_CLEF = re.compile(
    r"(?:\bclef *= *([A-Za-z]+)|(?<![\w=])(treble|bass|alto|tenor|baritone|perc))\d?([+-]8|[+-]15)?"
)
_OCTAVES = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}
_FASTEST_BEAT = 240


@dataclass
class Staff:
    """What K: and V: say about the notes that follow."""

    key: Key | None = None
    altered: dict[str, int] = field(default_factory=dict)  # semitones by letter
    clef: int = 0  # these four are semitones from the written pitch to the sounding one
    octave: int = 0
    transpose: int = 0
    played: int = 0
    is_drum: bool = False

    @property
    def shift(self) -> int:
        return self.clef + self.octave + self.transpose + self.played

    def set_key(self, text: str) -> None:
        if text[:2] in ("HP", "Hp"):  # the Highland pipes
            text = "Amix" + text[2:]
        if found := _KEY.match(text):
            sign = found[2].replace("♯", "#").replace("♭", "b")
            mode = _MODES.get("maj" if found[3] in (None, "M") else found[3][:3].lower(), "major")
            sharps = parse_name(found[1], sign) - Key.signed(0, mode).fifths
            self.key = Key.signed(sharps, mode)
            names = (fifths_to_name(sharps + place) for place in range(-1, 6))
            self.altered = {name[0]: name.count("#") - name.count("b") for name in names}
            text = text[found.end() :]
        elif text.lower().startswith("none") or not (text or self.key):
            self.key, self.altered = None, {}
        elif not re.match(r"$|[a-z]+ *=|exp|[_^=]", text) and not _CLEF.match(text):
            raise RitornelloError(f'"K:{one_line(text)}" is no key. Write one like K:G or K:Ador.')
        plain = re.sub(r"\b[a-z]{2,} *= *\S+|\bm=\S+", "", text)
        self.altered = {} if re.search(r"\bexp\b", plain) else dict(self.altered)
        for sign, letter in re.findall(r"(\^\^|__|[_^=])([A-Ga-g])", plain):
            self.altered[letter.upper()] = ACCIDENTALS[sign]
        self.set_clef(text)

    def set_clef(self, text: str) -> None:
        text = re.sub(r'"[^"]*"', "", text)
        if found := _CLEF.search(text):
            self.clef = _OCTAVES.get(found[3], 0)
            self.is_drum = (found[1] or found[2]).lower() in ("perc", "p", "percussion")
        if found := re.search(r"\boctave *= *([+-]?\d)", text):
            self.octave = 12 * int(found[1])
        if found := re.search(r"\bt(?:ranspose)? *= *([+-]?\d\d?)", text):
            self.transpose = int(found[1])

    def concert_key(self) -> Key | None:
        key = self.key and self.key.transposed(self.shift)
        return Key.of(key.tonic, mode=key.mode) if key and abs(key.sharps) > 7 else key


def parse_meter(text: str) -> Signature | None:
    """None is free meter."""
    text = text.replace(" ", "").replace("¢", "C|")
    if found := re.match(r"\(?((?:\d{1,3}\+){0,20}\d{1,3})\)?/([1-9]\d?)", text):
        return to_signature(sum(map(int, found[1].split("+"))), int(found[2]))
    if text[:1] in ("C", "c"):
        return (2, 2) if text[1:2] in ("|", "l", "/") else (4, 4)
    if re.fullmatch(r"[1-9]", text):
        return int(text), 4
    if text.lower() in ("", "none", "free"):
        return None
    raise RitornelloError(f'"M:{one_line(text)}" is no meter. Write one like M:6/8 or M:C.')


def is_compound(signature: Signature | None) -> bool:
    return signature is not None and signature[0] in (6, 9, 12)


def parse_unit(text: str) -> float:
    """In quarter notes."""
    found = re.match(r"([1-9]\d?)(?: */ *([1-9]\d{0,2})|$)", text)
    if not found:
        raise RitornelloError(f'"L:{one_line(text)}" is no note length. Write one like L:1/8.')
    return 4 * int(found[1]) / int(found[2] or 1)


def parse_tempo(text: str, unit: float, signature: Signature | None, time: float) -> list[Mark]:
    """A bare number counts beats, as people mean it, unless it is too fast for that."""
    bare = re.sub(r'"[^"]*"', " ", text[:200]).strip()
    if found := re.search(
        r"((?:\d+/[1-9]\d*+ *)+|[CL]\d?|)(?:^|=) *(\d+(?:\.\d+)?)(?![/\d])", bare
    ):
        rate, beats = float(found[2]), re.findall(r"(\d+)/(\d+)", found[1])
        if beats:
            beat = sum(4 * int(count) / int(value) for count, value in beats)
        elif found[1] or rate > _FASTEST_BEAT:
            beat = unit * int(found[1][1:] or 1)
        else:
            beat = 1.5 if is_compound(signature) and signature and signature[1] == 8 else 1.0
        return [Mark(time, "tempo", rate * beat)]
    return words_to_marks(text.replace('"', " "), time)


def parse_order(text: str) -> str:
    """The parts of "A2(BC)2" in playing order, or nothing if the text is only a remark."""
    text = re.sub(r"[ .,]", "", text)
    if not re.fullmatch(r"[A-Z(][A-Z()0-9]{0,500}", text):
        return ""
    groups: list[list[str]] = [[]]
    for token in re.findall(r"\d+|.", text):
        if token == "(":
            groups.append([])
        elif token == ")" and len(groups) > 1:
            inner = "".join(groups.pop())
            groups[-1].append(inner)
        elif token.isdigit() and groups[-1]:
            check_size(int(token) * sum(len(item) for group in groups for item in group[-1:]))
            groups[-1][-1] *= int(token)
        elif token.isalpha():
            groups[-1].append(token)
    order = "".join(item for group in groups for item in group)
    check_size(len(order))
    return order
