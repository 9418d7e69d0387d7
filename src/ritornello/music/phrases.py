"""Phrases: where each begins, where it comes to rest, and with which cadence.

Every place where one might begin is scored by `phrase_clues`. Dynamic programming then chooses
the places that score most while making phrases of the usual lengths.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.music import phrase_clues as clues
from ritornello.music.bars import EPSILON, Bars
from ritornello.music.cadences import CADENCES, closing_notes, last_chords, name_cadence
from ritornello.music.chords import ChordSymbol
from ritornello.music.chroma import is_one_line
from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.phrase_clues import TOGETHER
from ritornello.music.tonality import local_keys

__all__ = ["CADENCES", "Phrase", "find_phrases"]

_PER_BAR, _REACH = 4, 50  # places kept in a bar, and how many places back a phrase may begin
_UPBEAT = 0.6  # of a bar: a phrase that begins this far ahead of a bar line leads to it
_NEW_PHRASE = 1.5
_LENGTHS = (9, 5, 1.5, 2.5, 0, 2.2, 2, 2.8, 0.8, 3.5, 4)  # the price of 0, 1, 2 ... bars
_HYMN_LENGTHS = (9, 1.5, 0, 0.7, 0.3, 1.5, 2, 3.5, 3, 5, 6)


class Phrase(NamedTuple):
    """From `start`, upbeat included, to the next phrase's start at `end`, in quarters.

    Its closing note is struck at `arrival`. `cadence` is one of `CADENCES`, in `key`.
    """

    start: float
    arrival: float
    end: float
    cadence: str = "none"
    key: Key = Key()


def find_phrases(
    tune: Notes, notes: Notes, bars: Bars, chords: Sequence[ChordSymbol], key: Key
) -> tuple[Phrase, ...]:
    """The phrases, which run without a gap from the first note to the last bar line."""
    if not len(notes):
        return ()
    line, keys = clues.leading_line(tune, notes, bars), local_keys(notes, bars, key)
    is_hymn = clues.is_hymn(line, notes, chords)
    times, scores = _places(line, notes, bars, chords, keys, is_hymn)
    starts = times[_choose(times, scores, line, bars, is_hymn)].tolist()
    is_implied, phrases = is_one_line(notes), []
    for start, end in zip(starts, [*starts[1:], float(bars.lines[-1])], strict=True):
        first, stop = np.searchsorted(line.start, [start - TOGETHER, end - TOGETHER])
        if first == stop:
            phrases.append(Phrase(start, start, end, "none", keys[bars.index(start)]))
            continue
        arrival, closing = closing_notes(line, int(first), int(stop), end, bars)
        bar = int(bars.index(line.start[closing] + TOGETHER))
        heard = line.start[closing] + min(line.length[closing] / 2, 0.6)
        # A piece may dwell on its last chord for long after the cadence that brought it.
        since = heard - 2 * bars.meters[bar].quarters if start < starts[-1] else 0
        before, last = last_chords(chords, heard, since, end)
        cadence = name_cadence(before, last, line.pitch[closing], keys[bar], is_implied=is_implied)
        phrases.append(Phrase(start, max(float(line.start[arrival]), start), end, *cadence))
    return tuple(phrases)


def _openings(line: Notes, notes: Notes, bars: Bars) -> Floats:
    """When a phrase would begin with the piece's first note, and with each note of the line.

    One that enters after a rest on the downbeat begins with its bar.
    """
    onsets = np.append(notes.start[0], line.start)
    bar = bars.index(onsets + TOGETHER)
    is_late = onsets - bars.downbeats[bar] < (1 - _UPBEAT) * clues.bar_lengths(bars)[bar]
    is_late[2:] &= (bar[2:] > bar[1:-1]) & (line.end[:-1] < bars.lines[bar[2:]] + TOGETHER)
    is_late |= np.abs(onsets - bars.lines[bar]) <= TOGETHER
    return np.where(is_late, bars.lines[bar], onsets)


def _places(
    line: Notes,
    notes: Notes,
    bars: Bars,
    chords: Sequence[ChordSymbol],
    keys: list[Key],
    is_hymn: bool,
) -> tuple[Floats, Floats]:
    """The likeliest times for a phrase to begin, the piece's first among them, and their scores."""
    openings = _openings(line, notes, bars)
    times = np.union1d(openings, bars.lines[:-1])
    times = times[(times >= openings[0]) & (times <= openings.max())]
    closing = np.maximum(np.searchsorted(line.start, times - TOGETHER) - 1, 0)
    bar = bars.index(times)
    into = (times - bars.downbeats[bar]) / clues.bar_lengths(bars)[bar]
    anchor = np.minimum(bar + (into >= 1 - _UPBEAT), len(bars) - 1)  # the phrase's first full bar

    in_tune = clues.pauses(line, times, closing) + clues.closes(line, bars, chords, keys)[closing]
    in_tune -= ~np.isin(times, openings)
    in_step = 0.6 * ((anchor - anchor[0]) % 4 == 0) + 0.5 * (np.abs(into - into[0]) < 0.04)
    in_step -= 0.8 * ((into > 0) & (anchor == bar))
    figures = clues.figures(notes, bars)
    if clues.is_looped(figures) and not is_one_line(notes) and not is_hymn:
        # A band's riffs turn on the bar line, wherever its tune takes breath.
        in_tune, in_step = 0.4 * in_tune, in_step + 0.8 * (into == 0)
    else:
        figures = clues.figures(line, bars)
    in_form = clues.returns(figures, anchor[0]) + clues.entries(notes, bars)
    scores = in_tune + in_step + in_form[anchor] - _NEW_PHRASE
    scores[0] = np.inf
    rank = np.arange(len(times)) - np.searchsorted(anchor, anchor)
    kept = np.sort(np.lexsort((-scores, anchor))[rank < _PER_BAR])
    return times[kept], scores[kept]


def _length_prices(bars: Floats, notes: Ints, is_hymn: bool) -> Floats:
    """The price of phrases of so many bars and notes. A change of upbeat leaves part of a bar."""
    usual, slip = (_HYMN_LENGTHS, 2) if is_hymn else (_LENGTHS, 3)
    whole = np.floor(bars) + np.arange(2)[:, None, None]
    prices = np.interp(whole, np.arange(len(usual)), usual) + np.maximum(whole - len(usual), 0)
    least: Floats = (prices + slip * np.abs(bars - whole)).min(axis=0)
    least += 0.7 * np.clip(6 - notes, 0, 4) + 0.2 * is_hymn * np.clip(notes - 12, 0, 8)
    return least


def _choose(times: Floats, scores: Floats, line: Notes, bars: Bars, is_hymn: bool) -> Ints:
    """The indices of the places at which phrases begin."""
    counted = np.append(0, np.cumsum(np.diff(bars.lines) / clues.bar_lengths(bars)))
    times = np.append(times, bars.lines[bars.index(line.start[-1] + TOGETHER) + 1])
    at, sung = np.interp(times, bars.lines, counted), np.searchsorted(line.start, times - TOGETHER)
    origin = np.maximum(np.arange(len(times))[:, None] - np.arange(1, _REACH + 1), 0)
    lengths = at[:, None] - at[origin]
    lengths[-1] = np.floor(lengths[-1] + 1 - _UPBEAT - EPSILON)  # no upbeat follows the last
    prices = _length_prices(lengths, sung[:, None] - sung[origin], is_hymn)
    meter = bars.meters[len(bars) // 2]
    if is_hymn and meter.quarters < 4 and meter.beat <= 1:
        prices += 1.2 * (lengths < 2.5)  # two bars of 3/4 or 2/4 are only half a line
    totals, came_from = np.zeros(len(times)), np.zeros(len(times), int)
    for place, score in enumerate([*scores[1:], 0], 1):
        options = totals[origin[place]] - prices[place]
        best = options.argmax()
        totals[place], came_from[place] = options[best] + score, origin[place, best]
    chosen = [came_from[-1]]
    while chosen[-1]:
        chosen.append(came_from[chosen[-1]])
    return np.array(chosen[::-1])
