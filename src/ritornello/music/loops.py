"""Pieces that are played round and round. `Piece.is_loop` says whether a piece is one."""

from dataclasses import replace
from typing import Any

import numpy as np

from ritornello.music.bars import EPSILON, Bars
from ritornello.music.notes import Notes
from ritornello.music.piece import RELEASE_OVERHANG, Piece

_RELEASE = 0x8  # the upper half of a status byte


def as_loop(piece: Piece) -> Piece:
    """The piece as a loop of whole bars.

    An upbeat completes the last bar if that has room for it. Silent bars at the end count if the
    file ends exactly on a bar line.
    """
    if piece.is_loop:
        return piece
    lines = Bars.covering(piece.meters, max(piece.length, piece.end)).lines
    length = float(piece.bars.lines[-1])
    upbeat = float(piece.bars.lines[1]) * (piece.bars.first == 0)
    last_start = float((piece.notes + piece.drums).start.max(initial=0))
    if length - upbeat > max(piece.end - RELEASE_OVERHANG, last_start + EPSILON):
        length -= upbeat
    if piece.length > length and abs(lines - upbeat - piece.length).min() < EPSILON:
        length = piece.length
    return piece.replace(origin={**piece.origin, "loop": True}, length=length)


def within_loop(piece: Piece) -> Piece:
    """A loop with nothing past its end. A piece that was cut from one, or outgrew it, is none."""
    if not piece.origin.get("loop"):
        return piece
    if not piece.is_loop:
        return piece.replace(origin={k: v for k, v in piece.origin.items() if k != "loop"})
    end = piece.length

    def cut(notes: Notes) -> Notes:
        return notes.replace(end=np.minimum(notes.end, end))

    def before(marks: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(mark for mark in marks if mark.start < end - EPSILON)

    tracks = (
        replace(
            track,
            events=tuple(
                event._replace(start=min(event.start, end))
                for event in track.events
                if event.start <= end or event.message[0] >> 4 == _RELEASE
            ),
        )
        for track in piece.tracks
    )
    marks = ("meters", "tempos", "keys", "sections", "texts", "chord_symbols")
    return piece.replace(
        notes=cut(piece.notes),
        drums=cut(piece.drums),
        pedals=tuple(pedal._replace(end=min(pedal.end, end)) for pedal in before(piece.pedals)),
        tracks=tuple(tracks),
        **{name: before(getattr(piece, name)) for name in marks},
    )
