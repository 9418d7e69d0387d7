"""Cut a line of a chart into its chords and signs."""

import re
from typing import NamedTuple

from ritornello.music.charts.numerals import number_to_chord, roman_to_chord
from ritornello.music.chords import ChordSymbol
from ritornello.music.keys import Key

CHORDS = ("letter", "roman", "number")

_PLAIN = {"♭": "b", "♯": "#", "𝄆": "|:", "𝄇": ":|", "𝄎": "%", "‖": "||", "…": "...", "→": " "}
_PLAIN |= dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{HYPHEN}", "-")
_PLAIN |= dict.fromkeys("¦│\N{FULLWIDTH VERTICAL LINE}", "|") | {"\N{MULTIPLICATION SIGN}": "x"}
_PLAIN |= dict.fromkeys('"“”*\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}', "")
_TRANSLATION = str.maketrans(_PLAIN)
_QUALITY_APART = re.compile(
    r"\b([A-G][#b]?\d*) (?=(?:major|minor|maj|min|m|dim|aug|sus|add)\d*(?![\w']))"
)
_TOKEN = re.compile(
    r"(?P<bar>:?\|+\]?:?|::)"
    r"|(?P<times>\(?(?i:(?:repeat )?(?:x ?\d+|\d+(?:x| times)))\b\)?|\((?i:repeat)\))"
    r"|(?P<ending>\[[1-4]\.?\]?|[1-4]\.(?=\s*[A-G]))"
    r"|(?P<again>%%?|\./\.)"
    r"|(?P<bracket>[()])"
    r"|(?P<hold>[/.])"
    r"|(?P<dash>-)(?!>)"
    r"|-?>"
    r"|(?P<name>(?i:n\. ?c\.?|no chord)|(?:[^\s|:,;()%.>]|\([^()|]{0,20}\)|:(?![|:]))+)"
)
_DASH_BEFORE_CHORD = re.compile(r"(?<=.)-(?=[A-Za-z#]|$)")
_DASH_BEFORE_NUMBER = re.compile(r"(?<=.)-(?=[b#]?[1-7])")
_WORD = re.compile(r"(?!Hm?$)[^\W\d_]+(?:['\N{RIGHT SINGLE QUOTATION MARK}-][^\W\d_]*)*[!?:]*")


class Token(NamedTuple):
    kind: str  # one of `CHORDS`, a group of `_TOKEN`, "meter", "word" or "unknown"
    text: str


def plain(line: str) -> str:
    """The line with one way of writing each sign."""
    return " ".join(line.translate(_TRANSLATION).split())


def line_to_tokens(line: str) -> list[Token]:
    tokens = []
    for found in _TOKEN.finditer(_QUALITY_APART.sub(r"\1", line)):
        if found.lastgroup == "name":
            name = found[0].rstrip("/")
            tokens += _names(name) + [Token("hold", "/")] * (len(found[0]) - len(name))
        elif found.lastgroup:
            tokens.append(Token(found.lastgroup, found[0]))
    return tokens


def kind_of(name: str) -> str:
    if re.fullmatch(r"(?:[2-79]|12)/[48]|2/2", name):
        return "meter"
    if number_to_chord(name, Key()):
        return "number"
    if roman_to_chord(name, Key()):
        return "roman"
    if name.lower() not in ("do", "go") and ChordSymbol.match(0, name[:1].upper() + name[1:]):
        return "letter"
    return "word" if _WORD.fullmatch(name) else "unknown"


def _names(name: str) -> list[Token]:
    """One chord, or several that are joined as in C-G-Am, 2-5-1, C/G/Am/F or C//G."""
    kind = kind_of(name)
    is_number = name.lstrip("b#")[:1].isdigit() and not re.fullmatch(r".?\d-(7|9|11)", name)
    if kind in CHORDS and not (is_number and _DASH_BEFORE_NUMBER.search(name)):
        return [Token(kind, name)]
    if "//" in name:
        parts = re.findall(r"/|[^/]+(?:/[^/]+)?", name)
    elif name.count("/") > 1 and "-" not in name:
        parts = name.split("/")
    else:
        parts = (_DASH_BEFORE_NUMBER if is_number else _DASH_BEFORE_CHORD).split(name)
    tokens = [Token("hold" if part == "/" else kind_of(part), part) for part in parts if part]
    is_split = sum(token.kind in CHORDS for token in tokens) * 2 >= len(tokens) or "//" in name
    return tokens if is_split else [Token(kind, name)]
