"""Teaching a style: at once, or in a lesson that can be watched, stopped and cancelled."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ritornello.errors import RitornelloError
from ritornello.models import check_can_learn
from ritornello.progress import Progress, Update
from ritornello.studio import workers
from ritornello.studio.entries import Point
from ritornello.studio.learner import Teaching, learn, take_style
from ritornello.studio.library import Library
from ritornello.studio.shelf import MissingError, new_id
from ritornello.studio.streaming import streamed

_SAVING_SECONDS = 15
State = Literal["learning", "stopping", "done", "cancelled", "failed"]


class Status(BaseModel):
    """`id` is that of the style, which is in the library from the time that it first improves."""

    id: str
    asked: Teaching
    state: State = "learning"
    stage: str = "Starting"
    share: float = 0
    note: str = ""
    curve: list[Point] = []
    error: str = ""


class _Lesson:
    def __init__(self, library: Library, asked: Teaching, start: Path | None) -> None:
        self.library, self.status = library, Status(id=new_id(), asked=asked)
        self._process, self._pipe = workers.spawn(learn, library.root, self.status.id, asked, start)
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
            with suppress(MissingError):
                styles.discard(status.id)
        elif self._process.exitcode:
            status.error = "The learning was cut short, perhaps for want of memory. Try less music."
        state: State = "cancelled"
        with suppress(RitornelloError):
            status.curve, state = styles.get(status.id).curve, "done"
        status.state = "failed" if status.error else state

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
    """A studio gives one lesson at a time."""

    def __init__(self, library: Library, theme_file: Path | None) -> None:
        self.library, self.theme_file = library, theme_file
        self._lesson: _Lesson | None = None
        self._lock = Lock()

    @property
    def status(self) -> Status | None:
        return self._lesson.status if self._lesson else None

    def start(self, asked: Teaching) -> Status:
        self.library.folders.get(asked.folder)
        check_can_learn(asked.options())
        start = self.theme_file if asked.options()["family"] == "theme" else None
        with self._lock:
            if self._lesson and self._lesson.watcher.is_alive():
                raise RitornelloError("Another style is being learned. Wait for it, or stop it.")
            self._lesson = _Lesson(self.library, asked, start)
            return self._lesson.status

    def running(self) -> _Lesson:
        if not self._lesson or not self._lesson.watcher.is_alive():
            raise MissingError("No style is being learned just now.")
        return self._lesson

    def cancel(self, id: str) -> bool:
        """Say whether this style was being learned. What it had learned goes to the trash."""
        with suppress(MissingError):
            if (lesson := self.running()).status.id == id:
                lesson.cancel()
                return True
        return False

    def close(self) -> None:
        """Keep what has been learned so far."""
        with suppress(MissingError):
            lesson = self.running()
            lesson.stop()
            lesson.watcher.join(_SAVING_SECONDS)


def routes(teacher: Teacher) -> APIRouter:
    router = APIRouter()

    @router.post("/folders/{id}/style")
    def at_once(id: str) -> Response:
        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            yield take_style(teacher.library, id, teacher.theme_file, progress).summary()

        return streamed(work)

    @router.post("/lesson")
    def start(asked: Teaching) -> Status:
        return teacher.start(asked)

    @router.post("/lesson/stop")
    def stop() -> None:
        teacher.running().stop()

    return router
