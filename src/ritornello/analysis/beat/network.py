"""A small network that hears where each onset lies in its beat and bar.

Residual convolutions over the sequence of onsets, with taps ever further apart:

    h <- h + relu([h(i - d), h(i), h(i + d)] W + b)        d = 1, 2, 4, ... 64, 1, 3

`recipes/beat.py` trains it through this same `forward`, which takes arrays and tensors alike.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from ritornello.analysis.beat.onsets import Onsets, describe, soft_bins
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats

DILATIONS = (1, 2, 4, 8, 16, 32, 64, 1, 3)
PHASES = 48
LOG_PERIODS = np.linspace(np.log(0.24), np.log(2.0), 19)
METERS = tuple(Meter.parse(text) for text in ("2/4", "3/4", "4/4", "6/8", "9/8", "12/8"))
HEADS = (PHASES, len(LOG_PERIODS), len(METERS), 2)
_SHARES = np.linspace(np.log(1 / 10), np.log(2.5), 16)  # of a beat, from one onset to the next


def is_compound(meter: Meter) -> bool:
    return meter.beat * meter.denominator == 12


_KINDS = {(m.quarters / m.beat, is_compound(m)): kind for kind, m in enumerate(METERS)}


class Hearing(NamedTuple):
    """Log probabilities, a row for each onset."""

    phase: Floats  # how far through its beat it lies
    period: Floats  # how long that beat is, over LOG_PERIODS
    meter: Floats  # over METERS
    downbeat: Floats  # no and yes, supposing that it is on a beat


def forward(
    weights: Mapping[str, Any], features: Any, dilations: tuple[int, ...] = DILATIONS
) -> Any:
    """[..., onsets, features] to the logits of all heads, [..., onsets, sum(HEADS)]."""
    hidden = features @ weights["in"] + weights["in_bias"]
    for layer, reach in enumerate(dilations):
        before, here, after = weights[f"taps{layer}"]
        mixed = hidden @ here + weights[f"bias{layer}"]
        mixed[..., reach:, :] += hidden[..., :-reach, :] @ before
        mixed[..., :-reach, :] += hidden[..., reach:, :] @ after
        hidden = hidden + mixed.clip(min=0)
    return hidden @ weights["out"] + weights["out_bias"]


@cache
def bundled_weights(package: str) -> dict[str, Floats]:
    with (files(package) / "weights.npz").open("rb") as file, np.load(file) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def kind_of(meter: Meter) -> int:
    """The index in METERS of the one that is counted like `meter`, or -1."""
    return _KINDS.get((meter.quarters / meter.beat, is_compound(meter)), -1)


def inputs(onsets: Onsets, period: float | None, kind: int) -> Floats:
    """What was played, and what is known already: the usual beat in seconds, the kind of meter."""
    gaps = np.diff(onsets.seconds, append=onsets.seconds[-1] + 1)
    shares = soft_bins(np.log(gaps / period), _SHARES) if period else np.zeros((1, len(_SHARES)))
    usual = soft_bins(np.log([period]), LOG_PERIODS) if period else np.zeros((1, len(LOG_PERIODS)))
    known = (shares, usual, np.arange(len(METERS))[None] == kind)
    columns = [np.broadcast_to(part, (len(gaps), part.shape[1])) for part in known]
    return np.concatenate([describe(onsets), *columns], axis=1, dtype=np.float32)


def hear(onsets: Onsets, period: float | None, meter: Meter | None) -> Hearing:
    features = inputs(onsets, period, kind_of(meter) if meter else -1)
    logits = forward(bundled_weights(__package__), features)
    heads = np.split(logits, np.cumsum(HEADS)[:-1], axis=1)
    return Hearing(*(head - np.logaddexp.reduce(head, axis=1, keepdims=True) for head in heads))
