"""One step in three stages, each of which shows the network only what has been chosen so far.

Training walks through known events and sampling through drawn ones, with these same stages.
"""

import numpy as np

from ritornello.models.kernels import Singles, inner, kernel
from ritornello.models.theme.encoding.grid import GAPS, KEYS, LENGTH_CLASS, LONGEST
from ritornello.models.theme.encoding.tables import BAR, DRUMS, EVENT, SETTING
from ritornello.models.theme.features.borrowing import borrowed_key, borrowed_time, match_others
from ritornello.models.theme.features.context import describe_place, progress_in_bar
from ritornello.models.theme.features.ensemble import against_others, ensemble_context, look_ahead
from ritornello.models.theme.features.figures import figure_keys
from ritornello.models.theme.features.harmony import own_classes, tonality
from ritornello.models.theme.features.inputs import (
    CLASS_FACTS,
    CONTEXT,
    EARLIER_TOUCH,
    HELD,
    STRUCK,
    TOUCH,
    Inputs,
    byte,
    clear,
    copy,
    one_hot,
    strongest_proposals,
)
from ritornello.models.theme.features.keys import allow_keys, recalled_keys, surroundings
from ritornello.models.theme.features.memory import (
    HEARD,
    MARK,
    PER_KEY,
    Memory,
    arrive,
    settle,
    strike,
)
from ritornello.models.theme.features.recall import WARM_UP, match_by_note, match_by_time
from ritornello.models.theme.features.times import gap_facts, length_facts
from ritornello.music.notes import LEFT, RIGHT


@inner
def interval_class(semitones: int) -> int:
    return min(max(semitones + 24, 0), 48)


@kernel
def before_key(memory: Memory, i: int, inputs: Inputs, row: int, last_row: int) -> None:
    """The time of event `i` is known. `last_row` still holds the inputs of the event before."""
    arrive(memory, i)
    now, out = memory.events[EVENT.time, i], inputs.context[row]
    look_ahead(memory, now)
    clear(out)
    copy(out, CONTEXT.struck, inputs.struck[last_row])
    copy(out, CONTEXT.held, inputs.held[last_row])
    copy(out, CONTEXT.gap_facts, inputs.gaps[last_row, memory.events[HEARD.gap, i]])
    describe_place(memory, i, out)
    ensemble_context(memory, now, out[CONTEXT.ensemble :])

    keys, classes, allowed = inputs.keys[row], inputs.classes[row], inputs.key_allowed[row]
    clear(keys.reshape(-1))
    clear(classes.reshape(-1))
    allow_keys(memory, i, now, allowed)
    recalled_keys(memory, i, keys, allowed)
    surroundings(memory, i, keys, inputs.anchors[row])
    if memory.setting[SETTING.role] != DRUMS:  # whose keys are sounds, not pitches
        own_classes(memory, i, classes)
        against_others(memory, i, keys, classes)
        tonality(memory, i, classes)
        figure_keys(memory, i, keys)
        borrowed_key(memory, i, keys)
    strongest_proposals(out[CONTEXT.proposals :], keys, allowed)


@kernel
def before_length(memory: Memory, i: int, inputs: Inputs, row: int) -> Singles:
    """The key of event `i` is known too. Returns the gaps that recall proposes after it."""
    strike(memory, i)
    lengths, gaps = np.zeros((LONGEST + 1, 4), np.float32), np.zeros((GAPS, 4), np.float32)
    match_by_time(memory, i, lengths, gaps)
    match_others(memory, i)
    facts, allowed, out = inputs.lengths[row], inputs.length_allowed[row], inputs.struck[row]
    clear(facts.reshape(-1))
    length_facts(memory, i, lengths, facts, allowed)
    borrowed_time(memory, False, facts)

    key = memory.events[EVENT.key, i]
    clear(out)
    one_hot(out, STRUCK.span.key, key)
    one_hot(out, STRUCK.span.interval, interval_class(memory.events[HEARD.step, i]))
    one_hot(out, STRUCK.span.given, memory.events[EVENT.given, i])
    copy(out, STRUCK.facts, inputs.keys[row, key])
    copy(out, STRUCK.tonality, inputs.classes[row, key % 12, CLASS_FACTS.degree :])
    strongest_proposals(out[STRUCK.proposals :], facts, allowed)
    return gaps


@kernel
def before_touch(memory: Memory, i: int, inputs: Inputs, row: int) -> None:
    """The length of event `i` is known too, but neither its hand nor its loudness."""
    events, marks, out = memory.events, memory.marks, inputs.touch[row]
    clear(out)
    one_hot(out, TOUCH.span.level, memory.bars[marks[MARK.bar], BAR.level])
    one_hot(out, TOUCH.span.length, LENGTH_CLASS[events[EVENT.length, i]] // 2)
    for field, j in (
        (TOUCH.right, marks[MARK.last_of_hand + RIGHT]),
        (TOUCH.left, marks[MARK.last_of_hand + LEFT]),
        (TOUCH.same_key, memory.keys[PER_KEY.last_event, events[EVENT.key, i]]),
        (TOUCH.source, marks[MARK.source]),
        (TOUCH.last, np.int32(max(i - 1, 0))),
    ):
        earlier, step = out[field:], events[EVENT.key, i] - events[EVENT.key, j]
        since = events[EVENT.time, i] - events[EVENT.time, j]
        earlier[EARLIER_TOUCH.recency] = byte(1 - since / 24)
        if j:
            one_hot(earlier, EARLIER_TOUCH.span.loudness, events[EVENT.loudness, j])
            one_hot(earlier, EARLIER_TOUCH.span.hand, events[EVENT.hand, j])
            one_hot(earlier, EARLIER_TOUCH.span.interval, interval_class(step) // 3)
    progress_in_bar(memory, out[TOUCH.progress :])


@kernel
def before_gap(memory: Memory, i: int, gaps: Singles, inputs: Inputs, row: int) -> None:
    """Event `i` is complete."""
    settle(memory, i)
    match_by_note(memory, i)
    facts, allowed, out = inputs.gaps[row], inputs.gap_allowed[row], inputs.held[row]
    clear(facts.reshape(-1))
    gap_facts(memory, i, gaps, facts, allowed, np.empty(KEYS, np.uint8))
    borrowed_time(memory, True, facts)

    length = LENGTH_CLASS[memory.events[EVENT.length, i]]
    clear(out)
    one_hot(out, HELD.span.length, length)
    one_hot(out, HELD.span.hand, memory.events[EVENT.hand, i])
    copy(out, HELD.facts, inputs.lengths[row, length])
    progress_in_bar(memory, out[HELD.progress :])
    strongest_proposals(out[HELD.proposals :], facts, allowed)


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
            match_others(memory, i)


def walk_in_python(memory: Memory, first: int, stop: int, inputs: Inputs) -> None:
    """Describe known events, one to a row. The last row stands for the event before `first`."""
    for i in range(first, stop):
        row = i - first
        before_key(memory, i, inputs, row, row - 1)
        gaps = before_length(memory, i, inputs, row)
        before_touch(memory, i, inputs, row)
        before_gap(memory, i, gaps, inputs, row)


walk = kernel(walk_in_python)
"""For many events. It holds all four stages again, so it is slow to compile and to load."""
