"""Holding notes as the player of a user's part did: let go early, or held through the chord."""

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, SETTING, Stream
from ritornello.models.theme.plan.profiles import PROFILE, TIME_CLASS, TIME_EDGES
from ritornello.music.notes import Floats, Ints

_DETACHED = TIME_CLASS[[1, 2, 4, 8]]  # the lengths that come of letting a plain note go early
_CLEAR_EXCESS, _SHORTEST_HOLD, _OVERHELD = 0.03, 0.3, 1.0


def held_shares(events: Table, stream: Stream, profile: Bytes) -> Floats:
    """How much of each note's length to hold it for, so that they come near to the profile's.

    Of notes that are written alike, those off the beat are let go first, and a bass is held
    longest. A note is held alike wherever it comes back in the same place of a bar.
    """
    times, keys, lengths = events[[EVENT.time, EVENT.key, EVENT.length]]
    wanted, gaps = (profile[PROFILE[name]].astype(float) ** 2 for name in ("lengths", "gaps"))
    if not (wanted.any() and len(times)):
        return np.ones(len(times))
    wanted, gaps, usual = (
        wanted / wanted.sum(),
        gaps[1:],
        np.append(0, TIME_EDGES[:-1]) + TIME_EDGES,
    )
    # Notes that outlast the gaps between them overlap.
    overlaps = wanted @ usual[-len(wanted) :] > _OVERHELD * gaps @ usual[-len(gaps) :] / (
        gaps.sum() + 1
    )
    overlaps &= not stream.setting[SETTING.is_line]
    excess = wanted[_DETACHED].sum() - np.isin(TIME_CLASS[lengths], _DETACHED).mean()
    if excess < _CLEAR_EXCESS and not overlaps:
        return np.ones(len(times))
    lines = stream.bars[:, BAR.line]
    place = times - lines[np.searchsorted(lines, times, "right") - 1]
    room, is_bass = _room_in_chord(events, stream) if overlaps else (lengths, False)
    ranked_by = [
        np.where(is_bass, room, lengths),
        np.gcd(place, 4 * SLOTS_PER_QUARTER),
        place,
        keys,
    ]
    _, kind, counts = np.unique(ranked_by, axis=1, return_inverse=True, return_counts=True)
    rank = (counts.cumsum() - counts / 2)[kind] / len(times)
    played = np.exp(np.interp(rank, wanted.cumsum(), np.log(TIME_EDGES)))
    shares: Floats = np.clip(
        np.where(is_bass, room, played) / lengths, _SHORTEST_HOLD, room / lengths
    )
    return shares


def _room_in_chord(events: Table, stream: Stream) -> tuple[Ints, Ints]:
    """How long each note could last, if it is of the chord; and whether it is the chord's bass."""
    times, keys, lengths = events[[EVENT.time, EVENT.key, EVENT.length]]
    edges = np.union1d(stream.bars[:, BAR.line], stream.chords[:, CHORD.start])
    span = np.searchsorted(edges, times, "right")
    tones = stream.chords[
        np.searchsorted(stream.chords[:, CHORD.start], times, "right") - 1, CHORD.tones
    ]
    is_chordal = tones.clip(0) >> (keys - stream.setting[SETTING.tonic]) % 12 & 1
    lowest = np.full(len(edges), keys.max())
    np.minimum.at(lowest, span, keys)
    room = np.maximum(
        (np.minimum(edges[span], stream.bars[-2, BAR.line]) - times) * is_chordal, lengths
    )
    return room, is_chordal & (keys == lowest[span]) & (times == edges[span - 1])
