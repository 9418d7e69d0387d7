"""Keys: their names, their signatures, and which one a passage is in."""

import re
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.music.notes import Floats, Notes

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
HARMONIC_MINOR_SCALE = (0, 2, 3, 5, 7, 8, 11)
_FIFTHS = "FCGDAEB"

# Krumhansl and Kessler's (1982) probe-tone ratings, from the tonic upward.
_MAJOR_PROFILE = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
_MINOR_PROFILE = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)
_PROFILES = np.array([np.roll(p, t) for p in (_MAJOR_PROFILE, _MINOR_PROFILE) for t in range(12)])
_PROFILES -= _PROFILES.mean(axis=1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


class Key(NamedTuple):
    """A key signature's sharps (flats if negative) and its mode."""

    sharps: int = 0
    minor: bool = False

    @classmethod
    def of(cls, tonic: int, minor: bool = False) -> "Key":
        """The key on a pitch class, spelled with the fewest accidentals."""
        return cls((int(7 * tonic) - 3 * bool(minor) + 6) % 12 - 6, bool(minor))

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Read "G minor", "Bb", "f# min", "E flat major" or "Am"."""
        found = re.fullmatch(
            r"([a-g])[ -]*(#|♯|sharp|b|♭|flat)?[ _-]*(major|maj|minor|min|m)?", text.strip(), re.I
        )
        if not found:
            raise RitornelloError(f'"{text}" is not a key. Write one like "G minor" or "Bb major".')
        letter, sign, mode = found.groups("")
        minor = mode == "m" or mode.lower().startswith("min")
        raised = 0 if not sign else 1 if sign.lower() in ("#", "♯", "sharp") else -1
        key = cls(_FIFTHS.index(letter.upper()) - 1 + 7 * raised - 3 * minor, minor)
        return key if abs(key.sharps) <= 7 else cls.of(key.tonic, minor)

    @property
    def tonic(self) -> int:
        """The tonic's pitch class, with C as 0."""
        return 7 * (self.sharps + 3 * self.minor) % 12

    @property
    def triad(self) -> tuple[int, int, int]:
        return self.tonic, (self.tonic + 4 - self.minor) % 12, (self.tonic + 7) % 12

    def __str__(self) -> str:
        raised, letter = divmod(self.sharps + 3 * self.minor + 1, 7)
        return (
            f"{_FIFTHS[letter]}{'#' * raised}{'b' * -raised} {'minor' if self.minor else 'major'}"
        )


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
