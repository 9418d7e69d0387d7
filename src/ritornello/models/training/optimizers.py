"""The optimisers that a recipe can name.

They call PyTorch's functions, because its optimiser classes load its compiler: 160 MB and a second.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.optim.adadelta import adadelta
from torch.optim.adamw import adamw

from ritornello.models.training.hardware import has_bfloat16
from ritornello.models.training.recipe import Recipe

_NARROWEST_FOR_MUON = 16
Each = Callable[[Callable[[int], None], Sequence[int]], object]
"""Does one thing for each of some numbers, perhaps for several at once."""


class Optimizer(ABC):
    memories: ClassVar[tuple[str, ...]]
    """What it keeps of each weight. All but `step` have the weight's shape."""

    def __init__(self, weights: list[Tensor], weight_decay: float) -> None:
        self.weights, self.weight_decay = weights, weight_decay
        self.state = {
            name: [w.new_zeros(() if name == "step" else w.shape) for w in weights]
            for name in self.memories
        }

    @abstractmethod
    def step(self, gradients: list[Tensor], rate: float) -> None:
        """Move the weights. The gradients may be overwritten."""


class AdamW(Optimizer):
    memories = ("exp_avg", "exp_avg_sq", "step")

    def step(self, gradients: list[Tensor], rate: float) -> None:
        means, squares, steps = self.state.values()
        adamw(
            *(self.weights, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )


class Adadelta(Optimizer):
    memories = ("square_avg", "acc_delta", "step")

    def step(self, gradients: list[Tensor], rate: float) -> None:
        squares, moves, steps = self.state.values()
        adadelta(
            *(self.weights, gradients, squares, moves, steps),
            lr=rate,
            rho=0.95,
            eps=1e-6,
            weight_decay=self.weight_decay,
            maximize=False,
        )


class Muon(Optimizer):
    """Momentum made orthogonal by Newton-Schulz steps, scaled to the size of an AdamW update.

    `torch.optim.Muon` always multiplies in bfloat16, which most CPUs only emulate.
    """

    memories = ("momentum",)

    def __init__(self, weights: list[Tensor], weight_decay: float, each: Each) -> None:
        super().__init__(weights, weight_decay)
        self.each = each

    def step(self, gradients: list[Tensor], rate: float) -> None:
        @torch.no_grad()
        def move(n: int) -> None:
            weight, gradient, momentum = self.weights[n], gradients[n], self.state["momentum"][n]
            update = _orthogonal(gradient.lerp_(momentum.lerp_(gradient, 0.1), 0.9))
            weight.mul_(1 - rate * self.weight_decay)
            weight.sub_(update, alpha=rate * 0.2 * max(weight.shape) ** 0.5)

        # The largest go first, so that no thread is left with one at the end.
        self.each(move, sorted(range(len(gradients)), key=lambda n: -gradients[n].numel()))


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x: Tensor = matrix / (torch.linalg.norm(matrix) + 1e-12)
    if has_bfloat16(x.device):
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


def build_optimizers(network: nn.Module, recipe: Recipe, each: Each) -> list[Optimizer]:
    weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
    tables = {m.weight for m in network.modules() if isinstance(m, nn.Embedding | nn.EmbeddingBag)}
    for_muon = {
        weight: None
        for weight in weights
        if recipe.optimizer == "muon"
        and weight.ndim == 2
        and min(weight.shape) >= _NARROWEST_FOR_MUON
        and weight not in tables
    }
    rest = [weight for weight in weights if weight not in for_muon]
    kind = Adadelta if recipe.optimizer == "adadelta" else AdamW
    return [
        kind([w for w in rest if w.ndim > 1], recipe.weight_decay),
        kind([w for w in rest if w.ndim <= 1], 0),
        Muon(list(for_muon), recipe.weight_decay, each),
    ]
