"""One step in three stages, each of which shows the network only what has been chosen so far.

Training walks through known events and sampling through drawn ones, with these same stages.
"""

import numpy as np

from ritornello.models.kernels import Singles, kernel
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTS,
    EVENT,
    GAPS,
    KEYS,
    LENGTH_CLASS,
    LONGEST,
    SETTING,
    SHIFT_REACH,
    Bytes,
    Table,
)
from ritornello.models.theme.features.inputs import (
    BAR_PLAN,
    CLASS_FACTS,
    CONTEXT,
    EARLIER_TOUCH,
    FULL,
    GIVEN_AHEAD,
    HARMONY,
    HELD,
    NOTE_AHEAD,
    PROGRESS,
    STRUCK,
    TOUCH,
    Inputs,
    byte,
    copy,
    one_hot,
    strongest_proposals,
)
from ritornello.models.theme.features.keys import allow_keys, harmony, recalled_keys, surroundings
from ritornello.models.theme.features.recall import (
    HEARD,
    MARK,
    WARM_UP,
    Memory,
    arrive,
    match_by_note,
    match_by_time,
    settle,
    strike,
)
from ritornello.models.theme.features.times import gap_facts, length_facts


@kernel
def clear(values: Bytes) -> None:
    for j in range(len(values)):
        values[j] = 0


@kernel
def interval_class(semitones: int) -> int:
    return min(max(semitones + 24, 0), 48)


@kernel
def plan_context(out: Bytes, plan: Table) -> None:
    one_hot(out, BAR_PLAN.span.given_hands, plan[BAR.given_hands])
    one_hot(out, BAR_PLAN.span.echo, plan[BAR.echo])
    one_hot(out, BAR_PLAN.span.echo_lag, plan[BAR.echo_lag])
    if plan[BAR.echo] > 0:
        out[BAR_PLAN.is_transposed + (plan[BAR.echo_shift] != SHIFT_REACH)] = FULL
    one_hot(out, BAR_PLAN.span.right_notes, plan[BAR.right_notes])
    one_hot(out, BAR_PLAN.span.left_notes, plan[BAR.left_notes])
    one_hot(out, BAR_PLAN.span.onsets, plan[BAR.onsets])
    one_hot(out, BAR_PLAN.span.top, plan[BAR.top] // 4)
    one_hot(out, BAR_PLAN.span.bottom, plan[BAR.bottom] // 4)
    for at, value in (
        (BAR_PLAN.chord, plan[BAR.chord]),
        (BAR_PLAN.late_chord, plan[BAR.late_chord]),
        (BAR_PLAN.local_key, plan[BAR.local_key]),
    ):
        if value >= 0:
            out[at + HARMONY.root + value % 12] = out[at + HARMONY.kind + value // 12] = FULL
    one_hot(out, BAR_PLAN.span.from_start, plan[BAR.from_start])
    one_hot(out, BAR_PLAN.span.to_end, plan[BAR.to_end])


@kernel
def progress_in_bar(out: Bytes, memory: Memory) -> None:
    """How much of what the plan asks of this bar has been played."""
    plan, marks = memory.bars[memory.marks[MARK.bar]], memory.marks
    for at, wanted, done in (
        (PROGRESS.right_notes, plan[BAR.right_notes], marks[MARK.right_so_far]),
        (PROGRESS.left_notes, plan[BAR.left_notes], marks[MARK.left_so_far]),
        (PROGRESS.onsets, plan[BAR.onsets], marks[MARK.onsets_so_far]),
    ):
        if wanted >= 0:
            left = COUNTS[wanted] - done
            out[at], out[at + 1] = byte(left / max(COUNTS[wanted], 1)), byte(left / 4)
            out[at + 2], out[at + 3] = byte(left), byte(-left / 4)


@kernel
def before_key(memory: Memory, i: int, inputs: Inputs, row: int, last_row: int) -> None:
    """The time of event `i` is known. `last_row` still holds the inputs of the event before."""
    arrive(memory, i)
    events, marks, ahead, setting = memory.events, memory.marks, memory.ahead, memory.setting
    now, out = events[EVENT.time, i], inputs.context[row]
    plan, next_plan = memory.bars[marks[MARK.bar]], memory.bars[marks[MARK.bar] + 1]
    clear(out)
    copy(out, CONTEXT.struck, inputs.struck[last_row])
    copy(out, CONTEXT.held, inputs.held[last_row])
    copy(out, CONTEXT.gap_facts, inputs.gaps[last_row, events[HEARD.gap, i]])
    one_hot(out, CONTEXT.span.gap, events[HEARD.gap, i])
    one_hot(out, CONTEXT.span.place_in_chord, i - marks[MARK.onset])
    place = now - plan[BAR.downbeat]
    one_hot(out, CONTEXT.span.sixteenth, place // 3)
    one_hot(out, CONTEXT.span.place_in_beat, place % plan[BAR.beat])
    one_hot(out, CONTEXT.span.to_line, (next_plan[BAR.line] - now - 1) // 3)
    one_hot(out, CONTEXT.span.bar_length, plan[BAR.length] // 6)
    one_hot(out, CONTEXT.span.beat, plan[BAR.beat] // 6)
    one_hot(out, CONTEXT.span.sixteenths_only, setting[SETTING.sixteenths_only])
    one_hot(out, CONTEXT.span.minor, setting[SETTING.minor])
    one_hot(out, CONTEXT.span.pace, setting[SETTING.pace])
    plan_context(out[CONTEXT.plan :], plan)
    plan_context(out[CONTEXT.next_plan :], next_plan)
    progress_in_bar(out[CONTEXT.progress :], memory)
    for n in range(GIVEN_AHEAD):
        j, note = marks[MARK.next_given] + n, out[CONTEXT.given + n * NOTE_AHEAD.width :]
        if j < ahead.shape[1] and ahead[EVENT.time, j] - now < 2 * LONGEST:
            one_hot(note, NOTE_AHEAD.span.wait, int(1.4 * np.sqrt(ahead[EVENT.time, j] - now)))
            one_hot(note, NOTE_AHEAD.span.height, ahead[EVENT.key, j] // 6)
            one_hot(note, NOTE_AHEAD.span.length, int(np.log2(ahead[EVENT.length, j])))

    keys, classes, allowed = inputs.keys[row], inputs.classes[row], inputs.key_allowed[row]
    clear(keys.reshape(-1))
    clear(classes.reshape(-1))
    allow_keys(memory, i, now, allowed)
    recalled_keys(memory, i, keys, allowed)
    surroundings(memory, i, keys, inputs.anchors[row])
    harmony(memory, i, classes)
    strongest_proposals(out[CONTEXT.proposals :], keys, allowed)


@kernel
def before_length(memory: Memory, i: int, inputs: Inputs, row: int) -> Singles:
    """The key of event `i` is known too. Returns the gaps that recall proposes after it."""
    strike(memory, i)
    lengths, gaps = np.zeros((LONGEST + 1, 4), np.float32), np.zeros((GAPS, 4), np.float32)
    match_by_time(memory, i, lengths, gaps)
    facts, allowed, out = inputs.lengths[row], inputs.length_allowed[row], inputs.struck[row]
    clear(facts.reshape(-1))
    length_facts(memory, i, lengths, facts, allowed)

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
    for at, j in (
        (TOUCH.right, marks[MARK.last_right]),
        (TOUCH.left, marks[MARK.last_left]),
        (TOUCH.source, marks[MARK.source]),
        (TOUCH.last, np.int32(max(i - 1, 0))),
    ):
        earlier, step = out[at:], events[EVENT.key, i] - events[EVENT.key, j]
        since = events[EVENT.time, i] - events[EVENT.time, j]
        earlier[EARLIER_TOUCH.recency] = byte(1 - since / 24)
        if j:
            one_hot(earlier, EARLIER_TOUCH.span.loudness, events[EVENT.loudness, j])
            one_hot(earlier, EARLIER_TOUCH.span.hand, events[EVENT.hand, j])
            one_hot(earlier, EARLIER_TOUCH.span.interval, interval_class(step) // 3)
    progress_in_bar(out[TOUCH.progress :], memory)


@kernel
def before_gap(memory: Memory, i: int, gaps: Singles, inputs: Inputs, row: int) -> None:
    """Event `i` is complete."""
    settle(memory, i)
    match_by_note(memory, i)
    facts, allowed, out = inputs.gaps[row], inputs.gap_allowed[row], inputs.held[row]
    clear(facts.reshape(-1))
    gap_facts(memory, i, gaps, facts, allowed, np.empty(KEYS, np.uint8))

    length = LENGTH_CLASS[memory.events[EVENT.length, i]]
    clear(out)
    one_hot(out, HELD.span.length, length)
    one_hot(out, HELD.span.hand, memory.events[EVENT.hand, i])
    copy(out, HELD.facts, inputs.lengths[row, length])
    progress_in_bar(out[HELD.progress :], memory)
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


@kernel
def walk(memory: Memory, first: int, stop: int, inputs: Inputs) -> None:
    """Describe known events, one to a row. The last row stands for the event before `first`."""
    for i in range(first, stop):
        row = i - first
        before_key(memory, i, inputs, row, row - 1)
        gaps = before_length(memory, i, inputs, row)
        before_touch(memory, i, inputs, row)
        before_gap(memory, i, gaps, inputs, row)
