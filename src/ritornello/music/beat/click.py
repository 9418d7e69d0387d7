"""Whether a file's notes keep to its own beat.

Where in the quarter note do the notes begin? Playing to a click heaps them on a few subdivisions;
playing without one spreads them evenly. The test is a likelihood ratio between the two.
"""

from functools import cache

import numpy as np

from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

FEWEST_ONSETS = 4
_BINS = 240
_STRAYS = 0.15  # the share of notes that may fall anywhere: ornaments, rolls, odd tuplets
_SPREADS = (0.004, 0.012, 0.03, 0.05, 0.08)  # in quarter notes, from typed in to loosely played
_LAGS = (-0.04, 0.0, 0.04)  # a player's or a keyboard's steady delay
_FEELS = (
    {0: 1},
    {0: 3, 1 / 2: 2},
    {0: 4, 1 / 4: 1, 1 / 2: 3, 3 / 4: 1},
    {0: 2, 1 / 3: 1, 2 / 3: 1},
    {0: 3, 0.6: 2},  # light swing; full swing is the triplet above
    {0: 4, 0.3: 1, 1 / 2: 3, 0.8: 1},  # swung sixteenths
    {step / 24: 1 + 3 * (step % 6 == 0) for step in range(24) if step % 3 == 0 or step % 4 == 0},
)
_EVIDENCE = 2.5  # nats that a click must win by, and more for each onset:
_EVIDENCE_PER_ONSET = 0.04


@cache
def _log_densities() -> Floats:
    """For each way of keeping to a click, how much likelier than chance each phase is."""
    rows = []
    for feel in _FEELS:
        for spread in _SPREADS:
            for lag in _LAGS:
                away = (np.arange(_BINS)[:, None] / _BINS - list(feel) - lag + 0.5) % 1 - 0.5
                density = np.exp(-0.5 * (away / spread) ** 2) @ list(feel.values())
                rows.append(np.log(_STRAYS + (1 - _STRAYS) * density / density.mean()))
    return np.array(rows)


def has_no_click(piece: Piece) -> bool:
    """True if the tempo map says nothing of the beat. Under four onsets are too few to tell."""
    starts = np.append(piece.notes.start, piece.drums.start)
    onsets = np.unique(np.round(starts * 8)).size  # a chord's notes are one piece of evidence
    if onsets < FEWEST_ONSETS:
        return False
    changes = np.array([meter.start for meter in piece.meters])
    since_change = starts - changes[np.searchsorted(changes, starts, side="right") - 1]
    # After a pickup of odd length, some files count from the bar line and some from time 0.
    phases = np.round(np.stack([starts, since_change]) * _BINS).astype(int) % _BINS
    shares = np.stack([np.bincount(row, minlength=_BINS) for row in phases], axis=1) / len(starts)
    return bool((_log_densities() @ shares).max() < _EVIDENCE / onsets + _EVIDENCE_PER_ONSET)
