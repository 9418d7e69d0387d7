"""The network's operations in NumPy, so that composing starts at once and needs no PyTorch.

One note at a time, a layer's cost is the reading of its weights. They are therefore rounded to a
byte each, and the rows of inputs that are zero are never read.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.models.base import Arrays
from ritornello.models.theme.layout import KEYS, Bytes
from ritornello.models.theme.memory import Singles, kernel
from ritornello.models.theme.network import Sizes
from ritornello.models.theme.views import FULL

FEW_ROWS = 6  # more than these, and a library's matrix product wins
_TAKE_BYTES = ("context", "style", "struck", "held", "_facts")


class _Layer:
    def __init__(self, weight: NDArray[Any], bias: NDArray[Any], divisor: float = 1) -> None:
        weight = weight.astype(np.float32)
        steps = np.abs(weight).max(axis=1) / 127 + np.float32(1e-12)
        self.rounded = np.ascontiguousarray(np.rint(weight / steps[:, None]).astype(np.int8).T)
        self.steps, self.bias = steps / np.float32(divisor), bias.astype(np.float32)
        self.whole = self.rounded * self.steps

    def __call__(self, x: NDArray[Any]) -> Singles:
        rows = x.reshape(-1, x.shape[-1]).astype(np.float32, copy=False)
        if len(rows) <= FEW_ROWS:
            out = _product(rows, self.rounded, self.steps, self.bias)
        else:
            out = rows @ self.whole
            out += self.bias
        return out.reshape(*x.shape[:-1], -1)


class Player:
    def __init__(self, sizes: Sizes, weights: Arrays) -> None:
        self.sizes = sizes
        self.layers = {
            name: _Layer(
                weights[f"{name}.weight"],
                weights[f"{name}.bias"],
                FULL if name.endswith(_TAKE_BYTES) else 1,
            )
            for name in sizes.linear_layers(0)
        }
        self.cells = [
            [
                _Layer(weights[f"lstm{n}.weight_{part}_l0"], weights[f"lstm{n}.bias_{part}_l0"])
                for part in ("ih", "hh")
            ]
            for n in range(sizes.layers)
        ]

    def linear(self, name: str, x: NDArray[Any]) -> Singles:
        return self.layers[name](x)

    def lstm(self, layer: int, x: Singles, state: Any) -> tuple[Singles, Any]:
        from_input, from_hidden = self.cells[layer]
        hidden, cell = np.zeros((2, 1, len(x), x.shape[-1]), np.float32) if state is None else state
        gates, out = from_input(x), np.empty_like(x)
        for step in range(x.shape[1]):
            hidden, cell = _cell(gates[:, step] + from_hidden(hidden), cell)
            out[:, step] = hidden[0]
        return out, (hidden, cell)

    def relu(self, x: Singles) -> Singles:
        return _relu(x.reshape(-1)).reshape(x.shape)

    def norm(self, x: Singles) -> Singles:
        return _norm(x)

    def drop(self, x: Singles) -> Singles:
        return x

    def from_anchors(self, x: Singles, anchors: Bytes) -> Singles:
        return _from_anchors(np.ascontiguousarray(x), anchors)


@kernel
def _product(x: Singles, weights: NDArray[np.int8], steps: Singles, bias: Singles) -> Singles:
    inputs, outputs = weights.shape
    result = np.zeros((len(x), outputs), np.float32)
    used, values = np.zeros(inputs + 4, np.int64), np.zeros(inputs + 4, np.float32)
    for row in range(len(x)):
        count, out = 0, result[row]
        for j in range(inputs):
            used[count], values[count] = j, x[row, j]
            count += x[row, j] != 0
        for j in range(count, count + 4):
            values[j] = 0
        for j in range(0, count, 4):
            a, b, c, d = (
                weights[used[j]],
                weights[used[j + 1]],
                weights[used[j + 2]],
                weights[used[j + 3]],
            )
            p, q, r, s = values[j], values[j + 1], values[j + 2], values[j + 3]
            for k in range(outputs):
                out[k] += (
                    p * np.float32(a[k])
                    + q * np.float32(b[k])
                    + r * np.float32(c[k])
                    + s * np.float32(d[k])
                )
        for k in range(outputs):
            out[k] = out[k] * steps[k] + bias[k]
    return result


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, good to 1e-4. Unlike the library's, it can be vectorised."""
    x = min(max(x, np.float32(-4.97)), np.float32(4.97))
    s = x * x
    above = np.float32(135135) + s * (np.float32(17325) + s * (np.float32(378) + s))
    below = np.float32(135135) + s * (
        np.float32(62370) + s * (np.float32(3150) + s * np.float32(28))
    )
    return x * above / below


@kernel
def _cell(gates: Singles, cell: Singles) -> tuple[Singles, Singles]:
    """One LSTM step. The gates come in PyTorch's order: input, forget, candidate, output."""
    width, half = cell.shape[2], np.float32(0.5)
    hidden, kept = np.empty_like(cell), np.empty_like(cell)
    for n in range(cell.shape[1]):
        g, before, after, out = gates[0, n].reshape(4, width), cell[0, n], kept[0, n], hidden[0, n]
        for k in range(width):
            after[k] = (half + half * _tanh(half * g[1, k])) * before[k] + (
                half + half * _tanh(half * g[0, k])
            ) * _tanh(g[2, k])
        for k in range(width):
            out[k] = (half + half * _tanh(half * g[3, k])) * _tanh(after[k])
    return hidden, kept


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
    for n, step, a in np.ndindex(anchors.shape):
        for key in range(KEYS):
            out[n, step, key] += x[n, step, a, KEYS + key - anchors[n, step, a]]
    return out
