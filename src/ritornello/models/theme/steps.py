"""One step in three stages, each of which shows the network only what has been chosen so far.

Training walks through known events and sampling through drawn ones, with these same stages.
"""

import numpy as np

from ritornello.models.kernels import Singles, kernel
from ritornello.models.theme.key_facts import allow_keys, harmony, recalled_keys, surroundings
from ritornello.models.theme.layout import (
    BAR_LENGTH,
    BEAT,
    BOTTOM,
    CHORD,
    COUNTS,
    DOWNBEAT,
    ECHO,
    ECHO_LAG,
    ECHO_LEVELS,
    ECHO_SHIFT,
    FROM_START,
    GAPS,
    GIVEN,
    GIVEN_HANDS,
    HAND,
    KEY,
    KEYS,
    LATE_CHORD,
    LEFT_NOTES,
    LENGTH,
    LENGTH_CLASS,
    LENGTH_COUNT,
    LEVEL,
    LINE,
    LOCAL_KEY,
    LONGEST,
    LOUDNESS,
    LOUDNESS_LEVELS,
    MINOR,
    NEAR,
    ONSETS,
    PACE,
    PACES,
    REST,
    RIGHT_NOTES,
    SHIFT_REACH,
    SIXTEENTHS_ONLY,
    TIME,
    TO_END,
    TOP,
    Bytes,
    Table,
)
from ritornello.models.theme.memory import (
    BAR,
    GAP,
    LAST_LEFT,
    LAST_RIGHT,
    LEFT_SO_FAR,
    NEXT_GIVEN,
    ONSET,
    ONSETS_SO_FAR,
    RIGHT_SO_FAR,
    SOURCE,
    STEP,
    WARM_UP,
    Memory,
    arrive,
    match_by_note,
    match_by_time,
    settle,
    strike,
)
from ritornello.models.theme.time_facts import gap_facts, length_facts
from ritornello.models.theme.views import Views, byte, copy, one_hot, strongest_proposals


@kernel
def clear(values: Bytes) -> None:
    for j in range(len(values)):
        values[j] = 0


@kernel
def interval_class(semitones: int) -> int:
    return min(max(semitones + 24, 0), 48)


@kernel
def plan_context(out: Bytes, at: int, plan: Table) -> int:
    at = one_hot(out, at, plan[GIVEN_HANDS], 8)
    at = one_hot(out, at, plan[ECHO], ECHO_LEVELS)
    at = one_hot(out, at, plan[ECHO_LAG], 10)
    at = one_hot(out, at, plan[ECHO_SHIFT] != SHIFT_REACH if plan[ECHO] > 0 else -1, 2)
    for column in (RIGHT_NOTES, LEFT_NOTES, ONSETS):
        at = one_hot(out, at, plan[column], len(COUNTS))
    for column in (TOP, BOTTOM):
        at = one_hot(out, at, plan[column] // 4, REST // 4)
    for column in (CHORD, LATE_CHORD, LOCAL_KEY):
        at = one_hot(out, at, plan[column] % 12 if plan[column] >= 0 else -1, 12)
        at = one_hot(out, at, plan[column] // 12, 4)
    at = one_hot(out, at, plan[FROM_START], NEAR + 1)
    return one_hot(out, at, plan[TO_END], NEAR + 1)


@kernel
def progress_in_bar(out: Bytes, at: int, memory: Memory) -> int:
    """How much of what the plan asks of this bar has been played."""
    plan = memory.bars[memory.marks[BAR]]
    for column, mark in (
        (RIGHT_NOTES, RIGHT_SO_FAR),
        (LEFT_NOTES, LEFT_SO_FAR),
        (ONSETS, ONSETS_SO_FAR),
    ):
        if plan[column] >= 0:
            left = COUNTS[plan[column]] - memory.marks[mark]
            out[at], out[at + 1] = byte(left / max(COUNTS[plan[column]], 1)), byte(left / 4)
            out[at + 2], out[at + 3] = byte(left), byte(-left / 4)
        at += 4
    return at


@kernel
def before_key(memory: Memory, i: int, views: Views, row: int, last_row: int) -> None:
    """The time of event `i` is known. `last_row` still holds the views of the event before."""
    arrive(memory, i)
    events, marks, ahead, setting = memory.events, memory.marks, memory.ahead, memory.setting
    now, plan, out = events[TIME, i], memory.bars[marks[BAR]], views.context[row]
    clear(out)
    at = copy(out, 0, views.struck[last_row])
    at = copy(out, at, views.held[last_row])
    at = copy(out, at, views.gaps[last_row, events[GAP, i]])
    at = one_hot(out, at, events[GAP, i], GAPS)
    at = one_hot(out, at, i - marks[ONSET], 8)
    place = now - plan[DOWNBEAT]
    at = one_hot(out, at, place // 3, 32)
    at = one_hot(out, at, place % plan[BEAT], 24)
    at = one_hot(out, at, (memory.bars[marks[BAR] + 1, LINE] - now - 1) // 3, 17)
    at = one_hot(out, at, plan[BAR_LENGTH] // 6, 14)
    at = one_hot(out, at, plan[BEAT] // 6, 5)
    at = one_hot(out, at, setting[SIXTEENTHS_ONLY], 2)
    at = one_hot(out, at, setting[MINOR], 2)
    at = one_hot(out, at, setting[PACE], PACES)
    at = plan_context(out, at, plan)
    at = plan_context(out, at, memory.bars[marks[BAR] + 1])
    at = progress_in_bar(out, at, memory)
    for j in range(marks[NEXT_GIVEN], marks[NEXT_GIVEN] + 4):
        known = j < ahead.shape[1] and ahead[TIME, j] - now < 2 * LONGEST
        at = one_hot(out, at, int(1.4 * np.sqrt(ahead[TIME, j] - now)) if known else -1, 16)
        at = one_hot(out, at, ahead[KEY, j] // 6 if known else -1, 15)
        at = one_hot(out, at, int(np.log2(ahead[LENGTH, j])) if known else -1, 6)

    keys, classes, allowed = views.keys[row], views.classes[row], views.key_allowed[row]
    clear(keys.reshape(-1))
    clear(classes.reshape(-1))
    allow_keys(memory, i, now, allowed)
    recalled_keys(memory, i, keys, allowed)
    surroundings(memory, i, keys, views.anchors[row])
    harmony(memory, i, classes)
    assert strongest_proposals(out, at, keys, allowed) <= len(out)


@kernel
def before_length(memory: Memory, i: int, views: Views, row: int) -> Singles:
    """The key of event `i` is known too. Returns the gaps that recall proposes after it."""
    strike(memory, i)
    lengths, gaps = np.zeros((LONGEST + 1, 4), np.float32), np.zeros((GAPS, 4), np.float32)
    match_by_time(memory, i, lengths, gaps)
    facts, allowed, out = views.lengths[row], views.length_allowed[row], views.struck[row]
    clear(facts.reshape(-1))
    length_facts(memory, i, lengths, facts, allowed)
    key = memory.events[KEY, i]
    clear(out)
    at = one_hot(out, 0, key, KEYS - 7)
    at = one_hot(out, at, interval_class(memory.events[STEP, i]), 49)
    at = one_hot(out, at, memory.events[GIVEN, i], 2)
    at = copy(out, at, views.keys[row, key])
    at = copy(out, at, views.classes[row, key % 12, 55:])
    assert strongest_proposals(out, at, facts, allowed) <= len(out)
    return gaps


@kernel
def before_touch(memory: Memory, i: int, views: Views, row: int) -> None:
    """The length of event `i` is known too, but neither its hand nor its loudness."""
    events, marks, out = memory.events, memory.marks, views.touch[row]
    clear(out)
    at = one_hot(out, 0, memory.bars[marks[BAR], LEVEL], LOUDNESS_LEVELS)
    at = one_hot(out, at, LENGTH_CLASS[events[LENGTH, i]] // 2, LENGTH_COUNT // 2)
    for j in (marks[LAST_RIGHT], marks[LAST_LEFT], marks[SOURCE], np.int32(max(i - 1, 0))):
        at = one_hot(out, at, events[LOUDNESS, j] if j else -1, LOUDNESS_LEVELS)
        at = one_hot(out, at, events[HAND, j] if j else -1, 3)
        at = one_hot(out, at, interval_class(events[KEY, i] - events[KEY, j]) // 3 if j else -1, 17)
        out[at] = byte(1 - (events[TIME, i] - events[TIME, j]) / 24)
        at += 1
    assert progress_in_bar(out, at, memory) <= len(out)


@kernel
def before_gap(memory: Memory, i: int, gaps: Singles, views: Views, row: int) -> None:
    """Event `i` is complete."""
    settle(memory, i)
    match_by_note(memory, i)
    facts, allowed, out = views.gaps[row], views.gap_allowed[row], views.held[row]
    clear(facts.reshape(-1))
    gap_facts(memory, i, gaps, facts, allowed, np.empty(KEYS, np.uint8))
    length = LENGTH_CLASS[memory.events[LENGTH, i]]
    clear(out)
    at = one_hot(out, 0, length, LENGTH_COUNT)
    at = one_hot(out, at, memory.events[HAND, i], 3)
    at = copy(out, at, views.lengths[row, length])
    at = progress_in_bar(out, at, memory)
    assert strongest_proposals(out, at, facts, allowed) <= len(out)


@kernel
def skim(memory: Memory, stop: int) -> None:
    """Hear the events before `stop` without describing them."""
    lengths, gaps = np.zeros((LONGEST + 1, 4), np.float32), np.zeros((GAPS, 4), np.float32)
    for i in range(stop):
        arrive(memory, i)
        strike(memory, i)
        settle(memory, i)
        if i >= stop - WARM_UP:
            match_by_time(memory, i, lengths, gaps)
            match_by_note(memory, i)


@kernel
def walk(memory: Memory, first: int, stop: int, views: Views) -> None:
    """Describe known events, one to a row. The last row stands for the event before `first`."""
    for i in range(first, stop):
        row = i - first
        before_key(memory, i, views, row, row - 1)
        gaps = before_length(memory, i, views, row)
        before_touch(memory, i, views, row)
        before_gap(memory, i, gaps, views, row)
