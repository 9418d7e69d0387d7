"""What the page keeps asking for, so that every screen shows what is stored."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from ritornello.ahead import Ahead
from ritornello.studio.library import Library
from ritornello.studio.pieces import Pieces
from ritornello.studio.streaming import unwatched
from ritornello.studio.teaching import Teacher


def routes(library: Library, pieces: Pieces, teacher: Teacher, warming: Ahead[None]) -> APIRouter:
    router = APIRouter()

    @router.get("/state")
    def state(revision: str = "") -> Response:
        """The shelves are left out while the library is still at this `revision`."""
        found: dict[str, Any] = {
            "lesson": teacher.status and teacher.status.model_dump(),
            "isWarm": warming.future.done(),
            "unwatched": unwatched(),
            "revision": library.revision,
        }
        if found["revision"] != revision:
            found |= {
                f"{shelf.noun}s": [entry.summary() for entry in shelf.newest_first()]
                for shelf in (library.styles, library.folders, library.tests)
            }
            found |= {"pieces": pieces.listed(), "trash": _trash(library)}
        return JSONResponse(found)

    return router


def _trash(library: Library) -> list[dict[str, Any]]:
    things = [
        {"id": entry.id, "name": entry.name, "noun": shelf.noun, "deleted": deleted}
        for shelf in library.shelves
        for entry, deleted in shelf.discarded()
    ]
    return sorted(things, key=lambda thing: -thing["deleted"])
