"""Rewriting, extending and harmonizing. Each makes a new piece and leaves the old one alone."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Response
from pydantic import Field

from ritornello.corpus import select_tracks
from ritornello.models.joining import EARLY
from ritornello.models.options import DEFAULT_NEW_BARS
from ritornello.models.theme.encoding import top_line
from ritornello.music.notes import RIGHT, Notes
from ritornello.music.piece import Piece, Track
from ritornello.progress import Progress
from ritornello.studio.composing import MOST_BARS, Sampling
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces
from ritornello.studio.streaming import streamed


class Rewriting(Sampling):
    from_bar: int
    to_bar: int
    hand: str | None = None


class Extending(Sampling):
    bars: Annotated[int, Field(ge=1, le=MOST_BARS)] = DEFAULT_NEW_BARS
    close: bool | None = None


class Harmonizing(Sampling):
    track: int | None = None
    """The melody's, from 1. Without it, the melody is the top of the right hand."""


def _melody_of(piece: Piece) -> Piece:
    """A piece that is a melody already; otherwise the top of its right hand, alone on a track."""
    notes = piece.notes
    if (np.diff(notes.start) >= EARLY).all():
        return piece
    tops = notes[top_line(notes, notes.hand == notes.hand.min())]
    ends = np.minimum(tops.end, np.append(tops.start[1:], np.inf))
    melody = tops.replace(end=ends, hand=RIGHT, track=0)
    return piece.replace(notes=melody, tracks=(Track("Melody"),), pedals=(), drums=Notes())


def routes(models: Models, pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/pieces/{id}")

    def edited(
        id: str,
        asked: Sampling,
        edit: Callable[[Piece, Progress], Piece],
        change: str,
        changed_bars: tuple[int, int] | None = None,
    ) -> Response:
        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            old = pieces.read(id)
            new = edit(old, progress)
            added = (
                (old.bars.count + 1, new.bars.count) if new.bars.count > old.bars.count else None
            )
            yield pieces.keep(
                new,
                old.title,
                "edit",
                settings=asked.record(models, new),
                parent=id,
                change=change,
                changed_bars=changed_bars or added,
            )

        return streamed(work)

    @router.post("/rewrite")
    def rewrite(id: str, asked: Rewriting) -> Response:
        model, first, last = models.get(asked.model), asked.from_bar, asked.to_bar
        bars = f"bar {first}" if first == last else f"bars {first}\u2013{last}"
        return edited(
            id,
            asked,
            lambda piece, progress: model.infill(piece, progress=progress, **asked.options()),
            f"Rewrote {bars}" + (f", {asked.hand} hand" if asked.hand else ""),
            (first, last),
        )

    @router.post("/extend")
    def extend(id: str, asked: Extending) -> Response:
        model = models.get(asked.model)
        return edited(
            id,
            asked,
            lambda piece, progress: model.extend(piece, progress=progress, **asked.options()),
            f"Added {asked.bars} bar{'s' * (asked.bars != 1)}",
        )

    @router.post("/harmonize")
    def harmonize(id: str, asked: Harmonizing) -> Response:
        model, options = models.get(asked.model), asked.options()
        track = options.pop("track", None)

        def edit(piece: Piece, progress: Progress) -> Piece:
            part = piece if track is None else select_tracks(piece, [track])
            return model.harmonize(_melody_of(part), progress=progress, **options)

        return edited(id, asked, edit, "Harmonized")

    return router
