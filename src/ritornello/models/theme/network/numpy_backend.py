"""The network's operations in NumPy, so that composing starts at once and needs no PyTorch.

One note at a time, a layer's cost is the reading of its weights. They are therefore rounded to a
byte each, and the rows of inputs that are zero are never read.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.models.base import Arrays
from ritornello.models.kernels import Singles, inner, kernel, lstm_cell, product
from ritornello.models.theme.encoding.grid import KEYS, Bytes
from ritornello.models.theme.features.inputs import FULL, READ_BY
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.layers import Sizes
from ritornello.music.notes import Floats

FEW_ROWS = 6  # more than these, and a library's matrix product wins
_BLOCK = 64  # rows, which stay in the cache while they are turned into columns


class _Layer:
    def __init__(
        self, weight: NDArray[Any], bias: NDArray[Any], divisor: float, is_rounded: bool
    ) -> None:
        self.bias, self.is_rounded = bias.astype(np.float32), is_rounded
        if is_rounded:
            halves = np.ascontiguousarray(weight, np.float16).view(np.uint16)
            self.rounded, self.steps = _round(halves)
            self.steps /= divisor
        else:
            self.whole = np.ascontiguousarray(weight.T, np.float32) / np.float32(divisor)

    @cached_property
    def whole(self) -> Singles:
        return self.rounded * self.steps

    def __call__(self, x: NDArray[Any]) -> Singles:
        rows = x.reshape(-1, x.shape[-1]).astype(np.float32, copy=False)
        if self.is_rounded and len(rows) <= FEW_ROWS:
            out = product(rows, self.rounded, self.steps, self.bias)
        else:
            out = rows @ self.whole
            out += self.bias
        return out.reshape(*x.shape[:-1], -1)


class NumpyNetwork:
    def __init__(self, sizes: Sizes, weights: Arrays, *, is_rounded: bool = True) -> None:
        self.sizes, self.styles = sizes, weights["style.weight"].shape[1]
        self.layers = {
            name: _Layer(
                weights[f"{name}.weight"],
                weights[f"{name}.bias"],
                FULL if name in (*READ_BY, "style") else 1,
                is_rounded,
            )
            for name in sizes.linear_layers(0)
        }
        self.cells = [
            [
                _Layer(
                    weights[f"lstm{n}.weight_{part}_l0"],
                    weights[f"lstm{n}.bias_{part}_l0"],
                    1,
                    is_rounded,
                )
                for part in ("ih", "hh")
            ]
            for n in range(sizes.layers)
        ]

    def linear(self, name: str, x: NDArray[Any]) -> Singles:
        return self.layers[name](x)

    def lstm(self, layer: int, x: Singles, state: Any) -> tuple[Singles, Any]:
        from_input, from_hidden = self.cells[layer]
        if state is None:
            state = np.zeros((2, 1, len(x), x.shape[-1]), np.float32)
        hidden, cell = state[0][0], state[1][0]
        gates, out = from_input(x), np.empty_like(x)
        for step in range(x.shape[1]):
            hidden, cell = lstm_cell(gates[:, step] + from_hidden(hidden), cell)
            out[:, step] = hidden
        return out, (hidden[None], cell[None])

    def relu(self, x: Singles) -> Singles:
        return _relu(x.reshape(-1)).reshape(x.shape)

    def norm(self, x: Singles) -> Singles:
        return _norm(x)

    def drop(self, x: Singles) -> Singles:
        return x

    def from_anchors(self, x: Singles, anchors: Bytes) -> Singles:
        return _from_anchors(np.ascontiguousarray(x), np.ascontiguousarray(anchors))

    def where(self, condition: NDArray[Any], x: Singles, other: Any) -> Singles:
        return np.where(condition, x, other)

    def nats(self, batch: Arrays, states: list[Any]) -> Floats:
        answers, nats = batch["answers"], []
        for n, logits in enumerate(layers.all_logits(self, batch, states)):
            logits = logits - logits.max(axis=-1, keepdims=True)
            chosen = np.take_along_axis(logits, answers[..., n, None].clip(0), -1)[..., 0]
            nats.append(np.log(np.exp(logits.clip(-60)).sum(axis=-1)) - chosen)
        return np.where(answers >= 0, np.stack(nats, -1), 0)


@inner
def _widened(half: np.uint16) -> np.float32:
    """The value of a 16-bit float, which Numba does not know. Its exponent has another bias."""
    bits = np.uint32((half & 0x8000) << 16 | (half & 0x7FFF) << 13)
    return np.float32(bits.view(np.float32) * np.float32(2.0**112))


@kernel
def _round(halves: NDArray[np.uint16]) -> tuple[NDArray[np.int8], Singles]:
    """16-bit weights [output, input] as bytes [input, output], and each output's step."""
    outputs, inputs = halves.shape
    rounded, steps = np.empty((inputs, outputs), np.int8), np.empty(outputs, np.float32)
    block = np.empty((_BLOCK, inputs), np.int8)
    for first in range(0, outputs, _BLOCK):
        count = min(_BLOCK, outputs - first)
        for k in range(count):
            row, out, largest = halves[first + k], block[k], 0
            for j in range(inputs):
                largest = max(largest, row[j] & 0x7FFF)  # without its sign, it sorts as a number
            step = steps[first + k] = _widened(np.uint16(largest)) / 127 + 1e-12
            for j in range(inputs):
                out[j] = np.rint(np.float64(_widened(row[j])) / step)
        for j in range(inputs):
            out = rounded[j, first:]
            for k in range(count):
                out[k] = block[k, j]
    return rounded, steps


@kernel
def _relu(x: Singles) -> Singles:
    out = np.empty_like(x)
    for k in range(len(x)):
        out[k] = max(x[k], np.float32(0))
    return out


@kernel
def _norm(x: Singles) -> Singles:
    out = np.empty_like(x)
    for n in range(x.shape[0]):
        for step in range(x.shape[1]):
            row, squares = x[n, step], np.float32(0)
            for k in range(len(row)):
                squares += row[k] * row[k]
            scale = np.float32((squares / len(row) + 1e-6) ** -0.5)
            for k in range(len(row)):
                out[n, step, k] = row[k] * scale
    return out


@kernel
def _from_anchors(x: Singles, anchors: Bytes) -> Singles:
    out = np.zeros((x.shape[0], x.shape[1], KEYS), np.float32)
    for n in range(x.shape[0]):
        for step in range(x.shape[1]):
            for a in range(x.shape[2]):
                row = x[n, step, a, KEYS - anchors[n, step, a] :]
                for key in range(KEYS):
                    out[n, step, key] += row[key]
    return out
