"""The answers to a listening test, and their figures."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ritornello.music.notes import Bools

_Z = NormalDist().inv_cdf(0.975)


class Answer(NamedTuple):
    listener: str
    clip: str
    says_human: bool
    time: str


@dataclass(frozen=True)
class Proportion:
    """`count` of `total` answers, with a 95% interval. With no answers, `share` is None."""

    count: int
    total: int
    share: float | None
    interval: tuple[float, float]


@dataclass(frozen=True)
class Results:
    listeners: int
    fooled: Proportion
    """Answers to composed clips that said "human"."""
    believed: Proportion
    """Answers to real clips that said "human": what `fooled` would be for a perfect model."""
    correct: Proportion

    @property
    def verdict(self) -> str:
        """Whether they beat chance, in a sentence."""
        share, (low, high) = self.correct.share, self.correct.interval
        if share is None:
            return "There are no answers to count yet."
        finding = (
            "better than chance: the model could be told from a person"
            if low > 0.5
            else "worse than chance: the model seemed the more human"
            if high < 0.5
            else "no different from guessing, as far as this many answers can show"
        )
        return f"{share:.0%} of the answers were right, which is {finding}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict}


def count_results(answers: Sequence[Answer], composed: Collection[str]) -> Results:
    """`composed` names the clips that the model wrote."""
    listeners = np.array([answer.listener for answer in answers], dtype=object)
    clips = np.array([answer.clip for answer in answers], dtype=object)
    says_human = np.array([answer.says_human for answer in answers], dtype=bool)
    is_composed = np.array([answer.clip in composed for answer in answers], dtype=bool)

    def proportion(outcomes: Bools, among: Bools) -> Proportion:
        return _proportion(outcomes[among], listeners[among], clips[among])

    return Results(
        len(set(listeners)),
        proportion(says_human, is_composed),
        proportion(says_human, ~is_composed),
        proportion(says_human != is_composed, np.ones_like(is_composed)),
    )


def _proportion(outcomes: Bools, *groupings: Any) -> Proportion:
    """Wilson's interval, on the number of independent answers that these are worth.

    One listener's answers are alike, and so are the answers to one clip. The count is divided by
    the larger of the two design effects (Kish): the variance of group sums over the binomial one.
    """
    count, total = int(outcomes.sum()), len(outcomes)
    if not total:
        return Proportion(0, 0, None, (0.0, 1.0))
    share, worth = count / total, float(total)
    for grouping in groupings:
        group = np.unique(grouping, return_inverse=True)[1]
        if variance := float(np.square(np.bincount(group, outcomes - share)).sum()):
            worth = min(worth, total**2 * share * (1 - share) / variance)
    prior = _Z**2 / worth
    centre = (share + prior / 2) / (1 + prior)
    half = (prior * share * (1 - share) + prior**2 / 4) ** 0.5 / (1 + prior)
    return Proportion(count, total, share, (max(centre - half, 0.0), min(centre + half, 1.0)))
