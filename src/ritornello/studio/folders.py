"""Folders of real music, for learning and for the listening test.

The files are numbered in one archive. Their names are only ever data.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from ritornello.corpus import MUSIC_ENDINGS, Corpus, file_to_pieces, read_corpus
from ritornello.errors import RitornelloError
from ritornello.files import replacing
from ritornello.midi import bytes_to_piece
from ritornello.midi.container import MOST_BYTES
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update
from ritornello.studio.entries import LONGEST_NAME, FolderEntry, ReadFile, SkippedFile
from ritornello.studio.pieces import as_midi
from ritornello.studio.shelf import Shelf

MOST_FILES = 10_000
MOST_NOTES = 20_000_000
_LONGEST_PATH = 500
_ARCHIVE = "music.zip"


def add_folder(shelf: Shelf[FolderEntry], files: Iterable[tuple[str, bytes]]) -> FolderEntry:
    """Keep what is usable. If nothing is, nothing is kept, and the entry has no id."""
    found: dict[str, tuple[Piece, bytes]] = {}
    skipped, tops, seen, notes = [], set(), set[str](), 0
    for given, data in files:
        name = given[:_LONGEST_PATH]
        tops.add(name.partition("/")[0] if "/" in name else "")
        if cause := _objection(given, data, name in seen):
            skipped.append(SkippedFile(name=name, cause=cause))
            continue
        seen.add(name)
        pieces, unread = file_to_pieces(data, given)
        skipped += [SkippedFile(name=label[:_LONGEST_PATH], cause=why) for label, why in unread]
        for label, piece in pieces.items():
            # A slash in a tune's title would pass for a subfolder.
            title = name + label[len(given) :][:LONGEST_NAME].replace("/", " ")
            found[title] = piece.replace(title=title), as_midi(data, piece)
            notes += len(piece.notes)
        if notes > MOST_NOTES:
            raise RitornelloError(f"The folder has over {MOST_NOTES:,} notes. Choose a part of it.")
    title = ", ".join(sorted(tops - {""}))[:LONGEST_NAME] or "My music"
    if not found:
        return FolderEntry(id="", name=title, read=[], skipped=skipped)

    corpus = read_corpus(piece for piece, _ in found.values())
    skipped += [SkippedFile(name=name, cause=cause) for name, cause in corpus.skipped]
    read = [
        ReadFile(
            name=piece.title,
            bars=piece.bars.count,
            notes=len(piece.notes),
            seconds=piece.seconds,
            remarks=list(piece.remarks),
        )
        for piece in corpus.pieces
    ]
    with shelf.adding() as id:
        with (
            replacing(shelf.folder(id) / _ARCHIVE) as scratch,
            ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for number, name in enumerate(corpus.names):
                archive.writestr(f"{number}.mid", found[name][1])
        return shelf.put(FolderEntry(id=id, name=title, read=read, skipped=skipped))


def _objection(name: str, data: bytes, is_repeated: bool) -> str:
    if PurePosixPath(name).suffix.lower() not in MUSIC_ENDINGS:
        return "It is not a MIDI, MusicXML or ABC file."
    if len(data) > MOST_BYTES:
        return f"It is larger than the studio's limit of {MOST_BYTES >> 20} MB."
    return "Another file has the same name. Rename one." if is_repeated else ""


def folder_corpus(shelf: Shelf[FolderEntry], id: str, progress: Progress) -> Corpus:
    """As if it were read from the user's disk: its subfolders and books are its styles."""
    names, pieces = [file.name for file in shelf.get(id).read], []
    try:
        with ZipFile(shelf.folder(id) / _ARCHIVE) as archive:
            for number, name in enumerate(names):
                progress(Update("Reading", number, len(names)))
                pieces.append(bytes_to_piece(archive.read(f"{number}.mid"), name))
    except (BadZipFile, KeyError, OSError) as error:
        raise RitornelloError(
            "The library's copy of this folder is damaged. Add it again."
        ) from error
    parents = [tuple(re.sub(r"(?i)\.abc#", "/", name).split("/")[:-1]) for name in names]
    has_one_root = len({parts[:1] for parts in parents}) == 1
    styles = tuple(tuple(filter(None, parts[has_one_root:])) for parts in parents)
    return Corpus(tuple(pieces), tuple(names), styles)


def routes(shelf: Shelf[FolderEntry]) -> APIRouter:
    router = APIRouter()

    @router.get("/folders/{id}")
    def report(id: str) -> FolderEntry:
        return shelf.get(id)

    @router.post("/folders")
    async def upload(request: Request) -> FolderEntry:
        """A form of `files`, and their `names` as JSON, since browsers alter a file's name."""
        async with request.form(max_files=MOST_FILES, max_part_size=2**23) as form:
            files = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
            names = None
            with suppress(TypeError, ValueError, RecursionError):
                listed = json.loads(str(form.get("names")))
                names = [str(name).encode(errors="replace").decode() for name in listed]
            if not files or names is None or len(names) != len(files):
                raise RitornelloError("No files arrived. Choose a folder that holds music.")
            contents = (file.file.read() for file in files)
            return await run_in_threadpool(add_folder, shelf, zip(names, contents, strict=True))

    return router
