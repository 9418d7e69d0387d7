"""Holding notes as the player of a user's part did: for less than their written length."""

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import EVENT
from ritornello.models.theme.plan.profiles import PROFILE, TIME_CLASS, TIME_EDGES
from ritornello.music.notes import Floats

_DETACHED = TIME_CLASS[[1, 2, 4, 8]]  # the lengths that come of letting a plain note go early
_CLEAR_EXCESS, _SHORTEST_HOLD = 0.12, 0.45


def held_shares(events: Table, lines: Table, profile: Bytes) -> Floats:
    """How much of each note to hold, so that the lengths come near to the profile's.

    Of notes that are written alike, those off the beat are let go first. A note is held alike
    wherever it comes back in the same place of a bar.
    """
    times, keys, lengths = events[[EVENT.time, EVENT.key, EVENT.length]]
    wanted = profile[PROFILE["lengths"]].astype(float) ** 2
    if not (wanted.any() and len(times)):
        return np.ones(len(times))
    wanted /= wanted.sum()
    if wanted[_DETACHED].sum() - np.isin(TIME_CLASS[lengths], _DETACHED).mean() < _CLEAR_EXCESS:
        return np.ones(len(times))
    place = times - lines[np.searchsorted(lines, times, "right") - 1]
    weight = np.gcd(place, 4 * SLOTS_PER_QUARTER)
    _, kind, counts = np.unique(
        [lengths, weight, place, keys], axis=1, return_inverse=True, return_counts=True
    )
    rank = (counts.cumsum() - counts / 2)[kind] / len(times)
    played = np.exp(np.interp(rank, wanted.cumsum(), np.log(TIME_EDGES)))
    shares: Floats = np.clip(played / lengths, _SHORTEST_HOLD, 1)
    return shares
