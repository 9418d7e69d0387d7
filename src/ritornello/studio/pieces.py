"""Pieces in the library: keeping one, showing it, its score, and its downloads."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Response
from fastapi.responses import JSONResponse

from ritornello.analysis.barring import in_true_bars
from ritornello.corpus import file_to_pieces
from ritornello.errors import RitornelloError
from ritornello.files import write_whole
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.keys import estimate_key
from ritornello.music.piece import Piece
from ritornello.render.audio import piece_to_audio
from ritornello.render.score import piece_to_musicxml
from ritornello.studio.drawing import piece_to_json, piece_to_sketch
from ritornello.studio.engraving import Engraving, engrave
from ritornello.studio.entries import LONGEST_NAME, Origin, PieceEntry
from ritornello.studio.library import MissingError, Shelf

MOST_NOTES = 200_000
_MUSIC, _SKETCH = "piece.mid", "sketch.svg"
_MEDIA_TYPES = {
    "mid": "audio/midi",
    "wav": "audio/wav",
    "mp3": "audio/mpeg",
    "flac": "audio/flac",
    "musicxml": "application/vnd.recordare.musicxml+xml",
}
# A picture that is opened by its own address may style itself and nothing more.
_PICTURE = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
}


class Pieces:
    def __init__(self, shelf: Shelf[PieceEntry]) -> None:
        self.shelf = shelf

    def keep(self, music: Piece | bytes, name: str, kind: Origin, **about: Any) -> dict[str, Any]:
        """Add a piece, or a MIDI file byte for byte, and return it as `shown` does."""
        data = music if isinstance(music, bytes) else piece_to_bytes(music)
        piece = _barred(data)
        with self.shelf.adding() as id:
            write_whole(self.shelf.folder(id) / _MUSIC, data)
            write_whole(self.shelf.folder(id) / _SKETCH, piece_to_sketch(piece))
            entry = PieceEntry(
                id=id,
                name=name[:LONGEST_NAME].strip() or "Untitled",
                kind=kind,
                **_facts(piece),
                **about,
            )
            return self.shelf.put(entry).model_dump() | piece_to_json(piece)

    def read(self, id: str) -> Piece:
        """The piece under its name in the library, and in its true bars."""
        name = self.shelf.get(id).name
        return _barred(self.file(id, _MUSIC)).replace(title=name)

    def stored(self, id: str) -> Piece:
        return bytes_to_piece(self.file(id, _MUSIC))

    def shown(self, id: str) -> dict[str, Any]:
        piece = self.read(id)
        return self.shelf.get(id).model_dump() | _facts(piece) | piece_to_json(piece)

    def file(self, id: str, name: str) -> bytes:
        self.shelf.get(id)
        return (self.shelf.folder(id) / name).read_bytes()


def as_midi(data: bytes, piece: Piece) -> bytes:
    """What the library keeps of a file: MIDI byte for byte, and a score turned into MIDI."""
    return data if b"MThd" in data[:1024] else piece_to_bytes(piece)


@lru_cache(maxsize=8)
def _barred(midi: bytes) -> Piece:
    """The roll and the score get this one piece, whose bars are those that an edit counts."""
    piece = bytes_to_piece(midi)
    if len(piece.notes) > MOST_NOTES:
        raise RitornelloError(
            f"It has {len(piece.notes):,} notes, and the studio shows up to {MOST_NOTES:,}. "
            "Make it shorter, or use the command line."
        )
    try:
        return in_true_bars(piece)
    except RitornelloError as error:
        return piece.replace(remarks=(*piece.remarks, str(error)))


def _facts(piece: Piece) -> dict[str, Any]:
    return {
        "key": str(piece.keys[0].key if piece.keys else estimate_key(piece.notes)),
        "meter": str(piece.bars.meters[0]),
        "tempo": round(piece.usual_bpm(piece.notes)),
        "bars": piece.bars.count,
        "seconds": piece.seconds,
    }


def routes(pieces: Pieces) -> APIRouter:
    router = APIRouter(prefix="/pieces")

    @lru_cache(maxsize=8)
    def engraved(id: str) -> Engraving:
        return engrave(pieces.read(id))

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
            return JSONResponse(pieces.keep(as_midi(data, piece), piece.file_name, "file"))
        except RitornelloError as error:
            raise RitornelloError(f"Cannot open {name[:LONGEST_NAME]}. {error}") from error

    @router.get("/{id}")
    def show(id: str) -> Response:
        return JSONResponse(pieces.shown(id))

    @router.get("/{id}/sketch")
    def sketch(id: str) -> Response:
        return Response(pieces.file(id, _SKETCH), media_type="image/svg+xml", headers=_PICTURE)

    @router.get("/{id}/score")
    def score(id: str) -> Response:
        return JSONResponse(engraved(id).layout)

    @router.get("/{id}/score/{page}")
    def score_page(id: str, page: int) -> Response:
        pages = engraved(id).pages
        if not 0 <= page < len(pages):
            raise MissingError("The score has no such page.")
        return Response(pages[page], media_type="image/svg+xml", headers=_PICTURE)

    @router.get("/{id}/download/{form}")
    def download(id: str, form: Literal["mid", "wav", "mp3", "flac", "musicxml"]) -> Response:
        if form == "mid":
            data = pieces.file(id, _MUSIC)
        elif form == "musicxml":
            data = piece_to_musicxml(pieces.read(id))
        else:
            data = piece_to_audio(pieces.read(id), f".{form}")
        stem = re.sub(r'[\x00-\x20\\/:*?"<>|]+', " ", pieces.shelf.get(id).name).strip(" .")
        disposition = f"attachment; filename*=UTF-8''{quote(stem or 'piece')}.{form}"
        return Response(
            data, media_type=_MEDIA_TYPES[form], headers={"Content-Disposition": disposition}
        )

    return router
