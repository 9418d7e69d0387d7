"""Swing: a feel on top of plain eighths.

A piece's notes are stored as they are written, and `Piece.swing` says where in the beat an off-beat
eighth is played. A file is read with a swing of 0.5 and its notes where they sound. Whatever turns
a piece into MIDI or sound calls `as_played`, which undoes `as_written` exactly.
"""

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.notes import Floats
from ritornello.music.parts import Part
from ritornello.music.piece import Piece
from ritornello.music.timing import Warp, warp_notes, warp_piece

STRAIGHT = 0.5
EVEN_FROM, EVEN_TO = 0.21, 0.37
"""A note in this part of a beat is a sixteenth or a triplet, and its beat is not swung."""


def as_played(piece: Piece) -> Piece:
    """The piece with its swing put into its notes' times."""
    if piece.swing == STRAIGHT:
        return piece
    return warp_piece(piece, swinging(piece, STRAIGHT, piece.swing)).replace(swing=STRAIGHT)


def parts_as_played(piece: Piece) -> tuple[Part, ...]:
    """`piece.parts`, with their notes where `as_played` puts them."""
    if piece.swing == STRAIGHT:
        return piece.parts
    swung = swinging(piece, STRAIGHT, piece.swing)
    return tuple(part._replace(notes=warp_notes(part.notes, swung)) for part in piece.parts)


def as_written(piece: Piece, swing: float) -> Piece:
    """A piece whose off-beats lie at `swing`, with plain eighths and the same sound."""
    return warp_piece(piece, swinging(piece, swing, STRAIGHT)).replace(swing=swing)


def same_moments(source: Piece, target: Piece) -> Warp:
    """From times in one piece to those that sound with them in another, by tempo map and swing."""
    if source is target:
        return np.asarray
    clock, heard = as_played(source), as_played(target)
    play, write = swinging(source, STRAIGHT, source.swing), swinging(heard, target.swing, STRAIGHT)
    return lambda times: write(heard.seconds_to_quarters(clock.quarters_to_seconds(play(times))))


def swinging(piece: Piece, old: float, new: float) -> Warp:
    """What moves the piece's off-beats from `old` to `new`, as shares of a beat. Time 0 stays."""
    first_beat = piece.meters[-1].start % 1
    beats, phases = np.divmod(np.append(piece.notes.start, piece.drums.start) - first_beat, 1)
    # Nothing before EVEN_TO ever moves, so the same beats are even in both directions. An upbeat
    # of under a beat always swings, which keeps time 0 in one place.
    even = np.unique(beats[(phases > EVEN_FROM) & (phases < EVEN_TO - EPSILON) & (beats >= 0)])

    def from_first_beat(times: Floats) -> Floats:
        beat, phase = np.divmod(times - first_beat, 1)
        swung = np.interp(phase, [0, EVEN_TO, old, 1], [0, EVEN_TO, new, 1])
        moved: Floats = beat + np.where(np.isin(beat, even), phase, swung)
        return moved

    zero = from_first_beat(np.zeros(1))[0]
    return lambda times: np.round(from_first_beat(times) - zero, 9)
