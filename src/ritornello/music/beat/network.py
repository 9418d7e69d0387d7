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

from ritornello.music.bars import Meter
from ritornello.music.beat.onsets import Onsets, describe
from ritornello.music.notes import Floats

DILATIONS = (1, 2, 4, 8, 16, 32, 64, 1, 3)
PHASES = 48
LOG_PERIODS = np.linspace(np.log(0.24), np.log(2.0), 19)
METERS = tuple(Meter.parse(text) for text in ("2/4", "3/4", "4/4", "6/8", "9/8", "12/8"))
HEADS = (PHASES, len(LOG_PERIODS), len(METERS), 2)


class Hearing(NamedTuple):
    """Log probabilities, a row for each onset."""

    phase: Floats  # how far through its beat it lies
    period: Floats  # how long that beat is, over LOG_PERIODS
    meter: Floats  # over METERS
    downbeat: Floats  # no and yes, supposing that it is on a beat


def forward(weights: Mapping[str, Any], features: Any) -> Any:
    """[..., onsets, features] to the logits of all heads, [..., onsets, sum(HEADS)]."""
    hidden = features @ weights["in"] + weights["in_bias"]
    for layer, reach in enumerate(DILATIONS):
        before, here, after = weights[f"taps{layer}"]
        mixed = hidden @ here + weights[f"bias{layer}"]
        mixed[..., reach:, :] += hidden[..., :-reach, :] @ before
        mixed[..., :-reach, :] += hidden[..., reach:, :] @ after
        hidden = hidden + mixed.clip(min=0)
    return hidden @ weights["out"] + weights["out_bias"]


@cache
def _weights() -> dict[str, Floats]:
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def hear(onsets: Onsets) -> Hearing:
    heads = np.split(forward(_weights(), describe(onsets)), np.cumsum(HEADS)[:-1], axis=1)
    return Hearing(*(head - np.logaddexp.reduce(head, axis=1, keepdims=True) for head in heads))
