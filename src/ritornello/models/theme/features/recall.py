"""What the model holds of the piece so far, and the searches that recall from it.

Two kinds of search run side by side, each with a short and a long memory:

- By note. For every lag in notes, a running score of how well the recent notes match those that
  many notes earlier: exactly, transposed, shifted within the scale, or in rhythm alone. The best
  lag proposes what followed it.
- By time. For every lag in beats and every transposition, the share of recent notes that also
  sounded that long ago. One hand may differ without breaking the match. Every earlier note
  proposes itself, with the strength of its lag.

Both look back `REACH` notes, so a step costs the same however long the piece grows.
"""

import math
from typing import NamedTuple

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.kernels import Singles, kernel
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    KEYS,
    REST,
    SLOTS_PER_QUARTER,
    Table,
)

REACH = 4096
WARM_UP = 96  # notes after which a search has forgotten where it began
SEARCHES = 8
TIME_LAGS = 2048
SHIFTS = 25  # an octave either way
NEVER = -(10**6)

# The rows of the events that have been heard. Each search by note compares one of the last four.
HEARD = Fields(
    **EVENT.layout, gap=1, step=1, same_phase=1, exact=1, transposed=1, in_scale=1, rhythm=1
)
PER_KEY = Fields(struck=1, released=1, strikes=1, last_event=1)
MARK = Fields(
    bar=1,
    next_given=1,
    onset=1,  # the first event at the current time
    last_onset=1,
    onsets_so_far=1,  # in this bar, like the next two
    right_so_far=1,
    left_so_far=1,
    last_right=1,  # events
    last_left=1,
    last_voice=1,
    lag_unit=1,
    epoch=1,  # the time at which a note's weight in `matches` is one
    source=1,  # the earlier event that best explains the latest
    phases=SLOTS_PER_QUARTER,  # the latest event at each phase of the beat
)

_MEMORY_SLOTS = (16.0, 96.0)
_CLASS_MEMORY_SLOTS = (10.0, 48.0, 400.0)
_SCALE_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])


class Memory(NamedTuple):
    events: Table  # [row, event]
    bars: Table
    ahead: Table  # the given notes, as an event table
    setting: Table
    marks: Table
    keys: Table  # [row, key]
    classes: Singles  # [memory, pitch class]: fading counts
    trail: Table  # [search, REACH - lag]: 16-bit scores
    matches: Singles  # [lag, memory, shift]
    best_shift: Table  # [lag, memory]
    mass: Singles  # [event, memory]: the fading count of notes up to each event


def fresh_memory(events: Table, bars: Table, ahead: Table, setting: Table, room: int = 0) -> Memory:
    """A memory that has heard none of `events` yet, with `room` for more."""
    table = np.zeros((len(HEARD), events.shape[1] + room), np.int32)
    table[: len(EVENT), : events.shape[1]] = events
    marks = np.zeros(len(MARK), np.int32)
    marks[MARK.phases :] = -1
    marks[MARK.lag_unit] = math.gcd(int(bars[0, BAR.beat]), SLOTS_PER_QUARTER)
    keys = np.zeros((len(PER_KEY), KEYS), np.int32)
    keys[[PER_KEY.struck, PER_KEY.released]] = NEVER
    lags = min(TIME_LAGS, int(bars[-1, BAR.line]) // int(marks[MARK.lag_unit]) + 1)
    return Memory(
        table,
        np.ascontiguousarray(bars),
        np.ascontiguousarray(ahead),
        setting,
        marks,
        keys,
        np.zeros((3, 12), np.float32),
        np.zeros((SEARCHES, REACH), np.int32),
        np.zeros((lags, 2, SHIFTS), np.float32),
        np.full((lags, 2), SHIFTS // 2, np.int32),
        np.zeros((table.shape[1], 2), np.float32),
    )


@kernel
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
        marks[MARK.onsets_so_far] = marks[MARK.right_so_far] = marks[MARK.left_so_far] = 0
    if gap or (i and events[EVENT.key, i - 1] == REST):
        marks[MARK.last_onset], marks[MARK.onset] = marks[MARK.onset], i
        marks[MARK.onsets_so_far] += 1
        for m in range(3):
            fade = math.exp(-gap / _CLASS_MEMORY_SLOTS[m])
            for c in range(12):
                memory.classes[m, c] = memory.classes[m, c] * fade + 1e-9
    for m in range(2):
        memory.mass[i, m] = memory.mass[i - 1, m] * math.exp(-gap / _MEMORY_SLOTS[m]) if i else 0


@kernel
def strike(memory: Memory, i: int) -> None:
    """Take in the key of event `i`."""
    events = memory.events
    key, gap = events[EVENT.key, i], events[HEARD.gap, i]
    step = key - events[EVENT.key, i - 1] if i else 0
    size = 7 * (abs(step) // 12) + _SCALE_STEPS[abs(step) % 12]
    events[HEARD.step, i] = step
    events[HEARD.exact, i] = 64 * key + gap
    events[HEARD.transposed, i] = 64 * step + gap
    events[HEARD.in_scale, i] = 64 * (size if step > 0 else -size) + gap
    if key != REST:
        memory.marks[MARK.phases + events[EVENT.time, i] % memory.marks[MARK.lag_unit]] = i
        for m in range(2):
            memory.mass[i, m] += 1
        for m in range(3):
            memory.classes[m, key % 12] += 1


@kernel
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
        marks[MARK.last_right + hand] = i
        if hand < 2:
            marks[MARK.right_so_far + hand] += 1


@kernel
def match_by_note(memory: Memory, i: int) -> None:
    """Score every lag in notes against the finished event `i`."""
    count = min(i, REACH)
    for search in range(SEARCHES):
        signatures = memory.events[HEARD.exact + search // 2, i - count : i + 1]
        scores = memory.trail[search, REACH - count :]
        fade = np.int32(4 if search % 2 else 2)
        mine, gain = signatures[count], np.int32(0xFFF0 >> fade)
        for j in range(count):
            kept = np.int32(scores[j] - np.int32(scores[j] >> fade))
            scores[j] = kept + (gain if signatures[j] == mine else np.int32(0))


@kernel
def best_by_note(memory: Memory, i: int, search: int, row: int) -> tuple[int, int]:
    """The earlier event that a search proposes as event `i`, and its strength up to 255.

    Only events that agree with event `i` in `row` compete; all do if it is negative.
    """
    count = min(i - 1, REACH)
    scores = memory.trail[search, REACH - count :]
    values = memory.events[max(row, 0), i - count : i]
    wanted, anything = memory.events[row, i] if row >= 0 else np.int32(0), row < 0
    best = np.int32(0)
    for j in range(count):
        packed = np.int32(np.int32(scores[j] << 12) | np.int32(j))  # ties go to the latest
        best = max(best, packed if (values[j] == wanted) | anything else np.int32(0))
    return i - count + (int(best) & 0xFFF), int(best) >> 20


@kernel
def note_weights(memory: Memory, i: int) -> tuple[float, float]:
    """What a match at the time of event `i` adds. It grows so that old ones need no fading."""
    age = memory.events[EVENT.time, i] - memory.marks[MARK.epoch]
    if age > 30 * _MEMORY_SLOTS[0]:
        matches = memory.matches
        for m in range(2):
            fade = np.float32(math.exp(-min(age / _MEMORY_SLOTS[m], 50)))
            for lag in range(len(matches)):
                for shift in range(SHIFTS):
                    faded = matches[lag, m, shift] * fade
                    matches[lag, m, shift] = faded if faded > 1e-4 else 0
        memory.marks[MARK.epoch], age = memory.events[EVENT.time, i], 0
    return math.exp(age / _MEMORY_SLOTS[0]), math.exp(age / _MEMORY_SLOTS[1])


@kernel
def propose_keys(memory: Memory, i: int, evidence: Singles) -> None:
    """Fill `evidence` [key, 4]: the best match by time that proposes each key for event `i`.

    The columns are short and long memory at the same pitch, then both transposed.
    """
    events, matches, mass = memory.events, memory.matches, memory.mass
    now, per_unit = events[EVENT.time, i], 1 / memory.marks[MARK.lag_unit]
    weights = note_weights(memory, i)
    j = events[HEARD.same_phase, i]
    while j >= max(i - REACH, 0):
        lag = int((now - events[EVENT.time, j]) * per_unit + 0.25)
        if lag >= len(matches):
            break
        key = events[EVENT.key, j]
        for m in range(2 if lag else 0):
            share = np.float32(2 / (weights[m] * (mass[i, m] + mass[j, m])))
            evidence[key, m] = max(evidence[key, m], matches[lag, m, SHIFTS // 2] * share)
            shift = memory.best_shift[lag, m]
            moved = min(max(key + shift - SHIFTS // 2, 0), KEYS - 1)
            evidence[moved, 2 + m] = max(evidence[moved, 2 + m], matches[lag, m, shift] * share)
        j = events[HEARD.same_phase, j]


@kernel
def match_by_time(memory: Memory, i: int, lengths: Singles, gaps: Singles) -> None:
    """Score every lag in time against the key of event `i`.

    The notes that it matches propose their `lengths` [slots, 4] and the `gaps` [slots, 4] that
    followed them, with the columns of `propose_keys`.
    """
    events, matches, mass = memory.events, memory.matches, memory.mass
    now, per_unit = events[EVENT.time, i], 1 / memory.marks[MARK.lag_unit]
    weights = note_weights(memory, i)
    strongest, memory.marks[MARK.source] = 0.0, 0
    j = events[HEARD.same_phase, i] if events[EVENT.key, i] != REST else -1
    while j >= max(i - REACH, 0):
        lag = int((now - events[EVENT.time, j]) * per_unit + 0.25)
        if lag >= len(matches):
            break
        shift = events[EVENT.key, i] - events[EVENT.key, j] + SHIFTS // 2
        if lag and 0 <= shift < SHIFTS:
            length, gap = events[EVENT.length, j], events[HEARD.gap, j + 1]
            for m in range(2):
                matches[lag, m, shift] += weights[m]
                if matches[lag, m, shift] > matches[lag, m, memory.best_shift[lag, m]]:
                    memory.best_shift[lag, m] = shift
                share = 2 * matches[lag, m, shift] / (weights[m] * (mass[i, m] + mass[j, m]))
                column = m if shift == SHIFTS // 2 else 2 + m
                lengths[length, column] = max(lengths[length, column], share)
                gaps[gap, column] = max(gaps[gap, column], share)
                if m and share > strongest:
                    strongest, memory.marks[MARK.source] = share, j
        j = events[HEARD.same_phase, j]
