"""Sharing each chord out among the lines under a tune, by the rules of part-writing.

Written one after another, the last voice would be left with no good note. So all their main notes
are found together, as the cheapest path through every way of voicing each chord.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise, product

import numpy as np

from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, SETTING, Stream
from ritornello.models.theme.generation.brief import MAIN, Brief, Voice
from ritornello.models.theme.generation.patterns import chord_at
from ritornello.music.chords import Chord
from ritornello.music.notes import LOWEST_KEY, Bools, Floats, Ints
from ritornello.music.paths import cheapest_path

MOST_LINES = 4
_WAYS = 32  # of voicing one chord
_PARALLEL, _CROSSING = 40.0, 15.0
_LEAPS = np.array([0, 0.3, 0.3, 0.8, 0.8, 1.3, 4, 2, 3, 3, 6, 8, 3, 12])  # by semitones
_BASS_LEAPS = np.array([0, 0, 0, 0.2, 0.2, 0.3, 3, 0.5, 1.5, 1.5, 5, 8, 1, 10])
_FIGURATION = 7  # semitones from its main note, for an instrument that is not just holding it


def main_notes(
    lines: Sequence[Voice], tune: Stream, brief: Brief, *, in_choir: bool
) -> list[Table]:
    """[MAIN, note] for each of the lines, which run from high to low and end with the bass."""
    stream, sung = lines[0].stream, sounding_events(tune.events)
    bars = stream.bars[np.searchsorted(stream.bars[:, BAR.line], sung[EVENT.time], "right") - 1]
    on_beats = sung[EVENT.time, (sung[EVENT.time] - bars[:, BAR.downbeat]) % bars[:, BAR.beat] == 0]
    times = np.union1d(
        [brief.start, *stream.chords[:, CHORD.start]],
        on_beats if in_choir else stream.bars[:, BAR.line],
    )
    times = times[(times >= brief.start) & (times < brief.end)]
    if in_choir and sung.size:  # they all breathe together
        latest = sung[:, (np.searchsorted(sung[EVENT.time], times, "right") - 1).clip(0)]
        times = times[times < latest[EVENT.time] + latest[EVENT.length]]
    chords = [chord_at(stream, time) for time in times]
    times, known = times[[bool(chord) for chord in chords]], [chord for chord in chords if chord]
    if not (known and sung.size):
        return [np.zeros((len(MAIN), 0), np.int32)] * len(lines)
    at, before = (
        sung[EVENT.key, (np.searchsorted(sung[EVENT.time], times, side) - 1).clip(0)]
        for side in ("right", "left")
    )
    leading = (int(stream.setting[SETTING.tonic]) + 11) % 12
    ways = cache(lambda chord, top: _ways(lines, chord, top, leading, in_choir))
    keys, prices = map(np.array, zip(*map(ways, known, at.tolist(), strict=True), strict=True))
    luck = brief.rng.random((len(lines) + 1, 128))  # alike wherever a passage comes back
    prices = prices + 0.25 * luck[np.arange(len(lines) + 1), keys].sum(axis=-1)
    moves = np.zeros((len(times), _WAYS, _WAYS))
    moves[1:] = _move_prices(keys, before[1:], known, leading)
    chosen = keys[np.arange(len(times)), cheapest_path(prices, moves, is_staying_free=False)]
    tables = []
    for n, line in enumerate(lines, 1):
        own = chosen[:, n]
        if in_choir:
            step = np.append(_passing_steps(chosen, before[1:], n), 0)
            reach = own + np.minimum(step, step // 2), own + np.maximum(step, step // 2)
        else:
            bar = np.searchsorted(line.stream.bars[:, BAR.line], times, "right") - 1
            leeway = _FIGURATION * (line.stream.bars[bar, BAR.right_leap] > 1)
            leeway = leeway if n < len(lines) else 2 * _FIGURATION
            reach = own - leeway, np.maximum(np.minimum(own + leeway, chosen[:, n - 1] + 2), own)
        tables.append(np.array([times, own, *reach], np.int32))
    return tables


def _ways(
    lines: Sequence[Voice], chord: Chord, top: int, leading: int, in_choir: bool
) -> tuple[Ints, Floats]:
    """The best voicings [way, voice] of a chord under the tune's key, and their prices."""
    options = []
    for line in lines:
        low, high = line.stream.setting[[SETTING.low, SETTING.high]]
        classes = chord.classes | (line is lines[-1]) << chord.bass
        options.append([key for key in range(low, high + 1) if classes >> key % 12 & 1] or [low])
    keys = np.array([(top, *way) for way in product(*options)])
    steps, gaps = (keys - chord.root) % 12, -np.diff(keys)
    middles = np.array([line.seat.instrument.middle - LOWEST_KEY for line in lines])
    prices = 0.015 * ((keys[:, 1:] - middles + (1 if in_choir else 4)) ** 2).sum(axis=1)
    prices += (_CROSSING * (gaps < 0) - gaps.clip(max=0) + 1.5 * (gaps == 0)).sum(axis=1)
    prices += 2.0 * (gaps[:, 1 - in_choir : -1] - 12).clip(0).sum(axis=1)
    prices += 0.5 * (gaps[:, -1] - 19).clip(0) + 3 * (gaps[:, -1] < 5) * (
        keys[:, -1] < 45 - LOWEST_KEY
    )
    triad = chord.triad.steps
    for step in chord.steps:
        count = (steps == step).sum(axis=1)
        lack = 9 if step == 0 or step in triad[1:2] else 3.5 if step in triad else 3
        is_tense = (chord.root + step) % 12 == leading or step not in triad
        prices += lack * (count == 0) + (count > 1) * (5 * is_tense + (step == 4))
    is_inverted = keys[:, -1] % 12 != chord.bass
    prices += is_inverted * np.where(np.isin(steps[:, -1], triad[:2]), 7 if in_choir else 15, 25)
    best = np.resize(np.argsort(prices, kind="stable")[:_WAYS], _WAYS)
    return keys[best], prices[best]


def _is_parallel(upper: tuple[Ints, Ints], lower: tuple[Ints, Ints]) -> Bools:
    """Each voice is given as its key before and after."""
    before, after = (upper[0] - lower[0]) % 12, (upper[1] - lower[1]) % 12
    parallel: Bools = (before == after) & (after % 7 == 0) & (upper[0] != upper[1])
    return parallel


def _move_prices(keys: Ints, sung: Ints, chords: Sequence[Chord], leading: int) -> Floats:
    """[move, from, to]. `sung` is the tune's last key before each move."""
    keys = keys.astype(np.int8)
    voices = [(keys[:-1, :, None, n], keys[1:, None, :, n]) for n in range(keys.shape[-1])]
    steps = [after - before for before, after in voices]
    prices = _BASS_LEAPS[np.abs(steps[-1]).clip(max=13)]
    for upper, lower in combinations(voices, 2):
        prices += _PARALLEL * _is_parallel(upper, lower)
    for upper, lower in pairwise(voices):
        prices += _PARALLEL * _is_parallel((sung[:, None, None], voices[0][1]), lower)
        prices += 1.0 * ((lower[1] > upper[0]) | (upper[1] < lower[0]))
    is_bare = (voices[0][1] - voices[-1][1]) % 12 % 7 == 0
    prices += 1.5 * (is_bare & (np.sign(steps[0]) == np.sign(steps[-1])) & (np.abs(steps[0]) > 2))
    roots = np.array([chord.root for chord in chords])[:, None, None]
    goes_on = roots[1:] != roots[:-1]
    for (before, _), step in zip(voices[1:-1], steps[1:-1], strict=True):
        prices += _LEAPS[np.abs(step).clip(max=13)]
        is_seventh, is_leading = (before - roots[:-1]) % 12 == 10, before % 12 == leading
        prices += goes_on * (2.5 * (is_seventh & ((step > 0) | (step < -2))))
        prices += 1.0 * (is_leading & (roots[1:] == (leading + 1) % 12) & (step != 1))
    moves: Floats = prices
    return moves


def _passing_steps(keys: Ints, sung: Ints, n: int) -> Ints:
    """How far voice `n` may go toward its next note: a step, if that fills in a third cleanly."""
    leap = np.diff(keys[:, n])
    is_clean = np.isin(np.abs(leap), (3, 4))
    voices = [(keys[:-1, m], keys[1:, m]) for m in range(keys.shape[1])]
    for step in (1, 2):
        passing = keys[:-1, n] + step * np.sign(leap), keys[1:, n]
        for upper in (*voices[:n], (sung, keys[1:, 0])):
            is_clean &= ~_is_parallel(upper, passing)
        for lower in voices[n + 1 :]:
            is_clean &= ~_is_parallel(passing, lower)
    steps: Ints = 2 * np.sign(leap) * is_clean
    return steps
