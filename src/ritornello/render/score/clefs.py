"""Clefs and octave signs: as few ledger lines as can be had for few changes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path
from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Lines
from ritornello.render.score.timeline import Timeline


class Clef(NamedTuple):
    name: str  # as in ABC
    sign: str
    line: int
    middle: int  # the pitch on its middle line
    octaves: int = 0  # how far above the written notes it sounds: 1 under an 8va


TREBLE, BASS = Clef("treble", "G", 2, 71), Clef("bass", "F", 4, 50)
ALTO, TENOR = Clef("alto", "C", 3, 60), Clef("tenor", "C", 4, 57)
LOW_TREBLE, PERCUSSION = Clef("treble-8", "G", 2, 59), Clef("perc", "percussion", 2, 71)
OTTAVA, OTTAVA_BASSA = TREBLE._replace(middle=83, octaves=1), BASS._replace(middle=38, octaves=-1)
_OTTAVA_REACH = 7  # an octave sign covers no note further than this on the near side of the middle
_EASY_SEMITONES = 11.5  # from the middle line to a little past the first ledger line
_AWAY_FROM_HOME = 0.25  # a beat
_UNDER_OCTAVE_SIGN = 1.3
_CHANGE = 3.5
_INSIDE_A_BAR = 2.0


def choose_clefs(bars: list[Lines], timeline: Timeline, clefs: tuple[Clef, ...]) -> dict[int, Clef]:
    """The clef at tick 0 and at each change. The first of `clefs` is the staff's own."""
    if len(clefs) == 1:
        return {0: clefs[0]}
    ticks: list[int] = []
    struck: list[list[Head]] = []
    for lines, bar in zip(bars, timeline.bars, strict=True):
        symbols = [symbol for line in lines.values() for symbol in line]
        # A change must fall between the symbols of every voice, and under no beam or tie.
        places = set(bar.beats) if lines else set()
        for line in lines.values():
            places &= {
                symbol.start
                for symbol in line
                if symbol.beams[:1] in ([], ["begin"])
                and all(head.start == symbol.start for head in symbol.heads)
            }
        starts = sorted({bar.start, *places})
        for start, end in zip(starts, [*starts[1:], bar.end], strict=True):
            ticks.append(start)
            struck.append([head for s in symbols if start <= s.start < end for head in s.heads])
    costs = np.array([_strain([h.pitch for h in heads], clefs) for heads in struck], dtype=float)
    beats = np.diff([*ticks, timeline.end]) / timeline.bars[0].beat
    costs += beats[:, None] * [
        _AWAY_FROM_HOME * (clef.name != clefs[0].name) + _UNDER_OCTAVE_SIGN * abs(clef.octaves)
        for clef in clefs
    ]
    # A player who goes back, or skips an ending, must find the clef that was left.
    jumps = [
        bar.start
        for before, bar in pairwise(timeline.bars)
        if bar.opens or before.closes or bar.ending != before.ending
    ]
    homes = np.searchsorted(ticks, jumps) - 1
    costs[homes, 1:] += _CHANGE * np.array([1 + 99 * abs(clef.octaves) for clef in clefs[1:]])
    is_tied = [
        any(h.start < tick for h in heads) for tick, heads in zip(ticks, struck, strict=True)
    ]
    change = _CHANGE + _INSIDE_A_BAR * ~np.isin(ticks, timeline.lines) + 20 * np.array(is_tied)
    path = cheapest_path(costs, change[:, None, None])
    return {ticks[i]: clefs[path[i]] for i in np.flatnonzero(np.diff(path, prepend=-1))}


def _strain(pitches: list[int], clefs: tuple[Clef, ...]) -> Floats:
    """About the square of the ledger lines that these notes need, in each clef."""
    octaves = np.array([clef.octaves for clef in clefs])
    if not pitches:
        return np.asarray(_CHANGE * np.abs(octaves))
    above = np.array(pitches)[:, None] - [clef.middle for clef in clefs]
    lines = np.maximum(np.abs(above) - _EASY_SEMITONES, 0) / 3.5
    is_needless = (above * octaves < -_OTTAVA_REACH).any(axis=0)
    strain: Floats = 0.5 * (lines**2).sum(axis=0) / len(pitches) ** 0.5 + 1e3 * is_needless
    return strain
