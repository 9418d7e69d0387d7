"""The judge's operations in PyTorch, for training."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ritornello.evaluation.judge.features import CATEGORIES, CLASSES, NoteFeatures
from ritornello.evaluation.judge.layers import LAYERS, NORM_EPSILON, SHAPES, WIDTH, bar_evidence
from ritornello.models.training.chance import Dropout
from ritornello.models.training.learner import to_tensors
from ritornello.music.notes import Floats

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


class TorchNetwork(nn.Module):
    library = torch

    def __init__(self) -> None:
        super().__init__()
        self.categories = CategoryEmbedding(len(CATEGORIES), WIDTH)
        self.position = nn.Parameter(torch.zeros(SHAPES["position"]))
        self.dropout = Dropout(DROPOUT)
        for name, shape in LAYERS.items():
            layer = nn.Linear(shape[1], shape[0]) if shape[1:] else nn.LayerNorm(shape[0])
            *path, prefix = name.split(".")
            holder: nn.Module = self
            for part in path:
                if not hasattr(holder, part):
                    holder.add_module(part, nn.Module())
                holder = holder.get_submodule(part)
            for kind, values in layer.named_parameters():
                holder.register_parameter(prefix + kind, values)

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.get_parameter(f"{name}weight"), self.get_parameter(f"{name}bias")

    def embed(self, categories: Tensor, owner: Tensor) -> Tensor:
        return self.categories.of(categories, owner)

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, *self._layer(name))

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._layer(name), NORM_EPSILON)

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def softmax(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def drop(self, x: Tensor) -> Tensor:
        return self.dropout.forward(x)

    def sums(self, x: Tensor, group: Tensor, groups: int) -> Tensor:
        return x.new_zeros(groups, x.shape[1]).index_add(0, group, x)

    def forward(self, **features: Tensor) -> Tensor:
        evidence: Tensor = bar_evidence(self, **features)
        return evidence

    @torch.no_grad()
    def weigh(self, features: NoteFeatures) -> Floats:
        return self.forward(**to_tensors(features._asdict(), self.position.device)).cpu().numpy()
