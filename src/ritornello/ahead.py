"""Work that starts before it is known to be wanted, and can be dropped."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Event, Thread

from ritornello.progress import Progress, Update, silent


class Ahead[Result]:
    """Runs `work` at once, in a thread that does not keep the program alive."""

    def __init__(self, work: Callable[[Progress], Result], progress: Progress = silent) -> None:
        self.future: Future[Result] = Future()
        self.progress = progress
        self._dropped = Event()
        Thread(target=self._run, args=(work,), daemon=True).start()

    def drop(self) -> None:
        """The work ends at its next report of progress, and the future is cancelled."""
        self._dropped.set()

    def _report(self, update: Update) -> None:
        if self._dropped.is_set():
            raise KeyboardInterrupt
        self.progress(update)

    def _run(self, work: Callable[[Progress], Result]) -> None:
        try:
            self.future.set_result(work(self._report))
        except KeyboardInterrupt:
            self.future.cancel()
        except Exception as error:
            self.future.set_exception(error)
