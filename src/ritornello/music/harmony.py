"""What sounds when, which chord that makes, and where a pianist would pedal it."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.bars import Bars
from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.piece import Pedal

CHORD_SHAPES = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 6, 9))
CHORD_MEMBERS = np.array(
    [[(c - root) % 12 in shape for c in range(12)] for shape in CHORD_SHAPES for root in range(12)]
)
"""[12 * shape + root, pitch class]"""
PEDAL_LAG = 0.125  # quarters: the foot follows the hands, or it would catch the chord before
_PITCHES = 132  # whole octaves


def half_bars(bars: Bars) -> Floats:
    """Where each bar begins, where its second half does (on a beat), and where the last ends."""
    halves = [(round(meter.quarters / meter.beat) + 1) // 2 * meter.beat for meter in bars.meters]
    middles = np.clip(bars.downbeats + halves, bars.lines[:-1], bars.lines[1:])
    return np.append(np.column_stack([bars.lines[:-1], middles]), bars.lines[-1])


def sounding(notes: Notes, edges: Floats) -> Floats:
    """For how many quarters each pitch sounds between each two edges: [span, octave, class]."""
    times, signs = np.append(notes.start, notes.end), np.repeat([1, -1], len(notes))
    cell = np.searchsorted(edges, times) * _PITCHES + np.tile(notes.pitch, 2)
    held, began = (
        np.bincount(cell, weights, (len(edges) + 1) * _PITCHES).reshape(-1, _PITCHES)[:-1].cumsum(0)
        for weights in (signs, signs * times)
    )
    quarters: Floats = np.diff(held * edges[:, None] - began, axis=0).round(6)
    return quarters.reshape(len(quarters), -1, 12)


def best_chords(classes: Floats) -> tuple[Ints, Floats]:
    """For pitch-class weights [span, 12]: the triad or seventh that holds most, and what share."""
    inside = classes @ CHORD_MEMBERS[:36].T
    return inside.argmax(axis=1), inside.max(axis=1) / np.maximum(classes.sum(axis=1), 1e-9)


def pedalling(notes: Notes, bars: Bars, amount: float, tracks: Sequence[int]) -> tuple[Pedal, ...]:
    """Pedal the half bars that hold one harmony; the less `amount` (0 to 1), the more strictly."""
    edges = half_bars(bars)
    classes = sounding(notes, edges).sum(axis=1)
    chord, purity = best_chords(classes)
    is_filled = np.diff(edges) <= 0.8 * classes.sum(
        axis=1
    )  # a pedal would drown rests and staccato
    down = is_filled & (purity > 1.01 - 0.3 * amount)
    down[-2:] |= purity[-2:] == 1
    spans: list[tuple[float, float]] = []
    for half in np.flatnonzero(down & (np.diff(edges) > PEDAL_LAG)):
        goes_on = (
            half % 2 and spans and spans[-1][1] == edges[half] and chord[half] == chord[half - 1]
        )
        spans.append(
            (spans.pop()[0] if goes_on else float(edges[half]) + PEDAL_LAG, float(edges[half + 1]))
        )
    return tuple(Pedal(start, end, track) for start, end in spans for track in tracks)


def pedalled_share(pedals: Sequence[Pedal], quarters: float) -> float:
    """The share of the time for which the most pedalled track has its pedal down."""
    by_track = np.bincount([p.track for p in pedals], [p.end - p.start for p in pedals], 1)
    return min(float(by_track.max()) / quarters, 1.0)
