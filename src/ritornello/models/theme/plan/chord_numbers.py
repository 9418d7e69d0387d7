"""Chords by number: a degree of the key, a quality and an inversion."""

from functools import cache

import numpy as np

from ritornello.music.chords import Chord

QUALITIES = ("", "m", "7", "m7", "maj7", "dim", "sus4")
INVERSIONS = 3
CHORD_IDS = 12 * len(QUALITIES) * INVERSIONS
START = CHORD_IDS  # what comes before the first chord of a key


@cache
def chord_of(number: int) -> Chord:
    """In the key of C."""
    degree, quality, inversion = np.unravel_index(number, (12, len(QUALITIES), INVERSIONS))
    chord = Chord.of(int(degree), QUALITIES[quality])
    return chord._replace(bass=chord.pitch_classes[inversion])


def number_of(degree: int, quality: str = "", inversion: int = 0) -> int:
    return (degree * len(QUALITIES) + QUALITIES.index(quality)) * INVERSIONS + inversion
