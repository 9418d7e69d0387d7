"""The beats on which a chord may change, and which pitch classes are heard in each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ritornello.music.bars import EPSILON, Bars
from ritornello.music.notes import Bools, Floats, Ints, Notes

DOWNBEAT, HALF_BAR, WEAK = range(3)
TICKS = 4
SILENT = 132
"""The lowest pitch where nothing sounds: whole octaves, and above every note."""
_LINE_WEIGHT = 0.3  # beside a part that plays chords, a single line says little about them


class Beats(NamedTuple):
    """Beat `i` runs from `edges[i]` to `edges[i + 1]`. A half-note beat counts as two."""

    edges: Floats
    bar: Ints
    place: Ints
    """How many beats of its bar come before it."""
    stress: Ints
    """`DOWNBEAT`, `HALF_BAR` or `WEAK`."""

    @classmethod
    def of(cls, bars: Bars) -> Beats:
        felt, full = np.array([(meter.beat, meter.quarters) for meter in bars.meters]).T
        beat = np.where(felt < 2, felt, 1.0)
        counts = np.ceil((bars.lines[1:] - bars.downbeats - EPSILON) / beat).astype(int)
        bar = np.repeat(np.arange(len(bars)), counts)
        place = np.arange(len(bar)) - (counts.cumsum() - counts)[bar]
        into = place * beat[bar]
        is_strong = np.where(felt[bar] >= 2, into % felt[bar] == 0, 2 * into == full[bar])
        stress = np.where(place == 0, DOWNBEAT, np.where(is_strong, HALF_BAR, WEAK))
        starts = bars.downbeats[bar] + into
        kept = starts + beat[bar] > EPSILON  # a pickup lacks its first beats
        edges = np.append(np.maximum(starts[kept], 0), bars.lines[-1])
        return cls(edges, bar[kept], place[kept], stress[kept])

    def stretches(self, most: int) -> Iterator[Beats]:
        """These beats, so many at a time."""
        for first in range(0, len(self.bar), most):
            some = slice(first, first + most)
            edges = self.edges[first : first + most + 1]
            yield Beats(edges, self.bar[some], self.place[some], self.stress[some])

    def ticks(self, times: Floats) -> Ints:
        """The nearest tick to each time, with `TICKS` to a beat."""
        return np.rint(np.interp(times, self.edges, TICKS * np.arange(len(self.edges)))).astype(int)


class Chroma(NamedTuple):
    """The notes of each beat, sampled `TICKS` times in it, which evens out a player's timing."""

    classes: Floats
    """[beat, tick, pitch class]: 1 where it sounds, and less where only a line over chords does."""
    lowest: Ints
    """[beat, tick]: the lowest pitch, or `SILENT`."""
    struck: Bools
    """[beat, pitch]: what is struck on the beat."""

    @classmethod
    def of(cls, notes: Notes, beats: Beats) -> Chroma:
        ticks = len(beats.bar) * TICKS
        first = np.minimum(beats.ticks(notes.start), ticks - 1)
        on_beat = first % TICKS == 0
        last = np.maximum(beats.ticks(notes.end), first + np.where(on_beat, 2, 1))  # staccato
        is_line = _lines_over_chords(notes).astype(int)
        changes = np.zeros((2, ticks + 1, SILENT), np.int16)
        np.add.at(changes, (is_line, first, notes.pitch), 1)
        np.add.at(changes, (is_line, last, notes.pitch), -1)
        rolls = changes[:, :-1].cumsum(axis=1, dtype=np.int16) > 0
        roll = rolls.any(axis=0)
        lowest = np.where(roll.max(axis=1), roll.argmax(axis=1), SILENT)
        chords, lines = rolls.reshape(2, ticks, -1, 12).max(axis=2)
        chords[np.arange(ticks), lowest % 12] |= lowest < SILENT
        struck = np.zeros((len(beats.bar), SILENT + 1), bool)
        struck[first[on_beat] // TICKS, notes.pitch[on_beat]] = True
        classes = np.maximum(chords, _LINE_WEIGHT * lines)
        return cls(classes.reshape(-1, TICKS, 12), lowest.reshape(-1, TICKS), struck)


def is_one_line(notes: Notes) -> bool:
    """Whether this is a melody alone, allowing for octaves, legato and some double stops."""
    held = np.minimum(notes.end[:-1], notes.end[1:]) - notes.start[1:]
    is_harmony = (held > 0.5 * notes.length[1:]) & (np.diff(notes.pitch) % 12 != 0)
    return bool(is_harmony.sum() < 0.2 * len(notes))


def _lines_over_chords(notes: Notes) -> Bools:
    """The notes of tracks that play one line, if some other track plays chords."""
    tracks = np.unique(notes.track)
    is_line = np.array([is_one_line(notes[notes.track == track]) for track in tracks], bool)
    return np.isin(notes.track, tracks[is_line & ~is_line.all()])
