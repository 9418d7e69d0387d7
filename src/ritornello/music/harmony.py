"""What sounds when, which chord that makes, and where a pianist would pedal it."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.bars import Bars
from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Pedal

CHORD_SHAPES = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 6, 9))
CHORD_MEMBERS = np.array(
    [[(c - root) % 12 in shape for c in range(12)] for shape in CHORD_SHAPES for root in range(12)]
)
"""[12 * shape + root, pitch class]"""
PEDAL_LAG = 0.125  # quarters: the foot follows the hands, or it would catch the chord before
# As shares of what sounds: the most that may be left of a chord for the pedal to blur it, what a
# second chord must explain to count, and what a pianist gives up rather than change the touch.
_BLURRED, _SECOND_CHORD, _CHANGE_OF_TOUCH = 0.6, 0.04, 0.12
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
    """Pedal the passages that keep to their chords; the less `amount` (0 to 1), the more strictly.

    The pedal is changed at each bar line, and halfway through a bar that has two chords.
    """
    edges = half_bars(bars)
    halves = sounding(notes, edges).sum(axis=1).reshape(-1, 2, 12)
    filled, lengths = halves.sum(axis=2), np.diff(edges).reshape(-1, 2)
    purity = best_chords(halves.reshape(-1, 12))[1].reshape(-1, 2)
    apart = (purity * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1e-9)
    has_two = apart > best_chords(halves.sum(axis=1))[1] + _SECOND_CHORD
    is_filled = 0.8 * filled.sum(axis=1) >= lengths.sum(axis=1)  # or it would drown the rests
    gain = np.where(is_filled, apart - 1.01 + 0.3 * amount, -_CHANGE_OF_TOUCH * filled.any(axis=1))
    down = cheapest_path(np.column_stack([gain, np.zeros(len(gain))]), _CHANGE_OF_TOUCH) == 1
    down = np.repeat(down & filled.any(axis=1), 2) & (purity.ravel() > _BLURRED)
    down[-2:] |= purity[-1] == 1
    spans: list[tuple[float, float]] = []
    for half in np.flatnonzero(down & (lengths.ravel() > PEDAL_LAG)):
        goes_on = half % 2 and not has_two[half // 2] and spans and spans[-1][1] == edges[half]
        spans.append(
            (spans.pop()[0] if goes_on else float(edges[half]) + PEDAL_LAG, float(edges[half + 1]))
        )
    return tuple(Pedal(start, end, track) for start, end in spans for track in tracks)


def pedalled_share(pedals: Sequence[Pedal], quarters: float) -> float:
    """The share of the time for which the most pedalled track has its pedal down."""
    by_track = np.bincount([p.track for p in pedals], [p.end - p.start for p in pedals], 1)
    return min(float(by_track.max()) / quarters, 1.0)
