"""Reverberation: a feedback delay network (Jot and Chaigne, 1991) behind three all-pass filters."""

import numpy as np

from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.sampler import Singles, kernel

DYING_SECONDS = 1.6  # for the low notes to fall by 60 dB
_DELAYS = (619, 761, 887, 1031, 1201, 1373, 1583, 1811)
_DIFFUSERS = (277, 173, 107)
_LOSSES = np.float32(1e-3) ** (np.array(_DELAYS, np.float32) / (DYING_SECONDS * SAMPLE_RATE / 2))
_DULLING, _DIFFUSION, _WET, _HALF = np.array([0.25, 0.6, 0.2, 0.5], np.float32)
_LINES, _MEMORY = len(_DELAYS), 2048
_REFLECTION = np.float32(2 / _LINES)
_HUM = np.float32(1e-18)  # numbers that dwindle toward zero are slow


def empty_room() -> Singles:
    """What went into each delay of late [step, delay], and a last row for the filters' state."""
    return np.zeros((_MEMORY + 1, _LINES + len(_DIFFUSERS)), np.float32)


@kernel
def reverberate(dry: Singles, room: Singles, first: int, out: Singles) -> None:
    """Fill `out` [frames, 2] from `dry` [left, right and reverb; frames], from frame `first`.

    A room swallows the highest octave, so one step serves two frames. Their number is even.
    """
    was_left, was_right = room[_MEMORY, -2], room[_MEMORY, -1]
    for step in range(len(out) // 2):
        now, n = (first // 2 + step) & (_MEMORY - 1), 2 * step
        sent = _HALF * (dry[2, n] + dry[2, n + 1]) + _HUM
        for k in range(len(_DIFFUSERS)):
            old = room[(now - _DIFFUSERS[k]) & (_MEMORY - 1), _LINES + k]
            new = sent + _DIFFUSION * old
            room[now, _LINES + k], sent = new, old - _DIFFUSION * new
        total = left = right = np.float32(0)
        for k in range(_LINES):
            old = room[(now - _DELAYS[k]) & (_MEMORY - 1), k] * _LOSSES[k]
            old += _DULLING * (room[_MEMORY, k] - old)
            room[_MEMORY, k] = old
            total += old
            left += old if k & 1 else -old
            right += old if k & 2 else -old
        for k in range(_LINES):  # Householder's reflection mixes the lines and loses nothing
            room[now, k] = room[_MEMORY, k] - _REFLECTION * total + sent
        left, right = _WET * left, _WET * right
        out[n, 0] = dry[0, n] + _HALF * (was_left + left)
        out[n, 1] = dry[1, n] + _HALF * (was_right + right)
        out[n + 1, 0], out[n + 1, 1] = dry[0, n + 1] + left, dry[1, n + 1] + right
        was_left, was_right = left, right
    room[_MEMORY, -2], room[_MEMORY, -1] = was_left, was_right
