"""From drawn notes to a performance: hands that let go, and a tempo that eases."""

import numpy as np

from ritornello.music.notes import LEFT, RIGHT, Notes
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


def held_to_the_end(notes: Notes, end: float) -> Notes:
    """The last chord lasts to `end`, and nothing lasts longer."""
    is_last = notes.end > notes.start.max(initial=0)
    return notes.replace(end=np.where(is_last, end, np.minimum(notes.end, end)))


def easing(bpm: float, start: float, end: float) -> tuple[Tempo, ...]:
    """A steady tempo that slows between `start` and `end`, gently at first."""
    times = np.arange(start + 0.5, end, 0.5)
    shares = np.sqrt(1 + (SLOWEST_SHARE**2 - 1) * (times - start) / max(end - start - 0.5, 0.5))
    return (
        Tempo(0, bpm),
        *(Tempo(float(t), round(bpm * float(s), 2)) for t, s in zip(times, shares, strict=True)),
    )
