"""What the words and letters over a staff mean for playing it."""

import re

from ritornello.scores.written import Mark

VELOCITIES = {"pppp": 16, "ppp": 24, "pp": 36, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112}
VELOCITIES |= {"fff": 122, "ffff": 127, "fp": 49, "sfp": 49}
ACCENTS = frozenset(("sf", "sfz", "sffz", "fz", "rf", "rfz", "fp", "sfp"))
SLOWEST, FASTEST = 4, 2000  # quarter notes a minute; MIDI can state none slower

_TEMPOS = {"grave": 40, "largo": 50, "lento": 52, "larghetto": 60, "adagio": 66, "andante": 84}
_TEMPOS |= {"andantino": 92, "moderato": 108, "allegretto": 116, "allegro": 132, "vivace": 156}
_TEMPOS |= {"presto": 176, "prestissimo": 200}
_MOVEMENT = r"((m|men|m[ei]nuet\w*|scherzo|marcia|aria)[. ]+)?"
_AFTER_JUMP = r"(?! *(no|only)\b)(\W.*|al.*)?"  # "D.S. only" tells a player, and is no jump
_SIGNS = {
    "da capo": _MOVEMENT + r"(d\.? ?c\b\.?|da ?capo)" + _AFTER_JUMP,
    "dal segno": r"(d\.? ?s\b\.?|dal ?segno)" + _AFTER_JUMP,
    "to coda": r"(to|al|da) ?coda\W*",
    "coda": r"\W*coda\W*|𝄌",
    "segno": r"segno|𝄋",
    "trio": r"trio\W*",
    "fine": r"\(?(fine|fin)[.)]?",
}


def words_to_marks(text: str, offset: float) -> list[Mark]:
    """A jump such as "D.S. al Coda" or a tempo such as "Allegro"; nothing for other words."""
    words = " ".join(text[:100].lower().split())
    for sign, pattern in _SIGNS.items():
        if re.fullmatch(pattern, words):
            return [Mark(offset, "sign", sign)]
    if text.lstrip()[:1].islower() or re.search(r"\b(pi[uù]|meno)\b", words):
        return []  # a passing change, measured from the tempo before
    bpm = next((_TEMPOS[word] for word in re.findall(r"\w+", words) if word in _TEMPOS), None)
    return [Mark(offset, "tempo word", float(bpm))] if bpm else []


def parse_turns(text: str) -> frozenset[int]:
    """The turns on which an ending such as "1", "1, 3" or "1-3" is played."""
    spans = re.findall(r"([1-9][0-9]?)(?:\.? *- *([1-9][0-9]?))?", text[:100])
    return frozenset(turn for low, high in spans for turn in range(int(low), int(high or low) + 1))
