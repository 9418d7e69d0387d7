"""From evidence to an honest probability, and the figures that say how good a judge is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize

from ritornello.music.notes import Floats

MOST_EXCERPTS = 8
"""A longer piece is no surer than this many excerpts: calibration has seen none longer."""


class Calibration(NamedTuple):
    """Platt's scaling, for the mean evidence of `n` excerpts of one piece.

    The log-odds are `(slope * evidence + bias) * n / (1 + (n - 1) * likeness)`: excerpts of one
    piece are alike, so together they say less than `n` independent ones.
    """

    slope: float = 1.0
    bias: float = 0.0
    likeness: float = 1.0

    @classmethod
    def fit(cls, real: Sequence[Floats], composed: Sequence[Floats]) -> Calibration:
        """Fit to held-out pieces, each given as its excerpts' evidence, at even odds."""
        groups = []
        for count in range(1, MOST_EXCERPTS + 1):
            sides = [
                np.array([piece[:count].mean() for piece in pieces if len(piece) >= count])
                for pieces in (real, composed)
            ]
            if fewest := min(map(len, sides)):
                groups.append((count, fewest, sides))

        def loss(values: Floats) -> float:
            total = 0.0
            for count, fewest, sides in groups:
                # Platt's soft target keeps the slope finite when the sides never overlap.
                doubt = 1 / (fewest + 2)
                for sign, evidence in zip((1, -1), sides, strict=True):
                    right = sign * cls(*values).log_odds(evidence, count)
                    total += fewest * float(np.mean(np.logaddexp(0, -right) + doubt * right))
            return total

        fitted = minimize(loss, [1, 0, 0.5], bounds=[(1e-3, 100), (-100, 100), (0, 1)])
        return cls(*fitted.x.tolist())

    def log_odds(self, evidence: Floats, excerpts: float) -> Floats:
        count = min(excerpts, MOST_EXCERPTS)
        return (self.slope * evidence + self.bias) * count / (1 + (count - 1) * self.likeness)

    def probability(self, evidence: Floats, excerpts: float = 1) -> Floats:
        return np.exp(-np.logaddexp(0, -self.log_odds(evidence, excerpts)))


def area_under_curve(real: Floats, composed: Floats) -> float:
    """The chance that a real score is above a composed one; a tie counts as half."""
    ordered = np.sort(composed)
    beaten = np.searchsorted(ordered, real) + np.searchsorted(ordered, real, side="right")
    return float(beaten.mean() / (2 * len(composed)))


def area_interval(real: Sequence[Floats], composed: Sequence[Floats]) -> tuple[float, float]:
    """A 95% bootstrap interval. Pieces are resampled whole: their excerpts are not independent."""
    random = np.random.default_rng(0)

    def resampled(pieces: Sequence[Floats]) -> Floats:
        return np.concatenate([pieces[i] for i in random.integers(len(pieces), size=len(pieces))])

    areas = [area_under_curve(resampled(real), resampled(composed)) for _ in range(300)]
    low, high = np.percentile(areas, [2.5, 97.5])
    return float(low), float(high)


def calibration_error(real: Floats, composed: Floats) -> float:
    """The mean gap between stated probability and share of real, in five bins, at even odds."""
    stated = np.append(real, composed)
    weight = np.repeat([0.5 / len(real), 0.5 / len(composed)], [len(real), len(composed)])
    gap = (np.arange(len(stated)) < len(real)) - stated
    return float(np.abs(np.bincount(np.minimum(stated * 5, 4).astype(int), weight * gap)).sum())
