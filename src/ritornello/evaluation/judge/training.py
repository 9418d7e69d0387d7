"""Training a judge on matched excerpts, and testing it on pieces that it has never heard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ritornello.extras import require

require("train", "Training a judge")
# ruff: noqa: E402

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from ritornello.errors import RitornelloError
from ritornello.evaluation.excerpts import EXCERPT_BARS, Cut, list_cuts, pair_cuts
from ritornello.evaluation.judge.calibration import (
    Calibration,
    area_interval,
    area_under_curve,
    calibration_error,
)
from ritornello.evaluation.judge.features import EXCERPT, cut_excerpts, note_features
from ritornello.evaluation.judge.layers import Network
from ritornello.evaluation.judge.model import FAMILY, Judge, weigh
from ritornello.evaluation.judge.torch_backend import TorchNetwork
from ritornello.models.base import Arrays
from ritornello.models.options import Lesson
from ritornello.models.storage import Card
from ritornello.models.training import Outcome, Recipe
from ritornello.models.training.engine import train
from ritornello.models.training.learner import Course, Tensors
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece
from ritornello.progress import Progress, silent

PAIRS_PER_STEP = 24
MOST_PASSES = 12
BAR_LOSS_SHARE = 0.3
"""Each bar is also asked alone, so that its evidence speaks of that bar."""
RECIPE = Recipe(
    learning_rate=5e-3,
    weight_decay=0.3,
    averaging=0.99,
    bfloat16=False,
    checks=MOST_PASSES,
    patience_share=0.2,
)
_TIE_BREAK = 0.01
_PARTS = ("valid", "test", "train", "train", "train", "train", "train", "train")


@dataclass(frozen=True)
class _Side:
    """The real or the composed excerpts of one part of the split."""

    excerpts: list[Ints]
    pieces: list[int]

    @classmethod
    def of(cls, pieces: Sequence[Piece], cuts: Sequence[Cut]) -> _Side:
        firsts = defaultdict(list)
        for cut in cuts:
            firsts[cut.piece].append(cut.first)
        return cls(
            [rows for number in firsts for rows in cut_excerpts(pieces[number], firsts[number])],
            [number for number in firsts for _ in firsts[number]],
        )

    def evidence(self, network: Network) -> list[Floats]:
        """Per piece, the evidence of each of its excerpts."""
        of_excerpts = weigh(network, self.excerpts).mean(axis=1)
        return np.split(of_excerpts, np.flatnonzero(np.diff(self.pieces)) + 1)


def train_judge(
    real: Sequence[Piece],
    composed: Sequence[Piece],
    *,
    seed: int = 0,
    steps: int | None = None,
    find_bars: bool = False,
    device: str | None = None,
    progress: Progress = silent,
) -> Judge:
    """Learn to tell the two sets apart, until validation stops improving or `steps` are spent.

    Of the pieces, three quarters train, an eighth stop and calibrate, and an eighth give the
    figures in `card.training`: `auc`, `auc_interval`, `auc_of_pieces` and `calibration_error`.
    With `find_bars`, it also learns to point to the one bad bar in a real excerpt.
    """
    parts = _split(real, composed, np.random.default_rng(seed))
    pairs = len(parts["train"][0].excerpts)

    def batch(random: np.random.Generator) -> Arrays:
        chosen = random.integers(pairs, size=PAIRS_PER_STEP)
        real, composed = ([side.excerpts[i] for i in chosen] for side in parts["train"])
        bad = random.integers(EXCERPT_BARS, size=PAIRS_PER_STEP // 2 * find_bars)
        marred = [_marred(real[n], composed[n], bar, random) for n, bar in enumerate(bad)]
        return note_features(real + composed + marred)._asdict() | {"bad": bad}

    def validate(network: TorchNetwork) -> float:
        ours, theirs = (np.concatenate(side.evidence(network)) for side in parts["valid"])
        return 1 - area_under_curve(ours, theirs) + _TIE_BREAK * _surprise(ours, theirs)

    def finish(outcome: Outcome) -> Judge:
        raw = Judge(Card(FAMILY, {}), outcome.weights).network
        calibration = Calibration.fit(*(side.evidence(raw) for side in parts["valid"]))
        figures = _test(calibration, *(side.evidence(raw) for side in parts["test"]))
        sizes = {f"{part}_excerpts_a_side": len(parts[part][0].excerpts) for part in parts}
        card = Card(FAMILY, calibration._asdict(), sizes, outcome.figures | figures)
        return Judge(card, outcome.weights)

    torch.manual_seed(seed)
    steps = steps or max(MOST_PASSES * pairs // PAIRS_PER_STEP, 50)
    lesson = Lesson((), steps=steps, seed=seed, device=device, progress=progress)
    course = Course(TorchNetwork(), batch, _loss, validate, RECIPE)
    return train(course, lesson, finish)


def _surprise(real: Floats, composed: Floats) -> float:
    """Cross-entropy, which still tells two judges apart when both rank without a fault."""
    return float(np.logaddexp(0, np.append(-real, composed)).mean())


def _marred(real: Ints, composed: Ints, bar: int, random: np.random.Generator) -> Ints:
    """The real excerpt with some wrong notes in this bar, or with the composed one's bar."""
    inside = real[:, EXCERPT.bar] == bar
    other = composed[composed[:, EXCERPT.bar] == bar]
    if random.random() < 0.5 or not len(other):
        other = real[inside]
        is_wrong = random.random(len(other)) < random.uniform(0.2, 0.6)
        other[:, EXCERPT.pitch] += is_wrong * random.choice([-2, -1, 1, 2], len(other))
    rows = np.vstack([real[~inside], other])
    ordered: Ints = rows[np.lexsort((rows[:, EXCERPT.pitch], rows[:, EXCERPT.start]))]
    return ordered


def _loss(network: TorchNetwork, batch: Tensors) -> Tensor:
    bad = batch.pop("bad")
    real, composed, marred = network(**batch).split([PAIRS_PER_STEP, PAIRS_PER_STEP, len(bad)])
    wrong = torch.cat([-real, composed])  # [excerpts, 8]
    of_excerpts, of_bars = softplus(wrong.mean(dim=1)).mean(), softplus(wrong).mean()
    of_finding = cross_entropy(-marred, bad, reduction="sum") / (2 * PAIRS_PER_STEP)
    return torch.lerp(of_excerpts, of_bars, BAR_LOSS_SHARE) + of_finding


def _split(
    real: Sequence[Piece], composed: Sequence[Piece], random: np.random.Generator
) -> dict[str, tuple[_Side, _Side]]:
    """Deal whole pieces to the parts, and only then match excerpts within each part."""
    dealt = []
    for pieces in (real, composed):
        cuts = list_cuts(pieces)
        order = random.permutation(sorted({cut.piece for cut in cuts}))
        part_of = {number: _PARTS[turn % len(_PARTS)] for turn, number in enumerate(order)}
        dealt.append({part: [c for c in cuts if part_of[c.piece] == part] for part in set(_PARTS)})
    parts = {}
    for part in dict.fromkeys(_PARTS):
        pairs = pair_cuts(dealt[0][part], dealt[1][part], random)
        if not pairs:
            raise RitornelloError(
                "There is too little music to train a judge. Give more real and composed pieces, "
                f"in the same meters and of {EXCERPT_BARS} bars or more."
            )
        ours, theirs = zip(*pairs, strict=True)
        parts[part] = _Side.of(real, ours), _Side.of(composed, theirs)
    return parts


def _test(
    calibration: Calibration, real: list[Floats], composed: list[Floats]
) -> dict[str, object]:
    excerpts = [np.concatenate(side) for side in (real, composed)]
    scores = [
        np.array([calibration.probability(np.array(piece.mean()), len(piece)) for piece in side])
        for side in (real, composed)
    ]
    return {
        "auc": area_under_curve(*excerpts),
        "auc_interval": area_interval(real, composed),
        "auc_of_pieces": area_under_curve(*scores),
        "calibration_error": calibration_error(*map(calibration.probability, excerpts)),
        "calibration_error_of_pieces": calibration_error(*scores),
    }
