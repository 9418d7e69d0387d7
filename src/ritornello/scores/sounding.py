"""Written notes to sounding ones: ties are joined, and grace notes are given time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ritornello.music.bars import EPSILON
from ritornello.music.notes import Floats, Notes
from ritornello.scores.tracks import Layout, Line
from ritornello.scores.written import Measure, Note

GRACE_QUARTERS = 0.125
_TIE_GAP = 0.05  # files round the lengths of tuplets
_STEPS = 2**8 * 9 * 5 * 7 * 11 * 13  # in a quarter note, so that every tuplet falls on one

_Row = list[float]  # pitch, start, end, velocity, hand, track


def exact(times: ArrayLike) -> Floats:
    """Without the dust that adding up thirds leaves, so that equal times compare equal."""
    snapped: Floats = np.rint(np.asarray(times, dtype=float) * _STEPS) / _STEPS
    return snapped


def sound_notes(measures: Sequence[Measure], starts: Sequence[float], layout: Layout) -> Notes:
    """The notes and strokes of these measures, played one after another."""
    lines: defaultdict[Line, list[_Row]] = defaultdict(list)
    graces: defaultdict[tuple[Line, float], list[Note]] = defaultdict(list)
    tied: defaultdict[tuple[int, int], dict[str, _Row]] = defaultdict(dict)
    for measure, start in zip(measures, starts, strict=False):
        voices: defaultdict[tuple[int, int, float], set[str]] = defaultdict(set)
        for note in measure.notes:
            voices[note.part, note.pitch, round(note.offset, 6)].add(note.voice)
        for note in sorted(measure.notes, key=lambda note: note.offset):
            time, line = start + note.offset, Line.of(note)
            if not note.length:
                graces[line, round(time, 9)].append(note)
                continue
            waiting = tied[note.part, note.pitch]
            in_unison = voices[note.part, note.pitch, round(note.offset, 6)]
            if row := waiting and _take_tie(waiting, note.voice, in_unison, time):
                row[2] = time + note.length
            else:
                row = _row(note, time, time + note.length, layout)
                lines[line].append(row)
            if note.tied:
                waiting[note.voice] = row
    rows = [row for line in lines.values() for row in line]
    onsets = {line: [row[1] for row in lines[line]] for line in {line for line, _ in graces}}
    for (line, time), run in graces.items():
        rows += _fit_graces(run, time, lines[line], onsets[line], layout)
    if not rows:
        return Notes()
    pitch, start_, end, velocity, hand, track = np.array(rows).T
    return _without_unisons(Notes(pitch, exact(start_), exact(end), velocity, hand, track))


def _row(note: Note, start: float, end: float, layout: Layout) -> _Row:
    track = layout.track_of[Line.of(note)]
    return [note.pitch, start, end, note.velocity, layout.hands[track], track]


def _take_tie(
    waiting: dict[str, _Row], voice: str, in_unison: set[str], time: float
) -> _Row | None:
    """The tied note that ends here. A tie crosses voices only if its own has no note here."""
    for name in (voice, *(other for other in waiting if other not in in_unison)):
        if name in waiting and waiting[name][2] < time + _TIE_GAP:
            row = waiting.pop(name)
            if row[2] > time - _TIE_GAP:
                return row
    return None


def _fit_graces(
    run: list[Note], time: float, line: list[_Row], onsets: list[float], layout: Layout
) -> list[_Row]:
    """Grace notes come just before their beat, in up to half of the note before."""
    places = list(accumulate(not note.stacked for note in run))
    count = max(places[-1], 1)
    here = bisect_left(onsets, time - EPSILON)
    if time > EPSILON:
        before = onsets[here - 1] if here else 0.0
        each = min(GRACE_QUARTERS, (time - before) / 2 / count)
        first = time - count * each
        for row in line[bisect_left(onsets, before - EPSILON) : here]:
            row[2] = min(row[2], first) if row[2] < time + EPSILON else row[2]
    else:  # nothing comes before the piece, so its first note waits
        opening = line[: bisect_left(onsets, EPSILON)]
        each = min([GRACE_QUARTERS, *(row[2] / 2 / count for row in opening)])
        first = 0.0
        for row in opening:
            row[1] = count * each
    return [
        _row(note, first + max(place - 1, 0) * each, first + max(place, 1) * each, layout)
        for note, place in zip(run, places, strict=True)
    ]


def _without_unisons(notes: Notes) -> Notes:
    """Two voices of one track that strike the same key are one note, the longer."""
    notes = notes[notes.end > notes.start]
    order = np.lexsort((-notes.end, notes.track, notes.pitch, notes.start))
    columns = np.stack([notes.start, notes.pitch, notes.track])[:, order]
    return notes[order[np.diff(columns, prepend=-1).any(axis=0)]]
