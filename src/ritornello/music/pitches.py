"""The names of pitches. Middle C, MIDI pitch 60, is C4."""

import re

from ritornello.errors import RitornelloError

_PITCH_CLASSES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


def pitch_name(pitch: int) -> str:
    return f"{_PITCH_CLASSES[pitch % 12]}{pitch // 12 - 1}"


def parse_pitch(text: str) -> int:
    """The MIDI pitch of a name such as "F#3" or "B♭4"."""
    found = re.fullmatch(r"([a-g])([#♯b♭]?)([0-9])", text.strip().lower())
    if not found:
        raise RitornelloError(
            f'"{text}" is not a pitch. Give a letter and an octave, as in Bb5. Middle C is C4.'
        )
    letter, accidental, octave = found.groups()
    return _PITCH_CLASSES.index(letter.upper()) + _ACCIDENTALS[accidental] + 12 * (int(octave) + 1)
