"""The duet. The page hears the phrase, and asks for the answer before the pause is over."""

from typing import Annotated, Any, cast

from fastapi import APIRouter
from pydantic import Field

from ritornello import duet
from ritornello.options import Answering, BeatHints
from ritornello.studio.entries import Job
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces

_Seconds = Annotated[float, Field(ge=0, le=10**7)]
_Strokes = list[
    tuple[
        Annotated[int, Field(ge=0, le=127)], _Seconds, _Seconds, Annotated[int, Field(ge=1, le=127)]
    ]
]


class Call(Job):
    table = Answering
    phrase: _Strokes


class Recording(Job):
    table = BeatHints
    yours: _Strokes
    answers: _Strokes


def routes(models: Models, pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/duet")

    @router.post("/answer")
    def answer(call: Call) -> list[duet.Stroke]:
        manner = cast(Answering, call.options())
        return duet.answer(models.get(call.model), _strokes(call.phrase), manner)

    @router.post("/keep")
    def keep(recording: Recording) -> dict[str, Any]:
        yours, answers = _strokes(recording.yours), _strokes(recording.answers)
        piece = duet.duet_to_piece(yours, answers, **recording.options())
        return pieces.add(piece, pieces.numbered(piece.title), "duet")

    return router


def _strokes(rows: _Strokes) -> list[duet.Stroke]:
    return [duet.Stroke(*row) for row in rows]
