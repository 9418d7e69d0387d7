"""The training loop: spend a budget, validate, keep the best weights and a checkpoint."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import nn

from ritornello.errors import RitornelloWarning
from ritornello.models.base import Arrays
from ritornello.models.options import DEFAULT_MINUTES, Lesson
from ritornello.models.storage import damaged
from ritornello.models.training.hardware import Team, choose_device
from ritornello.models.training.learner import Course, Learner, section, weights_of
from ritornello.models.training.recipe import Check, Outcome
from ritornello.models.training.record import Record, identify, read_checkpoint, write_checkpoint
from ritornello.progress import Update

REPORT_SECONDS = 0.2
CHECKPOINT_SECONDS = 30


def train[Network: nn.Module, Result](
    course: Course[Network],
    lesson: Lesson,
    finish: Callable[[Outcome], Result],
    *,
    started: float | None = None,
) -> Result:
    """Train `course.network`, and return what `finish` makes of the best weights.

    The lesson gives the budget, seed, device, checkpoint and callbacks; `lesson.on_best` also
    gets what `finish` makes, so `finish` must leave `course.network` alone. The starting weights
    compete for best. Ctrl-C ends the run early, with a result. The minutes count from `started`,
    a reading of `time.monotonic`, so that a family can include its preparation.
    """
    team = Team(choose_device(lesson.device))
    with team.joined():
        run = _Run(course, lesson, finish, team, time.monotonic() if started is None else started)
        with run.learner.working():
            return run.to_the_end()


class _Run[Network: nn.Module, Result]:
    def __init__(
        self,
        course: Course[Network],
        lesson: Lesson,
        finish: Callable[[Outcome], Result],
        team: Team,
        started: float,
    ) -> None:
        self.lesson, self.recipe, self.finish, self.team = lesson, course.recipe, finish, team
        self.identity = identify(course, lesson)
        record = Record(lesson.seed, DEFAULT_MINUTES, None)
        state = {f"network/{name}": array for name, array in weights_of(course.network).items()}
        if lesson.resume and team.rank == 0:
            record, state = read_checkpoint(lesson.checkpoint, self.identity)
        if lesson.minutes or lesson.steps:
            record = replace(record, minutes=lesson.minutes, steps=lesson.steps)
        self.record, state = team.agree((record, state))
        self.learner = Learner(course, team, self.record.seed)
        try:
            self.learner.restore(state)
        except (KeyError, RuntimeError, ValueError) as error:
            raise damaged(str(lesson.checkpoint)) from error
        self.best: Arrays = section(state, "best")
        self.started = started - self.record.seconds
        self.reported = self.saved = -math.inf
        self.save_interval: float = CHECKPOINT_SECONDS
        self.losses = torch.zeros(2, device=team.device)  # the sum and count of finite losses

    def to_the_end(self) -> Result:
        if not self.record.history:
            self._check()
            self._save()
        try:
            stopped = self._learn()
        except KeyboardInterrupt:
            stopped = "interrupted"
        if self.record.step > self.record.history[-1].step:
            self._check()
        self._save()
        return self.finish(self._outcome(stopped))

    def _learn(self) -> str:
        record = self.record
        # Even if preparation took the whole budget, the network gets one step.
        while (share := self.team.agree(record.share)) < 1 or record.step == 0:
            loss = self.learner.step(record.step, self.recipe.rate_at(share))
            self.losses += torch.stack([loss.nan_to_num(0, 0, 0), loss.isfinite()])
            record.step += 1
            record.seconds = self._now()
            if self.team.agree(record.check_is_due(self.recipe)):
                self._check()
                if self.team.agree(record.has_stalled(self.recipe)):
                    return "no longer improving"
            if record.seconds > self.saved + self.save_interval:
                self._save()
            if record.seconds > self.reported + REPORT_SECONDS:
                self._report()
        return "budget"

    def _now(self) -> float:
        return time.monotonic() - self.started

    def _check(self) -> None:
        record = self.record
        total, count = self.losses.tolist()
        self.losses.zero_()
        before = self._now()
        loss, weights = self.learner.validate()
        if not math.isfinite(loss) or (record.history and not count):
            warnings.warn(
                "The loss is not a number; the best weights so far are kept. "
                "Lower the learning rate.",
                RitornelloWarning,
                stacklevel=2,
            )
        valid_loss = float(loss) if math.isfinite(loss) else None
        check = Check(record.step, round(before, 2), total / count if count else None, valid_loss)
        improved = replace(record, history=[*record.history, check]).best is check
        if improved:
            self.best = weights
        record.history.append(check)
        record.check_seconds = self._now() - before
        if improved and record.step and self.lesson.on_best and self.team.rank == 0:
            self.lesson.on_best(self.finish(self._outcome("not yet")))

    def _save(self) -> None:
        before = self._now()
        if self.lesson.checkpoint and self.team.rank == 0:
            best = {f"best/{name}": array for name, array in self.best.items()}
            write_checkpoint(
                self.lesson.checkpoint, self.identity, self.record, self.learner.state() | best
            )
        self.saved = self.record.seconds
        # A large network is saved less often, so that saving takes a hundredth of the time.
        self.save_interval = CHECKPOINT_SECONDS * max(1, 100 * (self._now() - before) / 30)

    def _report(self) -> None:
        record = self.record
        self.reported, last = record.seconds, record.history[-1]
        if self.team.rank == 0:
            self.lesson.progress(Update("Learning", record.share, 1, record.verdict, *last[2:]))

    def _outcome(self, stopped: str) -> Outcome:
        record = self.record
        return Outcome(
            self.best,
            {
                "seed": record.seed,
                "steps": record.step,
                "seconds": round(self._now(), 2),
                "device": self.team.device.type,
                "stopped": stopped,
                "best_step": record.best.step,
                "valid_loss": record.best.valid_loss,
                "history": [list(check) for check in record.history],
            },
        )
