"""The integer tables that the theme model works on.

Time is counted in slots, twelve to the quarter note. Slots 1 and 5 of each eighth stand for its
32nds, so one grid holds sixteenths, 32nds and triplets.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ritornello.models.fields import Fields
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
VOICE = 2  # a third "hand": a melody that is sung or given
LOUDNESS_STEP, LOUDNESS_LEVELS = 4, 32
HIDDEN = -1

CLOSED = 0b111  # the given hands of a bar that takes no new note
ECHO_LEVELS = 6
SHIFT_REACH = 12
NEAR = 8
COUNTS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 44, 64])

PACES = 16

# The rows of an event table [row, event]. Events are in order of time, then from high to low.
EVENT = Fields(time=1, key=1, length=1, hand=1, loudness=1, given=1)

PLAN_VALUES = {
    "echo": ECHO_LEVELS,  # how much of an earlier bar comes back
    "echo_lag": 128,  # how many bars earlier
    "echo_shift": 2 * SHIFT_REACH + 1,  # transposed by how many semitones, plus SHIFT_REACH
    "right_notes": len(COUNTS),
    "left_notes": len(COUNTS),
    "onsets": len(COUNTS),
    "top": REST,  # the mean key of the highest and the lowest line
    "bottom": REST,
    "local_key": 24,  # semitones above the piece's tonic, plus 12 if minor
    "chord": 48,  # of the first half: a row of harmony.CHORD_MEMBERS, counted from the tonic
    "late_chord": 48,
    "bass": 12,  # the first half's lowest note, in semitones above the tonic
    "level": LOUDNESS_LEVELS,  # mean loudness
}
"""How many values each column of a plan can have, beside HIDDEN."""

# The columns of a bar table [bar, column], which ends with two rows for what lies past the end.
BAR = Fields(
    line=1,  # the slot at which the bar begins
    downbeat=1,  # the same, but earlier for a pickup
    length=1,
    beat=1,
    given_hands=1,  # a bit for each hand whose notes in this bar are all given
    **dict.fromkeys(PLAN_VALUES, 1),
    from_start=1,  # in bars, up to NEAR
    to_end=1,
)
PLAN = slice(BAR.echo, len(BAR))

# What holds for a whole piece. The last three may be HIDDEN; the tonic is a key modulo 12.
SETTING = Fields(sixteenths_only=1, tonic=1, minor=1, pace=1)


def bpm_to_pace(bpm: float) -> int:
    """Tempo in steps of a quarter of a doubling, from 24 quarter notes a minute."""
    return int(np.clip(np.round(4 * np.log2(bpm / 24)), 0, PACES - 1))
