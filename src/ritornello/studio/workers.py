"""Work in other processes. Engraving and synthesis hold Python's lock, and would stall requests."""

import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import Empty, SimpleQueue
from typing import Any

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.progress import Progress, Update, silent

Worker = tuple[BaseProcess, "Connection[Any, Any]"]
_MOST_IDLE = 2
_HEARTBEAT_SECONDS = 0.5
_idle: SimpleQueue[Worker] = SimpleQueue()


def spawn(target: Callable[..., None], *values: Any) -> Worker:
    """A process that gives way to composing and playing. `target` gets its end of a pipe last."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe()
    process = spawning.Process(target=_begin, args=(target, *values, theirs), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def run[Result](work: Callable[..., Result], *values: Any, progress: Progress = silent) -> Result:
    """`work(*values, progress)`, in an idle process or a new one. Interrupting it ends that."""
    process, pipe = worker = _take()
    try:
        pipe.send((work, values))
        news: Any = Update("Starting", 0, 0)
        while isinstance(news, Update):
            progress(news)
            if pipe.poll(_HEARTBEAT_SECONDS):
                news = pipe.recv()
    except BaseException as error:
        process.kill()
        if isinstance(error, EOFError | OSError):
            raise RitornelloError("The work was cut short, perhaps for want of memory.") from error
        raise
    if _idle.qsize() < _MOST_IDLE:
        _idle.put(worker)
    else:
        pipe.close()
    if isinstance(news, Exception):
        raise news
    result: Result = news
    return result


def _take() -> Worker:
    with suppress(Empty):
        while True:
            if (worker := _idle.get_nowait())[0].is_alive():
                return worker
    return spawn(_serve)


def _begin(target: Callable[..., None], *values: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the studio hears Ctrl-C, and passes it on
    if sys.platform != "win32":
        os.nice(5)
    warnings.simplefilter("ignore", RitornelloWarning)  # the page shows a piece's remarks
    multiprocessing.current_process().daemon = False  # or it could start no process of its own
    target(*values)


def _serve(studio: Connection[Any, Any]) -> None:
    with suppress(EOFError, OSError):
        while True:
            work, values = studio.recv()
            try:
                result = work(*values, studio.send)
            except RitornelloError as error:
                result = error
            except Exception:
                result = RuntimeError(traceback.format_exc())
            studio.send(result)
