"""How long work tells a front end where it stands."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Update:
    """One report. `done` counts toward `total`; `note` is a few plain words for the user."""

    stage: str
    done: float
    total: float
    note: str = ""
    train_loss: float | None = None
    valid_loss: float | None = None


Progress = Callable[[Update], None]
"""Called from the working thread. Raising `KeyboardInterrupt` in it stops work as Ctrl-C does."""


def silent(update: Update) -> None:
    """Report nothing."""
