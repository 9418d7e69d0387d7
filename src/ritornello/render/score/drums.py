"""A drum kit on one staff: what the hands play has its stems up, and the feet's are down."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.render.score.heads import Head, find_starts, with_graces
from ritornello.render.score.timeline import Timeline


class Drum(NamedTuple):
    place: str  # as if in the treble clef
    shape: str = "normal"


_FEET = (35, 36, 44)
_KIT = {35: Drum("E4"), 36: Drum("F4"), 37: Drum("C5", "x"), 38: Drum("C5"), 39: Drum("D5", "x")}
_KIT |= {40: Drum("C5"), 41: Drum("G4"), 43: Drum("A4"), 45: Drum("B4"), 47: Drum("D5")}
_KIT |= {48: Drum("E5"), 50: Drum("F5"), 42: Drum("G5", "x"), 44: Drum("D4", "x")}
_KIT |= {46: Drum("G5", "circle-x"), 49: Drum("A5", "x"), 51: Drum("F5", "x"), 52: Drum("C6", "x")}
_KIT |= {53: Drum("F5", "diamond"), 55: Drum("C6", "x"), 57: Drum("B5", "x"), 59: Drum("F5", "x")}
_KIT |= {54: Drum("B4", "diamond"), 56: Drum("E5", "diamond")}
_OTHER_PLACES = ("E5", "D5", "B4", "A4", "G4")


def drum_of(pitch: int) -> Drum:
    """Where a General MIDI drum sound is written."""
    return _KIT.get(pitch) or Drum(_OTHER_PLACES[pitch % len(_OTHER_PLACES)], "diamond")


def drum_voices(strokes: Notes, piece: Piece, timeline: Timeline) -> tuple[list[Head], list[Head]]:
    """A stroke has no length of its own: it is written up to the next, or to the beat's end."""
    starts, _ = find_starts(strokes.replace(end=strokes.start + 0.1), piece, timeline)
    columns = (strokes.pitch, starts.tick, starts.tick, strokes.velocity)
    heads = with_graces(
        map(Head, *(column.tolist() for column in columns), strict=True), starts.is_grace
    )
    voices = [h for h in heads if h.pitch not in _FEET], [h for h in heads if h.pitch in _FEET]
    beats = [beat for bar in timeline.bars for beat in (*bar.beats, bar.end)]
    for voice in voices:
        places = np.unique([*beats, *(head.start for head in voice)]).tolist()
        for head in voice:
            head.end = places[bisect_right(places, head.start)]
    return voices
