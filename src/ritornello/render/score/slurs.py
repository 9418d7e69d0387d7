"""Slurs: over the notes of a phrase that are joined, as far as a breath or a bow goes."""

from bisect import bisect_right
from itertools import pairwise

from ritornello.music.instruments import Instrument
from ritornello.render.score.lines import Lines, Symbol
from ritornello.render.score.timeline import QUARTER, Timeline

_BOWED = ("violin", "viola", "cello")
_SLURRING = (*_BOWED, "keyboard", "organ", "brass", "reed", "flute")
_BOW = 4 * QUARTER
_BREATH, _MOST_NOTES = 16 * QUARTER, 24


def add_slurs(
    bars: list[Lines], phrases: list[int], instrument: Instrument, timeline: Timeline
) -> None:
    """Slur a staff's upper voice. `phrases` are the ticks at which they begin."""
    if instrument.family not in _SLURRING:
        return
    is_bowed = instrument.family in _BOWED
    jumps = [bar.start for bar in timeline.bars if bar.opens or bar.ending]
    stops = sorted({*phrases, *jumps, *(bar.end for bar in timeline.bars if bar.closes)})
    runs: list[list[Symbol]] = []
    for symbol in (symbol for lines in bars for symbol in lines.get(0, ())):
        if not symbol.heads or symbol.heads[-1].is_staccato:
            continue
        last = runs[-1][-1] if runs else None
        if (
            last
            and last.end == symbol.start
            and (
                not _is_struck(symbol)
                or (
                    bisect_right(stops, last.start) == bisect_right(stops, symbol.start)
                    and not (is_bowed and last.heads[-1].pitch == symbol.heads[-1].pitch)
                )
            )
        ):
            runs[-1].append(symbol)
        else:
            runs.append([symbol])
    four_bars = round(4 * QUARTER * timeline.bars[0].meter.quarters)
    for run in runs:
        for slurred in _within_reach(run, _BOW if is_bowed else min(_BREATH, four_bars), timeline):
            tops = [symbol.heads[-1].pitch for symbol in slurred if _is_struck(symbol)]
            steps = [abs(after - before) for before, after in pairwise(tops)]
            # Repeated notes and wide leaps are no melody to sing through.
            if 2 * sum(0 < step <= 9 for step in steps) > len(steps) > (not is_bowed):
                slurred[0].slur, slurred[-1].slur = "start", "stop"


def _is_struck(symbol: Symbol) -> bool:
    return symbol.heads[-1].start == symbol.start


def _within_reach(run: list[Symbol], reach: int, timeline: Timeline) -> list[list[Symbol]]:
    """The run, halved until each part is short enough: after a long note or at a bar line."""
    places = [index for index in range(1, len(run)) if _is_struck(run[index])]
    if not places or (run[-1].end - run[0].start <= reach and len(run) <= _MOST_NOTES):
        return [run]
    middle, half = (run[0].start + run[-1].end) / 2, (run[-1].end - run[0].start) / 2
    lines = set(timeline.lines[slice(*timeline.lines.searchsorted([run[0].start, run[-1].end]))])

    def awkwardness(index: int) -> float:
        before, start = run[index - 1].heads[-1], run[index].start
        rest = min(before.end - before.start, 2 * QUARTER) / QUARTER
        return (
            2 * abs(start - middle) / half - 0.7 * rest - (start in lines) * (1 + (reach == _BOW))
        )

    cut = min(places, key=awkwardness)
    return _within_reach(run[:cut], reach, timeline) + _within_reach(run[cut:], reach, timeline)
