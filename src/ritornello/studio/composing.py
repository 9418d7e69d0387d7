"""New takes. The next one is composed before the click, when its settings are known."""

from collections.abc import Iterator
from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field

import ritornello as rt
from ritornello import options
from ritornello.ahead import Ahead
from ritornello.models.base import Model
from ritornello.music.piece import Piece
from ritornello.progress import Progress
from ritornello.studio.entries import Job
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces
from ritornello.studio.streaming import streamed

MOST_BARS, MOST_TAKES, MOST_DRAFTS = 2_000, 6, 16
_MOST_BARS_AHEAD = 64
_LARGEST_SEED = 2**52  # a browser's numbers are exact to twice this


class Sampling(Job):
    """The fields here and below are those that the studio holds to narrower limits."""

    seed: Annotated[int, Field(ge=0, le=_LARGEST_SEED)] | None = None

    def record(self, models: Models, piece: Piece) -> dict[str, Any]:
        """What would make this piece again. The judge's choice is in its seed."""
        asked = {name: value for name, value in self.options().items() if name != "best_of"}
        made = {"seed": piece.origin["seed"], "model_name": models.name(self.model)}
        return {"model": self.model} | asked | made


class Composing(Sampling):
    table = options.Choosing
    bars: Annotated[int, Field(ge=1, le=MOST_BARS)] | None = None
    best_of: Annotated[int, Field(ge=1, le=MOST_DRAFTS)] | None = None


class _NextTake:
    """At most one take, composed for settings that nobody has asked for yet."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._wanted: tuple[Model, Composing] | None = None
        self._work: Ahead[Piece] | None = None

    def prepare(self, model: Model, asked: Composing) -> None:
        with self._lock:
            if self._wanted != (model, asked):
                if self._work:
                    self._work.drop()
                self._wanted = model, asked
                self._work = Ahead(lambda progress: _compose(model, asked, progress))

    def claim(self, model: Model, asked: Composing) -> Ahead[Piece] | None:
        with self._lock:
            work, fits = self._work, self._wanted == (model, asked)
            self._work = self._wanted = None
        if work and not fits:
            work.drop()
        return work if fits else None


def _compose(model: Model, asked: Composing, progress: Progress) -> Piece:
    return rt.compose(model, progress=progress, **asked.options())[0]


def routes(models: Models, pieces: Pieces) -> APIRouter:
    router, next_take = APIRouter(prefix="/compose"), _NextTake()

    @router.post("/ahead")
    def prepare(asked: Composing) -> None:
        if asked.options()["bars"] * (asked.best_of or 1) <= _MOST_BARS_AHEAD:
            next_take.prepare(models.get(asked.model), asked)

    @router.post("")
    def compose(
        asked: Composing, takes: Annotated[int, Field(ge=1, le=MOST_TAKES)] = 1
    ) -> Response:
        model = models.get(asked.model)

        def keep(piece: Piece) -> dict[str, Any]:
            settings = asked.record(models, piece)
            about = {"key": str(piece.key), "passage": piece.origin.get("longest_passage", "")}
            if "tempo" in settings:
                about["tempo"] = round(settings["tempo"])
            name = settings.get("title") or piece.title
            if takes > 1 or "title" not in settings:
                name = pieces.numbered(name)
            return pieces.add(piece, name, "take", settings=settings, **about)

        # One by one, so that the first can be heard while the others are written.
        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            if ready := next_take.claim(model, asked):
                ready.progress = progress
                first = ready.future.result()
            else:
                first = _compose(model, asked, progress)
            yield keep(first)
            for take in range(1, takes):
                seed = first.origin["seed"] + take * (asked.best_of or 1)
                yield keep(_compose(model, asked.model_copy(update={"seed": seed}), progress))

        return streamed(work)

    return router
