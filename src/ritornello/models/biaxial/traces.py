"""What the recent past has left on each key. Step `t` is described from the steps before it."""

import numpy as np

from ritornello.jit import compiled
from ritornello.models.biaxial.bits import PLAYED_WORDS, STRUCK_WORDS, lowest_key, own
from ritornello.models.fields import Fields
from ritornello.models.rolls import STEPS_PER_QUARTER
from ritornello.music.grid import LONGEST_QUARTERS
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints

REACH = 256
"""How many steps back the traces go. The roll must begin with as many silent ones."""
LONGEST_STEPS = LONGEST_QUARTERS * STEPS_PER_QUARTER
PULSE_STEPS = 32
_HALF_LIVES = np.array([6, 24, 96])
TRACE = Fields(
    was_struck=1,
    was_played=1,
    played_before=1,
    last_chords=2,
    fading=len(_HALF_LIVES),
    age=1,
    age_is_even=1,
    age_in_quarters=1,
    recency=1,
    below=1,
    above=1,
)
WIDE = slice(TRACE.was_played, TRACE.fading + 1)
"""The traces worth seeing on neighbouring keys."""
COUNTS = len(TRACE) - TRACE.below
"""The last traces count the keys that sounded below and above, so they cannot be summed."""
_FADED = 0.5 ** (np.arange(REACH + 1)[:, None] / _HALF_LIVES) * np.array([0.7, 0.25, 0.1])


@compiled(nogil=True)
def trace(past: Ints, first: int, traces: Floats, pulse: Floats, may_hold: Bools) -> None:
    """Fill three zeroed arrays for the steps from `first` of a packed roll.

    `traces` is [steps, 88, TRACE]. `pulse` [steps, PULSE_STEPS] counts the strikes of each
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
                        out[key, TRACE.last_chords + chords] = 1
                    for rate in range(len(_HALF_LIVES)):
                        out[key, TRACE.fading + rate] += _FADED[back, rate]
                word = own(past[PLAYED_WORDS + half, now - back], half, 0) if back <= 2 else 0
                while word:
                    kind = TRACE.was_played if back == 1 else TRACE.played_before
                    out[lowest_key(word, half), kind] = 1
                    word &= word - 1
            chords += strikes > 0
            if back <= PULSE_STEPS:
                pulse[step, back - 1] = np.sqrt(strikes)
        below = above = 0.0
        for key in range(KEY_COUNT):
            out[key, TRACE.below], out[-1 - key, TRACE.above] = np.sqrt(below), np.sqrt(above)
            below += out[key, TRACE.was_played]
            above += out[-1 - key, TRACE.was_played]
            if not age[key]:
                continue
            out[key, TRACE.was_struck] = age[key] == 1
            out[key, TRACE.recency] = 1 / np.sqrt(age[key])
            for rate in range(len(_HALF_LIVES)):
                out[key, TRACE.fading + rate] = np.sqrt(out[key, TRACE.fading + rate])
            if out[key, TRACE.was_played]:
                may_hold[step, key] = age[key] < LONGEST_STEPS
                out[key, TRACE.age] = np.log(age[key])
                out[key, TRACE.age_is_even] = age[key] % 2 == 0
                out[key, TRACE.age_in_quarters] = age[key] % STEPS_PER_QUARTER == 0
