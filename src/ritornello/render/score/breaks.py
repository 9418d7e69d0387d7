"""Where systems break: evenly filled lines that begin with a section or a four-bar phrase."""

import math

from ritornello.render.score.measures import long_rests
from ritornello.render.score.notation import Score

_CLEF, _SHARP, _LETTER = 65, 19, 19  # widths to verovio, on a staff 72 high
_TIGHTEST = 1.06
_PER_LINE, _LOOSENESS = 0.6, 9.0
_AT_A_SECTION, _AT_FOUR_BARS, _AT_TWO_BARS, _ELSEWHERE, _AFTER_AN_UPBEAT = -0.7, 0.0, 1.2, 2.0, 9.0


def choose_breaks(
    score: Score, boxes: list[tuple[float, float]], room: float, margin: float, is_compact: bool
) -> set[int]:
    """The bars that begin a system, given each one's left edge and width on an endless line."""
    bars, rests = score.timeline.bars, long_rests(score)
    hidden = {first + later for first, count in rests.items() for later in range(1, count)}
    shown = [index for index in range(len(bars)) if index not in hidden]
    if len(shown) != len(boxes):
        return set()
    prices = _prices(score)
    names = max(len(part.player.short_name) for part in score.parts) * (len(score.parts) > 1)
    best: list[tuple[float, int]] = [(0.0, 0)]
    for stop in range(1, len(shown) + 1):
        offers: list[tuple[float, int]] = []
        for first in reversed(range(stop)):
            sharps = max(abs(part.keys[shown[first]].sharps) for part in score.parts)
            head = _CLEF + _SHARP * sharps + _LETTER * names if first else boxes[0][0] - margin
            fill = (sum(boxes[stop - 1]) - boxes[first][0] + head) / room
            if fill > _TIGHTEST and offers:
                break
            cost = _PER_LINE * (1 + 9 * is_compact) + _LOOSENESS * abs(math.log(fill / 0.9)) ** 2
            offers.append((best[first][0] + cost + prices[shown[first]] * bool(first), first))
        best.append(min(offers))
    breaks, stop = {0}, len(shown)
    while stop := best[stop][1]:
        breaks.add(shown[stop])
    return breaks


def _prices(score: Score) -> list[float]:
    """What it costs to begin a line with each bar."""
    bars, prices, count = score.timeline.bars, [], 0
    sections = {mark.tick for mark in score.parts[0].staves[0].marks if mark.kind == "section"}
    for before, bar in zip([bars[0], *bars], bars, strict=False):
        if before.downbeat < before.start and bar is not before:
            prices.append(_AFTER_AN_UPBEAT)
        elif (
            bar.opens
            or bar.start in sections
            or (before.closes and not bar.ending)
            or before.ending == 2
        ):
            prices.append(_AT_A_SECTION)
            count = 0
        elif bar.ending:
            prices.append(1.5 * _ELSEWHERE)
        else:
            prices.append(_ELSEWHERE if count % 2 else _AT_TWO_BARS if count % 4 else _AT_FOUR_BARS)
        count += bar.downbeat == bar.start
    return prices
