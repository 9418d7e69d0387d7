"""A written score, played out as a `Piece`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from ritornello.analysis.hands import assign_hands
from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON, Meter
from ritornello.music.chords import ChordSymbol
from ritornello.music.notes import Notes
from ritornello.music.piece import KeyChange, Piece, Section, Tempo
from ritornello.music.tracks import Pedal
from ritornello.scores.dynamics import set_velocities
from ritornello.scores.meters import measures_to_meters
from ritornello.scores.repeats import playing_order
from ritornello.scores.sounding import exact, sound_notes
from ritornello.scores.tracks import NO_HAND, Layout, lay_out
from ritornello.scores.words import FASTEST, SLOWEST
from ritornello.scores.written import Kind, Mark, Measure, Score, check_size

_Timed = tuple[float, Mark]


def score_to_piece(score: Score) -> Piece:
    order = playing_order(score)
    played = [score.measures[index] for index in order]
    times = list(accumulate((measure.length for measure in played), initial=0.0))
    check_size(len(played), sum(len(m.notes) + len(m.marks) for m in played), times[-1])
    starts: list[float] = exact(times).tolist()
    layout = lay_out(score)
    set_velocities(score.measures)
    everything = sound_notes(played, starts, layout)
    is_playable = (everything.pitch >= 0) & (everything.pitch < 128)
    remarks = list(dict.fromkeys(score.remarks))
    if not is_playable.all():
        remarks.append(f"Notes too high or low for MIDI are left out: {(~is_playable).sum():,}.")
        everything = everything[is_playable]
    if not len(everything) or starts[-1] < 2 * EPSILON:
        raise RitornelloError("It has no notes. Choose a score that has some.")
    is_drum = np.array([track.is_drum for track in layout.tracks])[everything.track]
    end = float(everything.end.max())
    meters = [meter for meter in measures_to_meters(played, starts) if meter.start < end]
    spans = pairwise([*meters, Meter(end)])
    check_size(round(sum((b.start - a.start) / a.quarters for a, b in spans)))

    _choose_tempos(score.measures)
    marks = _play_marks(score.measures, order, starts, end)
    tempos = _changes([(0.0, Mark(0, "tempo", Tempo().bpm)), *marks["tempo"]])
    return Piece(
        notes=_with_hands(everything[~is_drum], layout),
        drums=everything[is_drum].replace(hand=0),
        meters=tuple(meters) or (Meter(),),
        tempos=tuple(Tempo(*change) for change in tempos),
        keys=tuple(KeyChange(*change) for change in _changes(marks["key"])),
        pedals=_pedals(marks["pedal"], layout, end),
        tracks=tuple(layout.tracks),
        sections=tuple(Section(*item) for item in _last_at_each_time(marks["section"]).items()),
        chord_symbols=tuple(ChordSymbol(*change) for change in _changes(marks["chord"])),
        title=score.title,
        remarks=tuple(remarks),
        length=starts[-1],
        true_bars=len(score.measures) > 1,
    )


def _with_hands(notes: Notes, layout: Layout) -> Notes:
    if (notes.hand != NO_HAND).all():
        return notes
    notes = assign_hands(notes, layout.tracks)
    stated = np.array(layout.hands)[notes.track]
    return notes.replace(hand=np.where(stated == NO_HAND, notes.hand, stated))


def _choose_tempos(measures: Sequence[Measure]) -> None:
    """Words set the tempo only until their movement gives a number."""
    has_number = False
    for measure in measures:
        marks = [m for m in measure.marks if m.kind != "tempo" or SLOWEST <= m.value <= FASTEST]
        has_number &= not measure.begins_movement
        has_number |= any(mark.kind == "tempo" for mark in marks)
        measure.marks = [
            mark._replace(kind="tempo") if mark.kind == "tempo word" and not has_number else mark
            for mark in marks
        ]


def _play_marks(
    measures: Sequence[Measure], order: list[int], starts: list[float], end: float
) -> defaultdict[Kind, list[_Timed]]:
    """Each kind of mark in order of time. A jump brings back the key and tempo of its goal."""
    in_force: dict[Kind, Mark] = {"tempo": Mark(0, "tempo", Tempo().bpm)}
    on_arrival = []
    for measure in measures:
        on_arrival.append(list(in_force.values()))
        measure.marks.sort(key=lambda mark: (mark.offset, -mark.part))
        in_force |= {
            m.kind: m._replace(offset=0) for m in measure.marks if m.kind in ("key", "tempo")
        }
    played: defaultdict[Kind, list[_Timed]] = defaultdict(list)
    for before, index, start in zip([-1, *order], order, starts, strict=False):
        measure = measures[index]
        for mark in on_arrival[index] * (index != before + 1) + measure.marks:
            played[mark.kind].append((start + min(max(mark.offset, 0), measure.length), mark))
    for kind, timed in played.items():
        times = exact([time for time, _ in timed]).tolist()
        played[kind] = [(t, mark) for t, (_, mark) in zip(times, timed, strict=True) if t < end]
    return played


def _last_at_each_time(marks: Iterable[_Timed]) -> dict[float, Any]:
    return {time: mark.value for time, mark in marks}


def _changes(marks: Iterable[_Timed]) -> list[tuple[float, Any]]:
    """Without the marks that only repeat the one before."""
    runs = groupby(_last_at_each_time(marks).items(), key=lambda item: item[1])
    return [next(run) for _, run in runs]


def _pedals(marks: list[_Timed], layout: Layout, end: float) -> tuple[Pedal, ...]:
    """A part's pedal holds all its tracks. Pressing it again changes it."""
    pressed: dict[int, float] = {}
    spans = []
    for time, mark in sorted(marks, key=lambda timed: (timed[0], timed[1].value)):
        spans.append((pressed.pop(mark.part, time), time, mark.part))
        if mark.value:
            pressed[mark.part] = time
    spans += [(start, end, part) for part, start in pressed.items()]
    pedals = (
        Pedal(start, stop, track)
        for start, stop, part in spans
        for track, owner in enumerate(layout.parts)
        if owner == part and start < stop
    )
    return tuple(sorted(pedals))
