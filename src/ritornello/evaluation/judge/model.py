"""A trained judge, and its file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.evaluation.excerpts import EXCERPT_BARS, first_bars
from ritornello.evaluation.judge.calibration import Calibration
from ritornello.evaluation.judge.features import cut_excerpts, note_features
from ritornello.evaluation.judge.layers import Network
from ritornello.evaluation.judge.migrations import FORMAT, LAYOUTS, up_to_date
from ritornello.evaluation.judge.numpy_backend import NumpyNetwork
from ritornello.files import PathLike, check_free
from ritornello.models.base import Arrays
from ritornello.models.storage import Card, damaged, read_model, write_model
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

FAMILY = "judge"
_EXCERPTS_AT_ONCE = 32


class Rating(NamedTuple):
    score: float
    """The probability that the piece is real, if real and composed were equally likely."""
    evidence: Floats
    """Per bar index, the log-odds of being real; NaN where there was too little to hear."""


class Judge:
    """`card.settings` holds the calibration; `card.training` the figures on held-out pieces."""

    def __init__(self, card: Card, weights: Arrays) -> None:
        self.card, self.weights = replace(card, fields=LAYOUTS, format=FORMAT), weights
        self.calibration = Calibration(**{name: float(v) for name, v in card.settings.items()})
        self.network = NumpyNetwork(weights)

    @classmethod
    def load(cls, path: PathLike) -> Judge:
        card, weights = read_model(path)
        if card.family != FAMILY:
            raise RitornelloError(f"{path} is a {card.family} model, not a judge. Give a judge.")
        try:
            judge = cls(*up_to_date(card, weights))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise damaged(path) from error
        numbers = np.array(judge.calibration), *judge.weights.values()
        sound = all(np.isfinite(values).all() for values in numbers)
        if not sound or judge.calibration.likeness < 0:
            raise damaged(path)
        return judge

    def save(self, path: PathLike, *, force: bool = False) -> None:
        check_free(path, force)
        write_model(path, self.card, self.weights)

    def rate(self, piece: Piece) -> Rating | None:
        """Hear the piece in excerpts that overlap by half. None if it holds no excerpt."""
        firsts = first_bars(piece, EXCERPT_BARS // 2)
        if not firsts:
            return None
        evidence = weigh(self.network, cut_excerpts(piece, firsts))
        bar = (np.array(firsts)[:, None] + np.arange(EXCERPT_BARS)).ravel()
        times_heard = np.bincount(bar, minlength=len(piece.bars))
        sums = np.bincount(bar, evidence.ravel(), len(piece.bars))
        of_bars = sums / np.where(times_heard, times_heard, np.nan)
        excerpts = np.count_nonzero(times_heard) / EXCERPT_BARS
        score = self.calibration.probability(np.array(np.nanmean(of_bars)), excerpts)
        return Rating(float(score), self.calibration.log_odds(of_bars, 1))


def weigh(network: Network, excerpts: Sequence[Ints]) -> Floats:
    """Each bar's evidence of being real, [excerpts, 8]."""
    firsts = range(0, len(excerpts), _EXCERPTS_AT_ONCE)
    groups = (excerpts[first : first + _EXCERPTS_AT_ONCE] for first in firsts)
    return np.concatenate([network.weigh(note_features(group)) for group in groups])
