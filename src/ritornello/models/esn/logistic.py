"""Logistic regression in one pass, in constant memory.

Each block of rows is fitted by Newton's method. All earlier rows are remembered as a quadratic
around the present weights, as ridge regression remembers them in X X'.
"""

import numpy as np

from ritornello.music.notes import Bools, Floats

_BLOCK_ROWS = 32_000
_CACHED_ROWS = 1024
_TELLING = 0.2
_SETTLED = 4e-3
"""Nats per row that another step must promise."""


class Logistic:
    def __init__(self, features: int, ridge: float) -> None:
        self._weights: Floats = np.zeros(features)
        self._precision: Floats = ridge * np.eye(features)
        self._rows = np.empty((_BLOCK_ROWS, features), dtype=np.float32)
        self._signed_counts = np.empty(_BLOCK_ROWS, dtype=np.float32)
        self._waiting = 0

    def add(self, rows: Floats, answers: Bools, counts: Floats | float = 1.0) -> None:
        """At most 32,000 rows. `counts` is how many cases each stands for."""
        if self._waiting + len(rows) > _BLOCK_ROWS:
            self.settle()
        place = slice(self._waiting, self._waiting + len(rows))
        self._rows[place], self._signed_counts[place] = rows, np.where(answers, counts, -counts)
        self._waiting = place.stop

    def settle(self) -> Floats:
        """Learn from the rows that wait, and return the weights."""
        rows, signed = self._rows[: self._waiting], self._signed_counts[: self._waiting]
        signs, counts = np.sign(signed), np.abs(signed)
        before = weights = self._weights

        def cost(weights: Floats) -> tuple[float, Floats]:
            nats = surprise(signs * (rows @ weights.astype(np.float32)))
            moved = weights - before
            return float(counts @ nats + 0.5 * moved @ self._precision @ moved), nats

        total, nats = cost(weights)
        for _ in range(40):
            wrong = -np.expm1(-nats)
            slope = self._precision @ (weights - before) - (signed * wrong) @ rows
            precision = self._precision + _gram(rows, counts * wrong * (1 - wrong))
            step = np.linalg.solve(precision, slope)
            promised = 0.5 * step @ slope
            while (tried := cost(weights - step))[0] > total and step @ slope > 1e-6 * total:
                step /= 2
            weights, (total, nats) = weights - step, tried
            if promised <= _SETTLED * len(rows):
                break
        self._weights, self._precision, self._waiting = weights, precision, 0
        return weights


def _gram(rows: Floats, curvature: Floats) -> Floats:
    """A row answered almost surely adds little, so one such row stands for a run of them."""
    gram = np.zeros((rows.shape[1],) * 2)
    telling = np.flatnonzero(np.diff(np.cumsum(curvature, dtype=float) // _TELLING, prepend=0))
    for first in range(0, len(telling), _CACHED_ROWS):
        some = telling[first : first + _CACHED_ROWS]
        scaled = rows[some]
        scaled *= np.sqrt(np.maximum(curvature[some, None], _TELLING))
        gram += scaled.T @ scaled
    return gram


def surprise(log_odds: Floats) -> Floats:
    """Minus the natural logarithm of the probability with these log odds."""
    return np.log1p(np.exp(-np.abs(log_odds))) - np.minimum(log_odds, 0)
