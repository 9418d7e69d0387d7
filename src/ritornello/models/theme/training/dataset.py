"""A lesson's music as the theme model studies it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.models.options import Lesson
from ritornello.models.theme.plan.library import (
    PlanLibrary,
)
from ritornello.models.theme.styles import MOST_STYLES, OWN, style_bytes, style_name
from ritornello.models.theme.training.examples import Example
from ritornello.models.training import hold_out
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece


def styles_after(known: Sequence[str], lesson: Lesson) -> list[str]:
    """The known styles, and then the lesson's, from the commonest."""
    counts = Counter(style_name(name) for names in lesson.styles for name in names)
    commonest = (name for name, _ in counts.most_common())
    return list(dict.fromkeys([*known, *commonest]))[:MOST_STYLES] or [OWN]


class Dataset(NamedTuple):
    whole: list[Example]
    emphasis: Floats
    """Multiplies how often each of `whole` is drawn."""
    train: list[Example]
    shares: Floats
    """The chance of drawing each of `train`."""
    valid: Sequence[Piece]

    @classmethod
    def of(cls, lesson: Lesson, styles: Sequence[str], emphasis: Floats | None) -> "Dataset":
        pieces, split = lesson.pieces, hold_out(lesson)
        whole = [
            Example(piece, style_bytes([OWN, *map(style_name, names)], styles))
            for piece, names in zip(pieces, lesson.styles or [()] * len(pieces), strict=True)
        ]
        train = [
            whole[n] if piece is pieces[n] else Example(piece, whole[n].styles)
            for piece, n in zip(split.train, split.kept, strict=True)
        ]
        emphasis = np.ones(len(pieces)) if emphasis is None else emphasis
        shares = emphasis[list(split.kept)] * [len(piece.notes) for piece in split.train]
        return cls(whole, emphasis, train, shares / shares.sum(), split.valid)

    def plans(self, most: int) -> PlanLibrary:
        """Those of about `most` pieces. Every style lends one, however large the folder."""
        marks = np.array([example.styles for example in self.whole])
        spread = np.linspace(0, len(marks) - 1, most).round().astype(int)
        lenders = np.union1d(spread, marks.argmax(axis=0))
        return PlanLibrary.of(
            [self.whole[n].piece for n in lenders],
            [self.whole[n].solo for n in lenders],
            marks[lenders],
            self.emphasis[lenders] ** 2,
        )
