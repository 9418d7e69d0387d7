"""The integer tables that the theme model works on. Times are in slots, and pitches are keys.

A `Stream` is one part of a piece. Its chords and keys are counted in semitones above the tonic.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.models.fields import Fields
from ritornello.models.theme.encoding.grid import LOUDNESS_LEVELS, REST, Table
from ritornello.music.instruments import ROLES
from ritornello.music.notes import Ints

HIDDEN = -1
NEVER, FOREVER = -(10**6), 10**9  # before and after every piece
CLOSED = 0b111  # the given hands of a bar that takes no new note
ECHO_LEVELS = 6
SHIFT_REACH = 12
NEAR = 8
MOST_OTHERS = 8  # parts that one part listens to
COUNTS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 44, 64])
LEAPS = np.array([0.5, 1.5, 2.25, 3, 4.5, 7, 11])  # the edges between classes, in semitones
FINENESS = (12, 6, 4, 3, 1)  # in slots: quarters, eighths, triplets, sixteenths and anything
OFFBEAT_LEVELS = 5
SOLO, TUNE, BASS, INNER, CHORDS, DRUMS = map(
    ROLES.index, ("solo", "tune", "bass", "inner", "chords", "drums")
)
WRITING_ORDER = (SOLO, TUNE, BASS, DRUMS, CHORDS, INNER)

# The rows of an event table [row, event]. Events are in order of time, then from high to low.
EVENT = Fields(time=1, key=1, length=1, hand=1, loudness=1, given=1)
# The same for the notes of the other parts, which are numbered from 0.
OTHER = Fields(time=1, key=1, length=1, part=1, role=1)

PLAN_VALUES = {
    "echo": ECHO_LEVELS,  # how much of an earlier bar comes back
    "echo_lag": 128,  # how many bars earlier
    "echo_shift": 2 * SHIFT_REACH + 1,  # transposed by how many semitones, plus SHIFT_REACH
    "right_notes": len(COUNTS),  # a part for one hand, or none, counts as the right
    "left_notes": len(COUNTS),
    "onsets": len(COUNTS),
    "right_onsets": len(COUNTS),
    "left_onsets": len(COUNTS),
    "right_leap": len(LEAPS) + 1,  # the mean move of the highest and the lowest line
    "left_leap": len(LEAPS) + 1,
    "fineness": len(FINENESS),  # the coarsest grid that holds the onsets
    "offbeat": OFFBEAT_LEVELS,  # the share of onsets between beats
    "top": REST,  # the mean key of the highest and the lowest line
    "bottom": REST,
    "level": LOUDNESS_LEVELS,  # mean loudness
    "local_key": 24,  # plus 12 if minor
    # The network is not told of these two. The sampler holds it to them.
    "rhythm_lag": 128,  # how many bars earlier the same onsets stood; 0 if they are new
    "keeps_figure": 2,  # each of those has as many notes as it had
}
"""How many values each column of a plan can have, beside HIDDEN."""

# The columns of a bar table [bar, column], which ends with two rows for what lies past the end.
BAR = Fields(
    line=1,  # the slot at which the bar begins
    downbeat=1,  # the same, but earlier for a pickup
    length=1,
    beat=1,
    given_hands=1,  # a bit for each hand whose notes in this bar are all given
    is_exemplar=1,  # heard for its texture, and no part of the piece
    **dict.fromkeys(PLAN_VALUES, 1),
    from_start=1,  # in bars, up to NEAR
    to_end=1,
)
PLAN = slice(BAR.echo, len(BAR))
ECHOES = [BAR.echo, BAR.echo_lag, BAR.echo_shift]
NO_ECHO = (0, 0, SHIFT_REACH)
RHYTHM = [BAR.rhythm_lag, BAR.keeps_figure]
COUNTED = [BAR.right_notes, BAR.left_notes, BAR.onsets, BAR.right_onsets, BAR.left_onsets]
FIGURATION = [BAR.right_leap, BAR.left_leap, BAR.fineness, BAR.offbeat]
REGISTER = [BAR.top, BAR.bottom]

# The columns of a timeline [row, column]. A row holds from its start until the next row's. The
# first starts at NEVER and the last at FOREVER, and all else in those two is HIDDEN.
CHORD = Fields(start=1, root=1, tones=1, bass=1, kind=1)  # kind: the nearest of four plain chords
PHRASE = Fields(start=1, arrival=1, cadence=1, goal=1)  # goal: the key in which it closes

# What holds for a whole part. The tonic is a key modulo 12. All but the first two may be HIDDEN.
SETTING = Fields(
    sixteenths_only=1,
    is_line=1,
    tonic=1,
    minor=1,
    mode=1,
    pace=1,
    family=1,
    role=1,
    low=1,
    high=1,
    ensemble=1,  # how many parts the piece has
)


class Stream(NamedTuple):
    """One part as the model reads it."""

    events: Table
    bars: Table
    setting: Table
    chords: Table
    phrases: Table
    others: Table


def cells(*axes: ArrayLike) -> tuple[Ints, ...]:
    """The index of where these rows and columns cross. Each is a list of numbers, or a mask."""
    return np.ix_(*map(np.asarray, axes))


def filled(fields: Fields, **values: int) -> Table:
    """A row with these values, and all else hidden."""
    row = np.full(len(fields), HIDDEN, np.int32)
    for name, value in values.items():
        row[getattr(fields, name)] = value
    return row


def timeline(fields: Fields, rows: Table | list[list[int]] | tuple[()] = ()) -> Table:
    inner = np.asarray(rows, np.int32).reshape(-1, len(fields))
    return np.vstack([filled(fields, start=NEVER), inner, filled(fields, start=FOREVER)])


NO_EVENTS, NO_OTHERS = (np.zeros((len(fields), 0), np.int32) for fields in (EVENT, OTHER))
NO_CHORDS, NO_PHRASES = timeline(CHORD), timeline(PHRASE)
