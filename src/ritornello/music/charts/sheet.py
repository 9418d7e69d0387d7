"""Tell a chart's lines of chords from its headings, section labels and lyrics."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ritornello.music.charts.tokens import CHORDS, Token, kind_of, line_to_tokens, plain

_FIELD = re.compile(
    r"\{? ?(key|time|meter|metre|capo|tempo|bpm|title|subtitle|artist|composer|by|tuning)\b"
    r"(?: signature| of)?(?: ?[:=] ?| (?=\d|[a-g][#b]?m?\b))(.*?) ?\}?",
    re.I,
)
_SECTION = (
    r"(?i:intro|verse|(?:pre|post)[ -]?chorus|chorus|refrain|bridge|middle (?:8|eight)|solo|break"
    r"|interlude|instrumental|turnaround|tag|coda|ending|outro|hook)(?: ?\d+)?"
)
_LABEL = re.compile(
    rf"\[([^\]|]+)\]:?|\(({_SECTION})\):?|([^\W\d][\w '-]{{0,24}}):(?![|:])"
    rf"|(?:(?i:repeat) )?({_SECTION}|(?i:part|section) \w|\w (?i:part|section))(?![\w'])"
)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_NOT_MUSIC = re.compile(
    r"#(?![ivIV1-7]\S{0,4}(?: |$))|// ?\w\w\w"  # a comment
    r"|[-=_~ ]{3,}$|[A-Ga-g] ?[|:].*---"  # a rule, or a line of tablature
    r"|\S+ (?:[-=] )?[\[(]?[xX\d]{6}\b"  # a chord's fingering
)
_ASIDE = re.compile(r"(?<!\S)\((?!repeat)[a-z]{3,}(?: [a-z]+)*\)")
_CHORDPRO_SECTION = re.compile(r"\{(?:(?:c|comment): ?|start_of_)?([^:]*)(?::.*)?\}", re.I)
_CHORDPRO_SHORT = {"soc": "chorus", "sov": "verse", "sob": "bridge"}


class Line(NamedTuple):
    number: int
    label: str
    tokens: list[Token]


@dataclass
class Sheet:
    """`fields` are headings such as "key" and "time". A blank line has no label and no tokens."""

    lines: list[Line] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    """The lines that were taken for words."""

    @property
    def notation(self) -> str:
        """Which of `CHORDS` most of its chords are."""
        kinds = Counter(token.kind for line in self.lines for token in line.tokens)
        return max(CHORDS, key=kinds.__getitem__)


def text_to_sheet(text: str) -> Sheet:
    texts = [_ASIDE.sub("", plain(line)).strip() for line in text.splitlines()]
    is_chordpro = any(_is_chordpro(line) and not _LABEL.fullmatch(line) for line in texts)
    sheet = Sheet()
    for number, line in enumerate(texts, 1):
        if found := _FIELD.fullmatch(line):
            sheet.fields.setdefault(found[1].lower(), found[2])
        elif found := _CHORDPRO_SECTION.fullmatch(line):
            name = _CHORDPRO_SHORT.get(found[1], found[1])
            sheet.lines.append(Line(number, name if re.fullmatch(_SECTION, name) else "", []))
        elif not _NOT_MUSIC.match(line):
            sheet.lines.append(_line(number, line, is_chordpro))
    _drop_words(sheet, is_chordpro)
    return sheet


def _is_chordpro(line: str) -> bool:
    """Whether its chords stand in brackets, as opposed to the label in "[A] C G"."""
    inside = [kind_of(name.strip()) in CHORDS for name in _BRACKETED.findall(line)]
    outside = line_to_tokens(_BRACKETED.sub(" ", line))
    return any(inside) and (_is_words(outside, "letter") or not _count(outside, *CHORDS))


def _line(number: int, line: str, is_chordpro: bool) -> Line:
    label = ""
    found = _LABEL.match(line)
    if found and not (is_chordpro and found[1] and not re.match(_SECTION, found[1])):
        rest = line[found.end() :].lstrip(" -")
        is_chords = found[1] and " " in found[1] and _all_chords(line_to_tokens(found[1]))
        if not is_chords and not (found[4] and _count(line_to_tokens(rest), "word") > 1):
            label, line = found[found.lastindex or 0], rest
            if times := re.search(r" \(?(x ?\d+|\d+x)\)?$", label):
                label, line = label[: times.start()], f"{times[1]} {line}"
    if is_chordpro and _BRACKETED.search(line):
        kept = re.findall(rf"{_BRACKETED.pattern}|(:?\|+:?|\bx\d+\b|%)", line)
        line = " ".join(inside or sign for inside, sign in kept)
    elif not label:
        line = _BRACKETED.sub(lambda group: f"({group[1]})" if " " in group[1] else group[0], line)
    return Line(number, label.strip().casefold(), line_to_tokens(line))


def _count(tokens: list[Token], *kinds: str) -> int:
    return sum(token.kind in kinds for token in tokens)


def _all_chords(tokens: list[Token]) -> bool:
    return _count(tokens, *CHORDS) == len(tokens)


def _is_words(tokens: list[Token], notation: str) -> bool:
    """Some chords are words too, such as A and Am, so a line goes by what most of it is."""
    words = [token.text for token in tokens if token.kind == "word"]
    if not words or (_count(tokens, "bar") and _count(tokens, notation)):
        return False
    chords = sum(t.kind == notation and t.text not in ("A", "a", "am", "I") for t in tokens)
    return len(words) > chords or (len(words) == chords and words[-1].islower())


def _drop_words(sheet: Sheet, is_chordpro: bool) -> None:
    """Drop a title and lyrics. In a chart without lyrics, a stray word is a misspelt chord."""
    notation = sheet.notation
    wordy = {line.number for line in sheet.lines if _is_words(line.tokens, notation)}
    music = [
        line.number
        for line in sheet.lines
        if line.number not in wordy and _count(line.tokens, *CHORDS)
    ]
    if not music:
        return
    has_lyrics = is_chordpro or any(
        _count(line.tokens, "word") > 1 for line in sheet.lines if line.number > music[0]
    )
    sheet.skipped = sorted(number for number in wordy if has_lyrics or number < music[0])
    skipped = set(sheet.skipped)
    sheet.lines = [
        line._replace(tokens=[]) if line.number in skipped else line
        for line in sheet.lines
        if line.label or line.number not in skipped
    ]
