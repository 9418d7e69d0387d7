"""The integer tables that the theme model works on.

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
VOICE = 2  # a third "hand": a melody that is sung or given
LOUDNESS_STEP, LOUDNESS_LEVELS = 4, 32
HIDDEN = -1

# Rows of an event table [row, event]. Events are in order of time, then from high to low.
TIME, KEY, LENGTH, HAND, LOUDNESS, GIVEN = range(6)
EVENT_ROWS = 6

# Columns of a bar table [bar, column], which ends with two rows for what lies past the end.
(
    LINE,  # the slot at which the bar begins
    DOWNBEAT,  # the same, but earlier for a pickup
    BAR_LENGTH,
    BEAT,
    GIVEN_HANDS,  # a bit for each hand whose notes in this bar are all given
    # The plan; any of it may be HIDDEN.
    ECHO,  # how much of an earlier bar comes back, from 0 to ECHO_LEVELS - 1
    ECHO_LAG,  # how many bars earlier
    ECHO_SHIFT,  # transposed by how many semitones, plus SHIFT_REACH
    RIGHT_NOTES,  # indices into COUNTS
    LEFT_NOTES,
    ONSETS,
    TOP,  # the mean key of the highest and the lowest line
    BOTTOM,
    LOCAL_KEY,  # semitones above the piece's tonic, plus 12 if minor
    CHORD,  # of the first half: a row of harmony.CHORD_MEMBERS, counted from the tonic
    LATE_CHORD,
    BASS,  # the first half's lowest note, in semitones above the tonic
    LEVEL,  # mean loudness
    FROM_START,  # in bars, up to NEAR
    TO_END,
) = range(20)
BAR_COLUMNS = 20
PLAN = slice(ECHO, BAR_COLUMNS)
CLOSED = 0b111  # GIVEN_HANDS of a bar that takes no new note
ECHO_LEVELS = 6
SHIFT_REACH = 12
NEAR = 8
COUNTS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 44, 64])

# Entries of a piece's setting; the last three may be HIDDEN.
SIXTEENTHS_ONLY, TONIC, MINOR, PACE = range(4)  # the tonic is a key modulo 12; see bpm_to_pace
PACES = 16


def bpm_to_pace(bpm: float) -> int:
    """Tempo in steps of a quarter of a doubling, from 24 quarter notes a minute."""
    return int(np.clip(np.round(4 * np.log2(bpm / 24)), 0, PACES - 1))
