"""A line of ABC's music, symbol by symbol."""

import re
from collections.abc import Callable

from ritornello.errors import RitornelloError
from ritornello.music.chords import NO_CHORD, ChordSymbol
from ritornello.scores.abc.fields import ACCIDENTALS
from ritornello.scores.abc.voice import Voice
from ritornello.scores.words import ACCENTS, VELOCITIES, parse_turns, words_to_marks
from ritornello.scores.written import one_line

SHORTHANDS = {"L": "accent", "O": "coda", "S": "segno"}
_LENGTH = r"[0-9]*/*[0-9]*"
_TURNS = r"[1-9](?:[,-][1-9])*\.?"
_SYMBOL = re.compile(
    rf"(?P<note>(?P<sign>\^\^|__|[_^=])?(?P<micro>(?<=[_^])[0-9]*/[0-9]*)?(?P<letter>[A-Ga-g])"
    rf"(?P<octave>[,']*)(?P<tie>-(?=[0-9/]))?(?P<length>{_LENGTH})(?P<late>[,']*))"
    r"|(?P<space>[\s`$\\)]+|y[0-9/]*|\.|\([,'])"
    r"|(?P<field>\[[A-Za-z]:(?!\|)[^\]]{0,500}\])"
    rf"|(?P<bar>(?P<line>:* ?(?:\[\|\]|\[?\|+\]?):*|::+|:\])(?: *(?P<turns>{_TURNS}))?)"
    rf"|(?P<ending>\[ ?{_TURNS})"
    r'|(?P<bracket>\["[^"]{0,100}"(?![^|\[\]]{0,100}\]))'
    r'|(?P<words>"(?:[^"\\]|\\.)*+")'
    r"|(?P<decoration>!(?:[^!|\s]{1,40}|(?i:d\.?[cs]|da|to)[\w. ]{1,20})!|\+[^+|\s]{1,40}\+)"
    rf"|(?P<rest>[zx]{_LENGTH})|(?P<bars>[ZX][0-9]{{0,6}})"
    r"|(?P<tuplet>\([2-9][0-9]?(?::[0-9]{0,2}){0,2}|\(1[0-9](?::[0-9]{0,2}){0,2})"
    rf"|(?P<close>\]{_LENGTH})|(?P<broken>>{{1,3}}|<{{1,3}})|(?P<other>\{{/?|\(&|&\)|.)"
)
_OLD_CHORD = re.compile(r"\+((?:[_^=]?[A-Ga-g][,']*[0-9/]*){2,})\+")
_HAIRPINS = {"<(": 1, "crescendo(": 1, ">(": -1, "diminuendo(": -1}
_HAIRPINS |= dict.fromkeys(("<)", "crescendo)", ">)", "diminuendo)"), 0)
_ACCENTS = ACCENTS | {">", "accent", "emphasis", "^", "marcato"}
_SILENT = re.compile(r"[H-Wh-w~(!*#;?@]")  # ornaments, slurs, and signs kept for later use


def read_music(
    text: str, voice: Voice, field: Callable[[str, str], Voice], shorthands: dict[str, str]
) -> str:
    """Add a line to the voice, or to those that its fields name. Returns what meant nothing."""
    if "+" in text:
        text = _OLD_CHORD.sub(lambda m: m[0] if m[1] in VELOCITIES else f"[{m[1]}]", text)
    stray = ""
    for found in _SYMBOL.finditer(text):
        kind, symbol = found.lastgroup, found[0]
        if kind == "note":
            _note(found, voice)
        elif kind == "space":
            continue
        elif kind == "bar":
            _bar(found, voice)
        elif kind == "words":
            _words(symbol[1:-1], voice)
        elif kind == "rest":
            voice.rest(_units(symbol[1:]))
        elif kind == "broken":
            voice.break_rhythm(symbol)
        elif kind == "tuplet":
            voice.open_tuplet(*(int(n or 0) for n in f"{symbol[1:]}::".split(":")[:3]))
        elif kind == "close" and voice.in_chord:
            voice.close_chord(_units(symbol[1:]))
        elif kind == "close":  # the end of a bracket over an ending
            voice.bar_line(double=True)
        elif kind in ("ending", "bracket") and (turns := parse_turns(symbol)):
            voice.open_ending(turns)
        elif kind == "bracket":
            _direct(symbol[2:-1], voice)
        elif kind == "field":
            voice = field(symbol[1], symbol[3:-1].strip())
        elif kind == "decoration" or symbol in shorthands:
            _decorate(shorthands.get(symbol, symbol[1:-1]), voice)
        elif kind == "bars":
            voice.rest_bars(int(symbol[1:] or 1))
        elif not _punctuate(symbol, voice):
            stray += symbol
    _check_closed(voice)
    return stray


def _units(text: str) -> float:
    """A length such as "3", "/", "3/2" or "//", in units of the L: field."""
    if not text:
        return 1.0
    count, slashes, divisor = text.partition("/")
    halvings, divisor = text.count("/"), divisor.lstrip("/")
    if len(text) > 9 or not int(count or 1) or not int(divisor or 1):
        raise RitornelloError(f'"{text[:20]}" is no length. Write one like 2, /2 or 3/2.')
    return int(count or 1) / (
        int(divisor) << halvings - 1 if slashes and divisor else 1 << halvings
    )


def _note(found: re.Match[str], voice: Voice) -> None:
    letter, marks = found["letter"], found["octave"] + found["late"]
    octave = 4 + letter.islower() + marks.count("'") - marks.count(",")
    accidental = 0 if found["micro"] else ACCIDENTALS.get(found["sign"])
    voice.note(accidental, letter.upper(), octave, _units(found["length"]))
    if found["tie"]:
        voice.tie()


def _bar(found: re.Match[str], voice: Voice) -> None:
    _check_closed(voice)
    line = found["line"].replace(" ", "")
    before, after = len(line) - len(line.lstrip(":")), len(line) - len(line.rstrip(":"))
    if before == len(line):
        before = after = max(before // 2, 1)
    is_double = line != "[|]" and len(line.strip(":")) > 1
    voice.bar_line(before and before + 1, after and after + 1, double=is_double)
    if found["turns"]:
        voice.open_ending(parse_turns(found["turns"]))


def _check_closed(voice: Voice) -> None:
    if voice.in_chord or voice.in_grace:
        opening, closing = "[]" if voice.in_chord else "{}"
        raise RitornelloError(f'A "{opening}" is never closed. Add its "{closing}".')


def _punctuate(symbol: str, voice: Voice) -> bool:
    """Say whether the symbol is one."""
    if symbol == "-":
        voice.tie()
    elif symbol == "[" and not voice.in_chord:
        voice.open_chord()
    elif symbol[0] in "{}":
        voice.in_grace = symbol != "}"
    elif "&" in symbol:
        {"(&": voice.open_overlay, "&": voice.overlay, "&)": voice.close_overlay}[symbol]()
    elif symbol == '"':
        raise RitornelloError("A quotation mark is never closed. Add the second one.")
    else:
        return _SILENT.match(symbol) is not None
    return True


def _words(text: str, voice: Voice) -> None:
    """A chord symbol, unless it is placed like an annotation or is only a bracketed choice."""
    text = one_line(text).replace(f"^{NO_CHORD}", NO_CHORD)  # so placed, players do not balk at it
    if not text.startswith(("^", "_", "<", ">", "@")):
        first = re.split(r";|\\n| *\((?=[A-G])", text)[0].strip()
        symbol = ChordSymbol.match(0, first)
        if symbol and not re.fullmatch(r"D\.? ?[CS]\.?", first):
            voice.mark("chord", symbol.chord and symbol.chord.transposed(voice.staff.shift))
            return
    _direct(text.lstrip("^_<>"), voice)


def _decorate(name: str, voice: Voice) -> None:
    voice.accent |= name in _ACCENTS
    if name in VELOCITIES:
        voice.mark("dynamic", VELOCITIES[name])
    elif name in _HAIRPINS:
        voice.mark("hairpin", _HAIRPINS[name])
    elif name in ("ped", "ped(", "ped-up", "ped)"):
        voice.mark("pedal", name in ("ped", "ped("))
    else:
        _direct(name, voice)


def _direct(words: str, voice: Voice) -> None:
    voice.measures[-1].marks += words_to_marks(words, voice.time)
