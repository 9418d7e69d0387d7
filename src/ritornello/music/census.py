"""How often each pitch and each length occurs in some music."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Ints
from ritornello.music.piece import Piece

LENGTH_NAMES = (
    *("1/64", "1/32", "1/24", "1/16", "1/12", "1/8", "1/6", "3/16"),
    *("1/4", "3/8", "1/2", "3/4", "1", "2"),
)
"""In whole notes."""
_LOG_QUARTERS = np.log([4 * float(Fraction(name)) for name in LENGTH_NAMES])
_BORDERS = np.exp((_LOG_QUARTERS[1:] + _LOG_QUARTERS[:-1]) / 2)


class Census(NamedTuple):
    pitches: Ints  # [hand, MIDI pitch]
    lengths: Ints  # [hand, nearest of LENGTH_NAMES]


def take_census(pieces: Iterable[Piece]) -> Census:
    census = Census(np.zeros((2, 128), dtype=int), np.zeros((2, len(LENGTH_NAMES)), dtype=int))
    for piece in pieces:
        notes = piece.notes
        np.add.at(census.pitches, (notes.hand, notes.pitch), 1)
        np.add.at(census.lengths, (notes.hand, np.searchsorted(_BORDERS, notes.length)), 1)
    return census
