"""The judge's network: notes in their context, then bars in theirs.

    x = embedded categories + W amounts                       per note
    x = x + W2 gelu(W1 norm[x(i-d); x(i); x(i+d)])            for d = 1, 2, 4, 8
    b = mean of x over the bar + W log(1 + notes) + position  per bar
    evidence = w . attention(b)                               per bar

An excerpt's log-odds of being real are the mean of its bars' evidence, so a weak bar can be named.
"""

import torch
from torch import Tensor, nn

from ritornello.evaluation.excerpts import EXCERPT_BARS
from ritornello.evaluation.judge.features import AMOUNTS, CATEGORIES, CLASSES
from ritornello.models.training.chance import Dropout

WIDTH = 32
DISTANCES = (1, 2, 4, 8)
DROPOUT = 0.15


class CategoryEmbedding(nn.EmbeddingBag):
    """The sum of a note's embedded categories."""

    def __init__(self, categories: int, width: int) -> None:
        super().__init__(categories * CLASSES, width, mode="sum")
        nn.init.normal_(self.weight, std=0.05)
        self.dropout = Dropout(DROPOUT)

    def of(self, categories: Tensor, owner: Tensor) -> Tensor:
        """An excerpt's notes all lose the same categories, so no piece is known by its texture."""
        count = categories.shape[1]
        rows = categories + CLASSES * torch.arange(count, device=owner.device)
        kept = self.dropout(self.weight.new_ones(int(owner[-1]) + 1, count))[owner]
        return self.forward(rows, per_sample_weights=kept)


class JudgeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.categories = CategoryEmbedding(len(CATEGORIES), WIDTH)
        self.amounts = nn.Linear(len(AMOUNTS), WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in DISTANCES)
        self.contexts = nn.ModuleList(
            nn.Sequential(nn.Linear(3 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
            for _ in DISTANCES
        )
        self.dropout = Dropout(DROPOUT)
        self.density = nn.Linear(1, WIDTH)
        self.position = nn.Parameter(torch.zeros(EXCERPT_BARS, WIDTH))
        self.bars = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, dropout=0, batch_first=True, norm_first=True
        )
        self.evidence = nn.Linear(WIDTH, 1)

    def forward(self, bar: Tensor, notes: Tensor, categories: Tensor, amounts: Tensor) -> Tensor:
        """Each bar's evidence of being real, [excerpts, 8], from `NoteFeatures`."""
        owner = bar // EXCERPT_BARS
        x = self.categories.of(categories, owner) + self.amounts(amounts)
        x = self.dropout(x)  # [notes, width]
        for distance, norm, context in zip(DISTANCES, self.norms, self.contexts, strict=True):
            here = norm(x)
            before, after = (_neighbour(here, owner, shift) for shift in (distance, -distance))
            x = x + context(torch.cat([before, here, after], dim=1))
        sums = x.new_zeros(notes.numel(), WIDTH).index_add(0, bar, x).view(*notes.shape, WIDTH)
        notes = notes[..., None].float()
        bars = sums / notes.clamp(min=1) + self.density(notes.log1p() - 2)  # [excerpts, 8, width]
        evidence: Tensor = self.evidence(self.bars(self.dropout(bars) + self.position))[..., 0]
        return evidence


def _neighbour(x: Tensor, owner: Tensor, shift: int) -> Tensor:
    """The note `shift` places earlier, or zeros where that lies outside the excerpt."""
    source = torch.arange(len(x), device=x.device) - shift
    inside = (source >= 0) & (source < len(x)) & (owner.roll(shift) == owner)
    return x.roll(shift, dims=0) * inside[:, None]
