"""The grid of time, and the choices of one step.

Time is counted in slots, twelve to the quarter note. Slots 1 and 5 of each eighth stand for its
32nds, so one grid holds sixteenths, 32nds and triplets.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ritornello.music.grid import LONGEST_QUARTERS
from ritornello.music.notes import KEY_COUNT, Floats, Ints

Table = NDArray[np.int32]
Bytes = NDArray[np.uint8]

SLOTS_PER_QUARTER = 12
SIXTEENTH = 3
_SLOT_TIMES = np.array([0, 3, 4, 6, 8, 9, 12]) / 24  # one eighth, in quarters
# A sixteenth takes what a player or a rounding left just beside it.
_SLOT_EDGES = np.array([1.75, 3.5, 4.75, 7.25, 8.5, 10.25]) / 24


def quarters_to_slots(quarters: ArrayLike) -> Ints:
    eighths, rest = np.divmod(np.asarray(quarters, dtype=float), 0.5)
    return (6 * eighths).astype(np.int64) + np.searchsorted(_SLOT_EDGES, rest)


def slots_to_quarters(slots: ArrayLike) -> Floats:
    eighths, rest = np.divmod(np.asarray(slots), 6)
    quarters: Floats = eighths / 2 + _SLOT_TIMES[rest]
    return quarters


# The choices of one step.
KEYS = 96  # eight whole octaves from the lowest A; those past the keyboard are never allowed
REST = KEY_COUNT  # the key of a silent step: the first one, and those that bridge a long gap
WAIT = 4 * SLOTS_PER_QUARTER  # the gap that leads to a silent step
GAPS = WAIT + 1
LONGEST = LONGEST_QUARTERS * SLOTS_PER_QUARTER
LENGTHS = np.array([*range(1, WAIT + 1), *range(WAIT + SIXTEENTH, LONGEST + 1, SIXTEENTH)])
LENGTH_COUNT = len(LENGTHS)
LENGTH_CLASS = np.searchsorted(LENGTHS, np.arange(LONGEST + 1))
LOUDNESS_STEP, LOUDNESS_LEVELS = 4, 32
PACES = 16


def bpm_to_pace(bpm: float) -> int:
    """Tempo in steps of a quarter of a doubling, from 24 quarter notes a minute."""
    return int(np.clip(np.round(4 * np.log2(bpm / 24)), 0, PACES - 1))
