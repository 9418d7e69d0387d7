"""The random reservoir (Krušna 2018, equations 2, 7 and 8).

    x(n) = (1 - a) x(n-1) + a f(Win [1; u(n)] + W x(n-1) + Wfb y(n-1))

`f` is tanh, with weights uniform in ±0.5, or the logistic function, with weights in 0 to 1.
States are rows here, so every matrix is stored transposed. A lane is one copy of the state:
many lanes advance in one matrix product.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.esn.settings import Settings
from ritornello.music.notes import Floats


@dataclass(frozen=True, eq=False)
class Reservoir:
    input_weights: Floats  # [1 + inputs, units]; the first row is the bias
    weights: Floats  # [units, units]
    settings: Settings

    @classmethod
    def random(cls, settings: Settings, inputs: int, seed: int) -> Self:
        unit_radius = _unit_radius(settings.units, settings.activation, settings.sparsity, seed)
        drawn = draw_weights((1 + inputs, settings.units), settings.activation, (seed, 1))
        return cls(drawn * settings.input_scaling, unit_radius * settings.spectral_radius, settings)

    @classmethod
    def from_arrays(cls, settings: Settings, inputs: int, arrays: Arrays) -> Self:
        units = settings.units
        return cls(
            arrays["reservoir.inputs"].reshape(1 + inputs, units).astype(np.float32),
            arrays["reservoir.weights"].reshape(units, units).astype(np.float32),
            settings,
        )

    def to_arrays(self) -> Arrays:
        return {"reservoir.inputs": self.input_weights, "reservoir.weights": self.weights}

    @property
    def units(self) -> int:
        return len(self.weights)

    def drive(self, inputs: Floats) -> Floats:
        """Win [1; u] for inputs [..., inputs]."""
        flat = inputs.reshape(-1, inputs.shape[-1]) @ self.input_weights[1:]
        flat += self.input_weights[0]
        return flat.reshape(*inputs.shape[:-1], self.units)

    def run(self, drive: Floats, state: Floats) -> Floats:
        """The states [steps, lanes, units] that follow `state`. They overwrite `drive`."""
        for new in drive:
            new += state @ self.weights
            self.activate(new)
            new -= state
            new *= self.settings.leak_rate
            new += state
            state = new
        return drive

    def activate(self, sums: Floats) -> Floats:
        """Apply `f` in place."""
        if self.settings.activation == "tanh":
            return np.tanh(sums, out=sums)
        sums[...] = 0.5 + 0.5 * np.tanh(0.5 * sums)
        return sums


def draw_weights(shape: tuple[int, int], activation: str, seed: tuple[int, int]) -> Floats:
    uniform = np.random.default_rng(seed).random(shape, dtype=np.float32)
    return uniform - 0.5 if activation == "tanh" else uniform


@lru_cache(maxsize=1)  # A grid search scales the same matrix again and again.
def _unit_radius(units: int, activation: str, sparsity: float, seed: int) -> Floats:
    weights = draw_weights((units, units), activation, (seed, 0))
    weights *= np.random.default_rng((seed, 2)).random(weights.shape) >= sparsity
    radius = float(np.abs(np.linalg.eigvals(weights)).max(initial=0))
    return weights / (radius or 1)  # So few weights may be left that no loop remains.
