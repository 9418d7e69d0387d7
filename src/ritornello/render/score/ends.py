"""How long each played note is written: a finger's release is not a rest."""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from ritornello.music.notes import Floats, Ints
from ritornello.render.score.starts import Starts
from ritornello.render.score.timeline import QUARTER, Timeline

# What it costs to end a note at each kind of place, against the log of the change in its length.
_AT_NEXT_NOTE = 0.0
_AT_BAR_LINE = 0.15
_AT_BEAT = 0.3
_AT_HALF_BEAT = 0.55
_ELSEWHERE = 0.95
_FIDDLY_REST = 0.5  # more, if a rest then begins there
_OVER_A_NOTE = 0.15  # it needs a second voice
_FINGER_OVER_A_NOTE = 0.4  # and fingers linger
_EXACT = 0.45  # off, if the file ends it just there
_SHORTENING = 1.2
_PER_QUARTER = 0.2
_SHORTEST_DETACHED = QUARTER // 4
_FEWEST_JOINED = 8
_LOOK_AHEAD = 2 * QUARTER


def place_ends(
    starts: Starts, played: Floats, end: Floats, timeline: Timeline, is_typed: bool, is_line: bool
) -> Ints:
    """The written end of each of a staff's notes, given how long it sounds and when it ends.

    Lengths that were typed in, not played, are taken more at their word.
    """
    places, prices = _places(starts, timeline)
    followers = next_onsets(starts, timeline)
    lengths = _alike_in_chords(starts.tick, played, is_typed)
    lengths /= _usual_share(lengths, followers - starts.tick)
    lengths = np.maximum(lengths, np.minimum(followers - starts.tick, _SHORTEST_DETACHED))
    over_a_note = _OVER_A_NOTE if is_typed else _FINGER_OVER_A_NOTE
    over_a_note += math.inf if is_line else 0
    written = []
    for tick, following, length, release in zip(
        *(column.tolist() for column in (starts.tick, followers, lengths, end)), strict=True
    ):
        low = max(bisect_right(places, tick), bisect_left(places, tick + length - _LOOK_AHEAD))
        high = bisect_right(places, tick + length + min(3 * length, _LOOK_AHEAD)) + 1
        best, least = following, math.inf
        for place, price in zip(places[low:high], prices[low:high], strict=True):
            change = math.log((place - tick) / length)
            cost = max(change, -_SHORTENING * change)
            cost += _PER_QUARTER * abs(place - tick - length) / QUARTER
            if place == following:
                cost += _AT_NEXT_NOTE
            else:
                is_exact = abs(place - release) < 5 and (
                    place > following or place - tick >= QUARTER / 2
                )
                cost += price + (over_a_note if place > following else 0) - _EXACT * is_exact
                cost += _FIDDLY_REST * (place < following and price == _ELSEWHERE)
            if cost < least:
                best, least = place, cost
        written.append(best)
    return np.array(written)


def _usual_share(lengths: Floats, gaps: Ints) -> float:
    """How much of its value this player holds a long note for."""
    shares = (lengths / gaps)[gaps >= QUARTER]
    joined = shares[(shares > 0.55) & (shares < 1.2)]
    return float(min(np.median(joined), 1)) if len(joined) >= _FEWEST_JOINED else 1.0


def next_onsets(starts: Starts, timeline: Timeline) -> Ints:
    """For each note, when the staff is next struck."""
    onsets = np.append(np.unique(starts.tick), timeline.end)
    return onsets[np.searchsorted(onsets, starts.tick, side="right")]


def _places(starts: Starts, timeline: Timeline) -> tuple[list[int], list[float]]:
    """Every tick at which a note may end without muddling its cell's grid, and its price."""
    prices: dict[int, float] = {}
    cells = timeline.cells.tolist()
    for cell, following, (step, _) in zip(cells, cells[1:], starts.steps.tolist(), strict=False):
        is_duple = QUARTER // step in (1, 2, 4, 8, 16)
        step = min(step, QUARTER // 4) if is_duple else step
        prices |= dict.fromkeys(range(cell, following, step), _ELSEWHERE)
        coarse = QUARTER // 2 if is_duple else QUARTER // 3
        if coarse % step == 0:
            prices |= dict.fromkeys(range(cell, following, coarse), _AT_HALF_BEAT)
    prices = dict.fromkeys(starts.tick.tolist(), _ELSEWHERE) | prices
    for bar in timeline.bars:
        prices |= dict.fromkeys(bar.beats, _AT_BEAT)
        prices[bar.start] = prices[bar.end] = _AT_BAR_LINE
    places = sorted(prices)
    return places, [prices[place] for place in places]


def _alike_in_chords(tick: Ints, played: Floats, is_typed: bool) -> Floats:
    """Give the notes of a chord that were held about as long the same length."""
    order = np.lexsort((played, tick))
    length, slack = played[order], 0 if is_typed else QUARTER / 4
    differs = (np.diff(tick[order]) > 0) | (length[1:] > 1.3 * length[:-1] + slack)
    group = np.append(0, np.cumsum(differs))
    alike = np.empty_like(played)
    alike[order] = (np.bincount(group, length) / np.bincount(group))[group]
    return alike
