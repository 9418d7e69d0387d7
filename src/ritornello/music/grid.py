"""Rounding notes to a grid."""

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, Floats, Ints, Notes
from ritornello.music.piece import Piece

SCORING_STEPS_PER_QUARTER = 4
LONGEST_QUARTERS = 8


def quarters_to_steps(quarters: Floats, steps_per_quarter: int) -> Ints:
    """The nearest step, halves upward."""
    return np.floor(quarters * steps_per_quarter + 0.5 + EPSILON).astype(np.int64)


def quantize(notes: Notes, steps_per_quarter: int) -> Notes:
    """Round starts and ends to the grid. A note that would vanish lasts one step."""
    start = quarters_to_steps(notes.start, steps_per_quarter)
    end = np.maximum(quarters_to_steps(notes.end, steps_per_quarter), start + 1)
    return notes.replace(start=start / steps_per_quarter, end=end / steps_per_quarter)


def on_keyboard(notes: Notes) -> Notes:
    """Move notes that lie off the 88 keys onto them, by octaves."""
    below = np.maximum(LOWEST_KEY - notes.pitch + 11, 0) // 12
    above = np.maximum(notes.pitch - (LOWEST_KEY + KEY_COUNT - 1) + 11, 0) // 12
    return notes.replace(pitch=notes.pitch + 12 * (below - above))


def one_per_key(notes: Notes) -> Notes:
    """Merge voices: of notes struck together on a key the longest stays; a strike ends a hold."""
    order = np.lexsort((-notes.end, notes.start, notes.pitch))
    pitch, start = notes.pitch[order], notes.start[order]
    first = np.ones(len(notes), dtype=bool)
    first[1:] = (pitch[1:] != pitch[:-1]) | (start[1:] != start[:-1])
    kept, pitch, start = order[first], pitch[first], start[first]
    end = notes.end.copy()
    next_strike = np.where(pitch[1:] == pitch[:-1], start[1:], np.inf)
    end[kept[:-1]] = np.minimum(end[kept[:-1]], next_strike)
    return notes.replace(end=end)[kept]


def for_scoring(piece: Piece) -> Piece:
    """The piece as bits per note sees it: sixteenths, 88 keys, one note per key, capped lengths."""
    notes = quantize(on_keyboard(piece.notes), SCORING_STEPS_PER_QUARTER)
    notes = notes.replace(end=np.minimum(notes.end, notes.start + LONGEST_QUARTERS))
    return piece.replace(notes=one_per_key(notes))
