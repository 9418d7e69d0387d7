"""Rewriting, extending and harmonizing. Each makes a new piece and leaves the old one alone."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field

from ritornello import options
from ritornello.music.piece import Piece
from ritornello.progress import Progress
from ritornello.studio.composing import MOST_BARS, Sampling
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces
from ritornello.studio.streaming import streamed


class Rewriting(Sampling):
    table = options.Infilling


class Extending(Sampling):
    table = options.Extending
    bars: Annotated[int, Field(ge=1, le=MOST_BARS)] | None = None


class Harmonizing(Sampling):
    table = options.Harmonizing


def routes(models: Models, pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/pieces/{id}")

    def edited(
        id: str,
        asked: Sampling,
        edit: Callable[..., Piece],
        change: str,
        changed_bars: tuple[Any, Any] | None = None,
    ) -> Response:
        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            old = pieces.read(id)
            new = edit(pieces.stored(id), progress=progress, **asked.options())
            added = asked.options().get("bars")
            yield pieces.keep(
                new,
                old.title,
                "edit",
                settings=asked.record(models, new),
                parent=id,
                change=change,
                changed_bars=changed_bars
                or (added and (old.bars.count + 1, old.bars.count + added)),
            )

        return streamed(work)

    @router.post("/rewrite")
    def rewrite(id: str, asked: Rewriting) -> Response:
        first, last, hand = map(asked.options().get, ("from_bar", "to_bar", "hand"))
        bars = f"bar {first}" if first == last else f"bars {first}\u2013{last}"
        change = f"Rewrote {bars}" + (f", {hand} hand" if hand else "")
        return edited(id, asked, models.get(asked.model).infill, change, (first, last))

    @router.post("/extend")
    def extend(id: str, asked: Extending) -> Response:
        bars = asked.options()["bars"]
        change = f"Added {bars} bar{'s' * (bars != 1)}"
        return edited(id, asked, models.get(asked.model).extend, change)

    @router.post("/harmonize")
    def harmonize(id: str, asked: Harmonizing) -> Response:
        return edited(id, asked, models.get(asked.model).harmonize, "Harmonized")

    return router
