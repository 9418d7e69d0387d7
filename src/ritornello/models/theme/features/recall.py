"""The searches that recall from the part so far.

Two kinds of search run side by side, each with a short and a long memory:

- By note. For every lag in notes, a running score of how well the recent notes match those that
  many notes earlier: exactly, transposed, shifted within the scale, in rhythm alone, or in contour.
  The best lag proposes what followed it.
- By time. For every lag in beats and every transposition, the share of recent notes that also
  sounded that long ago. One hand may differ without breaking the match. Every earlier note
  proposes itself, with the strength of its lag.

Both look back `REACH` notes, so a step costs the same however long the piece grows.
"""

import math

import numpy as np

from ritornello.models.kernels import Singles, inner
from ritornello.models.theme.encoding.grid import KEYS, REST
from ritornello.models.theme.encoding.tables import BAR, EVENT, NEVER, SHIFT_REACH
from ritornello.models.theme.features.memory import (
    HEARD,
    MARK,
    MEMORY_SLOTS,
    REACH,
    SEARCHES,
    SHIFTS,
    Memory,
)

WARM_UP = 96  # notes after which a search has forgotten where it began
STEADY_LAGS = 7
SHORT, LONG = 0, 1
BY_CONTOUR = 2 * (HEARD.contour - HEARD.exact) + LONG


@inner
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


@inner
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


@inner
def note_weights(memory: Memory, i: int) -> tuple[float, float]:
    """What a match at the time of event `i` adds. It grows so that old ones need no fading."""
    age = memory.events[EVENT.time, i] - memory.marks[MARK.epoch]
    if age > 30 * MEMORY_SLOTS[0]:
        matches = memory.matches
        for m in range(2):
            fade = np.float32(math.exp(-min(age / MEMORY_SLOTS[m], 50)))
            for lag in range(len(matches)):
                for shift in range(SHIFTS):
                    faded = matches[lag, m, shift] * fade
                    matches[lag, m, shift] = faded if faded > 1e-4 else 0
        memory.marks[MARK.epoch], age = memory.events[EVENT.time, i], 0
    return math.exp(age / MEMORY_SLOTS[0]), math.exp(age / MEMORY_SLOTS[1])


@inner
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


@inner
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


@inner
def steady_source(memory: Memory, now: int, which: int) -> tuple[int, int]:
    """The time and transposition that a steady lag looks back to.

    The lags are one and two beats; one, two, four and eight bars; and the plan's echo.
    """
    bars, bar = memory.bars, memory.marks[MARK.bar]
    if which < 2:
        return now - (which + 1) * int(bars[bar, BAR.beat]), 0
    back, shift = 1 << (which - 2), 0
    if which == STEADY_LAGS - 1:
        back = bars[bar, BAR.echo_lag] if bars[bar, BAR.echo] > 0 else 0
        shift = bars[bar, BAR.echo_shift] - SHIFT_REACH
    if back <= 0 or back > bar or bars[bar - back, BAR.length] != bars[bar, BAR.length]:
        return NEVER, 0
    return now - int(bars[bar, BAR.downbeat] - bars[bar - back, BAR.downbeat]), shift
