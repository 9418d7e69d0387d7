"""The network's operations in PyTorch, and what each choice costs under them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ritornello.models.theme.encoding.tables import (
    KEYS,
)
from ritornello.models.theme.features.inputs import FULL, Inputs
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.layers import Sizes
from ritornello.models.training.chance import Dropout

IMPOSSIBLE = -1e4


class TorchNetwork(nn.Module):
    def __init__(self, sizes: Sizes, styles: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.sizes = sizes
        self.drop = Dropout(dropout)
        for name, (inputs, outputs) in sizes.linear_layers(styles).items():
            layer = nn.Linear(inputs, outputs)
            if name == "style" or name.endswith(("_out", "_down")):
                nn.init.zeros_(layer.weight)
            elif name in ("context", "struck", "held") or name.endswith("_facts"):
                nn.init.normal_(layer.weight, std=0.1)  # few of their inputs are on at once
            self.add_module(name, layer)
        for index in range(sizes.layers):
            self.add_module(f"lstm{index}", nn.LSTM(sizes.width, sizes.width, batch_first=True))

    def linear(self, name: str, x: Tensor) -> Tensor:
        layer = getattr(self, name)
        if x.is_floating_point():
            return functional.linear(x, layer.weight, layer.bias)
        device = x.device.type
        wanted = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        )
        return functional.linear(x.to(wanted), layer.weight / FULL, layer.bias)

    def lstm(self, layer: int, x: Tensor, state: Any) -> tuple[Tensor, Any]:
        with torch.autocast(x.device.type, enabled=False):  # the cell sums too many small terms
            return tuple(getattr(self, f"lstm{layer}")(x.float(), state))

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def norm(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], eps=1e-6)

    def from_anchors(self, x: Tensor, anchors: Tensor) -> Tensor:
        places = torch.arange(KEYS, 2 * KEYS, device=x.device) - anchors[..., None]
        return x.gather(-1, places).sum(-2)

    def forward(self, batch: dict[str, Tensor], states: list[Any] | None = None) -> Tensor:
        """Nats [piece, step, choice] for key, length, gap, hand and loudness; 0 where not asked."""
        inputs = Inputs(*(batch[name] for name in Inputs._fields))  # type: ignore[arg-type]
        x = layers.listen(self, inputs, batch["style"], states or [None] * self.sizes.layers)
        keys = layers.key_logits(self, x, inputs)
        lengths, x = layers.length_logits(self, x, inputs)
        gaps = layers.gap_logits(self, x, inputs)
        hands, loudness = layers.touch_logits(self, x, inputs)
        answers = batch["answers"]
        logits = (
            keys.masked_fill(batch["key_allowed"] == 0, IMPOSSIBLE),
            lengths.masked_fill(batch["length_allowed"] == 0, IMPOSSIBLE),
            gaps.masked_fill(batch["gap_allowed"] == 0, IMPOSSIBLE),
            hands,
            torch.where(answers[..., 3:4] == 1, loudness[..., 1, :], loudness[..., 0, :]),
        )
        nats = [
            functional.cross_entropy(
                choice.flatten(0, 1).float(),
                answers[..., n].flatten(),
                ignore_index=-1,
                reduction="none",
            )
            for n, choice in enumerate(logits)
        ]
        return torch.stack(nats, -1).view(answers.shape)
