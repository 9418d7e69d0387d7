"""Routes that open a file, and show a piece's versions, their sketches and their scores."""

from functools import lru_cache
from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import JSONResponse

from ritornello.corpus import file_to_pieces
from ritornello.errors import RitornelloError
from ritornello.studio import workers
from ritornello.studio.engraving import Engraving, engrave
from ritornello.studio.entries import LONGEST_NAME, Asked
from ritornello.studio.pieces import SKETCH, Pieces, as_midi
from ritornello.studio.shelf import MissingError

# A picture that is opened by its own address may style itself and nothing more.
_PICTURE = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
}


class Choice(Asked):
    version: str


def routes(pieces: Pieces) -> APIRouter:
    router, engraving = APIRouter(prefix="/pieces"), Lock()

    @lru_cache(maxsize=8)
    def engraved(id: str, version: str) -> Engraving:
        with engraving:
            return workers.run(engrave, pieces.read(id, version))

    @router.post("")
    def upload(name: str, data: Annotated[bytes, Body()] = b"", tune: str = "") -> Response:
        """A book gets the list of its tunes, to be sent again with one of them as `tune`."""
        found, skipped = file_to_pieces(data, name)
        tunes = {label[len(name) + 1 :]: piece for label, piece in found.items()}
        if tunes and tune not in tunes:
            return JSONResponse({"tunes": list(tunes)})
        try:
            if not tunes:
                raise RitornelloError(skipped[0].cause)
            piece = tunes[tune]
            return JSONResponse(pieces.add(as_midi(data, piece), piece.file_name, "file"))
        except RitornelloError as error:
            raise RitornelloError(f"Cannot open {name[:LONGEST_NAME]}. {error}") from error

    @router.put("/{id}/version")
    def go_to(id: str, choice: Choice) -> dict[str, Any]:
        return pieces.summary(pieces.go_to(id, choice.version))

    @router.get("/{id}/versions")
    def history(id: str) -> list[dict[str, Any]]:
        return [entry.summary() for entry in pieces.history(id)]

    @router.get("/{id}/versions/{version}")
    def music(id: str, version: str) -> Response:
        return JSONResponse(pieces.music(id, version))

    @router.get("/{id}/versions/{version}/sketch")
    def sketch(id: str, version: str) -> Response:
        data = pieces.file(id, version, SKETCH)
        return Response(data, media_type="image/svg+xml", headers=_PICTURE)

    @router.get("/{id}/versions/{version}/score")
    def score(id: str, version: str) -> Response:
        return JSONResponse(engraved(id, version).layout)

    @router.get("/{id}/versions/{version}/score/{page}")
    def score_page(id: str, version: str, page: int) -> Response:
        pages = engraved(id, version).pages
        if not 0 <= page < len(pages):
            raise MissingError("The score has no such page.")
        return Response(pages[page], media_type="image/svg+xml", headers=_PICTURE)

    return router
