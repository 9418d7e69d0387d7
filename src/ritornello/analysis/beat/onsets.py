"""Notes struck together, as one event in seconds, and what the network is told of each."""

from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Floats, Ints

CHORD_SECONDS = 0.035
"""A note this soon after another belongs to its chord."""
_WIDEST_CHORD_SECONDS = 0.09
_GAPS = np.linspace(np.log(0.04), np.log(2.5), 12)
_LAGS = np.linspace(np.log(0.2), np.log(4.0), 24)
_NEIGHBOURS = 32


class Onsets(NamedTuple):
    """One row for each chord or single note."""

    seconds: Floats
    size: Ints  # how many notes
    lowest: Ints
    highest: Ints
    velocity: Floats
    longest: Floats  # seconds, as are the next two
    lowest_length: Floats
    highest_length: Floats
    classes: Floats  # [onsets, 12]: 1 for each pitch class struck

    @classmethod
    def of(cls, start: Floats, end: Floats, pitch: Ints, velocity: Ints) -> Onsets:
        """Group notes, given in order of `start`, in seconds."""
        chord = chord_numbers(start)
        count = np.bincount(chord)
        first = np.cumsum(count) - count
        by_pitch = np.lexsort((pitch, chord))
        low, high, length = by_pitch[first], by_pitch[first + count - 1], end - start
        classes = np.zeros((len(count), 12))
        classes[chord, pitch % 12] = 1
        return cls(
            np.bincount(chord, start) / count,
            count,
            pitch[low],
            pitch[high],
            np.maximum.reduceat(velocity, first).astype(float),
            np.maximum.reduceat(length, first),
            length[low],
            length[high],
            classes,
        )


def chord_numbers(start: Floats) -> Ints:
    """Number the chords of sorted start times, in seconds."""
    opens, opened, last = [], -np.inf, -np.inf
    for time in start.tolist():
        opens.append(time - last > CHORD_SECONDS or time - opened > _WIDEST_CHORD_SECONDS)
        opened, last = time if opens[-1] else opened, time
    numbers: Ints = np.cumsum(opens) - 1
    return numbers


def soft_bins(values: Floats, centres: Floats) -> Floats:
    """Share each value between the two evenly spaced centres around it."""
    inside = np.clip(values, centres[0], centres[-1])[:, None]
    shares: Floats = np.maximum(1 - np.abs(inside - centres) / (centres[1] - centres[0]), 0)
    return shares


def _around(values: Floats, before: int, after: int) -> Floats:
    """The mean of rows `i - before` to `i + after - 1`, as far as they exist."""
    sums = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
    rows = np.arange(len(values))
    low, high = np.maximum(rows - before, 0), np.minimum(rows + after, len(values))
    means: Floats = ((sums[high] - sums[low]).T / np.maximum(high - low, 1)).T
    return means


def _echoes(seconds: Floats, weight: Floats) -> Floats:
    """How heavy an onset lies at each lag before or after each onset: [onsets, lags]."""
    rows = np.arange(len(seconds))[:, None]
    others = rows + np.append(np.arange(-_NEIGHBOURS, 0), np.arange(1, _NEIGHBOURS + 1))
    exists = (others >= 0) & (others < len(seconds))
    others = np.where(exists, others, rows)
    apart = np.abs(seconds[others] - seconds[rows]) + 1e-3
    lag = np.round((np.log(apart) - _LAGS[0]) / (_LAGS[1] - _LAGS[0])).astype(int)
    exists &= (lag >= 0) & (lag < len(_LAGS))
    echoes = np.zeros(len(seconds) * len(_LAGS))
    np.maximum.at(echoes, (rows * len(_LAGS) + lag)[exists], weight[others][exists])
    return echoes.reshape(len(seconds), -1)


def describe(onsets: Onsets) -> Floats:
    """The network's input, [onsets, features]: the same in any key, and at any loudness."""
    seconds, classes = onsets.seconds, onsets.classes
    gap = np.log(np.diff(seconds, append=seconds[-1] + max(onsets.longest[-1], 0.1)))
    held = np.log(np.stack([onsets.longest, onsets.lowest_length, onsets.highest_length]) + 0.03)
    low, high = onsets.lowest / 12, onsets.highest / 12
    accents = np.stack([onsets.velocity / 10, np.log(onsets.size), -low, held[0], high], axis=1)
    accents -= _around(accents, 8, 9)
    steps = np.diff([low, high], prepend=[low[:1], high[:1]])
    columns = [
        gap + 1.5,
        np.clip(2 * np.diff(gap, prepend=gap[0]), -3, 3),
        *(held + 1.5),
        *np.clip(held - gap, -2, 3),
        low - 5,
        high - 5,
        np.log(onsets.size),
        *np.tanh(4 * steps),
        *np.abs(steps),
        # New harmony, and figures that come round again.
        *(
            np.abs(_around(classes, span, 0) - _around(classes, 0, span)).sum(axis=1) / 2
            for span in (1, 2, 4, 8)
        ),
        *(np.append(np.zeros(lag), low[lag:] == low[:-lag])[: len(low)] for lag in (2, 3, 4, 6, 8)),
        (classes * _around(classes, 32, 32)).sum(axis=1) / classes.sum(axis=1) * 3,
    ]
    weight = 1 + np.tanh(accents[:, :4].sum(axis=1) / 3)
    parts = [np.stack(columns, axis=1), accents, soft_bins(gap, _GAPS), _echoes(seconds, weight)]
    return np.concatenate(parts, axis=1, dtype=np.float32)
