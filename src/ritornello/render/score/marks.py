"""What stands around the notes: tempo, section labels, dynamics, hairpins and pedal."""

from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Pedal, Piece
from ritornello.music.swing import STRAIGHT
from ritornello.render.score.heads import Head
from ritornello.render.score.timeline import QUARTER, Timeline

DYNAMICS = {"pp": 26, "p": 39, "mp": 53, "mf": 69, "f": 85, "ff": 101}
_NEW_DYNAMIC = 14.0  # velocity, summed over bars, that a new mark must account for
_HAIRPIN = 10.0  # velocity gained or lost over the two bars before a mark
_NEW_TEMPO = 1.2  # the same for the log of the tempo
_SHORTEST_PEDAL = QUARTER // 4


class Mark(NamedTuple):
    tick: int
    kind: str  # tempo, words, section, dynamic, wedge, pedal or octave
    text: str
    beat: float = 1.0  # of a tempo, in quarter notes


def tempo_marks(piece: Piece, timeline: Timeline) -> list[Mark]:
    """A metronome mark for each lasting tempo. Rubato is left to the player."""
    edges = timeline.quarters([*(bar.start for bar in timeline.bars), timeline.end])
    bpm = 60 * np.diff(edges) / np.diff(piece.quarters_to_seconds(edges))
    if timeline.bars[0].number == 0 and len(bpm) > 1:
        bpm[0] = bpm[1]  # a pickup may hold the silence before a recording
    levels = np.linspace(np.log(bpm.min()), np.log(bpm.max()), 24)
    path = cheapest_path(np.minimum(np.abs(np.log(bpm)[:, None] - levels), 0.4), _NEW_TEMPO)
    firsts = np.flatnonzero(np.diff(path, prepend=-1))
    marks = []
    for first, tempos in zip(firsts, np.split(bpm, firsts[1:]), strict=True):
        bar = timeline.bars[first]
        beat = bar.meter.beat if bar.meter.beat in (0.5, 0.75, 1.5, 2, 3) else 1.0
        marks.append(Mark(bar.start, "tempo", str(max(round(np.median(tempos) / beat), 1)), beat))
    return marks


def swing_marks(piece: Piece) -> list[Mark]:
    return [Mark(0, "words", "Swing")] if piece.swing != STRAIGHT else []


def in_plain_text(mark: Mark) -> Mark:
    """A metronome mark in signs that every font has; many SVG viewers ignore embedded fonts."""
    if mark.kind != "tempo":
        return mark
    beat = mark.beat / 2 if mark.beat >= 2 else mark.beat
    sign = {0.5: "♪", 0.75: "♪.", 1: "♩", 1.5: "♩."}[beat]
    return Mark(mark.tick, "words", f"{sign} = {round(int(mark.text) * mark.beat / beat)}")


def section_marks(piece: Piece, timeline: Timeline) -> list[Mark]:
    """One label to a bar, at the nearest bar line."""
    starts = np.array([bar.start for bar in timeline.bars])
    labels = {
        int(starts[np.abs(starts - timeline.ticks(section.start)).argmin()]): section.label.strip()
        for section in piece.sections
    }
    return [Mark(tick, "section", label) for tick, label in labels.items() if label]


def dynamic_marks(heads: list[Head], timeline: Timeline) -> list[Mark]:
    """A mark where the loudness settles at a new level, after a hairpin if it grew towards it."""
    loudest: dict[int, int] = {}
    for head in heads:
        loudest[head.start] = max(loudest.get(head.start, 0), head.velocity)
    if not loudest:
        return []
    ticks, velocity = np.array(sorted(loudest.items())).T
    if velocity.min() == velocity.max():  # typed in, at whatever the program chose
        return [Mark(int(ticks[0]), "dynamic", "mf")]
    bar = timeline.bar_of(ticks)
    opens_bar = np.diff(bar, prepend=-1) > 0
    costs = np.abs(velocity[:, None] - list(DYNAMICS.values())) / np.bincount(bar)[bar, None]
    change = _NEW_DYNAMIC * np.where(opens_bar, 1, 1.3)
    path = cheapest_path(costs, change[:, None, None])
    marks, previous = [], 0
    for first in np.flatnonzero(np.diff(path, prepend=-1)):
        lead = max(int(np.searchsorted(bar, bar[first] - 2 + (not opens_bar[first]))), previous + 2)
        if first - lead >= 4:
            rising = 1 if path[first] > path[first - 1] else -1
            if rising * _trend(ticks[lead:first], velocity[lead:first]) > _HAIRPIN:
                marks += [
                    Mark(int(ticks[lead]), "wedge", "crescendo" if rising > 0 else "diminuendo"),
                    Mark(int(ticks[first - 1]), "wedge", "stop"),
                ]
        marks.append(Mark(int(ticks[first]), "dynamic", list(DYNAMICS)[path[first]]))
        previous = int(first)
    return marks


def _trend(ticks: Floats, velocity: Floats) -> float:
    return float(np.polyfit(ticks - ticks[0], velocity, 1)[0] * (ticks[-1] - ticks[0]))


def pedal_spans(pedals: tuple[Pedal, ...], timeline: Timeline) -> Floats:
    """When any track's pedal is down: [presses, 2] in ticks, in order and apart."""
    spans: list[list[float]] = []
    for start, end in sorted(timeline.ticks([pedal[:2] for pedal in pedals]).tolist()):
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    return np.array(spans).reshape(-1, 2)


def pedal_marks(spans: Floats, heads: list[Head], timeline: Timeline) -> list[Mark]:
    """Each press under the note that it catches; a foot comes down a little after the hand."""
    onsets = np.unique([0, *(head.start for head in heads)])
    places = np.unique([*onsets, *(head.end for head in heads), *timeline.lines])
    downs = onsets[np.searchsorted(onsets, spans[:, 0] + QUARTER / 12, side="right") - 1]
    after = np.clip(np.searchsorted(places, spans[:, 1]), 1, len(places) - 1)
    is_nearer = places[after] - spans[:, 1] < 2 * (spans[:, 1] - places[after - 1])
    marks: list[Mark] = []
    for down, up in zip(downs.tolist(), places[after - 1 + is_nearer].tolist(), strict=True):
        if up - down < _SHORTEST_PEDAL or (marks and down <= marks[-2].tick):
            continue
        if marks and marks[-1].tick > down:
            marks[-1] = marks[-1]._replace(tick=down)
        marks += [Mark(down, "pedal", "start"), Mark(up, "pedal", "stop")]
    return marks
