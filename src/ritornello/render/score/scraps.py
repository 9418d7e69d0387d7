"""Scraps: the tiny rests and tied notes that make a score hard to read."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, product
from xml.etree import ElementTree

from ritornello.render.score.heads import Head
from ritornello.render.score.lines import bar_symbols
from ritornello.render.score.timeline import QUARTER, Bar, Timeline

_TINY = ("32nd", "64th", "128th", "256th", "512th", "1024th")
_SIXTEENTH = QUARTER // 4
_NEIGHBOURS = 8
_Span = tuple[int, int]


def share_of_scraps(musicxml: bytes) -> float:
    """The share of bars with a rest or a tied note that is a 32nd or less, or in a tuplet.

    A bar counts once, whichever part the scrap is in.
    """
    has_scrap: defaultdict[int, bool] = defaultdict(bool)
    for part in ElementTree.fromstring(musicxml).iterfind("part"):
        for index, measure in enumerate(part.iterfind("measure")):
            has_scrap[index] |= any(map(_is_scrap, measure.iterfind("note")))
    return sum(has_scrap.values()) / max(len(has_scrap), 1)


def _is_scrap(note: ElementTree.Element) -> bool:
    is_fiddly = note.findtext("type") in _TINY or note.find("time-modification") is not None
    return is_fiddly and (note.find("rest") is not None or note.find("tie") is not None)


def mend_scraps(
    voice: list[Head], other: list[Head], timeline: Timeline, *, may_move: bool
) -> None:
    """Rid a voice of scraps by the least change: to a length, or if it `may_move`, a start.

    The voice is one chord after another, and the `other` shares its staff.
    """
    chords = [list(chord) for _, chord in groupby(voice, key=lambda head: head.start)]
    ends = [head.end for head in other]
    for index, chord in enumerate(chords):
        if not (chord[0].start % _SIXTEENTH or chord[0].end % _SIXTEENTH):
            continue
        bar = timeline.bars[int(timeline.bar_of(chord[0].start))]
        first = max(index - _NEIGHBOURS, 0)
        near = chords[first : index + _NEIGHBOURS]
        best = spans = [(one[0].start, one[0].end) for one in near]
        least = _count_scraps(spans, chord[0].start, timeline)
        rivals = other[
            bisect(ends, spans[0][0]) : bisect(ends, spans[-1][1] + QUARTER) + _NEIGHBOURS
        ]
        for option in _changes(spans, index - first, bar, timeline.end):
            if not least or not (may_move or option[index - first][0] == chord[0].start):
                break
            is_free = not any(
                rival.pitch == head.pitch and start < rival.end and rival.start < end
                for one, (start, end), old in zip(near, option, spans, strict=True)
                for head in one * ((start, end) != old)
                for rival in rivals
            )
            if is_free and (count := _count_scraps(option, chord[0].start, timeline)) < least:
                best, least = option, count
        for one, span in zip(near, best, strict=True):
            for head in one:
                head.start, head.end = span
                for grace in head.graces:
                    grace.start = grace.end = head.start


def _changes(spans: list[_Span], index: int, bar: Bar, last: int) -> Iterator[list[_Span]]:
    """The spans with this one changed, and the one before it ending to suit. Lengths come first."""
    (start, end), before = spans[index], spans[max(index - 1, 0) : index]
    following = spans[index + 1][0] if index + 1 < len(spans) else last
    lower = start - start % _SIXTEENTH
    starts = sorted({start, lower, lower + _SIXTEENTH}, key=lambda tick: abs(tick - start))
    beat_end = start + bar.beat - (start - bar.downbeat) % bar.beat
    ends = (end, min(following, beat_end), end - end % _SIXTEENTH, end + -end % _SIXTEENTH)
    for new_start, new_end in product(starts, ends):
        if new_start < new_end <= following and all(old < new_start for old, _ in before):
            is_close = all(new_start - old_end < QUARTER for _, old_end in before)
            for reaches in (False, True)[: 1 + is_close]:
                earlier = [(s, new_start if reaches else min(e, new_start)) for s, e in before]
                changed = [*earlier, (new_start, new_end)]
                yield [*spans[: index - len(before)], *changed, *spans[index + 1 :]]


def _count_scraps(spans: list[_Span], tick: int, timeline: Timeline) -> int:
    """In the bars about this tick."""
    heads, index = [Head(0, start, end, 0) for start, end in spans], int(timeline.bar_of(tick))
    return sum(
        not symbol.heads
        or (symbol.heads[0].start, symbol.heads[0].end) != (symbol.start, symbol.end)
        for bar in timeline.bars[max(index - 1, 0) : index + 2]
        for symbol in bar_symbols(heads, bar)
        if symbol.value.tuplet or symbol.value.name in _TINY
    )
