"""Driving a reservoir through a long roll, fast and in constant memory.

One step of one state reads the whole weight matrix for very little arithmetic. So the roll is
cut into stretches that advance together as lanes. A reservoir forgets where it began: a lane
that starts a little early, from rest, has the true state by the time its own stretch begins.
"""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from ritornello.models.esn.joined import JoinedRoll
from ritornello.models.esn.reservoir import Reservoir
from ritornello.music.notes import Floats

_FORGOTTEN = 1e-4
"""The share of a wrong start that may be left when a stretch begins."""
_STRAIGHT = 0.01
"""Up to here, tanh(z) is z within one part in 30,000."""
_FADED = 2e-5
_LANES_WORTH = 20
"""Reading the weights once costs about as much as the arithmetic of this many lanes."""
_SEGMENT_STEPS = 1 << 18
_BLOCK_ROWS = 4096


class Stream:
    """Goes through a roll from a zero state at step 0."""

    def __init__(self, reservoir: Reservoir, roll: JoinedRoll) -> None:
        self.reservoir, self.roll = reservoir, roll
        self.step = 0
        self.state: Floats = np.zeros(reservoir.units, dtype=np.float32)

    def rows(self, stop: int) -> Iterator[Floats]:
        """Blocks of rows [1, u(n), x(n), u(n+1)] for the steps up to `stop`, in no set order."""
        lead_in = _steps_to_forget(self.reservoir)
        while self.step < stop:
            steps = min(stop - self.step, _SEGMENT_STEPS)
            cheapest = math.sqrt(_LANES_WORTH * steps / lead_in)
            lanes = max(int(min(cheapest, steps / lead_in, 256)), 1)
            yield from self._segment(lanes, steps // lanes, int(lead_in) if lanes > 1 else 0)

    def skip(self, stop: int) -> None:
        for _ in self.rows(stop):
            pass

    def _segment(self, lanes: int, length: int, lead_in: int) -> Iterator[Floats]:
        reservoir, keys = self.reservoir, len(self.roll.pitches)
        window = self.roll.window(self.step - lead_in, self.step + lanes * length + 1)
        at_once = _BLOCK_ROWS // lanes
        state = np.tile(_resting_state(reservoir), (lanes, 1))
        for first, stop in ((0, lead_in), (lead_in, lead_in + length)):
            state[0] = self.state
            for block in range(first, stop, at_once):
                steps = np.arange(block, min(block + at_once, stop))[:, None]
                steps = steps + length * np.arange(lanes)  # [steps, lanes]
                rows = np.empty((*steps.shape, 1 + 2 * keys + reservoir.units), dtype=np.float32)
                rows[..., 0] = 1
                rows[..., 1 : 1 + keys] = window[steps]
                rows[..., -keys:] = window[steps + 1]
                flat = rows.reshape(steps.size, -1)
                np.matmul(
                    flat[:, : 1 + keys], reservoir.input_weights, out=flat[:, 1 + keys : -keys]
                )
                state = reservoir.run(rows[..., 1 + keys : -keys], state)[-1].copy()
                if block >= lead_in:
                    yield flat
        self.step, self.state = self.step + lanes * length, state[-1]


def condensed(reservoir: Reservoir) -> tuple[Reservoir, Floats]:
    """A reservoir that does the same with fewer units, if there is one, and its basis.

    The thesis's best inputs are so faint that tanh is a straight line. The state then lies in
    the span of Win, W Win, W W Win and so on, whose terms fade by the spectral radius. The true
    state is `basis @ state`, and ridge regression gives the same outputs in either basis.
    """
    settings, inputs = reservoir.settings, reservoir.input_weights.astype(float)
    radius, loudest = settings.spectral_radius, np.abs(inputs).sum(axis=0).max(initial=0)
    if settings.activation == "tanh" and loudest < _STRAIGHT * (1 - radius):
        terms = math.ceil(math.log(_FADED, max(radius, _FADED)))
        if terms * len(inputs) < 0.7 * reservoir.units:
            span = list(accumulate([inputs, *[reservoir.weights] * (terms - 1)], np.matmul))
            basis = np.linalg.qr(np.vstack(span).T).Q.astype(np.float32)
            weights = basis.T @ reservoir.weights @ basis
            return Reservoir(reservoir.input_weights @ basis, weights, settings), basis
    return reservoir, np.eye(reservoir.units)


def _resting_state(reservoir: Reservoir) -> Floats:
    """Where the state settles in silence, whatever the leak rate."""
    state = np.zeros(reservoir.units, dtype=np.float32)
    for _ in range(16):
        state = reservoir.activate(reservoir.input_weights[0] + state @ reservoir.weights)
    return state


def _steps_to_forget(reservoir: Reservoir) -> float:
    """Infinite where forgetting is not certain, so that such a reservoir runs in one lane."""
    settings = reservoir.settings
    gain = settings.spectral_radius * (1 if settings.activation == "tanh" else 0.25)
    kept = 1 - settings.leak_rate * (1 - gain)
    return math.ceil(math.log(_FORGOTTEN, max(kept, _FORGOTTEN))) + 2 if kept < 1 else math.inf
