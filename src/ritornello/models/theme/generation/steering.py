"""Steering a part toward the profile of the one that it takes after, with no change to the weights.

The network's chances for each class of choice are added up as it writes. A class that it has
expected less often than the profile has it gets a push, which fades as the network catches on.
"""

import math

import numpy as np

from ritornello.models.kernels import Singles, inner
from ritornello.models.theme.encoding.grid import Bytes, Table
from ritornello.models.theme.features.inputs import FULL

GAIN, WIDEST_PUSH = 0.8, 2.5  # the latter in nats
_HEAD_START, _FADE, _FLOOR = 1.5, 0.985, 0.01


def fresh_steering(profile: Bytes) -> Singles:
    """[wanted or expected, class]"""
    wanted = (profile / np.float32(FULL)) ** 2
    return np.array([wanted, _HEAD_START * wanted], np.float32)


@inner
def steer(
    logits: Singles, allowed: Bytes, classes: Table, steering: Singles, span: tuple[int, int]
) -> None:
    """Push `logits` in place.

    `classes` are those of the candidates within one field of a profile.
    """
    wanted, expected = (
        steering[0, span[0] : span[0] + span[1]],
        steering[1, span[0] : span[0] + span[1]],
    )
    top, total, seen = np.float32(-1e30), 0.0, 0.0
    for c in range(len(logits)):
        top = max(top, logits[c]) if allowed[c] else top
    for c in range(len(logits)):
        total += math.exp(logits[c] - top) if allowed[c] else 0
    for k in range(len(expected)):
        seen += wanted[k]
        expected[k] *= _FADE
    if not (seen and total):
        return
    for c in range(len(logits)):
        expected[classes[c]] += math.exp(logits[c] - top) / total if allowed[c] else 0
    seen = 0.0
    for k in range(len(expected)):
        seen += expected[k]
    for c in range(len(logits)):
        ratio = (wanted[classes[c]] + _FLOOR) / (expected[classes[c]] / seen + _FLOOR)
        logits[c] += min(max(GAIN * math.log(ratio), -WIDEST_PUSH), WIDEST_PUSH)
