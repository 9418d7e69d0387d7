"""Moving everything in a piece along the time axis at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece

Warp = Callable[[Floats], Floats]
"""Old times to new ones, in quarter notes. It keeps their order."""
_MARKS = ("meters", "tempos", "keys", "sections", "texts", "chord_symbols")


def warp_notes(notes: Notes, warp: Warp) -> Notes:
    return notes.replace(start=warp(notes.start), end=warp(notes.end))


def warp_piece(piece: Piece, warp: Warp) -> Piece:
    """The piece with every note, pedal, event and mark at its new time."""

    def marks(old: tuple[Any, ...]) -> tuple[Any, ...]:
        starts = warp(np.array([mark.start for mark in old], dtype=float)).tolist()
        return tuple(type(mark)(start, *mark[1:]) for mark, start in zip(old, starts, strict=True))

    lifts = warp(np.array([pedal.end for pedal in piece.pedals], dtype=float)).tolist()
    pedals = zip(marks(piece.pedals), lifts, strict=True)
    return piece.replace(
        notes=warp_notes(piece.notes, warp),
        drums=warp_notes(piece.drums, warp),
        pedals=tuple(pedal._replace(end=lift) for pedal, lift in pedals),
        tracks=tuple(replace(track, events=marks(track.events)) for track in piece.tracks),
        length=float(warp(np.array([piece.length]))[0]),
        **{name: marks(getattr(piece, name)) for name in _MARKS},
    )
