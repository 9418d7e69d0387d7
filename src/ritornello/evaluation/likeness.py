"""Likeness: the share of the way from a fixed set of piano pieces (0) to real music (1).

A set's distance is the mean Jensen-Shannon divergence of its histograms from the target's. A small
set lies farther by chance alone, so all three sets are drawn at the size of the smallest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ritornello.evaluation.histograms import BINS, counts_to_shares, divergences, piece_to_counts
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

ZERO = Path(__file__).with_name("zero.npz")
"""The counts of 48 unpicked pieces of release 0.2.0. `recipes/likeness_zero.py` makes them."""
FEWEST_PIECES, MOST_PIECES = 3, 300
_DRAWS = 40
_SHORTEST_WAY = 0.2
"""Of the zero's distance. Over a shorter way, a share would be mostly chance."""


@dataclass(frozen=True)
class Likeness:
    """Each histogram's divergence from the target, for the composed, real and zero sets."""

    composed: dict[str, float]
    real: dict[str, float]
    zero: dict[str, float]

    @property
    def distances(self) -> dict[str, float]:
        return {name: sum(each.values()) / len(each) for name, each in vars(self).items()}

    @property
    def value(self) -> float | None:
        """None if the zero is about as near to the target as real music is."""
        composed, real, zero = self.distances.values()
        return (zero - composed) / (zero - real) if zero - real > _SHORTEST_WAY * zero else None

    @property
    def least_alike(self) -> list[str]:
        """The histograms, from the one in which the composed set lags real music most."""
        return sorted(BINS, key=lambda name: self.real[name] - self.composed[name])

    def to_dict(self) -> dict[str, Any]:
        return {"value": self.value, "distances": self.distances, "by_histogram": dict(vars(self))}


def measure_likeness(
    composed: Sequence[Piece], target: Sequence[Piece], taught: Sequence[Piece] = ()
) -> Likeness | None:
    """How like `target` the composed pieces are; None if there is too little music to say.

    The `taught` pieces stand for 1. Without them, each draw takes a third of the target for that.
    """
    if not taught and len(target) < FEWEST_PIECES:
        return None
    ours, theirs = _shares(composed), _shares(target)
    known = _shares(taught) if taught else None
    with np.load(ZERO) as stored:
        zero = counts_to_shares(stored["counts"])
    random, found = np.random.default_rng(0), []
    for _ in range(_DRAWS):
        real, aim = (known, theirs)
        if real is None:
            real, aim = np.split(random.permutation(theirs), [len(theirs) // 3])
        size = min(len(ours), len(real), len(zero))
        found.append([divergences(random.permutation(s)[:size], aim) for s in (ours, real, zero)])
    return Likeness(*(dict(zip(BINS, row, strict=True)) for row in np.mean(found, 0).tolist()))


def thinned(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """At most `MOST_PIECES`, evenly spaced. More would cost time and tell little."""
    return pieces[:: math.ceil(len(pieces) / MOST_PIECES)]


def _shares(pieces: Sequence[Piece]) -> Floats:
    return counts_to_shares(np.array([piece_to_counts(piece) for piece in thinned(pieces)]))
