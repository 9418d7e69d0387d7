"""What the studio keeps on disk: a shelf for each kind of thing."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ritornello.errors import RitornelloError
from ritornello.files import write_whole
from ritornello.studio.entries import FolderEntry, PieceEntry, StyleEntry, TestEntry
from ritornello.studio.migration import gathering_versions
from ritornello.studio.shelf import Shelf

FORMAT_VERSION = 2


def default_folder() -> Path:
    return Path(os.environ.get("RITORNELLO_LIBRARY") or user_data_path("ritornello") / "library")


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root = root.resolve()
        self._label = root / "library.json"
        self.pieces = Shelf(root / "repertoire", "piece", PieceEntry, self._touch)
        self.styles = Shelf(root / "styles", "style", StyleEntry, self._touch)
        self.folders = Shelf(root / "folders", "folder", FolderEntry, self._touch)
        self.tests = Shelf(root / "tests", "test", TestEntry, self._touch)
        self.shelves: list[Shelf[Any]] = [self.pieces, self.styles, self.folders, self.tests]
        if self._format() < FORMAT_VERSION:
            with gathering_versions(root / "pieces", self.pieces):
                write_whole(self._label, json.dumps({"format": FORMAT_VERSION}).encode())

    @property
    def revision(self) -> str:
        """Differs after any change, whichever process made it."""
        return str(self._label.stat().st_mtime_ns)

    def _touch(self) -> None:
        with suppress(OSError):
            os.utime(self._label, ns=(time.time_ns(),) * 2)

    def _format(self) -> int:
        if not self._label.exists():
            return 0
        try:
            found = int(json.loads(self._label.read_bytes())["format"])
        except (KeyError, TypeError, ValueError) as error:
            raise RitornelloError(
                f"{self._label} is damaged. Delete that one file; the pieces and styles are intact."
            ) from error
        if found > FORMAT_VERSION:
            raise RitornelloError(
                f"The library {self.root} comes from a newer Ritornello. "
                "Upgrade, or choose another with --library."
            )
        return found
