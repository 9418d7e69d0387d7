"""Clefs and octave signs: as few ledger lines as can be had for few changes."""

from typing import NamedTuple

import numpy as np

from ritornello.music.paths import cheapest_path
from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Lines
from ritornello.render.score.timeline import Timeline


class Clef(NamedTuple):
    sign: str
    octaves: int  # how far above the written notes it sounds: 1 under an 8va


_CLEFS = (Clef("G", 0), Clef("F", 0), Clef("G", 1), Clef("F", -1))
_MIDDLE_LINES = np.array([71, 50, 83, 38])
_EASY_SEMITONES = 11.5  # from the middle line to a little past the first ledger line
_AWAY_FROM_HOME = 0.25  # a beat
_UNDER_OCTAVE_SIGN = 1.3
_CHANGE = 3.5
_INSIDE_A_BAR = 2.0


def choose_clefs(bars: list[Lines], timeline: Timeline, home: str | None) -> dict[int, Clef]:
    """The clef at tick 0 and at each change. A staff with no `home` keeps one throughout."""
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
    costs = np.array([_strain(heads) for heads in struck])
    if home is None:
        return {0: _CLEFS[int(costs[:, :2].sum(axis=0).argmin())]}
    beats = np.diff([*ticks, timeline.end]) / timeline.bars[0].beat
    upkeep = [
        _AWAY_FROM_HOME * (c.sign != home) + _UNDER_OCTAVE_SIGN * abs(c.octaves) for c in _CLEFS
    ]
    costs += beats[:, None] * upkeep
    costs[[not heads for heads in struck], 2:] += _CHANGE
    is_tied = [
        any(h.start < tick for h in heads) for tick, heads in zip(ticks, struck, strict=True)
    ]
    change = _CHANGE + _INSIDE_A_BAR * ~np.isin(ticks, timeline.lines) + 20 * np.array(is_tied)
    path = cheapest_path(costs, change[:, None, None])
    return {ticks[i]: _CLEFS[path[i]] for i in np.flatnonzero(np.diff(path, prepend=-1))}


def _strain(heads: list[Head]) -> list[float]:
    """About the square of the ledger lines that these notes need, in each clef."""
    pitches = [head.pitch for head in heads]
    if not pitches:
        return [0.0] * len(_CLEFS)
    lines = (
        np.maximum(np.abs(np.array(pitches)[:, None] - _MIDDLE_LINES) - _EASY_SEMITONES, 0) / 3.5
    )
    strain: list[float] = (0.5 * (lines**2).sum(axis=0) / len(pitches) ** 0.5).tolist()
    return strain
