"""All that commands print. Results go to standard output; everything else to standard error."""

import errno
import io
import json
import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TextIO

lazy from rich import progress
lazy from rich.cells import cell_len
lazy from rich.console import Console

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.progress import Progress, Update

INTERRUPTED = 130
_QUIET_SECONDS = 2
_LOG_SECONDS = 10


def say(text: str = "") -> None:
    _print(text, sys.stdout)


def tell(text: str) -> None:
    """A line about the work, as against its result."""
    _print(text, sys.stderr)


def print_json(value: object) -> None:
    """Strict JSON: a figure that is not a number becomes null."""
    loose = json.dumps(value, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    say(json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=1))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Plain aligned columns, which survive a pipe and any console. No cell is ever cut."""
    lines = [[_harmless(str(cell)) for cell in row] for row in [header, *rows] if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        say("  ".join(cells).rstrip())


def count_of(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def clock(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    minutes, rest = divmod(rest, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _logger()
        return
    with progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("Starting", total=None, note="")

        def show(update: Update) -> None:
            if update.stage != bar.tasks[0].description:
                bar.reset(task, description=update.stage, note="")
            note = _harmless(_note(update))[-60:]
            bar.update(task, completed=update.done, total=update.total, note=note)

        yield show


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn warnings into lines, and whatever a user can cause into a line and an exit status."""

    tell_once = cache(tell)

    def show(message: Warning | str, *where: Any, **unused: Any) -> None:
        tell_once(f"Warning: {message}")

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(action="default", category=RitornelloWarning):
        warnings.showwarning = show
        try:
            yield
        except (RitornelloError, OSError) as error:
            tell(f"Error: {error}")
            sys.exit(1)
        except MemoryError:
            tell("Error: Memory ran out. Use less music, fewer bars or a smaller model.")
            sys.exit(1)


def _print(text: str, stream: TextIO) -> None:
    """A reader that has left, as `head` does, must not cost the files that are still to come."""
    try:
        print(_harmless(text), file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _logger() -> Progress:
    stage, due = "", 0.0

    def log(update: Update) -> None:
        nonlocal stage, due
        now = time.monotonic()
        if update.stage != stage:
            # Learning is always long, and has a silent start that needs explaining.
            stage, due = update.stage, now + _QUIET_SECONDS * (update.stage != "Learning")
        if now >= due:
            due = now + _LOG_SECONDS
            tell(f"{stage} {update.done / (update.total or 1):.0%}  {_note(update)}".rstrip())

    return log


def _note(update: Update) -> str:
    loss = "" if update.valid_loss is None else f" (held-out loss {update.valid_loss:.3f})"
    return update.note + loss


def _harmless(text: str) -> str:
    """Names come from strangers' files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter.isspace() else "?" for letter in text)
