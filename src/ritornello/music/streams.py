"""Music as streams of tokens that do not change with the key, and windows over them.

The streams are the whole texture and the top line of each part. Their tokens are the moves (the
time and the interval to the next onset) and the shapes of chords. A token that only goes on with a
short figure, such as a scale, a repeated note or a broken chord, is left out: all music has those.
"""

from typing import NamedTuple, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ritornello.music.grid import quarters_to_steps
from ritornello.music.notes import Ints, Notes
from ritornello.music.passages import (
    MOVE_BITS,
    STEPS_PER_QUARTER,
    Codes,
    Hashes,
    onset_codes,
    scrambled,
)

WINDOW = 10
"""In tokens. Saved copy guards depend on all in this file, so a change needs a new format."""

_FIGURE = 8  # the longest, in tokens
_HELD_OVER = 16  # how many of its part's later onsets a held note can hide
_ONE_NOTE = int(scrambled(np.zeros(1, np.int64))[0] >> 48)
_WEIGHTS = scrambled(np.arange(WINDOW)) | 1


class Tokens(NamedTuple):
    """Streams end to end. Each token runs from the onset `first` to the onset `last`."""

    values: Ints
    stream: Ints
    first: Ints
    last: Ints

    def windows(self) -> tuple[Hashes, Ints]:
        """The hash of every window within one stream, and the token that it begins with."""
        if len(self.values) < WINDOW:
            return np.empty(0, np.uint64), np.empty(0, np.int64)
        places = np.flatnonzero(self.stream[: 1 - WINDOW] == self.stream[WINDOW - 1 :])
        return window_hashes(self.values)[places], places


def window_hashes(values: Ints) -> Hashes:
    """Of each `WINDOW` tokens running, along the last axis."""
    return scrambled(sliding_window_view(scrambled(values), WINDOW, axis=-1) @ _WEIGHTS)


def notes_to_codes(notes: Notes) -> tuple[Codes, Ints]:
    """The code and the time of every onset of the texture, and then of each part's top line."""
    start, end = (quarters_to_steps(time, STEPS_PER_QUARTER) for time in (notes.start, notes.end))
    part = 2 * notes.track.astype(np.int64) + notes.hand + 1
    line = _top_lines(part, start, end, notes.pitch)
    return onset_codes(
        np.append(start, start[line]),
        np.append(notes.pitch, notes.pitch[line]),
        np.append(np.zeros_like(part), part[line]),
    )


def codes_to_tokens(codes: Codes) -> Tokens:
    shape, move = np.divmod(codes.astype(np.int64), 1 << MOVE_BITS)
    opens = move == 0
    onset, is_shape = np.nonzero(np.column_stack([~opens, shape != _ONE_NOTE]))
    tokens = np.where(is_shape, shape[onset] | 1 << MOVE_BITS, move[onset])
    stream = opens.cumsum()[onset]

    figure = tokens + (stream << 51)  # three tokens running
    figure[1:] += tokens[:-1] << 17
    figure[2:] += tokens[:-2] << 34
    is_new = np.ones(len(tokens), bool)
    for lag in range(1, _FIGURE + 1):
        is_new[lag:] &= figure[lag:] != figure[:-lag]
    first = onset - 1 + is_shape  # a move begins at the onset before its own
    return Tokens(*(column[is_new] for column in (tokens, stream, first, onset)))


def _top_lines(part: Ints, start: Ints, end: Ints, pitch: Ints) -> Ints:
    """The notes above which nothing in their own part sounds for half of their length."""
    order = np.lexsort((pitch, start, part))
    moment = (part << 40 | start)[order]
    tops: Ints = order[np.diff(moment, append=-1) != 0]
    start, end, pitch = (part << 40 | start)[tops], (part << 40 | end)[tops], pitch[tops]
    middle = (start + np.minimum(end, np.append(start[1:], end[-1:]))) // 2
    before = np.maximum(np.arange(len(tops))[:, None] - np.arange(1, _HELD_OVER + 1), 0)
    is_hidden = (pitch[before] > pitch[:, None]) & (end[before] > middle[:, None])
    return cast(Ints, tops[~is_hidden.any(axis=1)])
