"""What the recent past has left on each key. Step `t` is described from the steps before it."""

import numpy as np

from ritornello.models.biaxial.bits import PLAYED_WORDS, STRUCK_WORDS, lowest_key, own
from ritornello.models.jit import compiled
from ritornello.models.rolls import STEPS_PER_QUARTER
from ritornello.music.grid import LONGEST_QUARTERS
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints

REACH = 256
"""How many steps back the traces go. The roll must begin with as many silent ones."""
LONGEST_STEPS = LONGEST_QUARTERS * STEPS_PER_QUARTER
PULSE_STEPS = 32
TRACE_COUNT = 14
WAS_STRUCK, WAS_PLAYED, _PLAYED_BEFORE, _LAST_CHORD, _CHORD_BEFORE, _FADING = range(6)
_AGE, _AGE_IS_EVEN, _AGE_IN_QUARTERS, _RECENCY, _BELOW, _ABOVE = range(8, TRACE_COUNT)
WIDE = slice(WAS_PLAYED, _FADING + 1)
"""The traces worth seeing on neighbouring keys."""
COUNTS = 2
"""The last traces count the keys that sounded below and above, so they cannot be summed."""
_HALF_LIVES = np.array([6, 24, 96])
_FADED = 0.5 ** (np.arange(REACH + 1)[:, None] / _HALF_LIVES) * np.array([0.7, 0.25, 0.1])


@compiled(nogil=True)
def trace(past: Ints, first: int, traces: Floats, pulse: Floats, may_hold: Bools) -> None:
    """Fill three zeroed arrays for the steps from `first` of a packed roll.

    `traces` is [steps, 88, TRACE_COUNT]. `pulse` [steps, PULSE_STEPS] counts the strikes of each
    recent step. `may_hold` [steps, 88] is true where a note sounds and is not yet at its longest.
    """
    for step in range(len(traces)):
        now, out = first + step, traces[step]
        age = np.zeros(KEY_COUNT, np.int64)
        chords = 0
        for back in range(1, REACH + 1):
            strikes = 0
            for half in range(2):
                word = own(past[STRUCK_WORDS + half, now - back], half, 0)
                while word:
                    key = lowest_key(word, half)
                    word &= word - 1
                    strikes += 1
                    if not age[key]:
                        age[key] = back
                    if chords < 2:
                        out[key, _LAST_CHORD + chords] = 1
                    for rate in range(len(_HALF_LIVES)):
                        out[key, _FADING + rate] += _FADED[back, rate]
                word = own(past[PLAYED_WORDS + half, now - back], half, 0) if back <= 2 else 0
                while word:
                    out[lowest_key(word, half), WAS_PLAYED if back == 1 else _PLAYED_BEFORE] = 1
                    word &= word - 1
            chords += strikes > 0
            if back <= PULSE_STEPS:
                pulse[step, back - 1] = np.sqrt(strikes)
        below = above = 0.0
        for key in range(KEY_COUNT):
            out[key, _BELOW], out[-1 - key, _ABOVE] = np.sqrt(below), np.sqrt(above)
            below += out[key, WAS_PLAYED]
            above += out[-1 - key, WAS_PLAYED]
            if not age[key]:
                continue
            out[key, WAS_STRUCK] = age[key] == 1
            out[key, _RECENCY] = 1 / np.sqrt(age[key])
            for rate in range(len(_HALF_LIVES)):
                out[key, _FADING + rate] = np.sqrt(out[key, _FADING + rate])
            if out[key, WAS_PLAYED]:
                may_hold[step, key] = age[key] < LONGEST_STEPS
                out[key, _AGE] = np.log(age[key])
                out[key, _AGE_IS_EVEN] = age[key] % 2 == 0
                out[key, _AGE_IN_QUARTERS] = age[key] % STEPS_PER_QUARTER == 0
