"""From drawn notes to a performance: hands that let go, and a tempo that eases."""

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.grid import one_per_key
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Notes
from ritornello.music.piece import Tempo

WIDEST_HOLD = 14
SLOWEST_SHARE = 0.7


def let_go(notes: Notes) -> Notes:
    """Release a held key when its hand has to strike out of reach of it."""
    end = notes.end.copy()
    for hand in (RIGHT, LEFT):
        index = np.flatnonzero(notes.hand == hand)
        pitch, start = notes.pitch[index], notes.start[index]
        for later in range(1, 33):
            held = index[:-later]
            far = (np.abs(pitch[later:] - pitch[:-later]) > WIDEST_HOLD) & (
                start[later:] > start[:-later]
            )
            end[held] = np.where(far, np.minimum(end[held], start[later:]), end[held])
    return notes.replace(end=end)


def ended(notes: Notes, key: Key, end: float, span: int) -> Notes:
    """Hold the last chord to `end`. If every try missed it, it is mended to the tonic chord."""
    last = notes.start.max(initial=0)
    chord = (notes.end > last + EPSILON) & np.isin(notes.pitch % 12, key.triad)
    if not chord.any():
        return notes.replace(end=np.minimum(notes.end, end))
    pitch = notes.pitch.copy()
    bass = np.flatnonzero(chord)[pitch[chord].argmin()]
    pitch[bass] -= (pitch[bass] - key.tonic) % 12
    pitch[bass] += 12 * (pitch[bass] < LOWEST_KEY)
    stretched = (notes.hand == notes.hand[bass]) & (pitch > pitch[bass] + span)
    kept = ~chord | ~(stretched | (pitch < pitch[bass]))
    ends = np.where(chord, end, np.minimum(notes.end, last))
    kept &= ends > notes.start
    return one_per_key(
        Notes(
            *(c[kept] for c in (pitch, notes.start, ends, notes.velocity, notes.hand, notes.track))
        )
    )


def easing(bpm: float, start: float, end: float) -> tuple[Tempo, ...]:
    """A steady tempo that slows between `start` and `end`, gently at first."""
    times = np.arange(start + 0.5, end, 0.5)
    shares = np.sqrt(1 + (SLOWEST_SHARE**2 - 1) * (times - start) / max(end - start - 0.5, 0.5))
    return (
        Tempo(0, bpm),
        *(Tempo(float(t), round(bpm * float(s), 2)) for t, s in zip(times, shares, strict=True)),
    )
