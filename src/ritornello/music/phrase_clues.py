"""Where a phrase might begin, and how strongly the music suggests it there."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.bars import Bars
from ritornello.music.chords import ChordSymbol, symbols_at
from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Ints, Notes

TOGETHER = 0.1
"""Notes this many quarters apart or less are struck together."""
_FARTHEST_RETURN = 32  # bars
_VOICES = range(36, 85)
_SLOTS = 16  # of a bar, when bars are compared


def bar_lengths(bars: Bars) -> Floats:
    """The length of a full bar in each bar's meter."""
    return np.array([meter.quarters for meter in bars.meters])


def top_notes(notes: Notes) -> Notes:
    """The highest of the notes that are struck together."""
    group = np.cumsum(np.diff(notes.start, prepend=-np.inf) > TOGETHER)
    order = np.lexsort((notes.pitch, group))
    return notes[order[np.diff(group, append=np.inf) > 0]]


def leading_line(tune: Notes, notes: Notes, bars: Bars) -> Notes:
    """The tune, with the top of the other parts wherever it rests for two whole bars or more."""
    tune = top_notes(tune)
    busy = np.zeros(len(bars) + 1, int)
    np.add.at(busy, bars.index(tune.start + TOGETHER), 1)
    np.add.at(busy, bars.index(np.maximum(tune.end - 0.5, tune.start + TOGETHER)) + 1, -1)
    rests = np.pad(busy.cumsum()[:-1] == 0, 1, constant_values=(True, False))
    is_interlude = rests[1:-1] & (rests[:-2] | rests[2:])
    return tune + top_notes(notes[is_interlude[bars.index(notes.start + TOGETHER)]])


def pauses(line: Notes, times: Floats, closing: Ints) -> Floats:
    """How much of a breath the line takes before each time, after its `closing` note."""
    gaps = np.clip(np.diff(line.start, append=line.end[-1]), 0.125, 8)
    around = np.convolve(np.pad(np.log2(gaps), 8, "reflect"), np.ones(17) / 17, "valid")
    held = np.log2(np.maximum(times - line.start[closing], 0.125)) - around[closing]
    following = np.minimum(closing + 1, len(line) - 1)
    longer_next = np.maximum(np.log2(gaps[following] / gaps[closing]), 0)
    rest = np.clip(line.start[following] - line.end[closing] - 0.25, 0, 1)
    is_cut = line.end[closing] > times + 0.5
    pause: Floats = np.clip(held, -1, 2) + rest - 0.4 * np.minimum(longer_next, 2) - is_cut
    return pause


def closes(line: Notes, bars: Bars, chords: Sequence[ChordSymbol], keys: list[Key]) -> Floats:
    """How fit each note is to close a phrase: on a beat, on the tonic or dominant, led to."""
    bar, at = bars.index(line.start + TOGETHER), symbols_at(chords, line.start + TOGETHER)
    tonic = np.array([key.tonic for key in keys])[bar]
    roots = np.array([np.nan, np.nan, *(chord.root if chord else np.nan for _, chord in chords)])
    degree, fall = (roots[at + 2] - tonic) % 12, (roots[at + 1] - roots[at + 2]) % 12
    beat = np.array([meter.beat if meter.beat < 2 else 1 for meter in bars.meters])[bar]
    is_off_beat = (line.start + TOGETHER - bars.downbeats[bar]) % beat > 2 * TOGETHER
    fit: Floats = (
        0.5 * np.isin(degree, (0, 7))
        + 0.25 * ((fall == 7) & (degree == 0))
        + 0.2 * ((line.pitch - tonic) % 12 == 0)
        - 0.6 * (is_off_beat & (line.length < beat))
    )
    return fit


def figures(notes: Notes, bars: Bars) -> Floats:
    """Each bar's pitch classes and rhythm as a unit vector, and an empty bar after the last."""
    bar = bars.index(notes.start + TOGETHER)
    into = (notes.start - bars.downbeats[bar]) / bar_lengths(bars)[bar]
    slot = np.clip(np.rint(into * _SLOTS).astype(int), 0, _SLOTS - 1)
    struck = np.zeros((len(bars) + 1, _SLOTS, 13), np.float32)
    struck[bar, slot, notes.pitch % 12], struck[bar, slot, 12] = 1, 0.6
    flat = struck.reshape(len(struck), -1)
    unit: Floats = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-6)
    return unit


def _alike(figures: Floats, lag: int) -> Floats:
    """How like each bar is to the one `lag` bars later, from 0 to 1."""
    alike: Floats = np.einsum("ij,ij->i", figures[lag:], figures[:-lag])
    return alike


def is_looped(figures: Floats) -> bool:
    """Whether most bars repeat the bar that came two, four or eight before, as riffs do."""
    alike = np.zeros(len(figures))
    for lag in (2, 4, 8):
        alike[lag:] = np.maximum(alike[lag:], _alike(figures, lag))
    return bool(np.mean(alike[figures.any(axis=1)] > 0.75) > 0.5)


def returns(figures: Floats, first: int) -> Floats:
    """For each bar, how clearly a passage begins there that is heard twice.

    A return of the opening, which is at bar `first`, counts again.
    """
    begins = np.zeros(len(figures) - 1)
    for lag in range(4, min(_FARTHEST_RETURN + 1, len(begins))):
        alike = np.concatenate([[0, 0], _alike(figures, lag)])
        pairs = (alike[:-1] + alike[1:]) / 2
        rise = np.minimum(alike[2:-1], pairs[2:]) - np.maximum(alike[1:-2], pairs[:-2])
        begins[lag:] = np.maximum(begins[lag:], rise)
        begins[:-lag] = np.maximum(begins[:-lag], rise)
    opening = figures[:-1] @ figures[first] + figures[1:] @ figures[first + 1]
    opening[: first + 4] = 0
    clear: Floats = 1.5 * begins + np.clip(opening - 1, 0, 1)
    return clear


def entries(notes: Notes, bars: Bars) -> Floats:
    """For each bar, whether a part comes in or drops out there for at least two bars."""
    _, track = np.unique(notes.track, return_inverse=True)
    struck = np.zeros((len(bars) + 3, track.max() + 1))
    np.add.at(struck, (bars.index(notes.start + TOGETHER) + 2, track), 1)
    plays = struck >= 0.3 * struck.sum(axis=0) / np.maximum((struck > 0).sum(axis=0), 1)
    earlier, before, now, after = (plays[bar : bar + len(bars)] for bar in range(4))
    changes = (earlier == before) & (before != now) & (now == after)
    clear: Floats = 0.75 * np.minimum(changes.sum(axis=1), 2)
    return clear


def is_hymn(line: Notes, notes: Notes, chords: Sequence[ChordSymbol]) -> bool:
    """Whether voices move together in slow notes, as they do when all sing the same words."""
    near = np.searchsorted(notes.start, line.start[:, None] + [-TOGETHER, TOGETHER])
    return bool(
        np.median(np.diff(line.start, append=line.end[-1])) > 0.9
        and np.mean(np.diff(near) >= 3) > 0.6
        and len(line) < 3 * len(chords)
        and np.isin(notes.pitch, _VOICES).mean() > 0.98
    )
