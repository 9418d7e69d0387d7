"""Keys and modes: their names, their signatures, and which one a passage is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.music.notes import Floats, Notes

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
HARMONIC_MINOR_SCALE = (0, 2, 3, 5, 7, 8, 11)
MODES = ("major", "minor", "dorian", "mixolydian", "phrygian", "lydian", "locrian")
_MODE_FIFTHS = dict(zip(MODES, (0, 3, 2, 1, 4, -1, 5), strict=True))  # from the major key's tonic
_MODE_NAMES = {mode: mode for mode in MODES} | {"ionian": "major", "aeolian": "minor"}
_FIFTHS = "FCGDAEB"

# Krumhansl and Kessler's (1982) probe-tone ratings, from the tonic upward.
_MAJOR_PROFILE = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
_MINOR_PROFILE = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)
_PROFILES = np.array([np.roll(p, t) for p in (_MAJOR_PROFILE, _MINOR_PROFILE) for t in range(12)])
_PROFILES -= _PROFILES.mean(axis=1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


def parse_name(letter: str, sign: str = "") -> int:
    """A note name's place on the line of fifths, where F is -1, C is 0, G is 1 and F# is 6."""
    return _FIFTHS.index(letter.upper()) - 1 + 7 * (sign.count("#") - sign.count("b"))


def fifths_to_name(fifths: int) -> str:
    raised, letter = divmod(fifths + 1, 7)
    return f"{_FIFTHS[letter]}{'#' * raised}{'b' * -raised}"


def spell(pitch_class: int, near: int = 1) -> int:
    """The place of a pitch class on the line of fifths, from 6 below `near` to 5 above it."""
    return (7 * int(pitch_class) - near + 6) % 12 - 6 + near


@dataclass(frozen=True, order=True)
class Key:
    """A key signature's sharps (flats if negative) and its mode.

    `minor` says that the third above the tonic is minor. `modal` is how many fifths the tonic lies
    above that of the signature's plain major or minor key; `of` and `signed` work it out.
    """

    sharps: int = 0
    minor: bool = False
    modal: int = 0

    @classmethod
    def signed(cls, sharps: int, mode: str) -> Key:
        """The key with this signature in one of `MODES`: no sharps and "dorian" is D dorian."""
        minor = _MODE_FIFTHS[mode] > 1
        return cls(int(sharps), minor, _MODE_FIFTHS[mode] - 3 * minor)

    @classmethod
    def of(cls, tonic: int, minor: bool = False, *, mode: str | None = None) -> Key:
        """The key on a pitch class, spelled with the fewest accidentals."""
        mode = mode or MODES[bool(minor)]
        return cls.signed(spell(int(tonic) - 7 * _MODE_FIFTHS[mode], 0), mode)

    @classmethod
    def parse(cls, text: str) -> Key:
        """Read "G minor", "Bb", "f# min", "E flat major", "Am", "D dorian" or "Amix"."""
        found = re.fullmatch(
            r"([a-g])[ -]*(#|♯|sharp|b|♭|flat)?[ _-]*(m|[a-z]{3,10})?", text.strip(), re.I | re.A
        )
        letter, sign, word = found.groups("") if found else ("", "", "?")
        word = {"": "major", "M": "major", "m": "minor"}.get(word, word.lower())
        mode = next((mode for name, mode in _MODE_NAMES.items() if name.startswith(word)), None)
        if mode is None:
            raise RitornelloError(
                f'"{text}" is not a key. Write one like "G minor", "Bb major" or "D dorian".'
            )
        sign = sign and ("#" if sign.lower() in ("#", "♯", "sharp") else "b")
        key = cls.signed(parse_name(letter, sign) - _MODE_FIFTHS[mode], mode)
        return key if abs(key.sharps) <= 7 else cls.of(key.tonic, mode=mode)

    @property
    def mode(self) -> str:
        """One of `MODES`."""
        return MODES[list(_MODE_FIFTHS.values()).index(3 * self.minor + self.modal)]

    @property
    def fifths(self) -> int:
        """The tonic's place on the line of fifths."""
        return self.sharps + 3 * self.minor + self.modal

    @property
    def tonic(self) -> int:
        """The tonic's pitch class, with C as 0."""
        return 7 * self.fifths % 12

    @cached_property
    def scale(self) -> tuple[int, ...]:
        """The signature's seven pitch classes, from the tonic upward."""
        steps = sorted((7 * self.sharps + step - self.tonic) % 12 for step in MAJOR_SCALE)
        return tuple((self.tonic + step) % 12 for step in steps)

    @property
    def triad(self) -> tuple[int, int, int]:
        return self.scale[0], self.scale[2], self.scale[4]

    def transposed(self, semitones: int) -> Key:
        return Key.of(self.tonic + semitones, mode=self.mode) if semitones % 12 else self

    def __iter__(self) -> Iterator[int]:
        """A key unpacks as a MIDI file states it: its sharps, and whether it is minor."""
        return iter((self.sharps, self.minor))

    def __str__(self) -> str:
        return f"{fifths_to_name(self.fifths)} {self.mode}"


def key_fits(weights: Floats) -> Floats:
    """Correlate pitch-class weights [..., 12] with each key [..., 24]: C to B major, then minor."""
    centred = weights - weights.mean(axis=-1, keepdims=True)
    fits: Floats = centred @ _PROFILES.T / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9)
    return fits


def estimate_key(notes: Notes) -> Key:
    """The best Krumhansl-Kessler fit to how long each pitch class sounds."""
    weights = np.bincount(notes.pitch % 12, notes.length, minlength=12).astype(float)
    minor, tonic = divmod(int(key_fits(weights).argmax()), 12)
    return Key.of(tonic, bool(minor))
