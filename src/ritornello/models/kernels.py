"""Compiled arithmetic for one row at a time, where a library's call costs more than its sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.jit import compiled, inlaid

kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
allocating = inlaid(fastmath=True, error_model="numpy")
inner = inlaid(fastmath=True, error_model="numpy", _nrt=False)
"""A step of a kernel that makes no array, and so need not count references to those it is given."""
Singles = NDArray[np.float32]


@kernel
def product(x: Singles, weights: NDArray[Any], scales: Singles, bias: Singles) -> Singles:
    """`x @ weights * scales + bias`. The weights of inputs that are zero are never read."""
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
            a, b = weights[used[j]], weights[used[j + 1]]
            c, d = weights[used[j + 2]], weights[used[j + 3]]
            p, q, r, s = values[j], values[j + 1], values[j + 2], values[j + 3]
            for k in range(outputs):
                out[k] += (
                    p * np.float32(a[k])
                    + q * np.float32(b[k])
                    + r * np.float32(c[k])
                    + s * np.float32(d[k])
                )
        for k in range(outputs):
            out[k] = out[k] * scales[k] + bias[k]
    return result


@inner
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, good to 1e-6. Unlike the library's, it can be vectorised."""
    x = min(max(x, np.float32(-8)), np.float32(8))
    above, below = np.float32(1), np.float32(25)
    for term in range(12):
        above, below = below, np.float32(23 - 2 * term) * below + x * x * above
    return x * above / below


@kernel
def lstm_cell(gates: Singles, cell: Singles) -> tuple[Singles, Singles]:
    """The next hidden and cell state [row, width]. The gates: input, forget, candidate, output."""
    width, half = cell.shape[1], np.float32(0.5)
    hidden, kept, opened = np.empty_like(cell), np.empty_like(cell), np.empty_like(gates[0])
    for n in range(len(cell)):
        for k in range(4 * width):  # a sigmoid is a tanh, shifted and scaled
            scale = np.float32(1) if 2 * width <= k < 3 * width else half
            opened[k] = scale * _tanh(scale * gates[n, k]) + np.float32(1) - scale
        g, before, after, out = opened.reshape(4, width), cell[n], kept[n], hidden[n]
        for k in range(width):
            after[k] = g[1, k] * before[k] + g[0, k] * g[2, k]
        for k in range(width):
            out[k] = g[3, k] * _tanh(after[k])
    return hidden, kept


@kernel
def lstm_run(gates: Singles, recurrent: Singles) -> Singles:
    """One sequence's outputs from an empty state, given its inputs' share of the gates."""
    width = len(recurrent)
    hidden, cell = np.zeros((1, width), np.float32), np.zeros((1, width), np.float32)
    outputs, ones = np.empty((len(gates), width), np.float32), np.ones(4 * width, np.float32)
    for step in range(len(gates)):
        hidden, cell = lstm_cell(product(hidden, recurrent, ones, gates[step]), cell)
        for k in range(width):
            outputs[step, k] = hidden[0, k]
    return outputs
