"""Yang and Lerch's comparison of two sets of music by nine pitch and rhythm features.

For one feature, take the distances among real pieces, and those from real pieces to the other set.
The overlap is the area that the two densities share: 1 if the sets cannot be told apart. Time is
counted in quarter notes, and each histogram and matrix sums to 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.ndimage import gaussian_filter1d
lazy from scipy.spatial.distance import cdist, pdist

from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.piece import Piece

FEWEST_PIECES = 6
_DRAWS = 20
_LENGTHS = np.array([4, 2, 1, 1 / 2, 1 / 4, 3, 3 / 2, 3 / 4, 3 / 8, 4 / 3, 2 / 3, 1 / 3])


class Overlap(NamedTuple):
    """One feature's overlap with real music: of composed pieces, and of other real ones."""

    composed: float
    real: float


def notes_to_features(notes: Notes) -> dict[str, Floats]:
    pitch_class = notes.pitch % 12
    length_class = np.abs(notes.length[:, None] - _LENGTHS).argmin(axis=1)
    gaps = max(len(notes) - 1, 1)
    features = {
        "pitch count": len(np.unique(notes.pitch)),
        "pitch classes": _shares(pitch_class, 12),
        "pitch class transitions": _shares(pitch_class[:-1] * 12 + pitch_class[1:], 144),
        "pitch range": np.ptp(notes.pitch) if len(notes) else 0,
        "mean interval": np.abs(np.diff(notes.pitch)).sum() / gaps,
        "note count": len(notes),
        "mean time between notes": np.diff(notes.start).sum() / gaps,
        "note lengths": _shares(length_class, 12),
        "note length transitions": _shares(length_class[:-1] * 12 + length_class[1:], 144),
    }
    return {name: np.array(value, dtype=float, ndmin=1) for name, value in features.items()}


def measure_overlaps(composed: Sequence[Piece], real: Sequence[Piece]) -> dict[str, Overlap]:
    """Each feature's overlaps, or nothing if a set is too small.

    Small sets overlap less by chance alone, so both figures come from sets of the same size: half
    of the real pieces against the other half, and against as many composed ones.
    """
    size = min(len(real) // 2, len(composed), 100)
    if 2 * size < FEWEST_PIECES:
        return {}
    features = [notes_to_features(piece.notes) for piece in (*real, *composed)]
    random = np.random.default_rng(0)
    draws = [
        (
            *random.permutation(len(real))[: 2 * size].reshape(2, size),
            len(real) + random.permutation(len(composed))[:size],
        )
        for _ in range(_DRAWS)
    ]
    overlaps = {}
    for name in features[0]:
        values = np.array([of_piece[name] for of_piece in features])
        areas = [
            [_overlap(values[reference], values[other]) for other in (ours, theirs)]
            for reference, theirs, ours in draws
        ]
        overlaps[name] = Overlap(*np.mean(areas, axis=0).tolist())
    return overlaps


def _shares(classes: Ints, count: int) -> Floats:
    return np.bincount(classes, minlength=count) / max(len(classes), 1)


def _overlap(reference: Floats, other: Floats) -> float:
    within, between = pdist(reference), cdist(reference, other).ravel()
    edges = np.linspace(0, max(within.max(), between.max(), 1e-9), 400)
    return float(np.minimum(_density(within, edges), _density(between, edges)).sum())


def _density(values: Floats, edges: Floats) -> Floats:
    """A Gaussian kernel estimate with Scott's bandwidth, as a share per bin."""
    shares = np.histogram(values, edges)[0] / len(values)
    bandwidth = values.std() * len(values) ** -0.2 / edges[1]
    smooth: Floats = gaussian_filter1d(shares, max(bandwidth, 1))
    return smooth
