"""The network's operations in NumPy, so that composing starts at once and needs no PyTorch.

One note at a time, a layer's cost is the reading of its weights. They are therefore rounded to a
byte each, and the rows of inputs that are zero are never read.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.models.base import Arrays
from ritornello.models.kernels import Singles, kernel, lstm_cell, product
from ritornello.models.theme.encoding.tables import (
    KEYS,
    Bytes,
)
from ritornello.models.theme.features.inputs import FULL, READ_BY
from ritornello.models.theme.network.layers import Sizes

FEW_ROWS = 6  # more than these, and a library's matrix product wins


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
            out = product(rows, self.rounded, self.steps, self.bias)
        else:
            out = rows @ self.whole
            out += self.bias
        return out.reshape(*x.shape[:-1], -1)


class NumpyNetwork:
    def __init__(self, sizes: Sizes, weights: Arrays) -> None:
        self.sizes = sizes
        self.layers = {
            name: _Layer(
                weights[f"{name}.weight"],
                weights[f"{name}.bias"],
                FULL if name in (*READ_BY, "style") else 1,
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
        return _from_anchors(np.ascontiguousarray(x), anchors)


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
