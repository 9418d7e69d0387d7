"""Edits by the model. Each makes a new version and leaves the old one alone."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field

from ritornello import options
from ritornello.analysis.barring import in_true_bars
from ritornello.errors import RitornelloError
from ritornello.music.notes import HAND_NAMES
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update
from ritornello.studio.composing import MOST_BARS, Sampling
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces
from ritornello.studio.streaming import streamed
from ritornello.studio.strips import find_strips, strip_at


class Rewriting(Sampling):
    table = options.Infilling
    strips: list[int] | None = None
    """Those to be written. The others are kept."""


class Extending(Sampling):
    table = options.Extending
    bars: Annotated[int, Field(ge=1, le=MOST_BARS)] | None = None
    strips: list[int] | None = None


class Harmonizing(Sampling):
    table = options.Harmonizing


class Adding(Sampling):
    table = options.Adding


class Varying(Sampling):
    table = options.Varying


def _narrowed(piece: Piece, strips: list[int] | None) -> tuple[dict[str, Any], str]:
    """The options that keep the model to these strips, and their names after a comma."""
    if strips is None or len(set(strips)) == len(every := find_strips(piece)):
        return {}, ""
    chosen = [strip_at(piece, index) for index in strips]
    if not chosen:
        raise RitornelloError("Every part is kept. Choose one to be written.")
    asked: dict[str, Any] = {}
    if (hand := chosen[0].hand) is not None and all(strip.hand == hand for strip in chosen):
        asked["hand"] = HAND_NAMES[hand]
    if not asked or len(every) > 2:
        asked["tracks"] = [strip.track + 1 for strip in chosen]
    kept = [strip for strip in every if strip not in chosen]
    words, named = (", keeping ", kept) if len(kept) < len(chosen) else (", ", chosen)
    return asked, words + " and ".join(strip.name for strip in named)


def routes(models: Models, pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/pieces/{id}/versions/{version}")

    def edited(
        id: str,
        version: str,
        asked: Sampling,
        edit: Callable[..., Piece],
        more: dict[str, Any] | None = None,
        lengthens: bool = False,
        **about: Any,
    ) -> Response:
        old = pieces.stored(id, version)

        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            new = edit(old, progress=progress, **asked.options() | (more or {}))
            progress(Update("Saving", 1, 1))  # where a late Cancel takes effect
            if lengthens:
                about["changed_bars"] = (
                    pieces.read(id, version).bars.count + 1,
                    in_true_bars(new).bars.count,
                )
            yield pieces.revise(id, version, new, settings=asked.record(models, new), **about)

        return streamed(work)

    @router.post("/rewrite")
    def rewrite(id: str, version: str, asked: Rewriting) -> Response:
        first, last, chords = map(asked.options().get, ("from_bar", "to_bar", "chords"))
        more, whose = _narrowed(pieces.read(id, version), asked.strips)
        bars = f"bar {first}" if first == last else f"bars {first}\u2013{last}"
        change = f"{'New chords in' if chords else 'Rewrote'} {bars}{whose}"
        infill = models.get(asked.model).infill
        return edited(id, version, asked, infill, more, change=change, changed_bars=(first, last))

    @router.post("/extend")
    def extend(id: str, version: str, asked: Extending) -> Response:
        old, bars = pieces.read(id, version), asked.options()["bars"]
        more, whose = _narrowed(old, asked.strips)
        if more.pop("hand", None):
            raise RitornelloError("A keyboard goes on with both hands. Choose the other one too.")
        change = f"Added {bars} bar{'s' * (bars != 1)}{whose}"
        write = models.get(asked.model).extend
        return edited(id, version, asked, write, more, change=change, lengthens=True)

    @router.post("/harmonize")
    def harmonize(id: str, version: str, asked: Harmonizing) -> Response:
        write = models.get(asked.model).harmonize
        return edited(id, version, asked, write, change="Harmonized", is_harmonized=True)

    @router.post("/add")
    def add(id: str, version: str, asked: Adding) -> Response:
        change = f"Added {asked.options()['parts'].replace(',', ', ')}"
        return edited(id, version, asked, models.get(asked.model).add, change=change)

    @router.post("/vary")
    def vary(id: str, version: str, asked: Varying) -> Response:
        count = asked.options()["variations"]
        change = f"Added {count} variation{'s' * (count != 1)}"
        return edited(
            id, version, asked, models.get(asked.model).vary, change=change, lengthens=True
        )

    return router
