"""A file of ABC to its tunes, each still as lines of text."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ritornello.errors import RitornelloError
from ritornello.midi.conductor import bytes_to_text
from ritornello.scores.written import one_line

MOST_BYTES = 16 * 2**20
MOST_LINES = 1_000_000
MOST_TUNES = 50_000
LONGEST_LINE = 100_000
FIELD = re.compile(r"([A-Za-z+]):(?!:?\||:)\s*(.*)")

_INHERITED = ("M:", "L:", "U:", "I:MIDI", "I:propagate")
_MOST_DEFAULTS = 100
_GOES_ON = re.compile(r"\[?[VP]:|I:|\|:")
_COMMENT = re.compile(r'((?:[^%"\\]|\\.?|"[^"]*"|")*+)%.*')
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u201e\u2018\u2019\xa0\ufeff", '"""\'\'  ')
_NOT_PROSE = re.compile(r'"[^"]*"|![^!|]*!|\+[^+|]*\+|\[[A-Za-z]:[^\[\]]*\]')
_ACCENTS = dict(
    zip("`'^~\"cvuoH", "\u0300\u0301\u0302\u0303\u0308\u0327\u030c\u0306\u030a\u030b", strict=True)
)
_LIGATURES = {"ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "aa": "å", "AA": "Å"}
_LIGATURES |= {"/o": "ø", "/O": "Ø", "&": "&", "%": "%", "\\": "\\"}
_ESCAPE = re.compile(
    r"\\(ss|ae|AE|oe|OE|aa|AA|/[oO]|[&%\\])|\\u([0-9a-fA-F]{4})|\\([`'^~\"cvuoH])(\w)"
)


class Line(NamedTuple):
    number: int
    text: str


class Tune(NamedTuple):
    """`number` is its X: field, or its place in a book whose numbers repeat.

    Its lines begin with the fields that head the whole file.
    """

    number: str
    title: str
    lines: list[Line]


def split_book(data: bytes) -> list[Tune]:
    if len(data) > MOST_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise RitornelloError(
            f"It has over {MOST_BYTES // 2**20} MB or {MOST_LINES:,} lines. Split the book."
        )
    rests = re.findall(rb"(?m)^[A-Za-z]:(?![|:]).*|[ZX]([0-9]{2,5})", data)
    if (
        sum(int(count or 0) for count in rests) > MOST_LINES
    ):  # a few bytes each, but every bar is built
        raise RitornelloError(f"Its rests last over {MOST_LINES:,} bars. Check each Z's number.")
    if data[:100].count(0) > 10:
        raise RitornelloError("It is not plain UTF-8 text. Save it again as UTF-8.")
    defaults: list[Line] = []
    tunes: list[list[Line]] = []
    has_key = is_open = False
    for paragraph in _paragraphs(data):
        letters = {line.text[0] for line in paragraph if _is_field(line)}
        has_bars = any(_has_music(line.text) for line in paragraph)
        if "X" in letters or ("K" in letters and (not tunes or ("T" in letters and has_key))):
            tunes.append([])
            has_key, is_open = False, True
        elif not tunes:
            defaults += [line for line in paragraph if line.text.startswith(_INHERITED)]
            continue
        elif has_key:
            # A blank line should end a tune, but people also leave one between its parts.
            is_text = any(is_prose(line.text) for line in paragraph if not _is_field(line))
            is_over = tunes[-1][-1].text.endswith("|]") and not _GOES_ON.match(paragraph[0].text)
            is_open &= not (is_text or is_over) and (has_bars or all(map(_is_field, paragraph)))
        if is_open:
            tunes[-1] += paragraph
            has_key |= "K" in letters
        if len(tunes) > MOST_TUNES:
            raise RitornelloError(f"It has more than {MOST_TUNES:,} tunes. Split the book.")
    if not tunes:
        cause = "has no tune" if data.strip() else "is an empty file"
        raise RitornelloError(f"It {cause}. A tune in ABC begins with an X: line and a K: line.")
    numbers = [_field(lines, "X").lstrip("0") for lines in tunes]
    if len(set(numbers)) < len(tunes) or not all(number.isdecimal() for number in numbers):
        numbers = [str(place + 1) for place in range(len(tunes))]  # pasted tunes are all X:1
    return [
        Tune(number, _field(lines, "T"), defaults[-_MOST_DEFAULTS:] + lines)
        for number, lines in zip(numbers, tunes, strict=True)
    ]


def is_prose(text: str) -> bool:
    """Whether a line has more of the letters that music lacks than its bar lines can excuse."""
    bars = text.count("|")
    return (
        bars < 2
        and len(re.findall(r"[h-tw]|[^\W\0-\x7f]|[\u0300-\u036f]", _NOT_PROSE.sub("", text)))
        > 1 + 3 * bars
    )


def plain_text(text: str) -> str:
    """A title or a name, with ABC's escapes for accented letters spelled out."""

    def letter(found: re.Match[str]) -> str:
        if found[3]:
            return unicodedata.normalize("NFC", found[4] + _ACCENTS[found[3]])
        return _LIGATURES[found[1]] if found[1] else chr(int(found[2], 16))

    text = bytes_to_text(text[:1000].encode(errors="surrogateescape"))
    return one_line(_ESCAPE.sub(letter, re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), text)))


def _is_field(line: Line) -> bool:
    return FIELD.match(line.text) is not None


def _has_music(text: str) -> bool:
    return "|" in text and not FIELD.match(text)


def _field(lines: list[Line], letter: str) -> str:
    return next((plain_text(text[2:]) for _, text in lines if text.startswith(f"{letter}:")), "")


def _paragraphs(data: bytes) -> Iterator[list[Line]]:
    for is_blank, lines in groupby(_lines(data), key=lambda line: not line.text):
        if not is_blank:
            yield list(lines)


def _lines(data: bytes) -> Iterator[Line]:
    """Without comments and typeset text. Directives become I: fields, and X: follows a blank."""
    # Bytes that are not UTF-8 can only be in words, and `plain_text` sees to those.
    text = data.decode("utf-8-sig", errors="surrogateescape")
    in_text = False
    for number, line in enumerate(re.split(r"\r?\r?\n|\r", text), 1):
        line = line.strip()[: LONGEST_LINE + 1]
        if not line.isascii() and not line.startswith("T:"):
            line = line.translate(_TYPOGRAPHY).strip()
        if line.startswith("X:") and FIELD.match(line):
            in_text = False
            yield Line(number, "")
        if line.startswith(("%%begin", "%%end")):
            in_text = line.startswith("%%begin")
        elif not in_text and (line.startswith("%%") or not line.startswith("%")):
            line = re.sub("^%%|^I: +", "I:", line)
            found = _COMMENT.match(line) if "%" in line else None
            yield Line(number, found[1].rstrip() if found else line)
