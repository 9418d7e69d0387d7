"""Recall's searches: where has the music just heard occurred before, and what came next?

Before each step, every earlier moment within `HORIZON` is scored against the last notes in ten
ways: exactly (with a short, a middle and a long memory), in the upper or the lower voices alone,
transposed (short and long; a note a semitone off counts for a third, which finds sequences within
a scale), in rhythm alone, at a steady lag, and for a continuation that no other search proposes.
Each search fills a few slots. A slot holds the step that followed and counts of how well its past
matches ours; `votes` learns what those are worth. Nothing is kept from one step to the next.
"""

import numpy as np
from numba import njit

from ritornello.jit import compiled
from ritornello.models.biaxial.bits import PLAYED_WORDS, STRUCK_WORDS, count, lowest_key, own
from ritornello.models.fields import Fields
from ritornello.music.notes import KEY_COUNT, Floats, Ints

HORIZON = 4096
SLOTS = 48
"""The last is always empty, so that the network can vote for none of the proposals."""
SILENT, HELD, NEW = range(3)
CLOCK = Fields(place=1, bar=1, beat=1, step=1)
"""A step's place in its bar, the lengths of that bar and its beat, and the step's number."""
_SCORE = Fields(
    short=1, middle=1, long=1, upper=1, lower=1, moved_short=1, moved_long=1, rhythm=1, frame=1
)
_SPAN = Fields(common=1, wrong=1, wrongly_held=1, off_beat=1)
_SPAN_ENDS = np.array([1, 2, 4, 8, 16, 32, 64])
_SCORE_COUNT, _SPAN_WIDTH = len(_SCORE), len(_SPAN)
MATCH = Fields(
    lag=1,
    shift=1,
    run=1,
    run_notes=1,
    source=1,
    near=1,
    strikes=1,
    lag_fits=7,
    shift_is_octaves=1,
    scores=_SCORE,
    spans=_SPAN_WIDTH * len(_SPAN_ENDS),
)
"""How well a slot's past matches ours."""

_OCTAVE = 12
_SHIFTS = np.array(
    [11, -11, 6, -6, 10, -10, 8, -8, 9, -9, 4, -4, 3, -3, 1, -1, 7, -7, 5, -5, 2, -2]
)
_SHIFTS = np.append(_SHIFTS, [12, -12])  # A tie goes to the later, more usual one.
_EXACT = 3  # what a note on the right key counts for; a semitone off, it counts for 1
_MOST_NOTES, _REACH, _LONGEST_RUN = 64, 128, 256
_SEARCH = Fields(slots=1, moved=1, weights=_SCORE)  # moved: whose transposition it takes, or -1
_SEARCHES = np.array(
    [
        (6, -1, 1, 3, 10, 0, 0, 0, 0, 0, 1),
        (6, -1, 3, 10, 3, 0, 0, 0, 0, 0, 2),
        (5, -1, 10, 3, 1, 0, 0, 0, 0, 2, 10),
        (3, -1, 0, 0, 1, 10, 0, 0, 0, 1, 0),
        (3, -1, 0, 0, 1, 0, 10, 0, 0, 1, 0),
        (5, 1, 0, 0, 0, 0, 0, 1, 10, 2, 0),
        (5, 0, 0, 0, 0, 0, 0, 10, 2, 3, 0),
        (2, 1, 0, 0, 0, 0, 0, 0, 2, 10, 0),
        (7, -1, 5, 5, 3, 0, 0, 0, 0, 2, 5),
    ]
)


@compiled(nogil=True)
def search(
    past: Ints, start: int, first: int, clock: Ints, proposals: Ints, misses: Ints, matches: Floats
) -> None:
    """Fill three zeroed arrays for the steps from `first` of a packed roll.

    The music begins at `start`, after at least `_LONGEST_RUN` other steps. `proposals`
    [steps, SLOTS, 88] holds SILENT, HELD or NEW; `misses`, of the same shape, how wrong each slot
    has lately been on each key; `matches` [steps, SLOTS, MATCH] the counts.
    """
    rows, totals, rhythms = _index(past)
    for step in range(len(proposals)):
        now, bar, beat = first + step, clock[step, CLOCK.bar], clock[step, CLOCK.beat]
        oldest = max(start, now - HORIZON)
        scores, moves = _score(past, rows, totals, rhythms, oldest, now)
        sources, shifts, filled = np.zeros(SLOTS, np.int64), np.zeros(SLOTS, np.int64), 0
        for lag in (beat, 2 * beat, 4 * beat, bar, 2 * bar):
            if now - lag >= oldest:
                sources[filled] = now - lag
            filled += 1
        for which in range(len(_SEARCHES)):
            _choose(past, scores, moves, oldest, which, sources, shifts, filled)
            filled += _SEARCHES[which, _SEARCH.slots]
        for slot in range(filled):
            source, shift, match = sources[slot], shifts[slot], matches[step, slot]
            if not source:
                continue
            _compare(past, now, source, shift, proposals[step, slot], misses[step, slot], match)
            lag = now - source
            match[MATCH.lag], match[MATCH.shift], match[MATCH.source] = (
                lag,
                abs(shift),
                source - oldest,
            )
            for flag, period in enumerate((2, 3, 4, 8, beat, bar, 4 * bar)):
                match[MATCH.lag_fits + flag] = 2 * (lag % period == 0)
            match[MATCH.shift_is_octaves] = 2 * (shift % _OCTAVE == 0)
            for kind in range(len(scores)):
                match[MATCH.scores + kind] = 4 * scores[kind, source - oldest] ** 2


@njit(nogil=True)
def _index(past: Ints) -> tuple[Ints, Ints, Ints]:
    """The strikes as a row per key; and before each step, their count and their rhythm."""
    steps = past.shape[1]
    rows = np.zeros((KEY_COUNT + 2 * _OCTAVE, steps), np.uint8)
    totals, rhythms = np.zeros(steps + 1, np.int32), np.zeros(steps + 1, np.int64)
    for step in range(steps):
        strikes = 0
        for half in range(2):
            word = own(past[STRUCK_WORDS + half, step], half, 0)
            while word:
                row = lowest_key(word, half) + _OCTAVE
                word &= word - 1
                strikes += 1
                rows[row - 1, step] = max(rows[row - 1, step], 1)
                rows[row, step], rows[row + 1, step] = _EXACT, 1
        totals[step + 1] = totals[step] + strikes
        rhythms[step + 1] = rhythms[step] << 2 | (strikes > 0) | (strikes > 1) << 1
    return rows, totals, rhythms


@njit(inline="always")
def _add(common: Ints, rows: Ints, key: int, step: int) -> None:
    # Unsigned indices spare the test for negative ones, so the loop is vectorised.
    row, offset = np.uint64(key + _OCTAVE), np.uint64(step)
    for index in range(len(common)):
        common[index] += rows[row, offset + np.uint64(index)]


@njit(nogil=True, fastmath=True, error_model="numpy")
def _dice(out: Floats, common: Ints, notes: int, totals: Ints, oldest: int, span: int) -> None:
    """The share of notes in common, between our last `span` steps and those before each source."""
    after, before = totals[oldest:], totals[oldest - span :]
    for index in range(len(out)):
        both = np.float32(np.int32(notes + 1 + after[index] - before[index]))
        out[index] = np.float32(2 / _EXACT) * np.float32(common[index]) / both


@njit(nogil=True, fastmath=True, error_model="numpy")
def _score(
    past: Ints, rows: Ints, totals: Ints, rhythms: Ints, oldest: int, now: int
) -> tuple[Floats, Ints]:
    """For each source from `oldest`: nine likenesses from 0 to 1, and its two best shifts."""
    size = now - oldest
    scores, moves = np.zeros((_SCORE_COUNT, size), np.float32), np.zeros((2, size), np.uint8)
    keys, backs, notes = np.zeros(_MOST_NOTES, np.int64), np.zeros(_MOST_NOTES, np.int64), 0
    for back in range(1, _REACH + 1):
        for half in range(2):
            word = own(past[STRUCK_WORDS + half, now - back], half, 0)
            while word and notes < _MOST_NOTES:
                keys[notes], backs[notes] = lowest_key(word, half), back
                word &= word - 1
                notes += 1
    ends = np.zeros(3, np.int64)  # The three memories end between steps, not inside a chord.
    for memory, wanted in enumerate((3, 12, 48)):
        end = min(wanted, notes)
        while end < notes and backs[end] == backs[end - 1]:
            end += 1
        ends[memory] = end

    common, best = np.zeros(size, np.uint8), np.zeros((2, size), np.uint8)
    for move in range(-1, len(_SHIFTS) if notes else -1):
        shift, note = _SHIFTS[move] if move >= 0 else 0, 0
        common.fill(0)
        for memory in range(2 if shift else 3):
            while note < ends[memory]:
                _add(common, rows, keys[note] - shift, oldest - backs[note])
                note += 1
            if not shift:
                _dice(scores[_SCORE.short + memory], common, note, totals, oldest, backs[note - 1])
                continue
            for index in range(size):
                found, held, earlier = common[index], best[memory, index], moves[memory, index]
                moves[memory, index] = np.uint8(move) if found >= held else earlier
                best[memory, index] = max(found, held)
    for memory in range(2 if notes else 0):
        end = ends[memory]
        _dice(
            scores[_SCORE.moved_short + memory], best[memory], end, totals, oldest, backs[end - 1]
        )

    middle = 0.0
    for note in range(ends[1]):
        middle += keys[note] / ends[1]
    for voices in (_SCORE.upper, _SCORE.lower):
        common.fill(0)
        taken = 0
        for note in range(notes):
            if taken < 8 and (keys[note] > middle) == (voices == _SCORE.upper):
                _add(common, rows, keys[note], oldest - backs[note])
                taken += 1
        for index in range(size):
            scores[voices, index] = np.float32(common[index]) * np.float32(1 / (8 * _EXACT))

    beats, rhythm = rhythms[oldest:], rhythms[now]
    lows, highs = past[PLAYED_WORDS, oldest - 1 :], past[PLAYED_WORDS + 1, oldest - 1 :]
    low, high = lows[size], highs[size]
    for index in range(size):
        off = beats[index] ^ rhythm
        scores[_SCORE.rhythm, index] = 4 / np.float32(4 + count(off) + 2 * count(off & 0xFFFF))
        wrong = count(own(lows[index] ^ low, 0, 0)) + count(own(highs[index] ^ high, 1, 0))
        scores[_SCORE.frame, index] = 2 / np.float32(2 + wrong)
    return scores, moves


@njit(nogil=True, fastmath=True)
def _choose(
    past: Ints,
    scores: Floats,
    moves: Ints,
    oldest: int,
    which: int,
    sources: Ints,
    shifts: Ints,
    filled: int,
) -> None:
    """Put a search's best sources that no earlier slot holds in the slots from `filled`."""
    end, moved, size = (
        filled + _SEARCHES[which, _SEARCH.slots],
        _SEARCHES[which, _SEARCH.moved],
        scores.shape[1],
    )
    total, kept = np.zeros(size, np.float32), np.zeros(SLOTS, np.float32)
    for kind in range(len(scores)):
        weight = np.float32(_SEARCHES[which, _SEARCH.weights + kind])
        for index in range(size if weight else 0):
            total[index] += weight * scores[kind, index]
    least, worst = np.float32(0), filled
    for index in range(size - 1, -1, -1):
        if total[np.uint64(index)] <= least:
            continue
        source, shift = oldest + index, _SHIFTS[moves[moved, index]] if moved >= 0 else 0
        place = worst
        for slot in range(end):
            other = sources[slot]
            same = other == source
            if which == len(_SEARCHES) - 1 and other:  # This search wants another continuation.
                same = True
                for word in range(len(past)):
                    same &= past[word, other] == past[word, source]
            if same and shifts[slot] == shift:
                place = slot
                break
        if place >= filled and total[index] > kept[place]:
            sources[place], shifts[place], kept[place] = source, shift, total[index]
            for slot in range(filled, end):
                worst = slot if kept[slot] < kept[worst] else worst
            least = kept[worst]


@njit(nogil=True)
def _compare(
    past: Ints, now: int, source: int, shift: int, proposal: Ints, misses: Ints, match: Floats
) -> None:
    """Write down one slot's proposal, and how the steps before it match ours."""
    run = _LONGEST_RUN
    for half in range(2):
        played, struck = PLAYED_WORDS + half, STRUCK_WORDS + half
        for words, state in ((played, HELD), (struck, NEW)):
            word = own(past[words, source], half, shift)
            match[MATCH.strikes] += count(word) * (state == NEW)
            while word:
                proposal[lowest_key(word, half)] = state
                word &= word - 1
        for back in range(1, run + 1):
            if own(past[struck, now - back], half, 0) != own(
                past[struck, source - back], half, shift
            ):
                run = back - 1
                break
        for back in range(1, 17):
            ours = own(past[struck, now - back], half, 0)
            theirs = own(past[struck, source - back], half, shift)
            match[MATCH.near] += count(ours & ~theirs & (theirs << 1 | theirs >> 1))
            word = ours ^ theirs
            while word:
                misses[lowest_key(word, half)] += 1 + 12 // (back + 1)
                word &= word - 1
    match[MATCH.run] = run
    nearest, run_notes = 1, 0
    for span in range(len(_SPAN_ENDS)):
        common = wrong = wrongly_held = off_beat = 0
        for back in range(nearest, _SPAN_ENDS[span] + 1):
            here, there = np.uint64(now - back), np.uint64(source - back)
            all_ours = all_theirs = 0
            for half in range(2):
                ours = own(past[STRUCK_WORDS + half, here], half, 0)
                theirs = own(past[STRUCK_WORDS + half, there], half, shift)
                held = own(past[PLAYED_WORDS + half, there], half, shift)
                common += count(ours & theirs)
                wrong += count(ours ^ theirs)
                wrongly_held += count(own(past[PLAYED_WORDS + half, here], half, 0) ^ held)
                run_notes += count(ours) * (back <= run)
                all_ours, all_theirs = all_ours | ours, all_theirs | theirs
            off_beat += (all_ours == 0) != (all_theirs == 0)
        nearest = _SPAN_ENDS[span] + 1
        counts = match[MATCH.spans + _SPAN_WIDTH * span :]
        counts[_SPAN.common], counts[_SPAN.wrong] = common, wrong
        counts[_SPAN.wrongly_held], counts[_SPAN.off_beat] = wrongly_held, off_beat
    match[MATCH.run_notes] = run_notes
