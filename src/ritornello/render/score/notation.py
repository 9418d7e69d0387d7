"""Every decision about a score, before any of it is written down."""

from typing import NamedTuple

from ritornello.music.keys import Key
from ritornello.music.piece import Piece
from ritornello.render.score import marks
from ritornello.render.score.clefs import Clef, choose_clefs
from ritornello.render.score.heads import Head, exact_heads, is_written, tidied_heads
from ritornello.render.score.lines import Lines, lay_out
from ritornello.render.score.parts import split_parts
from ritornello.render.score.spelling import accidentals, bar_keys, spell
from ritornello.render.score.timeline import Timeline
from ritornello.render.score.voices import join_voices, let_go, split_voices


class Staff(NamedTuple):
    bars: list[Lines]
    clefs: dict[int, Clef]
    signed: set[Head]  # those that show an accidental
    marks: list[marks.Mark]


class Instrument(NamedTuple):
    name: str
    program: int
    staves: list[Staff]


class Score(NamedTuple):
    title: str
    timeline: Timeline
    keys: list[Key]  # of each bar
    instruments: list[Instrument]


def notate(piece: Piece) -> Score:
    timeline = Timeline.of(piece)
    keys, parts = bar_keys(piece, timeline), split_parts(piece)
    pedals = [marks.pedal_spans(part.pedals, timeline) for part in parts]
    is_exact = [all(is_written(notes, timeline) for notes in part.staves) for part in parts]
    heads = [
        [
            exact_heads(notes, timeline) if exact else tidied_heads(notes, piece, spans, timeline)
            for notes in part.staves
        ]
        for part, spans, exact in zip(parts, pedals, is_exact, strict=True)
    ]
    spell([staff for part in heads for staff in part], keys, timeline)
    instruments = []
    for part, own, spans, exact in zip(parts, heads, pedals, is_exact, strict=True):
        homes = ("G", "F") if len(own) == 2 else (None,)
        staves = [
            _staff(staff, home, exact, keys, timeline)
            for staff, home in zip(own, homes, strict=True)
        ]
        together = [head for staff in own for head in staff]
        staves[0].marks.extend(marks.dynamic_marks(together, timeline))
        staves[-1].marks.extend(marks.pedal_marks(spans, together, timeline))
        instruments.append(Instrument(part.name, part.program, staves))
    headings = marks.section_marks(piece, timeline) + marks.tempo_marks(piece, timeline)
    instruments[0].staves[0].marks.extend(headings + marks.swing_marks(piece))
    return Score(piece.title, timeline, keys, instruments)


def _staff(
    heads: list[Head], home: str | None, is_exact: bool, keys: list[Key], timeline: Timeline
) -> Staff:
    voices = split_voices(heads)
    if not is_exact:
        let_go(voices)
    bars = lay_out(join_voices(*voices, timeline), timeline)
    struck: list[list[Head]] = [[] for _ in bars]
    for head, bar in zip(heads, timeline.bar_of([head.start for head in heads]), strict=True):
        struck[bar] += [*head.graces, head]
    return Staff(bars, choose_clefs(bars, timeline, home), accidentals(struck, keys), [])
