"""Which notes go on which staff."""

from typing import NamedTuple

import numpy as np

from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import PIANO_TRACKS, Pedal, Piece

_KEYBOARDS = {*range(8), *range(16, 21)}  # General MIDI's pianos and organs
_ONE_STAFF_SEMITONES = 36


class Part(NamedTuple):
    name: str
    program: int
    staves: tuple[Notes, ...]
    pedals: tuple[Pedal, ...] = ()


def split_parts(piece: Piece) -> list[Part]:
    """A part for each instrument or melody, then all the keyboard tracks on one grand staff."""
    notes = piece.notes
    sounding = np.unique(notes.track).tolist()
    keyboard = [track for track in sounding if not _stands_alone(piece, track, sounding)]
    parts = []
    for index in sounding:
        if index not in keyboard:
            track, own = piece.tracks[index], notes[notes.track == index]
            low, high = np.quantile(own.pitch, [0.02, 0.98])
            staves = (own,) if high - low <= _ONE_STAFF_SEMITONES else _by_hand(own)
            parts.append(Part(track.name.strip() or f"Part {index + 1}", track.program, staves))
    if keyboard or not parts:
        parts.append(
            Part(
                "Piano",
                piece.tracks[keyboard[0]].program if keyboard else 0,
                _by_hand(notes[np.isin(notes.track, keyboard)]),
                tuple(p for p in piece.pedals if p.track in keyboard or p.track not in sounding),
            )
        )
    return parts


def _by_hand(notes: Notes) -> tuple[Notes, Notes]:
    return notes[notes.hand == RIGHT], notes[notes.hand == LEFT]


def _stands_alone(piece: Piece, index: int, sounding: list[int]) -> bool:
    """Another instrument, or a tune on a piano sound above an accompaniment of its own."""
    if piece.tracks[index].program not in _KEYBOARDS:
        return True
    hands = {track.name for track in PIANO_TRACKS}
    later = [track for track in sounding if track > index and piece.tracks[track].name in hands]
    if not later or (piece.tracks[index].name in hands and len(later) < 2):
        return False
    own = piece.notes[piece.notes.track == index]
    accompanied = piece.notes.start[np.isin(piece.notes.track, later)].min() < own.end.max()
    return bool(accompanied and np.mean(np.diff(own.start, append=np.inf) < 0.05) < 0.2)
