"""What the critic hears: the judge's facts and some of its own, none of which looks ahead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from ritornello.evaluation.judge.hearing import (
    CLASSES,
    PAST_AMOUNTS,
    PAST_CATEGORIES,
    hear,
    root_shares,
)
from ritornello.music.notes import Bools, Floats, Ints

MOST_ONSETS = 64
_KEPT_PER_ONSET = (0.75, 0.97)  # of a short and a long memory of pitch classes
CATEGORIES = len(PAST_CATEGORIES) + 5
AMOUNTS = len(PAST_AMOUNTS) + 12 * len(_KEPT_PER_ONSET)


class Followed(NamedTuple):
    """The notes of some excerpts, end to end, and a table of their onsets."""

    sounding: Bools  # [excerpts, onsets]: False past an excerpt's last
    onset: Ints  # [notes]: each one's place in that table, flattened
    categories: Ints  # [notes, CATEGORIES]
    amounts: Floats  # [notes, AMOUNTS]


def shortened(excerpt: Ints) -> Ints:
    """The notes of the first `MOST_ONSETS`. By then the critic has made up its mind."""
    first: Ints = excerpt[excerpt[:, 3] <= np.unique(excerpt[:, 3])[:MOST_ONSETS][-1]]
    return first


def follow(excerpts: Sequence[Ints]) -> Followed:
    """Describe each note by its own onset and those before it."""
    heard = hear(excerpts)
    owner = np.repeat(np.arange(len(excerpts)), [len(rows) for rows in excerpts])
    bar, place, _, start, end, pitch = np.concatenate(excerpts).astype(np.int64).T
    start, end = start + (owner << 32), end + (owner << 32)
    times, first, onset, size = np.unique(
        start, return_index=True, return_inverse=True, return_counts=True
    )
    counts = np.bincount(owner[first])
    sounding = np.arange(counts.max()) < counts[:, None]
    in_table = np.flatnonzero(sounding)[onset]
    follows = np.diff(owner[first], prepend=-1) == 0

    lengths = np.add.reduceat((end - start) ** 2, first)
    silence = times - np.roll(np.maximum.accumulate(end)[first + size - 1], 1)
    of_onsets = [
        *(
            _patterns(owner[first], bar[first], place[first] * 4099 + trait)
            for trait in (0, size, lengths)
        ),
        (silence + 16) * follows,
        np.minimum(size, 7) * 8 + np.minimum(np.roll(size, 1), 7) * follows,
    ]

    struck = np.bincount(in_table * 12 + pitch % 12, minlength=12 * sounding.size)
    upward = (pitch[:, None] + np.arange(12)) % 12
    memories = [
        lfilter([0, 1], [1, -kept], struck.reshape(*sounding.shape, 12), axis=1).reshape(-1, 12)
        for kept in _KEPT_PER_ONSET
    ]
    return Followed(
        sounding,
        in_table,
        np.column_stack(
            [heard.categories[:, PAST_CATEGORIES], np.column_stack(of_onsets)[onset]]
        ).clip(0, CLASSES - 1),
        np.concatenate(
            [
                heard.amounts[:, PAST_AMOUNTS],
                *(root_shares(memory)[in_table[:, None], upward] for memory in memories),
            ],
            axis=1,
            dtype=np.float32,
        ),
    )


def _patterns(owner: Ints, bar: Ints, trait: Ints) -> Ints:
    """For each onset: how lately and how often an earlier bar began with the same traits as its
    own has so far, whether one did up to the onset before, and whether it opens its bar."""
    opens = (np.diff(bar, prepend=-1) != 0) | (np.diff(owner, prepend=-1) != 0)
    index = np.arange(len(bar))
    scrambled = (trait + 1) ** 3 % 1_000_003
    sums = scrambled.cumsum()
    so_far = sums - (sums - scrambled)[np.maximum.accumulate(index * opens)] + (owner << 40)
    order = np.lexsort((bar, so_far))
    is_again = np.diff(so_far[order], prepend=-1) == 0
    lag, times = np.empty((2, len(bar)), np.int64)
    lag[order] = np.diff(bar[order], prepend=0) * is_again
    times[order] = index - np.maximum.accumulate(index * ~is_again)
    did = (np.roll(lag, 1) > 0) & (np.diff(owner, prepend=-1) == 0)
    patterns: Ints = np.minimum(lag, 3) + 4 * np.minimum(times, 3) + 16 * did + 32 * opens
    return patterns
