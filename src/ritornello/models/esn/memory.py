"""The default preset's reservoir. Nothing in it is learned, and it is the same for every key.

Three kinds of unit remember the roll:

- Random tanh units, a small reservoir per key, hear the keys nearby, the beat and the rest.
- Leaky traces of each key's strikes, at several rates, hold the harmony, key and register.
- Delay lines, one per lag up to 16 bars, replay the roll. Each has a leaky unit that measures
  how well it has agreed with the music lately, and those that agree are heard loudest.

Departures from the thesis: weights shared between keys, and the traces and delay lines, which
reach back further than a random reservoir of any affordable size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from ritornello.models.esn.reservoir import Reservoir
from ritornello.models.rolls import PLAYED, STRUCK
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints

LONGEST_LAG = 256
_HEARING = 7
"""A key's units hear the keys this many semitones to either side."""
UNIT_INPUTS = 2 * (2 * _HEARING + 1) + 8
_TRACE_STEPS = (3, 12, 64)
_ECHOES = ((0, 3, 14.0), (0, 20, 24.0), (1, 10, 24.0), (0, 20, 3.0))
"""What each echo compares (keys or registers), over how many steps, and how choosy it is."""
ECHOES, TRACES = len(_ECHOES), len(_TRACE_STEPS) + 1
_FROM_CENTRES = np.arange(KEY_COUNT)[:, None] - np.arange(4, KEY_COUNT, 8)
_REGISTERS = np.exp(-0.5 * (_FROM_CENTRES / 5) ** 2).round(3).astype(np.float32)
_NEVER = 1000


@dataclass(frozen=True, eq=False)
class Recollection:
    """What is known before each of some steps."""

    clock: Ints  # [steps, 3], from `rolls.steps_in_bar`
    last: Floats  # [steps, keys, 2]: the step before
    age: Ints  # [steps, keys]: steps since each key was struck
    traces: Floats  # [steps, keys, TRACES]: strikes per step; the last is the mean so far
    echoes: Floats  # [steps, ECHOES, keys, 2]: what the delay lines say of this step
    rhythm: Floats  # [steps, ECHOES]: how far they say that anything is struck
    trust: Floats  # [steps, ECHOES]: how well the lines being heard have agreed
    units: Floats  # [steps, keys, units]


class Memory:
    """The state within one piece. `home`, if given, stands in for each key's mean so far."""

    def __init__(self, reservoir: Reservoir, *, enabled: bool, home: Floats | None = None) -> None:
        self.reservoir, self.enabled, self.home = reservoir, enabled, home
        self.step = 0
        self.history = np.zeros((LONGEST_LAG, KEY_COUNT, 2), dtype=np.float32)
        self.struck_at = np.full(KEY_COUNT, -_NEVER)
        self.strikes = np.zeros(KEY_COUNT, dtype=np.float32)
        self.state: Floats = np.zeros((KEY_COUNT, reservoir.units), dtype=np.float32)
        self.leaky: dict[object, Floats] = {} if home is None else dict.fromkeys(_TRACE_STEPS, home)

    def advance(self, before: Bools, clock: Ints) -> Recollection:
        """Take in the frame `before` each of the next steps."""
        last = before.astype(np.float32)
        history = np.concatenate([self.history, last * self.enabled])
        struck = history[LONGEST_LAG:, :, STRUCK]
        steps = self.step + np.arange(len(last))[:, None]
        struck_at = np.maximum.accumulate(np.where(before[..., STRUCK], steps - 1, self.struck_at))
        strikes = self.strikes + np.cumsum(struck, axis=0)
        mean = strikes / (steps + 16) if self.home is None else self.home + 0 * strikes
        traces = [self._leak(span, struck, span) for span in _TRACE_STEPS]
        echoes, rhythm, trust = self._echoes(history, clock)
        place, _, beat = clock.T[..., None]
        own = [
            echoes[:, 1, :, STRUCK],
            echoes[:, 3, :, STRUCK],
            *np.sqrt(traces[1:]),
            trust[:, 1:2],
        ]
        own += [0.5 * (place == 0), 0.5 * (place % beat == 0), 0.5 * (place % 2)]
        units = self.reservoir.run(self.reservoir.drive(_heard(last, own)), self.state)
        self.step, self.history = self.step + len(last), history[-LONGEST_LAG:]
        self.struck_at, self.strikes, self.state = struck_at[-1], strikes[-1], units[-1]
        age = steps - struck_at
        return Recollection(
            clock,
            last,
            age
            if self.enabled
            else np.where(age == 1, 1, np.where(before[..., PLAYED], 2, _NEVER)),
            np.stack([*traces, mean], axis=-1, dtype=np.float32),
            echoes,
            rhythm,
            trust,
            units,
        )

    def _echoes(self, history: Floats, clock: Ints) -> tuple[Floats, Floats, Floats]:
        """`history` ends with the frame before the last of these steps."""
        steps, lags = len(clock), np.arange(LONGEST_LAG, 0, -1)
        struck = np.ascontiguousarray(history[..., STRUCK])
        comparisons = []
        for view in (struck, struck @ _REGISTERS):
            power = np.einsum("ij,ij->i", view, view)
            apart = power[LONGEST_LAG:, None] + sliding_window_view(power[:-1], LONGEST_LAG)
            comparisons.append(np.hstack([2 * _by_lag(view[LONGEST_LAG:] @ view.T), apart]))
        prior = np.array([_prior(bar, beat) for _, bar, beat in clock.tolist()])
        prior[lags > np.maximum(self.step + np.arange(steps), 1)[:, None]] = -np.inf
        loudness = np.zeros((ECHOES, steps, len(history) - 1), dtype=np.float32)
        trust = np.empty((steps, ECHOES), dtype=np.float32)
        for echo, (view, span, choosiness) in enumerate(_ECHOES):
            sums = self._leak((view, span, echo), comparisons[view], span)
            agreement = sums[:, :LONGEST_LAG] / (sums[:, LONGEST_LAG:] + 1 / span)
            weights = np.exp(choosiness * agreement + prior)
            weights /= weights.sum(axis=1, keepdims=True)
            _by_lag(loudness[echo])[:] = weights
            trust[:, echo] = np.einsum("ij,ij->i", weights, agreement)
        # A line that agreed with the last frame now plays the frame after the one it matched.
        echoes = loudness @ history[1:].reshape(len(history) - 1, -1)
        rhythm = loudness @ struck[1:].max(axis=1)
        return echoes.reshape(ECHOES, steps, KEY_COUNT, 2).swapaxes(0, 1), rhythm.T, trust

    def _leak(self, name: object, inputs: Floats, span: int) -> Floats:
        """The thesis's equation 8 with a leak rate of 1 / span, for many steps at once."""
        state = self.leaky.get(name, np.zeros_like(inputs[0]))
        states = _leak_matrix(len(inputs), span) @ np.vstack([state, inputs])
        self.leaky[name] = np.where(states[-1] > 1e-9, states[-1], 0)  # Denormals are slow.
        return states


def _by_lag(table: Floats) -> Floats:
    """A view of [steps, history] as [steps, lags], longest first: each row starts one later."""
    row, column = table.strides
    return as_strided(table, (len(table), LONGEST_LAG), (row + column, column))


@lru_cache(maxsize=32)
def _prior(bar: int, beat: int) -> Floats:
    """Log loudness per lag, longest first: whole bars and beats, and recent ones, count more."""
    lags = np.arange(LONGEST_LAG, 0, -1)
    metrical = 2.0 * (lags % bar == 0) + 2.0 * (lags % beat == 0) + (lags % 2 == 0)
    prior: Floats = (metrical - 0.7 * np.log(lags + bar)).astype(np.float32)
    return prior


@lru_cache(maxsize=32)
def _leak_matrix(steps: int, span: int) -> Floats:
    ago = np.arange(1, steps + 1)[:, None] - np.arange(steps + 1)
    kept = (1 - 1 / span) ** np.abs(ago) * (ago >= 0)
    kept[:, 1:] /= span
    return np.where(kept > 1e-9, kept, 0).astype(np.float32)


def _heard(last: Floats, own: Sequence[Floats]) -> Floats:
    """[steps, keys, UNIT_INPUTS]: the keys nearby, then signals that are per key or shared."""
    padded = np.zeros((len(last), KEY_COUNT + 2 * _HEARING, 2), dtype=np.float32)
    padded[:, _HEARING:-_HEARING] = last
    padded[..., PLAYED] *= 0.5
    near = UNIT_INPUTS - len(own)
    heard = np.empty((len(last), KEY_COUNT, UNIT_INPUTS), dtype=np.float32)
    heard[..., :near] = sliding_window_view(padded.reshape(len(last), -1), near, 1)[:, ::2]
    for column, signal in enumerate(own, near):
        heard[..., column] = signal
    return heard
