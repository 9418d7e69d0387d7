"""Starting, watching, stopping and cancelling a lesson. A studio gives one at a time."""

import multiprocessing
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from ritornello.errors import RitornelloError
from ritornello.progress import Update
from ritornello.studio.entries import Point
from ritornello.studio.learner import Teaching, learn
from ritornello.studio.library import Library, MissingError, new_id

_SAVING_SECONDS = 15


class Status(BaseModel):
    """`id` is that of the style, which is in the library if `has_style`."""

    id: str
    asked: Teaching
    state: Literal["learning", "stopping", "done", "cancelled", "failed"] = "learning"
    stage: str = "Starting"
    share: float = 0
    note: str = ""
    curve: list[Point] = []
    has_style: bool = False
    error: str = ""


class _Lesson:
    def __init__(self, library: Library, asked: Teaching, start: Path | None) -> None:
        self.library, self.status = library, Status(id=new_id(), asked=asked)
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        self._process = spawning.Process(
            target=learn, args=(library.root, self.status.id, asked, start, theirs), daemon=True
        )
        self._process.start()
        theirs.close()
        self._is_cancelled = False
        self.watcher = Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def stop(self) -> None:
        if self.status.state == "learning":
            self.status.state = "stopping"
            with suppress(OSError):
                self._pipe.send("stop")

    def cancel(self) -> None:
        self._is_cancelled = True
        self._process.kill()
        self.watcher.join()

    def _watch(self) -> None:
        status, styles = self.status, self.library.styles
        with suppress(EOFError, OSError), self._pipe:
            while True:
                if isinstance(news := self._pipe.recv(), Update):
                    self._note(news)
                else:
                    status.error = news
        self._process.join()
        if self._is_cancelled:
            shutil.rmtree(styles.folder(status.id), ignore_errors=True)
        elif self._process.exitcode:
            status.error = "The learning was cut short, perhaps for want of memory. Try less music."
        with suppress(RitornelloError):
            status.curve, status.has_style = styles.get(status.id).curve, True
        status.state = "failed" if status.error else "done" if status.has_style else "cancelled"

    def _note(self, update: Update) -> None:
        status = self.status
        status.stage, status.note = update.stage, update.note
        status.share = update.done / (update.total or 1)
        last = status.curve[-1].valid_loss if status.curve else None
        if update.valid_loss not in (None, last):
            seconds = 60 * status.asked.minutes * status.share
            status.curve.append(
                Point(seconds=seconds, train_loss=update.train_loss, valid_loss=update.valid_loss)
            )


class Teacher:
    def __init__(self, library: Library, theme_file: Path | None) -> None:
        self.library, self._theme_file = library, theme_file
        self._lesson: _Lesson | None = None
        self._lock = Lock()

    @property
    def status(self) -> Status | None:
        return self._lesson.status if self._lesson else None

    def start(self, asked: Teaching) -> Status:
        self.library.folders.get(asked.folder)
        start = self._theme_file if asked.options()["family"] == "theme" else None
        with self._lock:
            if self._lesson and self._lesson.watcher.is_alive():
                raise RitornelloError("Another style is being learned. Wait for it, or stop it.")
            self._lesson = _Lesson(self.library, asked, start)
            return self._lesson.status

    def running(self) -> _Lesson:
        if not self._lesson or not self._lesson.watcher.is_alive():
            raise MissingError("No style is being learned just now.")
        return self._lesson

    def close(self) -> None:
        """Keep what has been learned so far."""
        with suppress(MissingError):
            lesson = self.running()
            lesson.stop()
            lesson.watcher.join(_SAVING_SECONDS)


def routes(teacher: Teacher) -> APIRouter:
    router = APIRouter(prefix="/lesson")

    @router.get("")
    def status() -> Status | None:
        return teacher.status

    @router.post("")
    def start(asked: Teaching) -> Status:
        return teacher.start(asked)

    @router.post("/stop")
    def stop() -> Status | None:
        teacher.running().stop()
        return teacher.status

    @router.post("/cancel")
    def cancel() -> Status | None:
        teacher.running().cancel()
        return teacher.status

    return router
