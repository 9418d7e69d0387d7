"""Where a run stands: its budget, its validations, and the checkpoint that holds them."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ritornello.errors import RitornelloError
from ritornello.models.base import Arrays
from ritornello.models.options import Lesson
from ritornello.models.storage import Card, damaged, read_model, write_model
from ritornello.models.training.learner import Course
from ritornello.models.training.recipe import Check, Recipe

_FAMILY = "training checkpoint"
_FEWEST_STEPS_BETWEEN_CHECKS = 10
_FEWEST_CHECKS_TO_GIVE_UP = 3


@dataclass
class Record:
    """A run ends when `minutes` or `steps` are spent, whichever is first."""

    seed: int
    minutes: float | None
    steps: int | None
    step: int = 0
    seconds: float = 0.0
    check_seconds: float = 0.0
    history: list[Check] = field(default_factory=list)

    def share_at(self, step: int, seconds: float) -> float:
        """How much of the budget is spent. Time is kept back for the last validation."""
        by_time = (seconds + self.check_seconds) / (60 * (self.minutes or math.inf))
        return min(1.0, max(by_time, step / (self.steps or math.inf)))

    @property
    def share(self) -> float:
        return self.share_at(self.step, self.seconds)

    @property
    def best(self) -> Check:
        return min(self.history, key=lambda c: math.inf if c.valid_loss is None else c.valid_loss)

    @property
    def checks_since_best(self) -> int:
        return sum(check.step > self.best.step for check in self.history)

    @property
    def verdict(self) -> str:
        if len(self.history) < 2:
            return "starting"
        return ("still learning", "levelling off", "no longer improving")[
            min((self.checks_since_best + 1) // 2, 2)
        ]

    def check_is_due(self, recipe: Recipe) -> bool:
        last = self.history[-1]
        then = self.share_at(last.step, last.seconds)
        # Early checks come sooner: on little music the best weights come long before the end.
        gap = min(max(then, 1 / (8 * recipe.checks)), 1 / recipe.checks)
        affordable = self.check_seconds <= recipe.valid_share * (self.seconds - last.seconds)
        is_near_end = self.share_at(self.step, self.seconds + 3 * self.check_seconds) >= 1
        return (
            not is_near_end
            and self.share >= then + gap
            and self.step >= last.step + _FEWEST_STEPS_BETWEEN_CHECKS
            and (affordable or self.minutes is None)
        )

    def has_stalled(self, recipe: Recipe) -> bool:
        if recipe.patience_share is None or self.checks_since_best < _FEWEST_CHECKS_TO_GIVE_UP:
            return False
        last, best = (self.share_at(c.step, c.seconds) for c in (self.history[-1], self.best))
        return last - best >= recipe.patience_share


def identify(course: Course[Any], lesson: Lesson) -> str:
    """A digest of the settings and the music, which a resumed run must share."""
    shapes = {name: value.shape for name, value in course.network.state_dict().items()}
    described = [dict(course.settings), course.recipe.optimizer, course.recipe.averaging, shapes]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for piece in chain(lesson.pieces, lesson.valid):
        for column in (piece.notes.pitch, piece.notes.start, piece.notes.end):
            digest.update(column.tobytes())
    return digest.hexdigest()


def write_checkpoint(path: Path, identity: str, record: Record, arrays: Arrays) -> None:
    write_model(path, Card(_FAMILY, {"identity": identity}, training=asdict(record)), arrays)


def read_checkpoint(path: Path | None, identity: str) -> tuple[Record, Arrays]:
    if path is None or not path.is_file():
        raise RitornelloError(
            f"There is no checkpoint{f' at {path}' if path else ''} to resume from. "
            "Train without resuming."
        )
    card, arrays = read_model(path)
    if card.family != _FAMILY or card.settings != {"identity": identity}:
        raise RitornelloError(
            f"{path} is no checkpoint of this music with these settings. "
            "Resume with the music and settings that began it, or train without resuming."
        )
    try:
        record = Record(**card.training)
        record.history = [Check(*check) for check in record.history]
    except TypeError as error:
        raise damaged(path) from error
    return record, arrays
