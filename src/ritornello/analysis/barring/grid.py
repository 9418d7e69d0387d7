"""Where notes fall within the beat: on a grid of their own, or swung."""

import numpy as np

from ritornello.analysis.beat.network import is_compound
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece
from ritornello.music.swing import EVEN_FROM, EVEN_TO

_BINS = 240
_BELL = np.exp(-0.5 * (np.arange(-12, 13) / 3) ** 2)
_CLOSE = 0.025  # quarters
_FEWEST_NOTES = 8
_LIGHTEST_SWING, _HEAVIEST_SWING = 0.535, 0.71  # beyond these lie plain and dotted eighths


def _from_sixteenths(times: Floats) -> Floats:
    return (times + 1 / 8) % (1 / 4) - 1 / 8


def _commonest(phases: Floats, weights: Floats | None = None) -> float:
    """The share of a beat at which most of these lie."""
    heaps = np.bincount(np.round(phases * _BINS).astype(int) % _BINS, weights, _BINS)
    peak = np.convolve(np.pad(heaps, len(_BELL) // 2, "wrap"), _BELL, "valid").argmax() / _BINS
    away = (phases - peak + 0.5) % 1 - 0.5
    return float(peak + np.median(away[np.abs(away) <= np.abs(away).min() + _CLOSE]))


def grid_offset(piece: Piece) -> float:
    """How far the notes' own sixteenths lie after the file's, or 0 if they keep to the file's."""
    notes = piece.notes if len(piece.notes) else piece.drums
    if len(notes) < _FEWEST_NOTES:
        return 0.0
    places = piece.bars.position(notes.start)
    offset = float(_from_sixteenths(np.array(_commonest(places, notes.length.clip(0.1, 2)))))
    declared, own = (np.mean(np.abs(_from_sixteenths(places - by)) < _CLOSE) for by in (0, offset))
    return offset if declared < 0.3 * own else 0.0


def swing_depth(piece: Piece) -> float | None:
    """Where in the beat the off-beat eighths are played, if they are swung."""
    first_beat = piece.meters[-1].start % 1
    for meter in piece.meters:
        away = (meter.start - first_beat + 0.5) % 1 - 0.5
        if meter.denominator > 4 or is_compound(meter) or (meter.start and abs(away) > 1e-3):
            return None
    starts = np.append(piece.notes.start, piece.drums.start) - first_beat
    near = (starts + 0.5) % 1 - 0.5
    lag = np.median(near[np.abs(near) < 0.1]) if (np.abs(near) < 0.1).any() else 0.0
    beats, phases = np.divmod(starts - lag, 1)
    even = np.unique(beats[(phases > EVEN_FROM) & (phases < EVEN_TO)])
    between = (phases > EVEN_TO) & (phases < 0.9) & ~np.isin(beats, even)
    halved = len(np.unique(beats[between]))
    if halved < max(_FEWEST_NOTES, 2 * len(even)):
        return None
    phases = phases[between]
    depth = _commonest(phases)
    swung, plain = (np.mean(np.abs(phases - depth) < 0.06), np.mean(phases < (0.5 + depth) / 2))
    if _LIGHTEST_SWING < depth < _HEAVIEST_SWING and swung > 0.6 and plain < 0.2:
        return round(depth + float(lag), 9)
    return None
