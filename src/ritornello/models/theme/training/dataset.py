"""A lesson's music as the theme model studies it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ritornello.models.options import Lesson, sample_of
from ritornello.models.theme.encoding.events import is_expressive
from ritornello.models.theme.encoding.grid import Bytes
from ritornello.models.theme.plan.casting import styles_of_kin
from ritornello.models.theme.plan.entries import source_of
from ritornello.models.theme.plan.library import PlanLibrary
from ritornello.models.theme.styles import MOST_STYLES, OWN, PERFORMED, style_bytes, style_name
from ritornello.models.theme.training.examples import Example, Examples
from ritornello.models.training import hold_out
from ritornello.music.piece import Piece


def styles_after(known: Sequence[str], lesson: Lesson) -> list[str]:
    """The known styles, and then the lesson's, from the commonest."""
    counts = Counter(style_name(name) for names in lesson.styles for name in names)
    commonest = (name for name, _ in counts.most_common())
    return list(dict.fromkeys([*known, OWN, *commonest]))[:MOST_STYLES]


class _Listed(Example):
    """It does not hold its piece, which may be one of very many that are packed."""

    def __init__(self, pieces: Sequence[Piece], number: int, styles: Bytes) -> None:
        self.pieces, self.number, self.styles = pieces, number, styles

    @property
    def piece(self) -> Piece:  # type: ignore[override]
        return self.pieces[self.number]


class Dataset:
    def __init__(self, lesson: Lesson, styles: Sequence[str]) -> None:
        self.lesson, named = lesson, lesson.styles or [()] * len(lesson.pieces)
        self.whole, self.sizes = [], np.zeros(len(named))
        for n, (piece, names) in enumerate(zip(lesson.pieces, named, strict=True)):
            own = [OWN, *map(style_name, names), *[PERFORMED] * is_expressive(piece.notes)]
            self.whole.append(_Listed(lesson.pieces, n, style_bytes(own, styles)))
            self.sizes[n] = len(piece.notes) + len(piece.drums)

    def plans(self, kindred: PlanLibrary | None) -> PlanLibrary:
        """Those of a sample of the pieces.

        Each piece also takes on the styles that most of its like have in a `kindred` library.
        """
        sources = []
        for n in sorted(sample_of(self.lesson.styles or [()] * len(self.whole))):
            example = self.whole[n]
            source = source_of(example.study, example.styles, 1)
            if kindred:
                example.styles[: kindred.styles.shape[1]] |= styles_of_kin(kindred, source)
            sources.append(source)
        return PlanLibrary.of(sources)

    def split(self) -> tuple[Examples, list[Example]]:
        """What to train on, and what is held out."""
        split = hold_out(self.lesson)
        train: list[Example] = [self.whole[n] for n in split.kept]
        if len(self.whole) == 1:
            train = [Example(split.train[0], self.whole[0].styles)]
        held = split.held or [0] * len(split.valid)
        valid = [Example(p, self.whole[n].styles) for p, n in zip(split.valid, held, strict=True)]
        return Examples(train, self.sizes[list(split.kept)] ** 0.8), valid
