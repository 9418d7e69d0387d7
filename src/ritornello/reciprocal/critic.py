"""The critic: a judge that listens in order, and so can say which moments gave a piece away.

    x = norm(sum over an onset's notes of MLP(embedded categories))
    evidence = MLP[x; LSTM(x)]                                  per onset

The evidence so far is trained, after every onset, as the log-odds of being real. So one onset's is
the log of how much likelier real music is than the composer to go on in that way.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor, nn
from torch.nn.functional import softplus

from ritornello.evaluation.excerpts import first_bars, list_cuts
from ritornello.evaluation.judge.calibration import area_under_curve
from ritornello.evaluation.judge.features import EXCERPT, cut_excerpts
from ritornello.evaluation.judge.torch_backend import DROPOUT, CategoryEmbedding
from ritornello.evaluation.judge.training import PAIRS_PER_STEP
from ritornello.models.base import Arrays
from ritornello.models.training import Recipe
from ritornello.models.training.chance import Dropout
from ritornello.models.training.hardware import Team
from ritornello.models.training.learner import Course, Learner, Tensors, to_tensors
from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, quarters_to_steps
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece
from ritornello.reciprocal.features import AMOUNTS, CATEGORIES, causal_features, shortened

WIDTH = 48
RECIPE = Recipe(learning_rate=1e-3, weight_decay=0.3, bfloat16=False)
STRIDE_BARS = 2
REMEMBERED_EXCERPTS = 8000
FORESIGHT = 0.8
"""A choice is credited with its own evidence, this share of the next onset's, and so on."""
_SETTLING_ONSETS = 4  # an excerpt's first evidence speaks of what led there, not of a choice
_CPU = torch.device("cpu")  # the network is too small to gain from a GPU

Kind = tuple[str, str]  # a meter, and a place in the piece


class CriticNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.categories = CategoryEmbedding(len(CATEGORIES), WIDTH)
        self.amounts = nn.Linear(len(AMOUNTS), WIDTH)
        self.dropout = Dropout(DROPOUT)
        self.note = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
        )
        self.norm = nn.LayerNorm(WIDTH)
        self.memory = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.hidden = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.GELU())
        self.evidence = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.evidence.weight)

    def forward(
        self, sounding: Tensor, onset: Tensor, categories: Tensor, amounts: Tensor
    ) -> Tensor:
        """Evidence of being real, [excerpts, onsets], from `CausalFeatures`."""
        owner = onset // sounding.shape[1]
        x = self.categories.of(categories, owner) + self.amounts(amounts)
        x = self.dropout(x)  # [notes, width]
        x = x.new_zeros(sounding.numel(), WIDTH).index_add(0, onset, x + self.note(x))
        x = self.norm(x.view(*sounding.shape, WIDTH))
        hidden = self.hidden(torch.cat([x, self.dropout(self.memory(x)[0])], dim=-1))
        evidence: Tensor = 0.3 * self.evidence(hidden)[..., 0] * sounding
        return evidence


class Critic:
    """It goes on learning, most from the composed pieces that it heard last."""

    def __init__(self, real: Sequence[Piece], seed: int) -> None:
        self.real: dict[Kind, list[Ints]] = defaultdict(list)
        for kind, excerpt in _excerpts(real):
            self.real[kind].append(excerpt)
        self.composed: deque[tuple[Kind, Ints]] = deque(maxlen=REMEMBERED_EXCERPTS)
        self.random, self.steps = np.random.default_rng(seed), 0
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self.network = CriticNetwork()
        course = Course(self.network, self._batch, _loss, lambda _: np.nan, RECIPE)
        self.learner = Learner(course, Team(_CPU, alone=True), seed)

    def hear(self, composed: Sequence[Piece]) -> float:
        """Keep these pieces to learn from. Returns the AUC with which it knew them beforehand."""
        new = [(kind, excerpt) for kind, excerpt in _excerpts(composed) if kind in self.real]
        if not new:
            return np.nan
        self.composed += [new[n] for n in self.random.permutation(len(new))]
        real, ours = np.split(self._weigh(_paired(self.real, new[::4], self.random)).sum(1), 2)
        return area_under_curve(real, ours)

    def learn(self, steps: int) -> None:
        self.network.train()
        with self.learner.working():
            for _ in range(steps if self.composed else 0):
                self.learner.step(self.steps, RECIPE.learning_rate)
                self.steps += 1

    def credit(self, piece: Piece) -> Floats:
        """For each sixteenth, how much the choices made there helped the piece to seem real."""
        lines = quarters_to_steps(piece.bars.lines, SCORING_STEPS_PER_QUARTER)
        firsts = first_bars(piece, STRIDE_BARS)
        if not firsts:
            return np.zeros(lines[-1])
        excerpts = list(map(shortened, cut_excerpts(piece, firsts)))
        sums, weights = np.zeros((2, lines[-1] + 1))
        for first, excerpt, evidence in zip(firsts, excerpts, self._weigh(excerpts), strict=True):
            steps = lines[first] + np.unique(excerpt[:, EXCERPT.start])
            weight = np.clip(np.arange(len(steps)) / _SETTLING_ONSETS, 1e-3, 1) if first else 1
            sums[steps] += weight * evidence[: len(steps)]
            weights[steps] += weight
        own = sums[weights > 0] / weights[weights > 0]
        # Half of what the whole piece shares is put down to its plan.
        credit = lfilter([1], [1, -FORESIGHT], (own - own.mean() / 2)[::-1])[::-1]
        of_steps: Floats = credit[np.maximum(np.cumsum(weights > 0) - 1, 0)]
        return of_steps

    @torch.no_grad()
    def _weigh(self, excerpts: Sequence[Ints]) -> Floats:
        features = to_tensors(causal_features(excerpts)._asdict(), _CPU)
        evidence: Floats = self.network.eval()(**features).numpy()
        return evidence

    def _batch(self, random: np.random.Generator) -> Arrays:
        ages = (len(self.composed) * random.random(PAIRS_PER_STEP) ** 2).astype(int)
        chosen = [self.composed[-1 - age] for age in ages]
        return causal_features(_paired(self.real, chosen, random))._asdict()


def _excerpts(pieces: Sequence[Piece]) -> Iterator[tuple[Kind, Ints]]:
    for piece in pieces:
        cuts = list_cuts([piece], STRIDE_BARS)
        for cut, rows in zip(cuts, cut_excerpts(piece, [c.first for c in cuts]), strict=True):
            if len(rows):
                yield (cut.meter, cut.place), shortened(rows)


def _paired(
    real: dict[Kind, list[Ints]], composed: Sequence[tuple[Kind, Ints]], random: np.random.Generator
) -> list[Ints]:
    """A real excerpt like each composed one, and then the composed ones."""
    mates = [real[kind][random.integers(len(real[kind]))] for kind, _ in composed]
    return mates + [excerpt for _, excerpt in composed]


def _loss(network: CriticNetwork, batch: Tensors) -> Tensor:
    real, composed = network(**batch).cumsum(dim=1).chunk(2)
    surprise = softplus(torch.cat([-real, composed])) * batch["sounding"]
    return (surprise.sum(dim=1) / batch["sounding"].sum(dim=1)).mean()
