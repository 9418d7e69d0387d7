"""The critic's inputs: the judge's and some of its own, none of which looks ahead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from ritornello.evaluation.judge import features as judged
from ritornello.evaluation.judge.features import (
    CLASSES,
    EXCERPT,
    note_features,
    root_shares,
    stacked,
)
from ritornello.models.fields import Fields, rearranged
from ritornello.music.notes import Bools, Floats, Ints

MOST_ONSETS = 64
_KEPT_PER_ONSET = (0.75, 0.97)  # of a short and a long memory of pitch classes
_SHARED = {name: width for name, width in judged.CATEGORIES.layout.items() if name != "overhang"}
CATEGORIES = Fields(**_SHARED, rhythm=1, thickness=1, lengths=1, silence=1, sizes=1)
AMOUNTS = Fields(
    sounding=12,
    sounded=12,
    nearness=judged.AMOUNTS.layout["nearness"] // 2,
    memories=12 * len(_KEPT_PER_ONSET),
)


class CausalFeatures(NamedTuple):
    """The notes of some excerpts, end to end, and a table of their onsets."""

    sounding: Bools  # [excerpts, onsets]: False past an excerpt's last
    onset: Ints  # [notes]: each one's place in that table, flattened
    categories: Ints  # [notes, CATEGORIES]
    amounts: Floats  # [notes, AMOUNTS]


def shortened(excerpt: Ints) -> Ints:
    """The notes of the first `MOST_ONSETS`. By then the critic has made up its mind."""
    start = excerpt[:, EXCERPT.start]
    first: Ints = excerpt[start <= np.unique(start)[:MOST_ONSETS][-1]]
    return first


def causal_features(excerpts: Sequence[Ints]) -> CausalFeatures:
    """Describe each note by its own onset and those before it."""
    shared = note_features(excerpts)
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
    of_onsets = {
        name: _patterns(owner[first], bar[first], place[first] * 4099 + trait)
        for name, trait in {"rhythm": 0, "thickness": size, "lengths": lengths}.items()
    }
    of_onsets["silence"] = (silence + 16) * follows
    of_onsets["sizes"] = np.minimum(size, 7) * 8 + np.minimum(np.roll(size, 1), 7) * follows
    categories = rearranged(shared.categories, judged.CATEGORIES.layout, CATEGORIES)
    for name, values in of_onsets.items():
        categories[:, CATEGORIES[name]] = values[onset, None]

    struck = np.bincount(in_table * 12 + pitch % 12, minlength=12 * sounding.size)
    upward = (pitch[:, None] + np.arange(12)) % 12
    memories = [
        lfilter([0, 1], [1, -kept], struck.reshape(*sounding.shape, 12), axis=1).reshape(-1, 12)
        for kept in _KEPT_PER_ONSET
    ]
    amounts = stacked(
        AMOUNTS,
        sounding=shared.amounts[:, judged.AMOUNTS["sounding"]],
        sounded=shared.amounts[:, judged.AMOUNTS["sounded"]],
        nearness=shared.amounts[:, judged.AMOUNTS["nearness"]][:, ::2],  # backward only
        memories=np.hstack([root_shares(memory)[in_table[:, None], upward] for memory in memories]),
    )
    return CausalFeatures(
        sounding, in_table, categories.clip(0, CLASSES - 1), amounts.astype(np.float32)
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
