"""The optimisers that a recipe can name."""

from collections.abc import Callable, Iterable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim import Adadelta, AdamW, Optimizer

from ritornello.models.training.hardware import has_bfloat16
from ritornello.models.training.recipe import Recipe

_NARROWEST_FOR_MUON = 16
Each = Callable[[Callable[[Tensor], None], list[Tensor]], object]
"""Does one thing to each of some weights, perhaps to several at once."""


class Muon(Optimizer):
    """Momentum made orthogonal by Newton-Schulz steps, scaled to the size of an AdamW update.

    `torch.optim.Muon` always multiplies in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, each: Each) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0, "weight_decay": weight_decay})
        self.each = each

    def step(self, closure: Any = None) -> Any:
        # The largest go first, so that no thread is left with one at the end.
        self.each(self._move, sorted(self.param_groups[0]["params"], key=torch.numel)[::-1])

    @torch.no_grad()
    def _move(self, weight: Tensor) -> None:
        (group,), state, gradient = self.param_groups, self.state[weight], cast(Tensor, weight.grad)
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        update = _orthogonal(gradient.lerp_(state["momentum"].lerp_(gradient, 0.1), 0.9))
        weight.mul_(1 - group["lr"] * group["weight_decay"])
        weight.sub_(update, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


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
    weights = [weight for weight in network.parameters() if weight.requires_grad]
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
    groups = [
        {"params": [w for w in rest if w.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [w for w in rest if w.ndim <= 1], "weight_decay": 0.0},
    ]
    if recipe.optimizer == "adadelta":
        return [Adadelta(groups, rho=0.95)]
    return [AdamW(groups, betas=(0.9, 0.98), fused=True), Muon(for_muon, recipe.weight_decay, each)]
