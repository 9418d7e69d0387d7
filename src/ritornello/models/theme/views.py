"""The arrays that the network is shown at each step, and the small tools that fill them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ritornello.models.kernels import CACHING, kernel
from ritornello.models.theme.layout import (
    BAR_LENGTH,
    BEAT,
    DOWNBEAT,
    ECHO,
    ECHO_LAG,
    ECHO_SHIFT,
    GAPS,
    KEYS,
    LENGTH_COUNT,
    SHIFT_REACH,
    TIME,
    Bytes,
    Table,
)
from ritornello.models.theme.memory import BAR, NEVER, Memory

FULL = 255
STEADY_LAGS = 7
KEY_FACTS, CLASS_FACTS, TIME_FACTS = 64, 72, 32
# Columns shared by the facts about keys, lengths and gaps: what each search proposes.
BY_NOTE, BY_TIME, STEADY, PROPOSALS = 0, 8, 12, 19


class Views(NamedTuple):
    """Bytes that stand for 0 to 1, with one row per step. Training and sampling fill them alike."""

    context: Bytes  # the step before, the place in the bar, the plan, the notes ahead
    keys: Bytes  # facts about each candidate
    classes: Bytes
    anchors: Bytes  # keys that the next may be measured from
    key_allowed: Bytes
    struck: Bytes  # the key that was chosen
    lengths: Bytes
    length_allowed: Bytes
    held: Bytes  # the length that was chosen
    touch: Bytes  # recent hands and loudness
    gaps: Bytes
    gap_allowed: Bytes


SHAPES = {
    "context": (1152,),
    "keys": (KEYS, KEY_FACTS),
    "classes": (12, CLASS_FACTS),
    "anchors": (3,),
    "key_allowed": (KEYS,),
    "struck": (240,),
    "lengths": (LENGTH_COUNT, TIME_FACTS),
    "length_allowed": (LENGTH_COUNT,),
    "held": (136,),
    "touch": (288,),
    "gaps": (GAPS, TIME_FACTS),
    "gap_allowed": (GAPS,),
}


def empty_views(*rows: int) -> Views:
    return Views(**{name: np.zeros((*rows, *shape), np.uint8) for name, shape in SHAPES.items()})


def views_of(views: Views, index: int | slice | tuple[slice | None, ...]) -> Views:
    return Views(*(array[index] for array in views))


@kernel
def byte(share: float) -> int:
    return int(min(max(share, 0.0), 1.0) * FULL)


@njit("i8(u1[::1], i8, i8, i8)", cache=CACHING)  # or each constant compiles it again
def one_hot(out: Bytes, at: int, value: int, size: int) -> int:
    """Mark `value` among the `size` places from `at`, unless negative; return what follows."""
    if value >= 0:
        out[at + min(value, size - 1)] = FULL
    return at + size


@kernel
def copy(out: Bytes, at: int, values: Bytes) -> int:
    for j in range(len(values)):
        out[at + j] = values[j]
    return at + len(values)


@kernel
def strongest_proposals(out: Bytes, at: int, facts: Bytes, allowed: Bytes) -> int:
    """How sure each search is of its best allowed candidate."""
    for candidate in range(len(facts)):
        if allowed[candidate]:
            for j in range(PROPOSALS):
                out[at + j] = max(out[at + j], facts[candidate, j])
    return at + PROPOSALS


@kernel
def first_at(events: Table, count: int, time: int) -> int:
    """The first of `count` events that is not before `time`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if events[TIME, middle] < time:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def steady_source(memory: Memory, now: int, which: int) -> tuple[int, int]:
    """The time and transposition that a steady lag looks back to.

    The lags are one and two beats; one, two, four and eight bars; and the plan's echo.
    """
    bars, bar = memory.bars, memory.marks[BAR]
    if which < 2:
        return now - (which + 1) * int(bars[bar, BEAT]), 0
    back, shift = 1 << (which - 2), 0
    if which == STEADY_LAGS - 1:
        back = bars[bar, ECHO_LAG] if bars[bar, ECHO] > 0 else 0
        shift = bars[bar, ECHO_SHIFT] - SHIFT_REACH
    if back <= 0 or back > bar or bars[bar - back, BAR_LENGTH] != bars[bar, BAR_LENGTH]:
        return NEVER, 0
    return now - int(bars[bar, DOWNBEAT] - bars[bar - back, DOWNBEAT]), shift
