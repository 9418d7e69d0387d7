"""Reverberation: a feedback delay network (Jot and Chaigne, 1991) behind three all-pass filters."""

import numpy as np

from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.sampler import Singles, kernel

DYING_SECONDS = 1.6  # for the low notes to fall by 60 dB
_DELAYS = (1237, 1523, 1789, 2063, 2411, 2753, 3167, 3631)
_DIFFUSERS = (557, 349, 211)
_LOSSES = 10 ** (-3 * np.array(_DELAYS) / (DYING_SECONDS * SAMPLE_RATE))
_DULLING, _DIFFUSION, _WET = 0.45, 0.6, 0.2
_LINES, _MEMORY = len(_DELAYS), 4096


def empty_room() -> Singles:
    """What went into each delay of late [frame, delay], and a last row for the dulling filters."""
    return np.zeros((_MEMORY + 1, _LINES + len(_DIFFUSERS)), np.float32)


@kernel
def reverberate(dry: Singles, room: Singles, first: int, out: Singles) -> None:
    """Fill `out` [frames, 2] from `dry` [left, right and reverb; frames], from frame `first`."""
    for n in range(len(out)):
        now = (first + n) & (_MEMORY - 1)
        sent = dry[2, n] + 1e-18  # numbers that dwindle toward zero are slow
        for k in range(len(_DIFFUSERS)):
            old = room[np.uint64((now - _DIFFUSERS[k]) & (_MEMORY - 1)), _LINES + k]
            new = sent + _DIFFUSION * old
            room[now, _LINES + k], sent = new, old - _DIFFUSION * new
        total = left = right = 0.0
        for k in range(_LINES):
            old = room[np.uint64((now - _DELAYS[k]) & (_MEMORY - 1)), k] * _LOSSES[k]
            old += _DULLING * (room[_MEMORY, k] - old)
            room[_MEMORY, k] = old
            total += old
            left += old if k & 1 else -old
            right += old if k & 2 else -old
        for k in range(_LINES):  # Householder's reflection mixes the lines and loses nothing
            room[now, k] = room[_MEMORY, k] - 2 / _LINES * total + sent
        out[n, 0], out[n, 1] = dry[0, n] + _WET * left, dry[1, n] + _WET * right
