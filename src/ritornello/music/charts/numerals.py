"""Chords named by their degree in a key: Roman numerals and Nashville numbers."""

import re

from ritornello.music.chords import Chord
from ritornello.music.keys import MAJOR_SCALE, Key

_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_NUMERAL = r"([b#]?)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_BASS = r"(?:/([b#]?)([1-7]))?"
_ROMAN = re.compile(rf"{_NUMERAL}(.*?)(?:/{_NUMERAL})?{_BASS}")
_NUMBER = re.compile(rf"([b#]?)([1-7])(.*?){_BASS}")
_FIGURED = re.compile(r"(.*?)(6/?4|6/?5|4/?3|4/?2|6)")
_INVERSIONS = {"6": ("", 1), "64": ("", 2), "65": ("7", 1), "43": ("7", 2), "42": ("7", 3)}
_STATES_ITS_THIRD = re.compile(r"m(?!a)|-|dim|[°ºoøØ]|sus|5$")


def roman_to_chord(text: str, key: Key) -> Chord | None:
    """Read "IV", "ii7", "bVII", "vii°", "V7/V", "I/3" or "V65". Small letters are minor."""
    found = _ROMAN.fullmatch(re.sub(r"(?<=[64])/(?=[2-5])", "", text))
    if not found:
        return None
    sign, numeral, suffix, of_sign, of_numeral, bass_sign, bass = found.groups("")
    local = key
    if of_numeral:
        tonic = _pitch_class(of_sign, _NUMERALS.index(of_numeral.lower()), key)
        local = Key.of(tonic, of_numeral.islower())
    inversion = 0
    if (figured := _FIGURED.fullmatch(suffix)) and not figured[1].endswith(("add", "m")):
        seventh, inversion = _INVERSIONS[figured[2]]
        suffix = figured[1] + seventh
    if numeral.islower() and not _STATES_ITS_THIRD.match(suffix):
        suffix = "m" + suffix
    chord = Chord.match(f"C {suffix}")
    if chord is None or inversion >= len(chord.steps):
        return None
    root = _pitch_class(sign, _NUMERALS.index(numeral.lower()), local)
    if numeral.lower() == "vii" and not sign and chord.triad.suffix == "dim":
        root = local.tonic - 1  # a minor key borrows its leading note for this chord
    chord = chord.transposed(root)
    lowest = _pitch_class(bass_sign, int(bass) - 1, key) if bass else chord.pitch_classes[inversion]
    return chord._replace(bass=lowest).spelled(key)


def number_to_chord(text: str, key: Key, *, marks_minor: bool = True) -> Chord | None:
    """Read "4", "6m", "2-7", "57", "b7" or "1/3".

    In a chart that never `marks_minor` chords, a bare number is the key's own chord.
    """
    if not (found := _NUMBER.fullmatch(text)):
        return None
    sign, number, suffix, bass_sign, bass = found.groups("")
    root = _pitch_class(sign, int(number) - 1, key)
    if not (marks_minor or sign) and suffix in ("", "7") and (root + 4) % 12 not in key.scale:
        is_dominant = number == "5" and suffix == "7"
        suffix = (
            suffix if is_dominant else ("m" if (root + 7) % 12 in key.scale else "dim") + suffix
        )
    if (chord := Chord.match(f"C {suffix}")) is None:
        return None
    lowest = _pitch_class(bass_sign, int(bass) - 1, key) if bass else root
    return chord.transposed(root)._replace(bass=lowest).spelled(key)


def _pitch_class(sign: str, degree: int, key: Key) -> int:
    """Flats and sharps count from the major scale, so bVII and VII are one chord in a minor key."""
    if not sign:
        return key.scale[degree]
    step = MAJOR_SCALE[degree] + (1 if sign == "#" else -1)
    is_raised_already = sign == "#" and key.scale[degree] != (key.tonic + MAJOR_SCALE[degree]) % 12
    return (key.tonic + step - is_raised_already) % 12
