"""What the model holds of the part so far, and how it takes in each event."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.kernels import Singles, inner
from ritornello.models.theme.encoding.grid import (
    KEYS,
    LONGEST,
    REST,
    SLOTS_PER_QUARTER,
    Bytes,
    Table,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    EVENT,
    MOST_OTHERS,
    NEVER,
    OTHER,
    Stream,
)

REACH = 4096
SEARCHES = 10
TIME_LAGS = 2048
SHIFTS = 25  # an octave either way
wide = cast(Callable[[Any], int], np.int64)
"""A kernel is compiled again for each width of integer that it is given."""
RING = 2048  # of the other parts' notes, about the present
MEMORY_SLOTS = (16.0, 96.0)
_CLASS_MEMORY_SLOTS = (10.0, 48.0, 400.0)
_SCALE_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
_CONTOURS = np.array([0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5])

# The rows of the events that have been heard. Two searches by note compare each from `exact` on.
HEARD = Fields(
    **EVENT.layout,
    gap=1,
    step=1,
    same_phase=1,
    exact=1,
    transposed=1,
    in_scale=1,
    rhythm=1,
    contour=1,
)
# The highest note of each onset of another part is linked to those before and after it.
LINKED = Fields(**OTHER.layout, is_top=1, previous=1, next=1)
PER_KEY = Fields(struck=1, released=1, strikes=1, last_event=1)
MARK = Fields(
    bar=1,
    chord=1,
    phrase=1,
    next_given=1,
    onset=1,  # the first event at the current time
    last_onset=1,
    onsets_so_far=1,  # in this bar, like the next two
    notes_so_far=2,  # for each hand, like the next two
    hand_onsets_so_far=2,
    last_of_hand=2,
    lag_unit=1,
    epoch=1,  # the time at which a note's weight in `matches` is one
    source=1,  # the earlier event that best explains the latest
    phases=SLOTS_PER_QUARTER,  # the latest event at each phase of the beat
    others_reached=1,  # how many of the others' notes have entered `borrowing`
    borrowed=2,  # the others' notes that the latest onset doubles, and imitates
    borrowed_strength=2,
)
# What happens at each slot from now on, whatever this part does.
OUTLOOK = Fields(
    others_strike=1,
    tune_strikes=1,
    bass_strikes=1,
    chords_strike=1,
    kick=1,
    snare=1,
    partner_strikes=1,  # a part that has kept the same rhythm
    others_release=1,
    tune_sounds=1,
    on_change=1,  # of chord
    past_change=1,
    on_arrival=1,
    past_arrival=1,
    on_phrase=1,
    past_phrase=1,
)


class Memory(NamedTuple):
    events: Table  # [row, event]
    bars: Table
    ahead: Table  # the given notes, as an event table
    setting: Table
    chords: Table
    phrases: Table
    others: Table
    marks: Table  # from here on, they change as events are heard
    keys: Table  # [row, key]
    classes: Singles  # [memory, pitch class]: fading counts
    trail: Table  # [search, REACH - lag]: 16-bit scores
    matches: Singles  # [lag, memory, shift]
    best_shift: Table  # [lag, memory]
    borrowing: Singles  # [note of another part, modulo RING]: how well the part follows it
    together: Singles  # [other part, shared or all]: fading counts of onsets
    outlook: Bytes  # [slot, field]
    mass: Singles  # [event, memory]: the fading count of notes up to each event


def fresh_memory(stream: Stream, ahead: Table | None = None, room: int = 0) -> Memory:
    """A memory that has heard none of the stream's events yet, with `room` for more.

    The notes `ahead` are by default those events that are given.
    """
    events, bars = stream.events, stream.bars
    table = np.zeros((len(HEARD), events.shape[1] + room), np.int32)
    table[: len(EVENT), : events.shape[1]] = events
    marks = np.zeros(len(MARK), np.int32)
    marks[MARK["phases"]] = -1
    marks[MARK.lag_unit] = math.gcd(int(bars[0, BAR.beat]), SLOTS_PER_QUARTER)
    keys = np.zeros((len(PER_KEY), KEYS), np.int32)
    keys[[PER_KEY.struck, PER_KEY.released]] = NEVER
    lags = min(TIME_LAGS, int(bars[-1, BAR.line]) // int(marks[MARK.lag_unit]) + 1)
    ahead = events[:, events[EVENT.given] == 1] if ahead is None else ahead
    return Memory(
        table,
        np.ascontiguousarray(bars),
        np.ascontiguousarray(ahead),
        stream.setting,
        np.ascontiguousarray(stream.chords),
        np.ascontiguousarray(stream.phrases),
        _linked(stream.others),
        marks,
        keys,
        np.zeros((3, 12), np.float32),
        np.zeros((SEARCHES, REACH), np.int32),
        np.zeros((lags, 2, SHIFTS), np.float32),
        np.full((lags, 2), SHIFTS // 2, np.int32),
        np.zeros(RING, np.float32),
        np.zeros((MOST_OTHERS, 2), np.float32),
        np.zeros((LONGEST + 1, len(OUTLOOK)), np.uint8),
        np.zeros((table.shape[1], 2), np.float32),
    )


def _linked(others: Table) -> Table:
    table = np.full((len(LINKED), others.shape[1]), -1, np.int32)
    table[: len(OTHER)], table[LINKED.is_top] = others, 0
    for part in np.unique(others[OTHER.part]):
        own = np.flatnonzero(others[OTHER.part] == part)
        tops = own[np.diff(others[OTHER.time, own], prepend=NEVER) != 0]
        table[LINKED.is_top, tops] = 1
        table[LINKED.previous, tops[1:]], table[LINKED.next, tops[:-1]] = tops[:-1], tops[1:]
    return table


@inner
def first_at(events: Table, count: int, time: int) -> int:
    """The first of `count` events that is not before `time`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if events[EVENT.time, middle] < time:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def row_at(timeline: Table, time: int) -> int:
    """The row of a timeline that holds at `time`."""
    low, high = 0, len(timeline) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if timeline[middle, CHORD.start] <= time:
            low = middle
        else:
            high = middle
    return low


@inner
def scale_steps(semitones: int) -> int:
    size: int = 7 * (abs(semitones) // 12) + _SCALE_STEPS[abs(semitones) % 12]
    return size if semitones > 0 else -size


@inner
def arrive(memory: Memory, i: int) -> None:
    """Move on to the time of event `i`, of which nothing else is known yet."""
    events, marks = memory.events, memory.marks
    now = events[EVENT.time, i]
    gap = now - events[EVENT.time, i - 1] if i else 0
    events[HEARD.gap, i] = gap
    events[HEARD.same_phase, i] = marks[MARK.phases + now % marks[MARK.lag_unit]]
    while (
        marks[MARK.bar] + 2 < len(memory.bars) and memory.bars[marks[MARK.bar] + 1, BAR.line] <= now
    ):
        marks[MARK.bar] += 1
        for mark in range(MARK.onsets_so_far, MARK.last_of_hand):
            marks[mark] = 0
    marks[MARK.chord], marks[MARK.phrase] = row_at(memory.chords, now), row_at(memory.phrases, now)
    if gap or (i and events[EVENT.key, i - 1] == REST):
        marks[MARK.last_onset], marks[MARK.onset] = marks[MARK.onset], i
        marks[MARK.onsets_so_far] += 1
        for m in range(3):
            fade = math.exp(-gap / _CLASS_MEMORY_SLOTS[m])
            for c in range(12):
                memory.classes[m, c] = memory.classes[m, c] * fade + 1e-9
    for m in range(2):
        memory.mass[i, m] = memory.mass[i - 1, m] * math.exp(-gap / MEMORY_SLOTS[m]) if i else 0


@inner
def strike(memory: Memory, i: int) -> None:
    """Take in the key of event `i`."""
    events = memory.events
    key, gap = events[EVENT.key, i], events[HEARD.gap, i]
    step = key - events[EVENT.key, i - 1] if i else 0
    contour = _CONTOURS[min(abs(step), len(_CONTOURS) - 1)]
    events[HEARD.step, i] = step
    events[HEARD.exact, i] = 64 * key + gap
    events[HEARD.transposed, i] = 64 * step + gap
    events[HEARD.in_scale, i] = 64 * scale_steps(step) + gap
    events[HEARD.contour, i] = 64 * (contour if step > 0 else -contour) + gap
    if key != REST:
        memory.marks[MARK.phases + events[EVENT.time, i] % memory.marks[MARK.lag_unit]] = i
        for m in range(2):
            memory.mass[i, m] += 1
        for m in range(3):
            memory.classes[m, key % 12] += 1


@inner
def settle(memory: Memory, i: int) -> None:
    """Take in the rest of event `i`."""
    events, keys, marks = memory.events, memory.keys, memory.marks
    key, hand = events[EVENT.key, i], events[EVENT.hand, i]
    events[HEARD.rhythm, i] = 64 * events[EVENT.length, i] + events[HEARD.gap, i]
    keys[PER_KEY.struck, key] = events[EVENT.time, i]
    keys[PER_KEY.released, key] = events[EVENT.time, i] + events[EVENT.length, i]
    keys[PER_KEY.strikes, key] += 1
    keys[PER_KEY.last_event, key] = i
    marks[MARK.next_given] += events[EVENT.given, i]
    if hand >= 0:
        last = marks[MARK.last_of_hand + hand]
        is_fresh = not last or events[EVENT.time, last] != events[EVENT.time, i]
        marks[MARK.hand_onsets_so_far + hand] += is_fresh
        marks[MARK.notes_so_far + hand] += 1
        marks[MARK.last_of_hand + hand] = i
