"""Chords to lean on. Left alone, the network stays on whichever chord it has just played.

A chord is the triad on a degree of the key, 0 to 6, and lasts a bar.
"""

from collections.abc import Sequence

import numpy as np

from ritornello.music.keys import HARMONIC_MINOR_SCALE, MAJOR_SCALE, Key
from ritornello.music.measures import piece_key
from ritornello.music.notes import Bools, Floats, Ints
from ritornello.music.piece import Piece

TONIC, DOMINANT, FREE = 0, 4, -1


def triads(key: Key) -> Bools:
    """[7, 12]: each chord's pitch classes."""
    scale = key.tonic + np.array(HARMONIC_MINOR_SCALE if key.minor else MAJOR_SCALE)
    members = scale[(np.arange(7)[:, None] + (0, 2, 4)) % 7] % 12
    members[2, 2] = (members[2, 0] + 7) % 12  # In minor, III takes the natural seventh.
    chords: Bools = np.eye(12, dtype=bool)[members].any(axis=1)
    return chords


def count_changes(pieces: Sequence[Piece]) -> Floats:
    """[minor, chord, next chord]: how often one follows another, among bars that are in key."""
    counts = np.zeros((2, 7, 7))
    for piece in pieces:
        key, notes = piece_key(piece), piece.notes
        classes = np.zeros((len(piece.bars), 12))
        np.add.at(classes, (piece.bars.index(notes.start), notes.pitch % 12), notes.length)
        fits = classes @ triads(key).T
        chord, clear = fits.argmax(axis=1), fits.max(axis=1) > 0.65 * classes.sum(axis=1)
        both = clear[:-1] & clear[1:]
        np.add.at(counts[int(key.minor)], (chord[:-1][both], chord[1:][both]), 1)
    return counts


def draw_form(changes: Floats, bars: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Per bar, a chord, and how many bars back lies the bar that it recalls (0 for none).

    The form is A A B A, in periods of eight bars: a question, and an answer that begins alike.
    """
    chances = changes * (1 - 0.8 * np.eye(7)) + 0.2
    chances /= chances.sum(axis=1, keepdims=True)

    def period(first: int) -> list[int]:
        weights = (chances[first][:, None] * chances * chances[:, DOMINANT]).ravel()
        second, third = divmod(int(rng.choice(49, p=weights / weights.sum())), 7)
        return [first, second, third, DOMINANT, first, second, DOMINANT, TONIC]

    chords: list[int] = []
    while len(chords) < bars:
        main = period(TONIC)
        chords += main + main + period(int(rng.choice([3, 5, DOMINANT]))) + main
    answer = [0, 0, 0, 0, 4, 4, 0, 0]
    back = answer + [8] * 6 + [0, 0] + answer + [24] * 6 + [0, 0]
    return np.array(chords[:bars]), np.resize(back, bars)
