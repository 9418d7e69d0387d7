"""Judging pieces, and keeping the best of several takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Unpack

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.evaluation.excerpts import EXCERPT_BARS, FEWEST_NOTES
from ritornello.evaluation.judge.model import Judge
from ritornello.files import PathLike
from ritornello.models.base import Model
from ritornello.models.options import DEFAULT_BARS, LIMITS, Composing
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.measures import stuck_run
from ritornello.music.passages import USUAL_ONSETS, Passage, PassageIndex
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

WEAK_BARS = 3
USUAL_STUCK_BARS = 2
"""Over nineteen in twenty real pieces are stuck for no longer (docs/measures.md)."""


@dataclass(frozen=True)
class Verdict:
    """`score` is the probability that the piece is real; without one, `remark` says why."""

    name: str
    score: float | None
    weakest_bars: tuple[int, ...]
    stuck_run: int
    passage: Passage | None
    remark: str = ""

    @property
    def loops(self) -> bool:
        return self.stuck_run > USUAL_STUCK_BARS

    @property
    def copies(self) -> bool:
        return self.passage is not None and self.passage.onsets > USUAL_ONSETS

    @property
    def fault(self) -> float:
        """How far the piece loops or copies beyond what real music does; 0 if it does neither."""
        shared = self.passage.onsets if self.passage else 0
        return max(self.stuck_run / USUAL_STUCK_BARS, shared / USUAL_ONSETS, 1) - 1

    @property
    def merit(self) -> tuple[float, float]:
        """The order of preference: no score makes up for a loop or a copy."""
        return -self.fault, self.score or 0

    def to_dict(self) -> dict[str, Any]:
        passage = self.passage and self.passage._asdict()
        return {**vars(self), "passage": passage, "loops": self.loops, "copies": self.copies}


def load_judge(path: PathLike | None = None) -> Judge:
    """A judge from a file; without one, the bundled judge."""
    return Judge.load(path or str(files("ritornello") / "bundled" / "judge.safetensors"))


def judge_pieces(
    pieces: Sequence[Piece],
    names: Sequence[str] | None = None,
    *,
    against: PassageIndex | CopyGuard | None = None,
    judge: Judge | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    """One verdict per piece, with the longest passage that it shares with `against`."""
    judge = judge or load_judge()
    verdicts: list[Verdict] = []
    for piece, name in zip(pieces, names or [p.title for p in pieces], strict=True):
        found = stuck_run(piece), against.longest(piece) if against else None
        if rating := judge.rate(piece):
            weakest = np.argsort(rating.evidence)[:WEAK_BARS] + piece.bars.first
            verdicts.append(Verdict(name, rating.score, tuple(weakest.tolist()), *found))
        else:
            remark = (
                f"too short to judge: it takes {EXCERPT_BARS} bars "
                f"with at least {FEWEST_NOTES} notes in them"
            )
            verdicts.append(Verdict(name, None, (), *found, remark))
        progress(Update("Judging", len(verdicts), len(pieces)))
    return verdicts


def compose_best(
    model: Model,
    count: int,
    best_of: int,
    *,
    against: PassageIndex | None = None,
    judge: Judge | None = None,
    **options: Unpack[Composing],
) -> list[Piece]:
    """`count` pieces, each the best of `best_of` takes.

    Each keeps its own seed in `origin`, which makes it again without a judge, and gains its
    `judge_score`. Copies are sought in `against`, or else in the music that the model carries.
    """
    most = int(LIMITS["count"][1]) // max(count, 1)
    if not 1 <= best_of <= most:
        raise RitornelloError(f"best-of is {best_of}. Give a value from 1 to {most:,}.")
    if (options.get("bars") or DEFAULT_BARS) < EXCERPT_BARS:
        raise RitornelloError(
            f"A piece of under {EXCERPT_BARS} bars is too short to judge. "
            "Ask for more bars, or leave out best-of."
        )
    takes = model.compose_many(count * best_of, **options)
    verdicts = judge_pieces(
        takes,
        against=against or model.passages,
        judge=judge,
        progress=options.get("progress", silent),
    )
    best = [
        max(range(first, first + best_of), key=lambda take: verdicts[take].merit)
        for first in range(0, len(takes), best_of)
    ]
    return [
        takes[i].replace(origin={**takes[i].origin, "judge_score": verdicts[i].score}) for i in best
    ]
