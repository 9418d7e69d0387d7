"""A part's profile: how often it has each length, each gap and each step.

A drummer's steps are sounds.
"""

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.kernels import Singles, inner, kernel
from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import LONGEST, WAIT, Bytes, Table
from ritornello.models.theme.encoding.tables import DRUMS, EVENT, FOREVER, SETTING, Stream
from ritornello.models.theme.features.inputs import FULL
from ritornello.models.theme.features.memory import wide
from ritornello.music.notes import LOWEST_KEY

_TIMES = np.array([1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 48, 72])  # slots
TIME_EDGES = np.array([0.5, *np.sqrt(_TIMES[1:] * _TIMES[:-1]), LONGEST])  # the top of each class
TIME_CLASS = np.searchsorted(TIME_EDGES, np.arange(LONGEST + 1))
FEWEST_NOTES = 16
_WIDEST = 14  # semitones
_LOWEST_SOUND = 35 - LOWEST_KEY
PROFILE = Fields(lengths=len(_TIMES) + 1, gaps=len(_TIMES) + 1, steps=3 * _WIDEST + 7)

NO_PROFILE = np.zeros(len(PROFILE), np.uint8)


@inner
def step_class(key: int, before: int, is_in_chord: bool, is_drum: bool) -> int:
    if is_drum:
        return min(max(key - _LOWEST_SOUND, 0), PROFILE.span.steps[1] - 1)
    step = min(max(key - before, -_WIDEST), _WIDEST)
    return 2 * _WIDEST + 1 - min(step, 0) if is_in_chord else step + _WIDEST


@kernel
def _counts(events: Table, is_drum: bool) -> Singles:
    counts = np.zeros(PROFILE.width, np.float32)
    for i in range(1, events.shape[1]):
        gap, key = events[EVENT.time, i] - events[EVENT.time, i - 1], wide(events[EVENT.key, i])
        counts[PROFILE.lengths + TIME_CLASS[events[EVENT.length, i]]] += 1
        counts[PROFILE.gaps + TIME_CLASS[min(gap, WAIT)]] += 1
        counts[
            PROFILE.steps + step_class(key, wide(events[EVENT.key, i - 1]), gap == 0, is_drum)
        ] += 1
    return counts


def profile_of(stream: Stream, start: int = 0, end: int = FOREVER) -> Bytes:
    """The square root of each share, in a byte. A part with too few notes has all zeros."""
    events = sounding_events(stream.events)
    events = events[:, slice(*np.searchsorted(events[EVENT.time], [start, end]))]
    counts = _counts(np.ascontiguousarray(events), bool(stream.setting[SETTING.role] == DRUMS))
    shares = counts / max(events.shape[1] - 1, 1) * (events.shape[1] > FEWEST_NOTES)
    return np.array(np.round(FULL * np.sqrt(shares)), np.uint8)
