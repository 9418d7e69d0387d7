"""Passages that are played twice running, written once between repeat signs."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornello.render.score.heads import Head
from ritornello.render.score.marks import Mark
from ritornello.render.score.timeline import Bar, Timeline

_FEWEST_BARS, _FEWEST_IN_A_SECTION, _MOST_BARS = 8, 4, 128
_LONGEST_ENDING = 2
# In bars saved: what it is worth to begin where a section or a four-bar phrase does.
_AT_A_SECTION, _AT_A_PHRASE, _FROM_THE_UPBEAT = 3.0, 2.5, 0.1


class Repeat(NamedTuple):
    """In ticks as played. The first ending runs from `fork` to `end`, and may be empty."""

    start: int
    fork: int
    end: int

    @property
    def resumed(self) -> int:
        """Where the second time through reaches the fork. From `end` to here is not written."""
        return self.end + self.fork - self.start


class _Struck(NamedTuple):
    start: int
    length: int
    voice: int
    pitch: int
    graces: tuple[int, ...]


def find_repeats(
    voices: Sequence[list[Head]],
    states: Sequence[list[Mark]],
    sections: list[int],
    timeline: Timeline,
) -> list[Repeat]:
    """The repeats that save most. Each of `states`, such as the chords, must come back too."""
    offers = sorted(
        (repeat.resumed + (repeat.fork < repeat.end), worth, repeat)
        for upbeat in {0, timeline.upbeat}
        for worth, repeat in _offers(voices, states, sections, timeline, upbeat)
    )
    frees = [free for free, _, _ in offers]
    best: list[tuple[float, tuple[Repeat, ...]]] = [(0.0, ())]
    for _, worth, repeat in offers:
        total, chosen = best[bisect_right(frees, repeat.start)]
        best.append((total + worth, (*chosen, repeat)) if total + worth > best[-1][0] else best[-1])
    return list(best[-1][1])


def _offers(
    voices: Sequence[list[Head]],
    states: Sequence[list[Mark]],
    sections: list[int],
    timeline: Timeline,
    upbeat: int,
) -> Iterator[tuple[float, Repeat]]:
    """Every repeat that runs from `upbeat` before one bar line to as much before another."""
    bars = timeline.bars[bool(timeline.upbeat) :]
    if not bars or any(bar.end - bar.start <= upbeat for bar in bars):
        return
    edges = [bar.start - upbeat for bar in bars] + [timeline.end - upbeat]
    contents: list[list[Hashable]] = [[bar.meter[1:], bar.end - bar.start] for bar in bars]
    tied = set()
    lines = sorted({*edges, *timeline.lines.tolist()})
    for number, voice in enumerate(voices):
        for head in voice:
            tied.update(lines[bisect_right(lines, head.start) : bisect_left(lines, head.end)])
            if 0 <= (index := bisect_right(edges, head.start) - 1) < len(bars):
                graces = tuple(grace.pitch for grace in head.graces)
                place = head.start - edges[index], head.end - head.start
                contents[index].append(_Struck(*place, number, head.pitch, graces))
    sounding = np.cumsum([0, *(len(content) > 2 for content in contents)])
    for marks in states:
        ticks = [mark.tick for mark in marks]
        for content, bar in zip(contents, bars, strict=True):
            first = max(bisect_right(ticks, bar.start) - 1, 0)
            held = marks[first : bisect_left(ticks, bar.end - upbeat)]
            content += [mark._replace(tick=max(mark.tick - bar.start, 0)) for mark in held]
    kinds: dict[Hashable, int] = {}
    kind = np.array([kinds.setdefault(tuple(content), len(kinds)) for content in contents])
    opens_section = np.isin([bar.start for bar in bars], sections)
    for length in range(_FEWEST_IN_A_SECTION, min(len(bars) // 2, _MOST_BARS) + 1):
        unlike = np.append(np.flatnonzero(kind[length:] != kind[:-length]), len(bars) - length)
        firsts = np.arange(len(bars) - 2 * length + 1)
        alike = np.minimum(unlike[np.searchsorted(unlike, firsts)] - firsts, length)
        is_section = opens_section[firsts] & opens_section[firsts + length]
        spare = _LONGEST_ENDING if length >= _FEWEST_BARS else 1
        is_usual = is_section | (length >= _FEWEST_BARS and length % 2 == 0)
        for first in np.flatnonzero((alike >= length - spare) & is_usual).tolist():
            for same in range(alike[first], length - spare - 1, -1):
                end = edges[first + length]
                repeat = Repeat(
                    edges[first], end if same == length else bars[first + same].start, end
                )
                # An ending begins at a bar line, so the upbeat to it must be the same both times.
                is_alike = same == length or not upbeat or same < alike[first]
                is_alike = is_alike or _same_upbeat(contents, first + same, length, upbeat)
                is_full = 2 * (sounding[first + same] - sounding[first]) > same
                if is_alike and is_full and tied.isdisjoint([*repeat, repeat.resumed]):
                    worth = (
                        same + _AT_A_SECTION * is_section[first] + _FROM_THE_UPBEAT * bool(upbeat)
                    )
                    yield worth - _AT_A_PHRASE * (first % 4 > 0 and not is_section[first]), repeat
                    break


def _same_upbeat(contents: list[list[Hashable]], index: int, length: int, upbeat: int) -> bool:
    once, again = (
        [item for item in contents[bar] if isinstance(item, _Struck) and item.start < upbeat]
        for bar in (index, index + length)
    )
    return once == again


class Folding(NamedTuple):
    """From ticks as played to ticks on a page with these repeats."""

    repeats: list[Repeat]

    def keeps(self, tick: float) -> bool:
        return not any(repeat.end <= tick < repeat.resumed for repeat in self.repeats)

    def moved(self, tick: float) -> int:
        return round(tick - sum(min(max(tick - r.end, 0), r.resumed - r.end) for r in self.repeats))

    def heads(self, heads: list[Head]) -> list[Head]:
        """Those that are written, moved in place."""
        kept = [head for head in heads if self.keeps(head.start)]
        for head in kept if self.repeats else ():
            shift = head.start - self.moved(head.start)
            for one in (*head.graces, head):
                one.start, one.end = one.start - shift, one.end - shift
        return kept

    def marks(self, marks: list[Mark]) -> list[Mark]:
        return [
            mark._replace(tick=self.moved(mark.tick)) for mark in marks if self.keeps(mark.tick)
        ]

    def bars(self, timeline: Timeline, end: int) -> list[tuple[int, Bar]]:
        """Each written bar up to `end`, after its index as played. A repeat sign may split one."""
        cuts = sorted({t for r in self.repeats for t in (r.start, r.end, r.resumed) if t < end})
        written = []
        for index, bar in enumerate(timeline.bars):
            inner = cuts[bisect_right(cuts, bar.start) : bisect_left(cuts, bar.end)]
            for start, stop in pairwise([bar.start, *inner, min(bar.end, end)]):
                if self.keeps(start):
                    shift = start - self.moved(start)
                    first = any(r.fork <= start < r.end for r in self.repeats)
                    second = any(r.resumed == start and r.fork < r.end for r in self.repeats)
                    moved = Bar(
                        bar.number,
                        start - shift,
                        stop - shift,
                        bar.downbeat - shift,
                        bar.meter,
                        opens=any(repeat.start == start for repeat in self.repeats),
                        closes=any(repeat.end == stop for repeat in self.repeats),
                        ending=first + 2 * second,
                    )
                    written.append((index, moved))
        return written
