"""The default preset: logistic readouts of the keyed reservoir in `memory`.

A step of the sixteenth roll is a chain of choices, and each has its own linear readout:

    start   Is any key struck?
    key     Which, going up from the last one? Each key has a chance of being the next; they
            are normalised, since one of them must be.
    more    Is a higher key struck as well? If so, back to `key`.
    hold    For each other key that is down, from low to high: does it stay down?

So the probabilities of all possible steps sum to one. Scoring and sampling share the readouts.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ritornello.models import rolls
from ritornello.models.esn.features import Features
from ritornello.models.esn.logistic import Logistic, surprise
from ritornello.models.esn.memory import ECHOES, UNIT_INPUTS, Memory
from ritornello.models.esn.reservoir import Reservoir
from ritornello.models.esn.settings import KeyedSettings
from ritornello.models.rolls import PLAYED, STRUCK
from ritornello.music.bars import Meter
from ritornello.music.grid import LONGEST_QUARTERS
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints, Notes
from ritornello.music.piece import Piece

_BLOCK_STEPS = 128
_TOP = KEY_COUNT - 1

Block = tuple[Features, Bools]
"""What is known before some steps, and their frames."""


class Leaning(NamedTuple):
    """What a sampler adds to the log odds of each choice. `keys` and `more` are per key."""

    keys: Floats
    start: float
    more: Floats

    def times(self, factor: float) -> Leaning:
        return Leaning(factor * self.keys, factor * self.start, factor * self.more)


@dataclass(frozen=True, eq=False)
class KeyedNetwork:
    settings: KeyedSettings
    reservoir: Reservoir
    readouts: Mapping[str, Floats]

    @classmethod
    def untrained(cls, settings: KeyedSettings, reservoir: Reservoir) -> Self:
        frames, none = np.zeros((1, KEY_COUNT, 2), dtype=bool), np.zeros(1, dtype=int)
        memory = Memory(reservoir, enabled=False)
        features = Features(memory.advance(frames, rolls.steps_in_bar([Meter()], 1)))
        key = features.of_keys(frames, none, none, none)
        hold = features.of_holds(frames, none, none)
        rows = {"start": features.of_steps(), "key": key, "more": key, "hold": hold}
        return cls(settings, reservoir, {name: 0 * row[0] for name, row in rows.items()})

    def memory(self, home: Floats | None = None) -> Memory:
        return Memory(self.reservoir, enabled=self.settings.memory, home=home)

    def key_bits(self, piece: Piece) -> Floats:
        """[steps, keys]: what each cell of the piece's roll costs."""
        blocks = _listen_whole(self.memory(), piece)
        return np.vstack([self.nats(*block) for block in blocks]) / math.log(2)

    def nats(self, features: Features, frames: Bools) -> Floats:
        struck, nats = frames[..., STRUCK], np.zeros(frames.shape[:2])
        step, key, floor, more = _strikes(struck)
        nats[step, key] = -self._next_key(features, frames, step, floor)[np.arange(len(key)), key]
        # The choice to go on is charged to the strike that it leads to; to stop, to the top key.
        start = features.of_steps() @ self.readouts["start"]
        began = struck.any(axis=1)
        first = np.where(began, struck.argmax(axis=1), _TOP)
        nats[np.arange(len(frames)), first] += surprise(np.where(began, start, -start))
        odds = features.of_keys(frames, step, key, key) @ self.readouts["more"]
        following = np.where(more, np.roll(key, -1), _TOP)
        np.add.at(nats, (step, following), surprise(np.where(more, odds, -odds)) * (key < _TOP))
        step, key = _holds(features, struck)
        odds = features.of_holds(frames, step, key) @ self.readouts["hold"]
        nats[step, key] += surprise(np.where(frames[step, key, PLAYED], odds, -odds))
        return nats

    def sample(
        self, features: Features, rng: np.random.Generator, temperature: float, leaning: Leaning
    ) -> Bools:
        """The frame for one step."""
        frames, zero = np.zeros((1, KEY_COUNT, 2), dtype=bool), np.zeros(1, dtype=int)
        key = zero - 1
        odds = features.of_steps() @ self.readouts["start"] / temperature + leaning.start
        while key[0] < _TOP and odds[0] > rng.logistic():
            chances = self._next_key(features, frames, zero, key) / temperature + leaning.keys
            key = np.argmax(chances + rng.gumbel(size=KEY_COUNT), axis=1)
            frames[0, key] = True
            odds = features.of_keys(frames, zero, key, key) @ self.readouts["more"] / temperature
            odds += leaning.more[key]
        step, key = _holds(features, frames[..., STRUCK])
        draws, held = temperature * rng.logistic(size=len(key)), np.zeros(len(key), dtype=bool)
        # A hold depends only on lower ones, so each round settles at least one more key.
        for _ in key:
            held = features.of_holds(frames, step, key) @ self.readouts["hold"] > draws
            if np.array_equal(held, frames[0, key, PLAYED]):
                break
            frames[0, key, PLAYED] = held
        frame: Bools = frames[0]
        return frame

    def _next_key(self, features: Features, frames: Bools, step: Ints, floor: Ints) -> Floats:
        """[choices, keys]: the log probability that each key is the next above `floor`."""
        choice, key = np.nonzero(np.arange(KEY_COUNT) > floor[:, None])
        odds = np.full((len(floor), KEY_COUNT), -np.inf)
        rows = features.of_keys(frames, step[choice], key, floor[choice])
        odds[choice, key] = rows @ self.readouts["key"]
        logs = odds - np.cumsum(surprise(-odds), axis=1)  # Struck, and every lower key passed over.
        normalised: Floats = logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return normalised


class ReadoutFit:
    """Trains the readouts on a piece at a time. `network` is usable at any point."""

    def __init__(self, settings: KeyedSettings, seed: int) -> None:
        reservoir = Reservoir.random(settings, UNIT_INPUTS, seed)
        self._untrained = KeyedNetwork.untrained(settings, reservoir)
        self._readouts = {
            name: Logistic(len(weights), settings.ridge)
            for name, weights in self._untrained.readouts.items()
        }
        self._rng = np.random.default_rng(seed)

    def study(self, piece: Piece) -> Iterator[int]:
        """Learn from a piece from `grid.for_scoring`, yielding counts of the notes taken in."""
        for features, frames in _listen_whole(self._untrained.memory(), piece):
            struck, readouts = frames[..., STRUCK], self._readouts
            readouts["start"].add(features.of_steps(), struck.max(axis=1))
            step, key, floor, more = _strikes(struck)
            readouts["more"].add(features.of_keys(frames, step, key, key), more)
            choice, passed = rolls.held_cells(floor + 1, key + 1)
            # Most keys passed over were never in question: a few of them stand for the rest.
            chosen = passed == key[choice]
            pull = features.tables.pull[step[choice], passed, : ECHOES + 3].sum(axis=1)
            chance = np.where(chosen, 1, np.minimum(0.07 + 2 * pull, 1))
            kept = self._rng.random(len(chance)) < chance
            rows = features.of_keys(frames, step[choice[kept]], passed[kept], floor[choice[kept]])
            readouts["key"].add(rows, chosen[kept], 1 / chance[kept])
            step, key = _holds(features, struck)
            readouts["hold"].add(features.of_holds(frames, step, key), frames[step, key, PLAYED])
            yield int(struck.sum())

    def network(self) -> KeyedNetwork:
        readouts = {name: r.settle().astype(np.float32) for name, r in self._readouts.items()}
        return KeyedNetwork(self._untrained.settings, self._untrained.reservoir, readouts)


def listen(memory: Memory, notes: Notes, clock: Ints, steps: range) -> Iterator[Block]:
    """Take `memory` through these steps."""
    for first in steps[::_BLOCK_STEPS]:
        stop = min(first + _BLOCK_STEPS, steps.stop)
        roll = rolls.notes_to_roll(notes, stop, first=first - 1)
        yield Features(memory.advance(roll[:-1], clock[first:stop])), roll[1:]


def _listen_whole(memory: Memory, piece: Piece) -> Iterator[Block]:
    steps = rolls.step_count(piece.notes)
    return listen(memory, piece.notes, rolls.steps_in_bar(piece.meters, steps), range(steps))


def _strikes(struck: Bools) -> tuple[Ints, Ints, Ints, Bools]:
    """Each strike's step and key, the key struck below it (or -1), and whether one is above."""
    step, key = np.nonzero(struck)
    floor = np.where(np.diff(step, prepend=-1) == 0, np.roll(key, 1), -1)
    return step, key, floor, np.diff(step, append=-1) == 0


def _holds(features: Features, struck: Bools) -> tuple[Ints, Ints]:
    """The steps and keys where a note may go on."""
    known = features.known
    young = known.age < LONGEST_QUARTERS * rolls.STEPS_PER_QUARTER
    step, key = np.nonzero((known.last[..., PLAYED] > 0) & ~struck & young)
    return step, key
