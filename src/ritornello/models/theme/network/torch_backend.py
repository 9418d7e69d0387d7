"""The network's operations in PyTorch, and what each choice costs under them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ritornello.models.storage import Arrays
from ritornello.models.theme.encoding.grid import KEYS
from ritornello.models.theme.features.inputs import FULL, READ_BY
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.layers import Sizes
from ritornello.models.training.chance import Dropout
from ritornello.models.training.recurrent import LSTM
from ritornello.music.notes import Floats


class TorchNetwork(nn.Module):
    def __init__(self, sizes: Sizes, styles: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.sizes, self.styles = sizes, styles
        self.drop = Dropout(dropout)
        for name, (inputs, outputs) in sizes.linear_layers(styles).items():
            layer = nn.Linear(inputs, outputs)
            if name == "style" or name.endswith(("_out", "_down")):
                nn.init.zeros_(layer.weight)
            elif name in READ_BY:
                nn.init.normal_(layer.weight, std=0.1)  # few of their inputs are on at once
            self.add_module(name, layer)
        for index in range(sizes.layers):
            self.add_module(f"lstm{index}", LSTM(sizes.width, sizes.width, batch_first=True))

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
        state = state and tuple(part.contiguous() for part in state)
        return tuple(getattr(self, f"lstm{layer}")(x, state))

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def norm(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], eps=1e-6)

    def where(self, condition: Tensor, x: Tensor, other: Any) -> Tensor:
        return torch.where(condition, x, other)

    def from_anchors(self, x: Tensor, anchors: Tensor) -> Tensor:
        places = torch.arange(KEYS, 2 * KEYS, device=x.device) - anchors[..., None]
        return x.gather(-1, places).sum(-2)

    def forward(self, batch: dict[str, Tensor], states: list[Any] | None = None) -> Tensor:
        """Nats [piece, step, choice] for each of `CHOICE`; 0 where not asked."""
        answers = batch["answers"]
        logits = layers.all_logits(self, batch, states or [None] * self.sizes.layers)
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

    @torch.no_grad()
    def nats(self, batch: Arrays, states: list[Any]) -> Floats:
        device = next(self.parameters()).device
        tensors = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
        nats: Floats = self(tensors, states).cpu().numpy()
        return nats
