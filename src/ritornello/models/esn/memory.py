"""The default preset's reservoir. Nothing in it is learned, and it is the same for every key.

Three kinds of unit remember the roll:

- Random tanh units, a small reservoir per key, hear the keys nearby, the beat and the rest.
- Leaky traces of each key's strikes, at several rates, hold the harmony, key and register.
- Delay lines, one per lag up to 16 bars, replay the roll. Each has a leaky unit that measures
  how well it has agreed with the music lately, and those that agree are heard loudest.

Departures from the thesis: weights shared between keys, and the traces and delay lines, which
reach back further than a random reservoir of any affordable size.
"""

import math
from typing import NamedTuple

import numpy as np

from ritornello.models.esn.reservoir import Reservoir
from ritornello.models.fields import Fields
from ritornello.models.kernels import Singles, inner, kernel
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
CLOCK = Fields(place=1, bar=1, beat=1)
_RING = LONGEST_LAG + 1


class Recollection(NamedTuple):
    """What is known before each of some steps."""

    clock: Ints  # [steps, 3], from `rolls.steps_in_bar`
    last: Floats  # [steps, keys, 2]: the step before
    age: Ints  # [steps, keys]: steps since each key was struck
    traces: Floats  # [steps, keys, TRACES]: strikes per step; the last is the mean so far
    echoes: Floats  # [steps, ECHOES, keys, 2]: what the delay lines say of this step
    rhythm: Floats  # [steps, ECHOES]: how far they say that anything is struck
    trust: Floats  # [steps, ECHOES]: how well the lines being heard have agreed
    units: Floats  # [steps, keys, units]


class _State(NamedTuple):
    """The frame that was heard at step n is in row n % _RING of the first three."""

    frames: Singles  # [row, key and part]
    registers: Singles  # [register, row]: its strikes, blurred
    powers: Singles  # [keys or registers, row]: their squares, summed
    agreeing: Singles  # [echo, shared or in all, lag]: leaky sums
    traces: Singles  # [key, TRACES]; the last counts all strikes, or else is the home
    struck_at: Ints


class Memory:
    """The state within one piece. `home`, if given, stands in for each key's mean so far."""

    def __init__(self, reservoir: Reservoir, *, enabled: bool, home: Floats | None = None) -> None:
        self.reservoir, self.enabled, self.has_home = reservoir, enabled, home is not None
        self.step, self.units = 0, np.zeros((KEY_COUNT, reservoir.units), np.float32)
        shapes = (
            (_RING, 2 * KEY_COUNT),
            (_REGISTERS.shape[1], _RING),
            (2, _RING),
            (ECHOES, 2, _RING),
        )
        traces = np.zeros((KEY_COUNT, TRACES), np.float32)
        traces[:] = 0 if home is None else home[:, None]
        tables = [np.zeros(shape, np.float32) for shape in shapes]
        self.state = _State(*tables, traces, np.full(KEY_COUNT, -_NEVER))  # type: ignore[call-arg]

    def advance(self, before: Bools, clock: Ints) -> Recollection:
        """Take in the frame `before` each of the next steps."""
        before, clock = np.ascontiguousarray(before), np.ascontiguousarray(clock)
        last, age, *known, heard = _advance(
            self.state, self.step, before, clock, self.enabled, self.has_home
        )
        units = self.reservoir.run(self.reservoir.drive(heard), self.units)
        self.step, self.units = self.step + len(clock), units[-1]
        return Recollection(clock, last, age, *known, units)  # type: ignore[call-arg]


@kernel
def _advance(
    state: _State, first: int, before: Bools, clock: Ints, enabled: bool, has_home: bool
) -> tuple[Singles, Ints, Singles, Singles, Singles, Singles, Singles]:
    """The middle fields of a `Recollection`, and the random units' inputs."""
    steps = len(clock)
    last, age = np.zeros((steps, KEY_COUNT, 2), np.float32), np.zeros((steps, KEY_COUNT), np.int64)
    traces = np.zeros((steps, KEY_COUNT, TRACES), np.float32)
    echoes = np.zeros((steps, ECHOES, KEY_COUNT, 2), np.float32)
    rhythm, trust = np.zeros((steps, ECHOES), np.float32), np.zeros((steps, ECHOES), np.float32)
    heard, work = (
        np.zeros((steps, KEY_COUNT, UNIT_INPUTS), np.float32),
        np.zeros((4, _RING), np.float32),
    )
    for n in range(steps):
        step = first + n
        for key in range(KEY_COUNT):
            last[n, key, 0], last[n, key, 1] = before[n, key, 0], before[n, key, 1]
            is_struck = before[n, key, STRUCK]
            state.struck_at[key] = step - 1 if is_struck else state.struck_at[key]
            forgetful = 1 if is_struck else 2 if before[n, key, PLAYED] else _NEVER
            age[n, key] = step - state.struck_at[key] if enabled else forgetful
            own = state.traces[key]
            for trace in range(TRACES - 1):
                traces[n, key, trace] = own[trace] = _leaked(
                    own[trace], is_struck and enabled, _TRACE_STEPS[trace]
                )
            own[-1] += is_struck and enabled and not has_home
            traces[n, key, -1] = own[-1] if has_home else own[-1] / (step + 16)
        _compare(state, step % _RING, last[n], enabled, work)
        _replay(state, step, clock[n], work, echoes[n].reshape(ECHOES, -1), rhythm[n], trust[n])
        _hear(heard[n], last[n], echoes[n], traces[n], trust[n, 1], clock[n])
    return last, age, traces, echoes, rhythm, trust, heard


@inner
def _leaked(state: float, value: float, span: int) -> np.float32:
    """The thesis's equation 8 with a leak rate of 1 / span."""
    leaked = np.float32(state + (np.float32(value) - state) * np.float32(1 / span))
    return leaked if leaked > np.float32(1e-9) else np.float32(0)  # Denormals are slow.


@inner
def _compare(state: _State, row: int, frame: Singles, enabled: bool, shared: Singles) -> None:
    """Keep the frame, and find what its keys and its registers share with each row's."""
    state.frames[row], state.registers[:, row], state.powers[:, row], shared[:2] = 0, 0, 0, 0
    for key in range(KEY_COUNT if enabled else 0):
        state.frames[row, 2 * key], state.frames[row, 2 * key + 1] = frame[key, 0], frame[key, 1]
        if frame[key, STRUCK]:
            state.powers[0, row] += 1
            for register in range(len(state.registers)):
                state.registers[register, row] += _REGISTERS[key, register]
            for other in range(_RING):
                shared[0, other] += state.frames[other, 2 * key + STRUCK]
    for register in range(len(state.registers)):
        level = state.registers[register, row]
        state.powers[1, row] += level * level
        for other in range(_RING):
            shared[1, other] += level * state.registers[register, other]


@inner
def _replay(
    state: _State,
    step: int,
    clock: Ints,
    work: Singles,
    echoes: Singles,
    rhythm: Singles,
    trust: Singles,
) -> None:
    """A line that agreed with the last frame now plays the frame after the one that it matched."""
    row, lags, prior, loudness = step % _RING, min(max(step, 1), LONGEST_LAG), work[2], work[3]
    bar, beat = clock[CLOCK.bar], clock[CLOCK.beat]
    if prior[0] != 1000 * bar + beat:  # whole bars and beats, and recent ones, count more
        prior[0] = 1000 * bar + beat
        for lag in range(1, _RING):
            metrical = 2.0 * (lag % bar == 0) + 2.0 * (lag % beat == 0) + (lag % 2 == 0)
            prior[lag] = metrical - 0.7 * math.log(np.float32(lag + bar))
    for echo in range(ECHOES):
        view, span, choosiness = _ECHOES[echo]
        shared, in_all, total = state.agreeing[echo, 0], state.agreeing[echo, 1], np.float32(0)
        for lag in range(1, _RING):
            shared[lag] = _leaked(shared[lag], 2 * work[view, row - lag], span)
            powers = state.powers[view, row] + state.powers[view, row - lag]
            in_all[lag] = _leaked(in_all[lag], powers, span)
        for lag in range(1, lags + 1):
            agreement = shared[lag] / (in_all[lag] + np.float32(1 / span))
            loudness[lag] = math.exp(np.float32(choosiness) * agreement + prior[lag])
            total += loudness[lag]
            trust[echo] += loudness[lag] * agreement
        trust[echo] /= total
        for lag in range(1, lags + 1):
            share, played = loudness[lag] / total, state.frames[row - lag + 1]
            rhythm[echo] += share * (state.powers[0, row - lag + 1] > 0)
            for n in range(2 * KEY_COUNT):
                echoes[echo, n] += share * played[n]


@inner
def _hear(
    heard: Singles, last: Singles, echoes: Singles, traces: Singles, trust: float, clock: Ints
) -> None:
    """[key, UNIT_INPUTS]: the keys nearby, then signals that are the key's own or shared."""
    place, beat = clock[CLOCK.place], clock[CLOCK.beat]
    for key in range(KEY_COUNT):
        row = heard[key]
        for other in range(max(key - _HEARING, 0), min(key + _HEARING + 1, KEY_COUNT)):
            at = 2 * (other - key + _HEARING)
            row[at + PLAYED], row[at + STRUCK] = 0.5 * last[other, PLAYED], last[other, STRUCK]
        row[-8], row[-7] = echoes[1, key, STRUCK], echoes[3, key, STRUCK]
        row[-6], row[-5], row[-4] = math.sqrt(traces[key, 1]), math.sqrt(traces[key, 2]), trust
        row[-3], row[-2], row[-1] = 0.5 * (place == 0), 0.5 * (place % beat == 0), 0.5 * (place % 2)
