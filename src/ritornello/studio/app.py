"""The studio's routes, put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ritornello import duet
from ritornello.ahead import Ahead
from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.progress import Progress
from ritornello.studio import (
    composing,
    duets,
    editing,
    exporting,
    folders,
    listening,
    mending,
    overview,
    shelving,
    sounding,
    streaming,
    teaching,
    viewing,
    workers,
)
from ritornello.studio.about import about
from ritornello.studio.drawing import piece_to_json
from ritornello.studio.engraving import engrave
from ritornello.studio.guard import Guard
from ritornello.studio.library import Library
from ritornello.studio.models import Models
from ritornello.studio.pieces import Pieces
from ritornello.studio.shelf import MissingError

STATIC = Path(__file__).parent / "static"


def create_app(library: Library, built_in: Model, model_file: Path | None = None) -> FastAPI:
    """The app, which begins to warm up at once. Lessons go on from `built_in`'s `model_file`."""
    models, kept = Models(built_in, library.styles), Pieces(library.pieces)
    teacher = teaching.Teacher(library, model_file if built_in.family == "theme" else None)
    warming = Ahead(lambda progress: _warm_up(library, built_in, progress))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        warming.drop()
        teacher.close()

    api = APIRouter(prefix="/api")

    @api.get("/studio")
    def studio() -> dict[str, Any]:
        return about(library, built_in)

    for router in (
        *(shelving.routes(shelf, teacher.cancel) for shelf in library.shelves),
        overview.routes(library, kept, teacher, warming),
        viewing.routes(kept),
        exporting.routes(kept),
        mending.routes(kept),
        sounding.routes(),
        streaming.routes(),
        composing.routes(models, kept),
        editing.routes(models, kept),
        folders.routes(library.folders),
        teaching.routes(teacher),
        listening.routes(library, models),
        duets.routes(models, kept),
    ):
        api.include_router(router)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.include_router(api)
    # Windows takes this from the registry, where it is often wrong, and then no module loads.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(Guard)
    for kind in (RitornelloError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _plain_failure)
    return app


def _warm_up(library: Library, model: Model, progress: Progress) -> None:
    """Compile and load what the first click would otherwise wait for."""
    piece = model.compose(bars=4, seed=0, progress=progress)
    duet.rehearse(model, {}, progress)
    piece_to_json(piece)
    workers.run(engrave, piece, progress=progress)
    for shelf in library.shelves:
        shelf.tidy()


def _plain_failure(request: Request, error: Exception) -> Response:
    status, words = 404 if isinstance(error, MissingError) else 400, str(error)
    if isinstance(error, HTTPException):
        status, words = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = [part for part in first["loc"] if isinstance(part, str)][-1]
        words = f"{field.replace('_', ' ').capitalize()}: {first['msg']}."
    elif isinstance(error, OSError):
        status = 500
        words = f"The library cannot be used: {error.strerror}. Free space, or check its folder."
    return JSONResponse({"error": words.encode(errors="replace").decode()}, status)
