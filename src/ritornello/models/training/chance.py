"""Dropout that repeats under a seed, though several threads run one network at once."""

import threading

import numpy as np
import torch
from torch import Tensor, nn


class _Chance(threading.local):
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)


_chance = _Chance()


def draw_from(rng: np.random.Generator) -> None:
    """Make this thread's dropout on the CPU use `rng`."""
    _chance.rng = rng


class Dropout(nn.Module):
    """Like `nn.Dropout`, whose one generator would be shared by all threads."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.share:
            return x
        if not x.is_cpu:
            return nn.functional.dropout(x, self.share)
        # One random byte per value is several times cheaper than one random float.
        draws = _chance.rng.bit_generator.random_raw(x.numel() // 8 + 1).view(np.uint8)
        dropped = min(round(256 * self.share), 255)
        scale = (draws[: x.numel()] >= dropped) * np.float32(256 / (256 - dropped))
        return x * torch.from_numpy(scale).view(x.shape).to(x.dtype)
