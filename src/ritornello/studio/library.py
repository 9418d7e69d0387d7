"""What the studio keeps on disk.

Each thing is a folder with a random name, and exists once its `entry.json` does, which is written
last. There is no index, so a kill leaves nothing half-made and two studios need no lock.
"""

import json
import os
import re
import secrets
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

from platformdirs import user_data_path
from pydantic import ValidationError

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import write_whole
from ritornello.studio.entries import Entry, FolderEntry, PieceEntry, StyleEntry, TestEntry

FORMAT_VERSION = 1
TRASH_DAYS = 30
_DAY = 86_400
_ENTRY = "entry.json"
_ID = re.compile(r"[0-9a-f]{16}-[0-9a-f]{6}")

Kind = TypeVar("Kind", bound=Entry)


class MissingError(RitornelloError):
    """Nothing in the library has that id."""


def default_folder() -> Path:
    return Path(os.environ.get("RITORNELLO_LIBRARY") or user_data_path("ritornello") / "library")


def new_id() -> str:
    """Ids sort by age."""
    return f"{time.time_ns():016x}-{secrets.token_hex(3)}"


class Shelf(Generic[Kind]):
    """All the things of one kind."""

    def __init__(self, root: Path, noun: str, kind: type[Kind]) -> None:
        self.noun, self.kind, self._changing = noun, kind, Lock()
        self.place, self.trash = root / f"{noun}s", root / "trash" / f"{noun}s"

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
        write_whole(self.folder(entry.id) / _ENTRY, entry.model_dump_json().encode())
        return entry

    def get(self, id: str) -> Kind:
        path = self.folder(id) / _ENTRY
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

    def change(self, id: str, changes: dict[str, Any]) -> Kind:
        with self._changing:  # a click on the star also commits a name that was being typed
            return self.put(self.get(id).model_copy(update=changes))

    def discard(self, id: str) -> None:
        folder = self.folder(id)
        if not folder.is_dir():
            raise self._missing()
        self.trash.mkdir(parents=True, exist_ok=True)
        # A style that was deleted while it was being learned comes back, and may be deleted again.
        shutil.rmtree(self.trash / id, ignore_errors=True)
        os.utime(folder)
        folder.rename(self.trash / id)

    def restore(self, id: str) -> Kind:
        with suppress(FileNotFoundError):
            (self.trash / self.folder(id).name).rename(self.folder(id))
        return self.get(id)

    def tidy(self) -> None:
        """Empty old trash, and discard what a kill left unfinished."""
        for folder in _folders_in(self.trash):
            with suppress(OSError):
                if _age(folder) > TRASH_DAYS * _DAY:
                    shutil.rmtree(folder)
        for folder in _folders_in(self.place):
            with suppress(OSError, MissingError):
                if not (folder / _ENTRY).exists() and _age(folder) > _DAY:
                    self.discard(folder.name)

    def _missing(self) -> MissingError:
        return MissingError(f"That {self.noun} is not in the library. It may have been deleted.")


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._check_format()
        self.pieces = Shelf(self.root, "piece", PieceEntry)
        self.styles = Shelf(self.root, "style", StyleEntry)
        self.folders = Shelf(self.root, "folder", FolderEntry)
        self.tests = Shelf(self.root, "test", TestEntry)
        self.shelves: list[Shelf[Any]] = [self.pieces, self.styles, self.folders, self.tests]

    def _check_format(self) -> None:
        path = self.root / "library.json"
        if not path.exists():
            write_whole(path, json.dumps({"format": FORMAT_VERSION}).encode())
        try:
            is_newer = json.loads(path.read_bytes())["format"] > FORMAT_VERSION
        except (KeyError, TypeError, ValueError) as error:
            raise RitornelloError(
                f"{path} is damaged. Delete that one file; the pieces and styles are intact."
            ) from error
        if is_newer:
            raise RitornelloError(
                f"The library {self.root} comes from a newer Ritornello. "
                "Upgrade, or choose another with --library."
            )


def _folders_in(place: Path) -> list[Path]:
    return [path for path in place.glob("*") if _ID.fullmatch(path.name)]


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
