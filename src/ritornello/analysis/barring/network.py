"""A small network that hears the downbeats and the meter of notes on a grid.

It is the beat finder's stack of convolutions, run over steps of the grid. It is told the declared
meter, and has learned that 4/4 may only be a default. `recipes/barring.py` trains two of them,
whose answers are averaged.
"""

from typing import NamedTuple

import numpy as np

from ritornello.analysis.beat.network import bundled_weights, forward, is_compound
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats

DILATIONS = (1, 2, 4, 8, 3, 6, 12, 16, 32, 4)
METERS = tuple(map(Meter.parse, ("4/4", "3/4", "6/8", "2/4", "9/8", "12/8", "3/8", "6/4")))
KINDS = len(METERS) + 1  # the last is any other meter


class Accents(NamedTuple):
    """A row for each step."""

    downbeat: Floats  # log odds, as is the next
    beat: Floats
    meter: Floats  # log probabilities, over KINDS


def step_of(meter: Meter) -> float:
    """The grid, in quarters: sixteenths, but scaled so that 2/2 is heard as 2/4, 6/16 as 6/8."""
    return 1 / meter.denominator if meter.denominator <= 4 else 2 / meter.denominator


def _shape(meter: Meter) -> tuple[int, bool]:
    return round(meter.quarters / step_of(meter)), is_compound(meter) and meter.denominator > 4


_KINDS = {_shape(meter): kind for kind, meter in enumerate(METERS)} | {(24, False): 7}


def kind_of(meter: Meter) -> int:
    return _KINDS.get(_shape(meter), KINDS - 1)


def inputs(features: Floats, kind: int) -> Floats:
    told = np.broadcast_to(np.arange(KINDS) == kind, (len(features), KINDS))
    return np.concatenate([features, told], axis=1, dtype=np.float32)


def hear(features: Floats, meter: Meter) -> Accents:
    logits = forward(bundled_weights(__package__), inputs(features, kind_of(meter)), DILATIONS)
    logits = logits.mean(axis=0)
    meters = logits[:, 2:] - logits[:, 2:].max(axis=1, keepdims=True)
    meters -= np.log(np.exp(meters).sum(axis=1, keepdims=True))
    return Accents(logits[:, 0], logits[:, 1], meters)
