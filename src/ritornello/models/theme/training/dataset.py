"""A lesson's music as the theme model studies it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from ritornello.analysis.barring import in_true_bars
from ritornello.errors import RitornelloError
from ritornello.models.options import Lesson, sample_of
from ritornello.models.theme.encoding.events import is_expressive
from ritornello.models.theme.encoding.grid import Bytes
from ritornello.models.theme.encoding.tables import Stream
from ritornello.models.theme.plan.casting import styles_of_kin
from ritornello.models.theme.plan.entries import source_of
from ritornello.models.theme.plan.library import PlanLibrary
from ritornello.models.theme.plan.study import Study
from ritornello.models.theme.styles import MOST_STYLES, OWN, PERFORMED, style_bytes, style_name
from ritornello.models.theme.training.examples import Example, Examples
from ritornello.models.training import hold_out
from ritornello.music.packing import PackedPieces
from ritornello.music.piece import Piece

_STUDIES_KEPT = 64  # of a very large folder, in which a piece is seldom drawn twice


def styles_after(known: Sequence[str], lesson: Lesson) -> list[str]:
    """The known styles, and then the lesson's, from the commonest."""
    counts = Counter(style_name(name) for names in lesson.styles for name in names)
    commonest = (name for name, _ in counts.most_common())
    return list(dict.fromkeys([*known, OWN, *commonest]))[:MOST_STYLES]


class _Listed(Example):
    """It holds neither its piece nor its forms, since there may be very many."""

    def __init__(self, example_at: Callable[[int], Example], number: int, styles: Bytes) -> None:
        self._example, self.styles = partial(example_at, number), styles

    @property
    def piece(self) -> Piece:  # type: ignore[override]
        return self._example().piece

    @property
    def bare(self) -> Stream:
        return self._example().bare

    @property
    def study(self) -> Study:
        return self._example().study


def _example_at(lesson: Lesson, number: int) -> Example:
    piece = lesson.pieces[number]
    if lesson.barred is not None and number not in lesson.barred:
        with suppress(RitornelloError):
            piece = in_true_bars(piece)
    return Example(piece, np.zeros(0, np.uint8))


class Dataset:
    def __init__(self, lesson: Lesson, styles: Sequence[str]) -> None:
        self.lesson, named = lesson, lesson.styles or [()] * len(lesson.pieces)
        self.whole, self.sizes = [], np.zeros(len(named))
        kept = _STUDIES_KEPT if isinstance(lesson.pieces, PackedPieces) else None
        example_at = lru_cache(kept)(partial(_example_at, lesson))
        for n, (piece, names) in enumerate(zip(lesson.pieces, named, strict=True)):
            own = [OWN, *map(style_name, names), *[PERFORMED] * is_expressive(piece.notes)]
            self.whole.append(_Listed(example_at, n, style_bytes(own, styles)))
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
        if split.held and len(self.whole) > 1:
            valid = [Example(self.whole[n].piece, self.whole[n].styles) for n in split.held]
        return Examples(train, self.sizes[list(split.kept)] ** 0.8), valid
