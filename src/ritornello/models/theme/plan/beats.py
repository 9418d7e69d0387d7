"""A tune beat by beat, as the chord network reads it.

Nothing here depends on the tune's key or phrases, which are guesses when it has no chords.
"""

from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import BAR, EVENT, SETTING, SHIFT_REACH, Stream
from ritornello.music.notes import Bools, Floats, Ints


class Beats(NamedTuple):
    """Every beat of the tune's bars. A half-note beat counts as two."""

    start: Ints  # in slots
    bar: Ints
    place: Ints  # in its bar, from 0
    per_bar: Ints  # the beats of its bar

    @classmethod
    def of(cls, tune: Stream) -> Beats:
        bars = tune.bars[:-2]
        beat = bars[:, BAR.beat] // (1 + (bars[:, BAR.beat] == 2 * SLOTS_PER_QUARTER))
        counts = np.maximum(-(-np.diff(tune.bars[:-1, BAR.line]) // beat), 1)
        bar = np.repeat(np.arange(len(bars)), counts)
        place = np.arange(len(bar)) - np.searchsorted(bar, bar)
        return cls(bars[bar, BAR.line] + place * beat[bar], bar, place, counts[bar])

    def at(self, slots: Ints | Table) -> Ints:
        return np.searchsorted(self.start, slots, side="right") - 1

    @property
    def is_middle(self) -> Bools:
        """The third beat of three or four, and the second of two."""
        middles: Bools = (self.place > 0) & (self.place == (self.per_bar + 1) // 2)
        return middles


def opening_bar(tune: Stream) -> int:
    """The first bar of the tune that is no upbeat."""
    first, lines = tune.events[EVENT.time, 0], tune.bars[:-2, BAR.line]
    bar = int(np.searchsorted(lines, first, side="right")) - 1
    return min(bar + int(4 * (first - lines[bar]) > tune.bars[bar, BAR.length]), len(lines) - 1)


def degrees_heard(tune: Stream, beats: Beats) -> Floats:
    """[beat, semitones above the tonic, feature]. The tune has sounding events only."""
    time, key, length = tune.events[[EVENT.time, EVENT.key, EVENT.length]]
    spans = np.diff(beats.start, append=tune.bars[-2, BAR.line])
    degrees = np.eye(12)[(key - tune.setting[SETTING.tonic]) % 12]
    # Each beat is sampled at its quarters and its thirds. A note lingers through a short rest.
    samples = beats.start[:, None] + spans[:, None] * np.array([0, 3, 4, 6, 8, 9]) // 12
    note = np.searchsorted(time, samples, side="right") - 1
    fading = np.exp(-(samples - (time + length)[note]).clip(0) / SLOTS_PER_QUARTER) * (note >= 0)
    sounding = degrees[note] * fading[..., None]
    beat = beats.at(time)
    on_beat, lasting = time == beats.start[beat], np.diff(time, append=time[-1] + length[-1])
    into, out_of = np.diff(key, prepend=key[0]), np.diff(key, append=key[-1])
    by_step = [(abs(move) > 0) & (abs(move) < 3) for move in (into, out_of)]
    marks = [
        on_beat,
        ~on_beat,
        np.log2(1 + lasting.clip(max=96) / spans[beat]),
        abs(into) > 2,
        abs(out_of) > 2,
        by_step[0] & by_step[1],
        by_step[1] * np.sign(out_of),
        (key - np.median(key)) / 8,
    ]
    struck = np.zeros((len(spans), 12, len(marks)))
    np.add.at(struck, beat, degrees[..., None] * np.column_stack(marks)[:, None])
    share = sounding.mean(axis=1)
    sums = np.vstack([np.zeros(12), share.cumsum(axis=0)])

    def around(first: Ints, stop: Ints) -> Floats:
        first, stop = first.clip(0), stop.clip(max=len(share))
        means: Floats = np.sqrt((sums[stop] - sums[first]).clip(0) / (stop - first)[:, None])
        return means

    here = np.arange(len(share))
    wider = [
        around(here - beats.place, here - beats.place + beats.per_bar),
        *(2 * around(here - reach, here + reach) for reach in (16, 128)),
        2 * np.sqrt(sounding[beats.place == 0, 0].mean(axis=0)),
        degrees[-1],
    ]
    return np.dstack([sounding.swapaxes(1, 2), struck.clip(-2, 2), *np.broadcast_arrays(*wider)])


def places_heard(tune: Stream, beats: Beats) -> Floats:
    """[beat, feature]: the meter, its place in the bar and the tune, returns, and the motion."""
    time, key = tune.events[[EVENT.time, EVENT.key]]
    rows, beat = tune.bars[beats.bar], beats.at(time)
    number, to_end = beats.bar - opening_bar(tune), beats.bar[beat[-1]] - beats.bar
    onsets = np.bincount(beat, minlength=len(rows))
    moves = abs(np.diff(key, append=key[-1]))
    columns = [
        *(beats.place == 0, beats.is_middle, beats.place == 1, beats.place == beats.per_bar - 1),
        *(beats.per_bar == count for count in (2, 3, 4)),
        rows[:, BAR.beat] % 9 == 0,
        *(number % 4 == n for n in range(4)),
        *(number % 8 >= 4, number % 16 >= 8, number < 0, number == 0, number < 4),
        *(to_end <= 0, to_end == 1, to_end < 4),
        rows[:, BAR.echo] / 5 * (rows[:, BAR.echo_shift] == SHIFT_REACH),
        rows[:, BAR.echo] / 5 * (rows[:, BAR.echo_shift] != SHIFT_REACH),
        *(rows[:, BAR.echo_lag] == lag for lag in (1, 2, 4)),
        rows[:, BAR.echo_lag] >= 8,
        np.log1p(onsets),
        np.isin(beats.start, time),
        np.log(len(time) / np.count_nonzero(onsets)),
        np.mean(onsets[beat[0] : beat[-1] + 1] == 0),
        *(2 * np.mean(kind) for kind in (moves == 0, moves == 1, moves > 2)),
    ]
    return np.column_stack(np.broadcast_arrays(*columns)).astype(float)
