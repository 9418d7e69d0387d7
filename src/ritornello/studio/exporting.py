"""Downloads. MIDI comes at once; any other form is made by a worker, and then fetched."""

import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import Field

from ritornello.midi import piece_to_bytes
from ritornello.music.piece import Piece
from ritornello.progress import Progress
from ritornello.render import write
from ritornello.studio import workers
from ritornello.studio.composing import MOST_TAKES
from ritornello.studio.entries import Asked
from ritornello.studio.pieces import MUSIC, Pieces
from ritornello.studio.shelf import MissingError
from ritornello.studio.streaming import streamed
from ritornello.studio.strips import strip_alone, strip_at

_MOST_WAITING = 4
_LONGEST_STEM = 50  # letters, each of up to four bytes


class Export(Asked):
    pieces: Annotated[list[tuple[str, str]], Field(min_length=1, max_length=MOST_TAKES)]
    """The id and the version of each. Several share one file."""
    paper: Literal["a4", "letter"] = "a4"
    form: Literal["mid", "wav", "mp3", "flac", "ogg", "musicxml", "pdf", "abc"]
    stems: bool = False


def routes(pieces: Pieces) -> APIRouter:
    router = APIRouter()
    waiting: dict[str, tuple[TemporaryDirectory[str], Path]] = {}

    def file_stem(id: str, version: str, part: str = "") -> str:
        number = 1 + [entry.id for entry in pieces.history(id)].index(version)
        words = [
            pieces.shelf.get(id).name[:_LONGEST_STEM],
            f"version {number}" * (number > 1),
            part,
        ]
        stem = " - ".join(filter(None, words))
        return re.sub(r'[\x00-\x20\\/:*?"<>|]+', " ", stem).strip(" .") or "piece"

    @router.get("/pieces/{id}/versions/{version}/midi")
    def midi(id: str, version: str, strip: int | None = None) -> Response:
        data, part = pieces.file(id, version, MUSIC), ""
        if strip is not None:
            piece = pieces.read(id, version)
            chosen = strip_at(piece, strip)
            data, part = piece_to_bytes(strip_alone(piece, chosen)), chosen.name
        disposition = f"attachment; filename*=UTF-8''{quote(file_stem(id, version, part))}.mid"
        return Response(data, media_type="audio/midi", headers={"Content-Disposition": disposition})

    @router.post("/exports")
    def export(asked: Export) -> Response:
        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            music = [pieces.read(*source) for source in asked.pieces]
            stem = file_stem(*asked.pieces[0]) + " and others" * (len(music) > 1)
            folder, token = TemporaryDirectory(ignore_cleanup_errors=True), secrets.token_hex(8)
            path = Path(folder.name, f"{stem}.{asked.form}")
            waiting[token] = folder, workers.run(_write, music, path, asked, progress=progress)
            for stale in list(waiting)[:-_MOST_WAITING]:
                waiting.pop(stale)[0].cleanup()
            yield {"address": f"exports/{token}"}

        return streamed(work, goes_on=False)

    @router.get("/exports/{token}")
    def fetch(token: str) -> Response:
        if token not in waiting:
            raise MissingError("That download has expired. Ask for it again.")
        _, path = waiting[token]
        return FileResponse(path, filename=path.name)

    return router


def _write(music: list[Piece], path: Path, asked: Export, progress: Progress) -> Path:
    """Several files become one archive."""
    files = write(
        music if len(music) > 1 else music[0],
        path,
        stems=asked.stems,
        paper=asked.paper,
        progress=progress,
    )
    if len(files) == 1:
        return files[0]
    with ZipFile(path.with_suffix(".zip"), "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return path.with_suffix(".zip")
