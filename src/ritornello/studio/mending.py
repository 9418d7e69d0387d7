"""Editing by hand: notes, and who plays them. Each edit is a new version."""

from typing import Annotated, NamedTuple

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from ritornello.errors import RitornelloError
from ritornello.music.instruments import GENERAL_MIDI
from ritornello.music.instruments.ensembles import seat_name
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.studio.entries import Asked, Name
from ritornello.studio.pieces import Pieces
from ritornello.studio.strips import strip_at, with_instrument

_SAME_START = 0.1  # quarters: a note that was saved meanwhile lies on its file's grid
_Key = Annotated[int, Field(ge=0, le=127)]
_Quarters = Annotated[float, Field(ge=0, le=200_000)]


class Note(NamedTuple):
    pitch: _Key
    start: _Quarters
    end: _Quarters
    velocity: Annotated[int, Field(ge=1, le=127)]
    hand: Annotated[int, Field(ge=0, le=1)]
    track: Annotated[int, Field(ge=0)]


class Step(Asked):
    """Moving a note removes it and adds another."""

    remove: list[Note]
    add: list[Note]


class Mending(Asked):
    token: Name
    change: Name
    steps: list[Step]


class Casting(Asked):
    strip: int
    program: _Key


def mended(piece: Piece, steps: list[Step]) -> Piece:
    notes = piece.notes + piece.drums
    for step in steps:
        if any(note.end <= note.start or note.track >= len(piece.tracks) for note in step.add):
            raise RitornelloError("A new note needs a length, and a part of this piece.")
        stays = np.ones(len(notes), dtype=bool)
        for note in step.remove:
            near = np.arange(
                *np.searchsorted(notes.start, note.start + np.array([-1, 1]) * _SAME_START)
            )
            near = near[
                stays[near] & (notes.pitch[near] == note.pitch) & (notes.track[near] == note.track)
            ]
            if not len(near):
                raise RitornelloError("That note has been changed elsewhere. Edit it again.")
            stays[near[abs(notes.start[near] - note.start).argmin()]] = False
        notes = notes[stays] + Notes.from_rows(step.add)
    is_drum = np.array([track.is_drum for track in piece.tracks])[notes.track]
    if is_drum.all():
        raise RitornelloError("A piece needs a pitched note. To be rid of it, delete the piece.")
    # The bar lines that were found are written down, so that no edit can move them.
    return piece.replace(notes=notes[~is_drum], drums=notes[is_drum], true_bars=True)


def routes(pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/pieces/{id}")

    def current(id: str) -> tuple[str, Piece]:
        version = pieces.shelf.get(id).version
        return version, pieces.read(id, version)

    @router.post("/notes")
    def mend(id: str, asked: Mending) -> Response:
        with pieces.shelf.changing:
            if any(entry.token == asked.token for entry in pieces.history(id)):
                return JSONResponse(pieces.opened(id))
            version, piece = current(id)
            new = mended(piece, asked.steps)
            return JSONResponse(
                pieces.revise(id, version, new, change=asked.change, token=asked.token)
            )

    @router.post("/instrument")
    def cast(id: str, asked: Casting) -> Response:
        with pieces.shelf.changing:
            version, piece = current(id)
            strip = strip_at(piece, asked.strip)
            new = with_instrument(piece, strip, asked.program).replace(true_bars=True)
            change = f"Gave {strip.name} to {seat_name(GENERAL_MIDI[asked.program])}"
            return JSONResponse(pieces.revise(id, version, new, change=change))

    return router
