"""The rounds in which a composer and a critic take turns.

The composer plays some pieces; the critic says which moments gave them away, and
then learns from them; the composer learns from what the critic said, and from real music.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast
from warnings import warn

import numpy as np

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.evaluation.excerpts import EXCERPT_BARS, list_cuts, usual_meters
from ritornello.models.base import Model
from ritornello.models.options import DEFAULT_MINUTES, Lesson
from ritornello.models.theme.model import ThemeModel
from ritornello.models.training import is_first_process
from ritornello.music.piece import Piece
from ritornello.progress import Update
from ritornello.reciprocal.critic import Critic

MOST_ROUNDS = 100
FEWEST_PIECES = 8
TAKES, TAKE_BARS = 32, 64
CRITIC_STEPS = 30  # in a turn
HEAD_START_TURNS, HEAD_START_STEPS = 3, 300
MOST_LOSS = 0.05
"""The rounds may cost this share of the bits per note on held-out music. More is a collapse."""


def check_rounds(family: type[Model], lesson: Lesson, rounds: int) -> None:
    """Refuse, before any learning, what `train_reciprocally` could not do."""
    if not 0 <= rounds <= MOST_ROUNDS:
        raise RitornelloError(f"rounds is {rounds}. Give a value from 0 to {MOST_ROUNDS}.")
    if family is not ThemeModel:
        raise RitornelloError(
            f"The {family.family} family cannot train in rounds. Use a theme model."
        )
    if len({cut.piece for cut in list_cuts(lesson.pieces)}) < FEWEST_PIECES:
        raise RitornelloError(
            f"A judge needs at least {FEWEST_PIECES} pieces of {EXCERPT_BARS} bars or more. "
            "Give more music, or train without rounds."
        )
    usual_meters(lesson.pieces)  # refuses music in meters that cannot be asked for


def train_reciprocally(
    model: Model,
    lesson: Lesson,
    rounds: int,
    *,
    real: Sequence[Piece] = (),
) -> Model:
    """The model after `rounds`, each with the lesson's budget. Ctrl-C keeps the rounds done.

    The critic knows `real`, or
    else the lesson's pieces. `card.training["rounds"]` gets each round's figures.
    """
    if model.card.training.get("stopped") == "interrupted" or not is_first_process():
        return model
    try:
        lesson.progress(Update("Training the critic", 0, 1))
        contest = _Contest(cast(ThemeModel, model), lesson, rounds, real or lesson.pieces)
        for number in range(rounds):
            practised = contest.round(number)
            if not practised.card.training["valid_loss"] <= (1 + MOST_LOSS) * contest.first_loss:
                warn(
                    f"Round {number + 1} led away from real music, so the rounds end before it.",
                    RitornelloWarning,
                    stacklevel=2,
                )
                break
            model = practised
            if lesson.on_best:
                lesson.on_best(model)
    except KeyboardInterrupt:
        model.card = replace(model.card, training={**model.card.training, "stopped": "interrupted"})
    return model


class _Contest:
    def __init__(
        self,
        model: ThemeModel,
        lesson: Lesson,
        rounds: int,
        real: Sequence[Piece],
    ) -> None:
        self.model, self.lesson, self.rounds = model, lesson, rounds
        self.meters, self.random = usual_meters(real), np.random.default_rng(lesson.seed)
        self.composer, self.critic = model.practice(lesson), Critic(real, lesson.seed)
        self.first_loss = self.composer.result()[0]
        for turn in range(HEAD_START_TURNS):
            self.critic.hear(self._play())
            self.critic.learn(HEAD_START_STEPS // HEAD_START_TURNS)
            lesson.progress(Update("Training the critic", turn + 1, HEAD_START_TURNS))

    def round(self, number: int) -> ThemeModel:
        lesson, composer, critic = self.lesson, self.composer, self.critic
        minutes = lesson.minutes or (math.inf if lesson.steps else DEFAULT_MINUTES)
        began, first_step, share = time.monotonic(), composer.steps, 0.0
        areas = []
        while share < 1:
            pieces = self._play()
            composer.learn(list(map(critic.credit, pieces)), 1 - (number + share) / self.rounds)
            areas.append(critic.hear(pieces))
            critic.learn(CRITIC_STEPS)
            steps, seconds = composer.steps - first_step, time.monotonic() - began
            share = min(max(steps / (lesson.steps or math.inf), seconds / 60 / minutes), 1)
            note = f"round {number + 1} of {self.rounds}; the critic's AUC is {areas[-1]:.2f}"
            lesson.progress(Update("Practising", number + share, self.rounds, note))

        bits, weights = composer.result()
        figures = {
            "steps": composer.steps - first_step,
            "judge_auc": float(np.mean(areas)),
            "valid_loss": bits,
        }
        training = self.model.card.training
        rounds = [*training.get("rounds", []), figures]
        seconds = training["seconds"] + time.monotonic() - began
        self.model = self.model.with_weights(
            weights, {**training, "rounds": rounds, "valid_loss": bits, "seconds": seconds}
        )
        return self.model

    def _play(self) -> list[Piece]:
        return self.composer.play(self.random.choice(self.meters, TAKES).tolist(), TAKE_BARS)
