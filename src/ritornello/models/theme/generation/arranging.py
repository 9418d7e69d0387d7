"""Deciding how each accompanying voice is written: as a pattern, as a line, or freely."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.grid import SIXTEENTH, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    COUNTS,
    FINENESS,
    HIDDEN,
    REGISTER,
    cells,
)
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.plan.analysis import count_class
from ritornello.models.theme.plan.genres import Genre
from ritornello.models.theme.plan.library import ROW_COLUMNS
from ritornello.models.theme.plan.planner import usual_row
from ritornello.music.instruments import Instrument
from ritornello.music.notes import LEFT, LOWEST_KEY

_STEPWISE = range(1, 5)  # classes of mean leap
_NARROW = 3  # a class too: under a minor third
_LOWEST_CHORDS, _HIGHEST_BOTTOM = 61 - LOWEST_KEY, 56 - LOWEST_KEY
_TRIPLETS = FINENESS.index(4)


class Stretch(NamedTuple):
    """Some bars with one accompaniment. Those of one `name` have the same."""

    name: object
    first: int
    stop: int


def _moves_by_step(rows: Table) -> bool:
    """Whether a left hand plays single notes that make a line, rather than a figure."""
    rows = rows[rows[:, BAR.left_onsets] > 0]
    is_single = rows[:, BAR.left_notes] == rows[:, BAR.left_onsets]
    return bool(len(rows) and np.mean(is_single & np.isin(rows[:, BAR.left_leap], _STEPWISE)) > 0.5)


def _keeps_a_figure(rows: Table) -> bool:
    keeps = rows[rows[:, BAR.onsets] > 0, BAR.keeps_figure] > 0
    return bool(keeps.sum() > 0.6 * len(keeps))


def in_patterns(
    voice: Voice, stretches: Sequence[Stretch], *, has_bass: bool, is_stock: bool
) -> Voice:
    """Each stretch has a figure: its most usual bar's, composed where it first plays."""
    bars = voice.stream.bars
    figures, models = np.full(len(bars) - 2, HIDDEN), dict[object, int]()
    for name, first, stop in stretches:
        own = bars[first:stop]
        for length in np.unique(own[:, BAR.length]).tolist():
            plays = first + np.flatnonzero(
                (own[:, BAR.onsets] != 0) & (own[:, BAR.length] == length)
            )
            if len(plays) and (name, length) not in models:
                model = models[name, length] = plays[0]
                bars[model, ROW_COLUMNS] = usual_row(bars[plays])[ROW_COLUMNS]
                _regular(bars[model], voice.seat.instrument, has_bass, is_stock)
            figures[plays] = models.get((name, length), HIDDEN)
    return replace(voice, figures=figures)


def _regular(row: Table, instrument: Instrument, has_bass: bool, is_stock: bool) -> None:
    """A figure fills its bar evenly. It lies above a bass, or else is low enough to be one."""
    if has_bass and row[BAR.left_onsets] and not row[BAR.right_onsets]:  # that hand is not needed
        row[[BAR.right_notes, BAR.right_onsets, BAR.right_leap, BAR.top]] = row[
            [BAR.left_notes, BAR.left_onsets, BAR.left_leap, BAR.bottom]
        ]
        row[[BAR.left_notes, BAR.left_onsets]] = 0
    beats = max(row[BAR.length] // row[BAR.beat], 1)
    is_unbroken = 0 <= row[BAR.right_leap] <= _NARROW * (has_bass and is_stock)
    is_unbroken |= has_bass and is_stock and 0 < COUNTS[row[BAR.right_onsets]] < 3
    if row[BAR.right_onsets] < 0 or (is_unbroken and row[BAR.right_notes] == row[BAR.right_onsets]):
        # No plan, or single notes that are no broken chord: chords instead.
        onsets = (
            min(COUNTS[row[BAR.right_onsets]], 2 * beats) if row[BAR.right_onsets] > 0 else beats
        )
        row[[BAR.right_onsets, BAR.right_notes]] = count_class([onsets, 3 * onsets])
        row[[BAR.right_leap, BAR.bottom]] = HIDDEN
    if instrument.has_hands and not (has_bass or row[BAR.left_onsets] > 0):
        row[[BAR.left_onsets, BAR.left_notes, BAR.bottom]] = 1, 1, _HIGHEST_BOTTOM - 12
    division = (
        (3, 6) if row[BAR.beat] % 9 == 0 else (2, 3 if row[BAR.fineness] == _TRIPLETS else 2, 4)
    )
    even = np.array([1, 2, *(beats * n for n in (1, *division))])
    for onsets, notes in ((BAR.right_onsets, BAR.right_notes), (BAR.left_onsets, BAR.left_notes)):
        if row[onsets] > 0:
            was = row[onsets]
            if not has_bass:  # or else it may well be syncopated
                row[onsets] = count_class(
                    even[np.abs(np.log(even / COUNTS[row[onsets]] / 1.1)).argmin()]
                )
            size = COUNTS[row[notes]] / COUNTS[was]
            row[notes] = (
                count_class(round(size) * COUNTS[row[onsets]]) if size % 1 < 0.1 else HIDDEN
            )
    hands = row[[BAR.right_onsets, BAR.left_onsets]]
    row[BAR.onsets] = HIDDEN if hands.all() else hands.max() or HIDDEN
    row[BAR.offbeat] = row[BAR.offbeat] if has_bass else HIDDEN
    row[BAR.fineness] = min(row[BAR.fineness], FINENESS.index(SIXTEENTH))
    if has_bass and instrument.has_hands and row[BAR.top] < _LOWEST_CHORDS:
        row[[*REGISTER, BAR.left_notes, BAR.left_onsets]] = (
            _LOWEST_CHORDS + 7,
            _LOWEST_CHORDS - 2,
            0,
            0,
        )
        row[BAR.onsets] = row[BAR.right_onsets]
    elif not has_bass:
        _low_enough(row[None])


def _low_enough(rows: Table) -> None:
    octaves = (rows[:, [BAR.bottom]] - _HIGHEST_BOTTOM + 11).clip(0) // 12
    rows[:, REGISTER] -= 12 * octaves * (rows[:, REGISTER] >= 0)


def _as_line(voice: Voice) -> Voice:
    _low_enough(voice.stream.bars)
    return replace(voice, is_line=True)


def _with_doubling(voice: Voice, rows: Table, tune: Table, stretches: Sequence[Stretch]) -> Voice:
    """A left hand, with as much under the tune as the right hand had in these plans' `rows`."""
    doubling = np.zeros(len(voice.stream.bars))
    for _, first, stop in stretches if voice.hand == LEFT else ():
        added = COUNTS[rows[first:stop, BAR.right_notes].clip(0)].sum()
        doubling[first:stop] = added / (COUNTS[tune[first:stop, BAR.onsets].clip(0)].sum() + 1)
    return replace(voice, doubling=doubling) if voice.hand == LEFT else voice


def _answering(voice: Voice, stretches: Sequence[Stretch]) -> Voice:
    """A second line, which waits for a bar, and answers the first bar of each stretch."""
    voice.stream.bars[: stretches[0].first + 1, COUNTED] = 0
    bars = np.array([first + 1 for _, first, stop in stretches if stop > first + 2], int)
    voice.stream.bars[cells(bars, [*COUNTED, *REGISTER, BAR.fineness, BAR.echo])] = HIDDEN
    return replace(_as_line(voice), imitates=bars)


def arranged(
    voices: Sequence[Voice], rows: Table, stretches: Sequence[Stretch], genre: Genre, brief: Brief
) -> list[Voice]:
    """A user's accompaniment keeps a pattern only if its model did."""
    result, has_bass = [], any(voice.seat.role == "bass" for voice in voices)
    for voice, own in zip(voices, rows, strict=True):
        theme = own[stretches[0].first : stretches[0].stop]
        if voice.seat.role == "chords":
            if genre.is_imitative and voice.hand == LEFT:
                voice = _answering(voice, stretches)
            elif genre.is_linear and voice.hand == LEFT and not brief.keeps_chords:
                voice = _as_line(voice)
            else:
                voice = _with_doubling(voice, own, rows[0], stretches)
                if (
                    voice.hand == LEFT
                    and _moves_by_step(theme)
                    and not (genre.texture or brief.keeps_chords)
                ):
                    voice = _as_line(voice)
                elif brief.is_stock or _keeps_a_figure(own):
                    voice = in_patterns(
                        voice, stretches, has_bass=has_bass, is_stock=brief.is_stock
                    )
        result.append(voice)
    return result
