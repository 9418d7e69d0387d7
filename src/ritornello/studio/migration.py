"""From a library of format 1, in which every version of a piece was a piece of its own."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ritornello.files import write_whole
from ritornello.studio.entries import PieceEntry, VersionEntry
from ritornello.studio.shelf import Shelf, versions_of


@contextmanager
def gathering_versions(place: Path, pieces: Shelf[PieceEntry]) -> Iterator[None]:
    """Copy each piece in `place` and its edits, deleted or not, into one of `pieces`.

    The old folders go only after the block, so whatever cuts this short, it can be done again.
    """
    old = Shelf(place, "piece", VersionEntry)
    live = {entry.id: entry for entry in old.newest_first()}
    entries = {entry.id: entry for entry, _ in old.discarded()} | live
    sources = {id: (old.place if id in live else old.trash) / id for id in entries}
    firsts: dict[str | None, str] = {}
    histories: dict[str, list[VersionEntry]] = defaultdict(list)
    for id, entry in sorted(entries.items()):
        firsts[id] = firsts.get(entry.parent, id)
        histories[firsts[id]].append(entry)
        entry.parent = entry.parent if entry.parent in entries else None
        entry.is_harmonized = entry.change == "Harmonized" or (
            entry.parent is not None and entries[entry.parent].is_harmonized
        )
    for id, history in histories.items():
        versions = versions_of(pieces, id)
        for entry in history:
            for file in sources[entry.id].glob("[!.]*"):
                write_whole(versions.folder(entry.id) / file.name, file.read_bytes())
            versions.put(entry)
        kept = [entry for entry in history if entry.id in live]
        first, last = history[0], (kept or history)[-1]
        starred = any(entry.starred for entry in kept or history)
        pieces.put(
            PieceEntry(
                id=id,
                name=last.name,
                made=first.made,
                starred=starred,
                kind=first.kind,
                version=last.id,
            )
        )
        if not kept:
            pieces.discard(id)
    yield
    for source in sources.values():
        shutil.rmtree(source, ignore_errors=True)
    for folder in (old.place, old.trash):
        with suppress(OSError):  # it holds something damaged, which stays
            folder.rmdir()
