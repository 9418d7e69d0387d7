"""Reciprocal training: a composer and a judge improve each other in rounds.

In each round a new judge learns from all that the composer has written so far. It then picks its
favourites among pieces that it has not heard, and the composer adapts to those and to real music.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol, Self, cast
from warnings import warn

import numpy as np

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.evaluation.excerpts import EXCERPT_BARS, compose_like, list_cuts
from ritornello.evaluation.judge import judge_pieces
from ritornello.evaluation.judge.training import train_judge
from ritornello.models.base import Model
from ritornello.models.options import Lesson
from ritornello.models.training import hold_out
from ritornello.music.piece import Piece

MOST_ROUNDS = 100
FEWEST_PIECES = 8
TAKE_BARS = 32
FEWEST_TAKES, MOST_TAKES = 64, 400
FAVOURITE_SHARE = 0.25


class _Adaptable(Protocol):
    def adapt(self, lesson: Lesson) -> Self: ...


def check_rounds(family: type[Model], lesson: Lesson, rounds: int) -> None:
    """Refuse, before any learning, what `train_reciprocally` could not do."""
    if not 0 <= rounds <= MOST_ROUNDS:
        raise RitornelloError(f"rounds is {rounds}. Give a value from 0 to {MOST_ROUNDS}.")
    if not hasattr(family, "adapt"):
        raise RitornelloError(
            f"The {family.family} family cannot train in rounds. Use a theme model."
        )
    if len({cut.piece for cut in list_cuts(lesson.pieces)}) < FEWEST_PIECES:
        raise RitornelloError(
            f"A judge needs at least {FEWEST_PIECES} pieces of {EXCERPT_BARS} bars or more. "
            "Give more music, or train without rounds."
        )


def train_reciprocally(
    model: Model,
    lesson: Lesson,
    rounds: int,
    *,
    compose: Callable[..., list[Piece]] = compose_like,
) -> Model:
    """The model after `rounds`, each with the lesson's budget. Ctrl-C keeps the rounds done.

    `card.training["rounds"]` gets each round's judge's AUC and its scores.
    """
    heard: list[Piece] = []
    takes = int(np.clip(len(list_cuts(lesson.pieces)) // 4, FEWEST_TAKES, MOST_TAKES))
    for number in range(rounds):
        if model.card.training.get("stopped") == "interrupted":
            break
        seed = int(np.random.default_rng([lesson.seed, number]).integers(2**40))
        try:
            new = compose(
                model, lesson.pieces, 2 * takes, bars=TAKE_BARS, seed=seed, progress=lesson.progress
            )
            model = _round(model, replace(lesson, seed=seed), heard + new[::2], new[1::2])
        except KeyboardInterrupt:
            return _noting(model, stopped="interrupted")
        except RitornelloError as error:
            warn(f"Round {number + 1} was left out. {error}", RitornelloWarning, stacklevel=2)
            break
        heard += new
        if lesson.on_best:
            lesson.on_best(model)
    return model


def _round(model: Model, lesson: Lesson, heard: Sequence[Piece], unheard: Sequence[Piece]) -> Model:
    judge = train_judge(
        lesson.pieces, heard, seed=lesson.seed, device=lesson.device, progress=lesson.progress
    )
    if judge.card.training["stopped"] == "interrupted":
        raise KeyboardInterrupt
    verdicts = judge_pieces(unheard, against=model.passages, judge=judge, progress=lesson.progress)
    ranked = sorted(range(len(unheard)), key=lambda take: verdicts[take].merit, reverse=True)
    best = [i for i in ranked[: int(FAVOURITE_SHARE * len(ranked))] if not verdicts[i].fault]
    if len(best) < 2:
        raise RitornelloError("Nearly all of the model's pieces loop or copy. Train it longer.")
    adapted = cast(Model, cast(_Adaptable, model).adapt(_mixed(lesson, [unheard[i] for i in best])))
    figures = {
        "judge_auc": judge.card.training["auc"],
        "mean_score": float(np.mean([verdict.score or 0 for verdict in verdicts])),
        "favourites_score": float(np.mean([verdicts[i].score or 0 for i in best])),
        "best_step": adapted.card.training["best_step"],
    }
    # The favourites are the model's own, so they are neither music to credit nor to guard.
    stopped = adapted.card.training["stopped"]
    adapted.passages = model.passages
    trained_on = {**model.card.trained_on, "styles": list(adapted.styles)}
    adapted.card = replace(adapted.card, trained_on=trained_on, training=model.card.training)
    return _noting(
        adapted, rounds=[*model.card.training.get("rounds", []), figures], stopped=stopped
    )


def _mixed(lesson: Lesson, favourites: Sequence[Piece]) -> Lesson:
    """Favourites and up to twice as many real pieces. Both kinds validate: on real music alone,
    the starting weights would always win."""
    split, ours = hold_out(lesson), hold_out(Lesson(favourites))
    drawn = np.random.default_rng(lesson.seed).permutation(len(split.train))[: 2 * len(favourites)]
    styles = [lesson.styles[split.kept[i]] if lesson.styles else () for i in drawn]
    return Lesson(
        [*(split.train[i] for i in drawn), *ours.train],
        styles + [()] * len(ours.train),
        [*split.valid[: 2 * len(ours.valid)], *ours.valid],
        # Settings for learning from nothing would be too rough for a trained network.
        settings={} if lesson.from_scratch or lesson.preset else lesson.settings,
        minutes=lesson.minutes,
        steps=lesson.steps,
        seed=lesson.seed,
        device=lesson.device,
        progress=lesson.progress,
    )


def _noting(model: Model, **figures: object) -> Model:
    model.card = replace(model.card, training={**model.card.training, **figures})
    return model
