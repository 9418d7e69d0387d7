"""Pieces in the library, each with every version that it has had."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ritornello.analysis.barring import in_true_bars
from ritornello.errors import RitornelloError
from ritornello.files import write_whole
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.piece import Piece
from ritornello.studio.drawing import piece_to_json, piece_to_sketch
from ritornello.studio.entries import LONGEST_NAME, Origin, PieceEntry, VersionEntry
from ritornello.studio.shelf import Shelf, versions_of

MOST_NOTES = 200_000
MUSIC, SKETCH = "piece.mid", "sketch.svg"


class Pieces:
    def __init__(self, shelf: Shelf[PieceEntry]) -> None:
        self.shelf = shelf

    def add(self, music: Piece | bytes, name: str, kind: Origin, **about: Any) -> dict[str, Any]:
        """Keep a piece, or a MIDI file byte for byte, and return it as `opened` does."""
        name = name[:LONGEST_NAME].strip() or "Untitled"
        with self.shelf.adding() as id:
            version = self._write(id, music, name=name, kind=kind, **about)
            self.shelf.put(PieceEntry(id=id, name=name, kind=kind, version=version))
        return self.opened(id)

    def revise(self, id: str, parent: str, music: Piece, **about: Any) -> dict[str, Any]:
        """Add a version, and go to it."""
        with self.shelf.changing:
            name = self.shelf.get(id).name
            about = (
                self.version(id, parent).model_dump(include={"key", "tempo", "is_harmonized"})
                | about
            )
            version = self._write(id, music, name=name, kind="edit", parent=parent, **about)
            self.shelf.change(id, {"version": version, "undone": []})
        return self.opened(id)

    def go_to(self, id: str, version: str) -> PieceEntry:
        """Make this version the piece's. Redo leads back from it, if it is an earlier one."""
        with self.shelf.changing:
            entry, undone = self.shelf.get(id), list[str]()
            self.version(id, version)
            step: str | None = [*entry.undone, entry.version][0]
            while step not in (version, None):
                undone.append(step)
                step = self.version(id, step).parent
            return self.shelf.change(id, {"version": version, "undone": undone if step else []})

    def numbered(self, name: str) -> str:
        """The name with the next number that no piece has."""
        pattern = re.compile(re.escape(name) + r", No\. (\d+)")
        found = (pattern.fullmatch(entry.name) for entry in self.shelf.newest_first())
        return f"{name}, No. {1 + max((int(match[1]) for match in found if match), default=0)}"

    def listed(self) -> list[dict[str, Any]]:
        summaries = []
        for entry in self.shelf.newest_first():
            with suppress(RitornelloError):  # it was deleted just now, or is damaged
                summaries.append(self.summary(entry))
        return summaries

    def summary(self, entry: PieceEntry) -> dict[str, Any]:
        versions = versions_of(self.shelf, entry.id)
        return versions.get(entry.version).summary() | entry.summary() | {"versions": len(versions)}

    def opened(self, id: str) -> dict[str, Any]:
        """The `piece` as it is listed, and the `music` of its version."""
        entry = self.shelf.get(id)
        return {"piece": self.summary(entry), "music": self.music(id, entry.version)}

    def history(self, id: str) -> list[VersionEntry]:
        """The oldest first."""
        self.shelf.get(id)
        return versions_of(self.shelf, id).newest_first()[::-1]

    def version(self, id: str, version: str) -> VersionEntry:
        self.shelf.get(id)
        return versions_of(self.shelf, id).get(version)

    def music(self, id: str, version: str) -> dict[str, Any]:
        entry, piece = self.version(id, version), _barred(self.file(id, version, MUSIC))
        drawn = piece_to_json(piece, entry.is_harmonized)
        return entry.summary() | _facts(piece) | drawn

    def read(self, id: str, version: str) -> Piece:
        """In its true bars, and under its name in the library."""
        return _barred(self.file(id, version, MUSIC)).replace(title=self.shelf.get(id).name)

    def stored(self, id: str, version: str) -> Piece:
        return bytes_to_piece(self.file(id, version, MUSIC))

    def file(self, id: str, version: str, name: str) -> bytes:
        self.version(id, version)
        return (versions_of(self.shelf, id).folder(version) / name).read_bytes()

    def _write(self, id: str, music: Piece | bytes, **about: Any) -> str:
        data = music if isinstance(music, bytes) else piece_to_bytes(music)
        piece, versions = _barred(data), versions_of(self.shelf, id)
        about.setdefault("key", str(piece.key) if len(piece.notes) else "")
        about.setdefault("tempo", round(piece.usual_bpm(piece.notes + piece.drums)))
        with versions.adding() as version:
            write_whole(versions.folder(version) / MUSIC, data)
            write_whole(versions.folder(version) / SKETCH, piece_to_sketch(piece))
            return versions.put(VersionEntry(id=version, **_facts(piece) | about)).id


def as_midi(data: bytes, piece: Piece) -> bytes:
    """What the library keeps of a file: MIDI byte for byte, and a score turned into MIDI."""
    return data if b"MThd" in data[:1024] else piece_to_bytes(piece)


@lru_cache(maxsize=8)
def _barred(midi: bytes) -> Piece:
    """The roll and the score get this one piece, whose bars are those that an edit counts."""
    piece = bytes_to_piece(midi)
    if (count := len(piece.notes) + len(piece.drums)) > MOST_NOTES:
        raise RitornelloError(
            f"It has {count:,} notes, and the studio shows up to {MOST_NOTES:,}. "
            "Make it shorter, or use the command line."
        )
    try:
        return in_true_bars(piece)
    except RitornelloError as error:
        return piece.replace(remarks=(*piece.remarks, str(error)))


def _facts(piece: Piece) -> dict[str, Any]:
    return {
        "meter": str(piece.bars.meters[0]),
        "bars": piece.bars.count,
        "seconds": piece.seconds,
    }
