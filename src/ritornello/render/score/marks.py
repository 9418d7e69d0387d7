"""What stands around the notes: section labels, chord symbols, dynamics, hairpins and pedal."""

from bisect import bisect, bisect_left
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ritornello.music.chords import NO_CHORD, Chord
from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Pedal, Piece
from ritornello.render.score.heads import Head
from ritornello.render.score.timeline import QUARTER, Timeline

DYNAMICS = {"pp": 26, "p": 39, "mp": 53, "mf": 69, "f": 85, "ff": 101}
_NEW_DYNAMIC = 14.0  # velocity, summed over bars, that a new mark must account for
_NEW_COMPOSED_DYNAMIC = 36.0  # a model's loudness wanders
_HAIRPIN = 10.0  # velocity gained or lost over the two bars before a mark
_SHORTEST_PEDAL = QUARTER // 4


class Mark(NamedTuple):
    tick: int
    kind: str  # tempo, words, section, chord, dynamic, wedge, pedal or octave
    text: str
    beat: float = 1.0  # of a tempo, in quarter notes
    per_minute: int = 0


def section_marks(piece: Piece, timeline: Timeline) -> list[Mark]:
    """One label to a bar, at the nearest bar line."""
    starts = np.array([bar.start for bar in timeline.bars])
    labels = {
        int(starts[np.abs(starts - timeline.ticks(section.start)).argmin()]): section.label.strip()
        for section in piece.sections
    }
    return [Mark(tick, "section", label) for tick, label in labels.items() if label]


def chord_marks(piece: Piece, timeline: Timeline) -> list[Mark]:
    """Each change of chord, on the nearest sixteenth."""
    step = QUARTER // 4
    labels = {
        step * round(float(timeline.ticks(symbol.start)) / step): symbol.label
        for symbol in piece.chord_symbols
    }
    before = [NO_CHORD, *labels.values()]
    return [
        Mark(tick, "chord", label)
        for (tick, label), last in zip(labels.items(), before, strict=False)
        if label != last and tick < timeline.end
    ]


def restated(chords: list[Mark], arrivals: list[int], timeline: Timeline) -> list[Mark]:
    """With the chord in force named again at the first bar line from each of these ticks."""
    ticks, again = [mark.tick for mark in chords], []
    for line in timeline.lines[np.searchsorted(timeline.lines, arrivals)].tolist():
        if ticks and ticks[0] < line and line not in ticks:
            again.append(chords[bisect(ticks, line) - 1]._replace(tick=line))
    return sorted({*chords, *again})


def transposed_chord(mark: Mark, fifths: int) -> Mark:
    """The symbol moved so far along the line of fifths, with no double sharp or flat."""
    chord = Chord.match(mark.text)
    if not (fifths and chord and chord.spelling):
        return mark
    root, bass = (place + fifths for place in chord.spelling)
    plain = 12 * (min(root, bass) < -7) - 12 * (max(root, bass) > 10)
    moved = chord.transposed(7 * fifths)._replace(spelling=(root + plain, bass + plain))
    return mark._replace(text=str(moved))


def on_entries(dynamics: list[Mark], heads: list[Head]) -> list[Mark]:
    """An ensemble's dynamics for one player: each at their next note, and no hairpin over rests."""
    starts = sorted({head.start for head in heads})
    levels = {
        starts[index]: mark.text
        for mark in dynamics
        if mark.kind == "dynamic" and (index := bisect_left(starts, mark.tick)) < len(starts)
    }
    wedges = [mark for mark in dynamics if mark.kind == "wedge"]
    pairs = zip(wedges[::2], wedges[1::2], strict=True)
    played = [
        m for a, b in pairs if bisect(starts, b.tick) > bisect(starts, a.tick) for m in (a, b)
    ]
    return [*(Mark(tick, "dynamic", text) for tick, text in levels.items()), *played]


def dynamic_marks(heads: list[Head], timeline: Timeline, *, is_composed: bool) -> list[Mark]:
    """A mark where the loudness settles at a new level, after a hairpin if it grew towards it."""
    struck = defaultdict(list)
    for head in heads:
        struck[head.start].append(head.velocity)
    if not struck:
        return []
    level = fmean if is_composed else max
    ticks, velocity = np.array([(tick, round(level(struck[tick]))) for tick in sorted(struck)]).T
    if velocity.min() == velocity.max():  # typed in, at whatever the program chose
        return []
    bar = timeline.bar_of(ticks)
    opens_bar = np.diff(bar, prepend=-1) > 0
    costs = (
        np.abs(velocity[:, None] - list(DYNAMICS.values()))
        / np.maximum(np.bincount(bar), 3)[bar, None]
    )
    change = (_NEW_COMPOSED_DYNAMIC if is_composed else _NEW_DYNAMIC) * np.where(opens_bar, 1, 1.3)
    change[bar >= bar[-1] - 1] *= 3  # a last chord's weight is no new level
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
    """Each press under the note that it catches; a foot comes down a little after the hand.

    In a rest, it catches the next note.
    """
    onsets = np.unique([0, *(head.start for head in heads)])
    places = np.unique([*onsets, *(head.end for head in heads), *timeline.lines])
    caught = np.searchsorted(onsets, spans[:, 0] + QUARTER / 12, side="right") - 1
    heard_until = np.zeros(len(onsets))
    np.maximum.at(
        heard_until, onsets.searchsorted([h.start for h in heads]), [h.end for h in heads]
    )
    in_rest = spans[:, 0] > np.maximum.accumulate(heard_until)[caught] + QUARTER / 2
    downs = np.append(onsets, places[-1])[caught + in_rest]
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
