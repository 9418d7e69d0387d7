"""Making a borrowed stretch of a real plan stand on its own, as a period of a new piece.

In its own piece it may have led on to something else, and its keys and cadences were only heard,
not read. A period keeps to one key, brings its opening back, and ends on a cadence.
"""

from itertools import pairwise

import numpy as np

from ritornello.models.theme.encoding.grid import SIXTEENTH, SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    COUNTS,
    ECHOES,
    FIGURATION,
    HIDDEN,
    NO_ECHO,
    REGISTER,
    RHYTHM,
    SHIFT_REACH,
    cells,
)
from ritornello.models.theme.plan.lending import CLOSE, FAINT, LITERAL, PERIOD, VARIED, Outline
from ritornello.models.theme.plan.library import FRAME
from ritornello.music.bars import Meter
from ritornello.music.cadences import CADENCES
from ritornello.music.keys import Key

NO_CADENCE, HALF, IMPERFECT, PERFECT = map(CADENCES.index, ("none", "half", "imperfect", "perfect"))
CLOSING = [FRAME.arrival, FRAME.cadence, FRAME.goal]
_TUNES_REACH = 7  # semitones from its middle
_PASSING_CHORDS = 0.7  # of the beats that had none
_SHORTEST_VISIT = 3  # bars in another key


def shape_periods(section: Outline, key: Key, meter: Meter, *, is_theme: bool) -> None:
    """The theme stays at home and closes there. Any other section may visit one key, and pause."""
    size = len(section.frames)
    edges = [*range(0, max(size - PERIOD // 2 + 1, 1), PERIOD), size]
    for first, stop in pairwise(edges):
        period = Outline(section.frames[first:stop], section.rows[:, first:stop])
        _keep_to_key(period.frames, key, may_leave=not is_theme)
        _bring_back_opening(period, key, is_theme)
        _plain_cadences(period.frames, meter)
        cadence, lag = period.frames[-1, [FRAME.cadence, FRAME.chords_lag]]
        if cadence == IMPERFECT and not lag:
            cadence = period.frames[-1, FRAME.cadence] = PERFECT
        if cadence == PERFECT and not lag:
            period.frames[-2:, FRAME.chords_lag] = 0  # or there may be no dominant before it
            period.frames[-2:, FRAME.changes] |= 1
        closes = is_theme and stop == size
        is_apt = cadence == PERFECT or (cadence == HALF and not closes)
        if not (is_apt and period.rows[0, -1, BAR.onsets]):
            end_on(period, PERFECT if closes else HALF, key)


def end_on(outline: Outline, cadence: int, key: Key) -> None:
    """Give the last bars another cadence, at home, and let the tune come to rest on it."""
    frames, rows = outline
    frames[-3:, FRAME.local_key], frames[-2:, FRAME.chords_lag] = 12 * key.minor, 0
    frames[-3:-1, CLOSING] = HIDDEN
    frames[-2:, FRAME.changes] |= 1
    frames[-1, [*CLOSING, FRAME.changes]] = 0, cadence, 0, 1
    frames[1:][-2:, FRAME.upbeat] = HIDDEN
    rows[:, -2:, BAR.echo] = np.minimum(rows[:, -2:, BAR.echo], FAINT)
    rows[0, -1, RHYTHM], rows[0, -1, FIGURATION] = 0, HIDDEN
    rows[0, -1, COUNTED] = np.minimum(rows[0, -1, COUNTED], 2)
    rows[0, -1, [BAR.onsets, BAR.right_onsets, BAR.right_notes]] = rows[0, -1, BAR.onsets] or 1


def steady_changes(frames: Table, meter: Meter) -> None:
    """Chords change at least every other bar, and only on its line or halfway.

    In three time they change on the last beat only before a cadence.
    """
    beats, changes = round(meter.quarters / meter.beat), frames[:, FRAME.changes]
    leads_on = np.append(frames[1:, FRAME.cadence] > NO_CADENCE, False)
    changes_twice = (changes > 1) & (changes & 1 > 0) & (leads_on | (beats % 3 > 0))
    changes[::2] |= 1
    changes[:] = (changes != 0) | changes_twice << (beats + 1) // 2
    changes[frames[:, FRAME.cadence] > NO_CADENCE] &= np.where(
        frames[frames[:, FRAME.cadence] > NO_CADENCE, FRAME.arrival] > 0, -1, 1
    )
    firsts: list[int] = []  # the bar in which each one's chords were new
    for bar, lag in enumerate(frames[:, FRAME.chords_lag].tolist()):
        first = bar - (lag or int(not changes[bar]))
        firsts.append(firsts[first] if 0 <= first < bar else first)
        if firsts[-3:-1] == [firsts[-1]] * 2:
            frames[bar, FRAME.chords_lag], firsts[-1] = 0, bar
            changes[bar] |= 1


def hymn_changes(section: Outline, meter: Meter, rng: np.random.Generator) -> None:
    """Up to a cadence, most beats have their own chord, so that the tune can move by step.

    Chords that are heard in a real hymn change less often: passing ones go unnoticed.
    """
    frames, rows = section
    beats = np.arange(round(meter.quarters / meter.beat))
    moves = (COUNTS[rows[0, :, BAR.onsets]] >= len(beats)) & (frames[:, FRAME.arrival] < 0)
    changes = rng.random((len(frames), len(beats))) < _PASSING_CHORDS
    frames[moves, FRAME.changes] |= (changes << beats).sum(axis=1)[moves] | 1


def _keep_to_key(frames: Table, key: Key, *, may_leave: bool) -> None:
    home, local = 12 * key.minor, frames[:, FRAME.local_key]
    visited = np.bincount(local[local != home], minlength=1).argmax()
    bars = np.flatnonzero((local == visited) & (local != home))
    local[:] = home
    if may_leave and len(bars) >= min(_SHORTEST_VISIT, len(frames)):
        local[bars[0] - bars[0] % 2 :] = visited
    closes = frames[:, FRAME.arrival] >= 0
    strays = closes & (frames[:, FRAME.goal] != local % 12) & (frames[:, FRAME.cadence] > 0)
    frames[strays, FRAME.cadence], frames[closes, FRAME.goal] = HALF, local[closes] % 12
    lags, numbers = frames[:, FRAME.chords_lag], np.arange(len(frames))
    lags *= (lags <= numbers) & (local[(numbers - lags).clip(0)] == local)


def _bring_back_opening(period: Outline, key: Key, is_theme: bool) -> None:
    """A theme's second half begins as its first did. Elsewhere the opening rhythm comes again."""
    frames, rows = period
    lead, half = rows[0], len(frames) // 2
    heights = lead[:, REGISTER][lead[:, REGISTER] >= 0]
    middle = int(np.median(heights)) if heights.size else 0
    near = lead[:, REGISTER].clip(middle - _TUNES_REACH, middle + _TUNES_REACH)
    lead[:, REGISTER] = np.where(lead[:, REGISTER] < 0, HIDDEN, near)
    if half < 2 or not lead[0, BAR.onsets]:
        return
    numbers = np.arange(len(frames))
    is_heard_again = (lead[:, BAR.echo] >= CLOSE) & (lead[:, BAR.echo_lag] <= numbers)
    lag = 4 if is_theme and half >= 4 else 2
    again = np.arange(lag, lag + min(2, len(frames) - lag - 1))
    if is_heard_again[:-1].sum() >= len(again):
        return
    rows[:, again] = rows[:, again - lag]
    lead[cells(again, [*ECHOES, *RHYTHM])] = FAINT, lag, SHIFT_REACH, lag, 1
    if lag == 4:
        upbeat = frames[lag, FRAME.upbeat]
        frames[again] = frames[again - lag]
        frames[again, FRAME.chords_lag], frames[lag, FRAME.upbeat] = lag, max(upbeat, 0)
        rows[:, again, BAR.echo], rows[:, again, BAR.echo_lag] = LITERAL, lag
        rows[:, again, BAR.echo_shift] = SHIFT_REACH
        if frames[lag - 1, FRAME.cadence] <= NO_CADENCE:
            end_on(Outline(frames[:lag], rows[:, :lag]), HALF, key)
    else:
        lead[again, BAR.echo] = VARIED
    later = lead[again[-1] + 1 :]
    later[cells(later[:, BAR.echo_lag] <= np.arange(1, len(later) + 1) + 1, ECHOES)] = NO_ECHO


def _plain_cadences(frames: Table, meter: Meter) -> None:
    """Phrases are an even number of bars, and arrive on a beat in the first half of their last."""
    frames[1::2, FRAME.upbeat] = HIDDEN
    is_last = np.append(frames[1:, FRAME.upbeat] >= 0, True)
    frames[cells(~is_last, CLOSING)] = HIDDEN
    arrival, beat = frames[:, FRAME.arrival], int(meter.beat * SLOTS_PER_QUARTER) // SIXTEENTH
    is_late = (arrival % max(beat, 1) > 0) | (arrival > 2 * meter.quarters)
    arrival[is_late & (arrival > 0)] = 0
    arrived = 2 << arrival // max(beat, 1)
    frames[arrival >= 0, FRAME.changes] &= arrived[arrival >= 0] - 1
    frames[(frames[:, FRAME.changes] != 0) | (arrival >= 0), FRAME.changes] |= 1
    # A bar that has another's chords has its cadence too.
    for bar, (lag, cadence) in enumerate(frames[:, [FRAME.chords_lag, FRAME.cadence]].tolist()):
        if lag and cadence > NO_CADENCE and frames[bar - lag, FRAME.cadence] != cadence:
            frames[bar, FRAME.cadence] = frames[bar - lag, FRAME.cadence].clip(NO_CADENCE)
