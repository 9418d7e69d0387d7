"""Things of one kind on disk.

Each thing is a folder with a random name, and exists once its `entry.json` does, which is written
last. There is no index, so a kill leaves nothing half-made and two studios need no lock.
"""

import os
import re
import secrets
import shutil
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from pydantic import ValidationError

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import write_whole
from ritornello.studio.entries import Entry, PieceEntry, VersionEntry

TRASH_DAYS = 30
ENTRY = "entry.json"
_DAY = 86_400
_ID = re.compile(r"[0-9a-f]{16}-[0-9a-f]{6}")


class MissingError(RitornelloError):
    """Nothing in the library has that id."""


def new_id() -> str:
    """Ids sort by age."""
    return f"{time.time_ns():016x}-{secrets.token_hex(3)}"


class Shelf[Kind: Entry]:
    """All the things of one kind. `changing` is held from reading an entry to writing it."""

    def __init__(
        self, place: Path, noun: str, kind: type[Kind], on_change: Callable[[], None] = lambda: None
    ) -> None:
        self.noun, self.kind, self.changing = noun, kind, RLock()
        self.place, self.trash = place, place.parent / "trash" / place.name
        self._on_change = on_change

    def folder(self, id: str) -> Path:
        if not _ID.fullmatch(id):
            raise self._missing()
        return self.place / id

    @contextmanager
    def adding(self) -> Iterator[str]:
        """Yield a new id. If the block fails, whatever it wrote there is removed."""
        id = new_id()
        try:
            yield id
        except BaseException:
            shutil.rmtree(self.folder(id), ignore_errors=True)
            raise

    def put(self, entry: Kind) -> Kind:
        write_whole(self.folder(entry.id) / ENTRY, entry.model_dump_json().encode())
        self._on_change()
        return entry

    def __len__(self) -> int:
        return len(_folders_in(self.place))

    def get(self, id: str) -> Kind:
        path = self.folder(id) / ENTRY
        try:
            entry = self.kind.model_validate_json(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError) as error:
            raise self._missing() from error
        except (OSError, ValidationError) as error:
            raise RitornelloError(
                f"{path} is damaged or unreadable. Restore a copy; the files beside it are intact."
            ) from error
        entry.id = id
        return entry

    def newest_first(self) -> list[Kind]:
        entries = []
        for folder in sorted(_folders_in(self.place), reverse=True):
            try:
                entries.append(self.get(folder.name))
            except MissingError:
                continue
            except RitornelloError as error:
                warnings.warn(str(error), RitornelloWarning, stacklevel=2)
        return entries

    def discarded(self) -> list[tuple[Kind, float]]:
        """What is in the trash, and since when."""
        entries = Shelf(self.trash, self.noun, self.kind).newest_first()
        return [(entry, (self.trash / entry.id).stat().st_mtime) for entry in entries]

    def change(self, id: str, changes: dict[str, Any]) -> Kind:
        with self.changing:
            return self.put(self.get(id).model_copy(update=changes))

    def discard(self, id: str) -> None:
        folder = self.folder(id)
        with self.changing:
            if not folder.is_dir():
                raise self._missing()
            self.trash.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(self.trash / id, ignore_errors=True)
            os.utime(folder)
            folder.rename(self.trash / id)
        self._on_change()

    def restore(self, id: str) -> Kind:
        self.place.mkdir(exist_ok=True)
        with self.changing, suppress(FileNotFoundError):
            (self.trash / self.folder(id).name).rename(self.folder(id))
        self._on_change()
        return self.get(id)

    def tidy(self) -> None:
        """Empty old trash, and discard what a kill left unfinished."""
        for folder in _folders_in(self.trash):
            with suppress(OSError):
                if _age(folder) > TRASH_DAYS * _DAY:
                    shutil.rmtree(folder)
        for folder in _folders_in(self.place):
            with suppress(OSError, MissingError):
                if not (folder / ENTRY).exists() and _age(folder) > _DAY:
                    self.discard(folder.name)

    def _missing(self) -> MissingError:
        return MissingError(f"That {self.noun} is not in the library. It may have been deleted.")


def versions_of(pieces: Shelf[PieceEntry], id: str) -> Shelf[VersionEntry]:
    """They lie in the piece's folder, so they go to the trash with it, and come back with it."""
    return Shelf(pieces.folder(id) / "versions", "version", VersionEntry)


def _folders_in(place: Path) -> list[Path]:
    return [path for path in place.glob("*") if _ID.fullmatch(path.name)]


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
