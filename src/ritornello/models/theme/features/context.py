"""Where a step stands: in its part, its bar, its plan, its chord and its phrase."""

import numpy as np

from ritornello.models.kernels import inner
from ritornello.models.theme.encoding.grid import LONGEST, SIXTEENTH, Bytes
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    COUNTS,
    EVENT,
    PHRASE,
    SETTING,
    SHIFT_REACH,
)
from ritornello.models.theme.features.harmony import middle_of
from ritornello.models.theme.features.inputs import (
    BAR_PLAN,
    CHORD_NOW,
    CONTEXT,
    FULL,
    GIVEN_AHEAD,
    HARMONY,
    NOTE_AHEAD,
    PART,
    PHRASE_NOW,
    PROGRESS,
    byte,
    clear,
    one_hot,
)
from ritornello.models.theme.features.memory import HEARD, MARK, Memory, row_at, wide
from ritornello.music.notes import LEFT, RIGHT


@inner
def describe_place(memory: Memory, i: int, out: Bytes) -> None:
    events, marks, ahead, setting = memory.events, memory.marks, memory.ahead, memory.setting
    now, bar = events[EVENT.time, i], marks[MARK.bar]
    plan = memory.bars[bar]
    one_hot(out, CONTEXT.span.gap, events[HEARD.gap, i])
    one_hot(out, CONTEXT.span.place_in_chord, i - marks[MARK.onset])
    place = now - plan[BAR.downbeat]
    one_hot(out, CONTEXT.span.sixteenth, place // SIXTEENTH)
    one_hot(out, CONTEXT.span.place_in_beat, place % plan[BAR.beat])
    one_hot(out, CONTEXT.span.to_line, (memory.bars[bar + 1, BAR.line] - now - 1) // SIXTEENTH)
    one_hot(out, CONTEXT.span.bar_length, plan[BAR.length] // 6)
    one_hot(out, CONTEXT.span.beat, plan[BAR.beat] // 6)
    one_hot(out, CONTEXT.span.sixteenths_only, setting[SETTING.sixteenths_only])
    one_hot(out, CONTEXT.span.minor, setting[SETTING.minor])
    one_hot(out, CONTEXT.span.pace, setting[SETTING.pace])
    part = out[CONTEXT.part :]
    one_hot(part, PART.span.family, setting[SETTING.family])
    one_hot(part, PART.span.role, setting[SETTING.role])
    one_hot(part, PART.span.ensemble, setting[SETTING.ensemble] - 1)
    one_hot(part, PART.span.mode, setting[SETTING.mode])
    part[PART.is_line] = FULL * setting[SETTING.is_line]
    _plan(memory, wide(bar), out[CONTEXT.plan :])
    _plan(memory, bar + 1, out[CONTEXT.next_plan :])
    progress_in_bar(memory, out[CONTEXT.progress :])
    _chord(memory, now, out[CONTEXT.chord :])
    _phrase(memory, now, out[CONTEXT.phrase :])
    for n in range(GIVEN_AHEAD):
        j, note = marks[MARK.next_given] + n, out[CONTEXT.given + n * NOTE_AHEAD.width :]
        if j < ahead.shape[1] and ahead[EVENT.time, j] - now < 2 * LONGEST:
            one_hot(note, NOTE_AHEAD.span.wait, int(1.4 * np.sqrt(ahead[EVENT.time, j] - now)))
            one_hot(note, NOTE_AHEAD.span.height, ahead[EVENT.key, j] // 6)
            one_hot(note, NOTE_AHEAD.span.length, int(np.log2(ahead[EVENT.length, j])))


@inner
def progress_in_bar(memory: Memory, out: Bytes) -> None:
    """How much of what the plan asks of this bar has been played."""
    plan, marks = memory.bars[memory.marks[MARK.bar]], memory.marks
    for field, wanted, done in (
        (PROGRESS.right_notes, plan[BAR.right_notes], marks[MARK.notes_so_far + RIGHT]),
        (PROGRESS.left_notes, plan[BAR.left_notes], marks[MARK.notes_so_far + LEFT]),
        (PROGRESS.onsets, plan[BAR.onsets], marks[MARK.onsets_so_far]),
        (PROGRESS.right_onsets, plan[BAR.right_onsets], marks[MARK.hand_onsets_so_far + RIGHT]),
        (PROGRESS.left_onsets, plan[BAR.left_onsets], marks[MARK.hand_onsets_so_far + LEFT]),
    ):
        if wanted >= 0:
            left = COUNTS[wanted] - done
            out[field], out[field + 1] = byte(left / max(COUNTS[wanted], 1)), byte(left / 4)
            out[field + 2], out[field + 3] = byte(left), byte(-left / 4)


@inner
def _plan(memory: Memory, bar: int, out: Bytes) -> None:
    plan, chords = memory.bars[bar], memory.chords
    for span, value in (
        (BAR_PLAN.span.given_hands, plan[BAR.given_hands]),
        (BAR_PLAN.span.echo, plan[BAR.echo]),
        (BAR_PLAN.span.echo_lag, plan[BAR.echo_lag]),
        (BAR_PLAN.span.right_notes, plan[BAR.right_notes]),
        (BAR_PLAN.span.left_notes, plan[BAR.left_notes]),
        (BAR_PLAN.span.onsets, plan[BAR.onsets]),
        (BAR_PLAN.span.right_onsets, plan[BAR.right_onsets]),
        (BAR_PLAN.span.left_onsets, plan[BAR.left_onsets]),
        (BAR_PLAN.span.right_leap, plan[BAR.right_leap]),
        (BAR_PLAN.span.left_leap, plan[BAR.left_leap]),
        (BAR_PLAN.span.fineness, plan[BAR.fineness]),
        (BAR_PLAN.span.offbeat, plan[BAR.offbeat]),
        (BAR_PLAN.span.from_start, plan[BAR.from_start]),
        (BAR_PLAN.span.to_end, plan[BAR.to_end]),
    ):
        one_hot(out, span, value)
    one_hot(out, BAR_PLAN.span.top, plan[BAR.top] // 4)
    one_hot(out, BAR_PLAN.span.bottom, plan[BAR.bottom] // 4)
    out[BAR_PLAN.is_exemplar] = FULL * plan[BAR.is_exemplar]
    if plan[BAR.echo] > 0:
        out[BAR_PLAN.is_transposed + (plan[BAR.echo_shift] != SHIFT_REACH)] = FULL
    early = chords[row_at(chords, plan[BAR.line])]
    late = chords[row_at(chords, middle_of(memory.bars, bar))]
    for field, root, kind in (
        (BAR_PLAN.chord, early[CHORD.root], early[CHORD.kind]),
        (BAR_PLAN.late_chord, late[CHORD.root], late[CHORD.kind]),
        (
            BAR_PLAN.local_key,
            np.int32(plan[BAR.local_key] % 12),
            np.int32(plan[BAR.local_key] // 12),
        ),
    ):
        if kind >= 0:
            out[field + HARMONY.root + root] = out[field + HARMONY.kind + kind] = FULL


@inner
def _chord(memory: Memory, now: int, out: Bytes) -> None:
    row = memory.marks[MARK.chord]
    chord, change = memory.chords[row], memory.chords[row + 1]
    one_hot(out, CHORD_NOW.span.next_root, change[CHORD.root])
    if chord[CHORD.root] >= 0:
        one_hot(out, CHORD_NOW.span.root, chord[CHORD.root])
        one_hot(out, CHORD_NOW.span.bass, chord[CHORD.bass])
        one_hot(out, CHORD_NOW.span.to_change, (change[CHORD.start] - now - 1) // SIXTEENTH)
        out[CHORD_NOW.is_fresh] = FULL * (chord[CHORD.start] == now)
        for step in range(12):
            is_inside = chord[CHORD.tones] >> (chord[CHORD.root] + step) % 12 & 1
            out[CHORD_NOW.tones + step] = FULL * is_inside


@inner
def _phrase(memory: Memory, now: int, out: Bytes) -> None:
    row, bar_length = memory.marks[MARK.phrase], memory.bars[memory.marks[MARK.bar], BAR.length]
    phrase, following = memory.phrases[row], memory.phrases[row + 1]
    one_hot(out, PHRASE_NOW.span.to_next, (following[PHRASE.start] - now - 1) // SIXTEENTH)
    if phrase[PHRASE.arrival] < 0:
        if following[PHRASE.arrival] < 0:
            clear(out[: PHRASE_NOW.width])
        return
    wait = phrase[PHRASE.arrival] - now
    one_hot(out, PHRASE_NOW.span.cadence, phrase[PHRASE.cadence])
    one_hot(out, PHRASE_NOW.span.goal, phrase[PHRASE.goal])
    one_hot(out, PHRASE_NOW.span.bars_in, (now - phrase[PHRASE.start]) // bar_length)
    one_hot(out, PHRASE_NOW.span.bars_to_arrival, wait // bar_length)
    one_hot(out, PHRASE_NOW.span.to_arrival, (wait + 2) // SIXTEENTH if wait >= 0 else -1)
    out[PHRASE_NOW.has_arrived] = FULL * (wait < 0)
    out[PHRASE_NOW.is_fresh] = FULL * (phrase[PHRASE.start] == now)
