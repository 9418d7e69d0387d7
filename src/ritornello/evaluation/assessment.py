"""How well a model predicts some music, and how its own pieces compare with that music."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ritornello.corpus import Corpus
from ritornello.errors import RitornelloError
from ritornello.evaluation.craft import Craft, measure_craft
from ritornello.evaluation.kinds import options_like
from ritornello.evaluation.likelihood import Likelihood, measure_likelihood
from ritornello.evaluation.likeness import Likeness, measure_likeness, thinned
from ritornello.evaluation.report import REPORT_BARS, Report, measure_report
from ritornello.models.base import Model
from ritornello.models.options import LIMITS, check_limits
from ritornello.music.passages import PassageIndex
from ritornello.music.piece import Piece
from ritornello.options import Composing
from ritornello.progress import Progress, silent

DEFAULT_SAMPLES = 20
MOST_BARS = 1000


@dataclass(frozen=True)
class Evaluation:
    """`samples` are the pieces composed for `report`, `craft` and `likeness`.

    Those are None when there are no samples. `asked` holds the options that chose their kind.
    """

    likelihood: Likelihood
    report: Report | None
    samples: tuple[Piece, ...]
    seed: int
    craft: Craft | None = None
    likeness: Likeness | None = None
    asked: Mapping[str, Any] = field(default_factory=dict)

    @property
    def bits_per_note(self) -> float:
        return self.likelihood.bits_per_note

    @property
    def bits_per_note_first_time(self) -> float:
        return self.likelihood.bits_per_note_first_time

    def to_dict(self, *, per_note: bool = False) -> dict[str, Any]:
        return {
            **self.likelihood.to_dict(per_note=per_note),
            "samples": len(self.samples),
            "seed": self.seed,
            "report": self.report and self.report.to_dict(),
            "asked": dict(self.asked),
            "craft": self.craft and self.craft.to_dict(),
            "likeness": self.likeness and self.likeness.to_dict(),
        }


def evaluate(
    model: Model,
    corpus: Corpus,
    *,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
    bars: int = REPORT_BARS,
    against: Corpus | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score `corpus`, then set `samples` pieces of `bars` bars, from `seed` on, beside it.

    Shared passages are sought in `against`, or else in the training music that the model carries.
    """
    check_limits(seed=seed)
    for name, value, low, high in (
        ("samples", samples, 0, LIMITS["count"][1]),
        ("bars", bars, 1, MOST_BARS),
    ):
        if not low <= value <= high:
            raise RitornelloError(f"{name} is {value}. Give a value from {low} to {high:,}.")
    likelihood = measure_likelihood(model, corpus.pieces, corpus.names, progress=progress)
    if not samples:
        return Evaluation(likelihood, None, (), seed)
    real = thinned(corpus.pieces)
    asked = options_like(real, model)
    options: Composing = {**asked, "bars": bars, "seed": seed, "progress": progress}
    composed = model.compose_many(samples, **options)
    training = PassageIndex.of(against.pieces, against.names) if against else model.passages
    report = measure_report(composed, corpus.pieces, bars=bars, training=training)
    craft, likeness = measure_craft(composed, real, bars=bars), measure_likeness(composed, real)
    return Evaluation(likelihood, report, tuple(composed), seed, craft, likeness, asked)
