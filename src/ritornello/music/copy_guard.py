"""Telling that a passage is copied, from a record out of which the music cannot be read.

A piece is read as several streams: the whole texture, and the top line of each part. A stream's
tokens are its moves (the time and the interval to the next onset) and the shapes of its chords,
less those that only go on with a short figure, such as a scale or a broken chord. Every window of
`WINDOW` tokens sets one bit, chosen by its hash, in a table that ends up half full.

So half of all windows that were never learned find their bit set too. One window proves nothing,
and whoever tries to continue a known opening is told to go on by half of all wrong notes: the
table gives away one bit a token, and an unforeseen note takes several. Only a copy finds a long
unbroken run of set bits. docs/measures.md gives the rates.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ritornello.music.grid import quarters_to_steps
from ritornello.music.notes import Bools, Ints, Notes
from ritornello.music.passages import (
    MOVE_BITS,
    STEPS_PER_QUARTER,
    Codes,
    Hashes,
    Passage,
    format_1_codes,
    onset_codes,
    scrambled,
)
from ritornello.music.piece import Piece

WINDOW = 10
CHANCE = 1 / 128
"""At most this share of the checks of new music end in an alarm by luck alone."""
MOST_TABLES = 1000
SOURCE = "the training music"

_FIGURE = 8  # the longest, in tokens
_HELD_OVER = 16  # how many of its part's later onsets a held note can hide
_ONE_NOTE = int(scrambled(np.zeros(1, np.int64))[0] >> 48)
_WEIGHTS = scrambled(np.arange(WINDOW)) | 1

Table = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class CopyGuard:
    """One table of bits for each body of music that was learned. With none, nothing is a copy."""

    tables: tuple[Table, ...] = ()

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> Self:
        return cls.of_fingerprints(fingerprints(piece.notes) for piece in pieces)

    @classmethod
    def of_fingerprints(cls, of_pieces: Iterable[Hashes]) -> Self:
        hashes = np.sort(np.concatenate([np.empty(0, np.uint64), *of_pieces]))
        if not len(hashes):
            return cls()
        size = math.ceil((np.count_nonzero(np.diff(hashes)) + 1) / math.log(2) / 8)
        while True:
            bits = np.zeros(8 * size, bool)
            bits[_places(hashes, size)] = True
            if np.count_nonzero(bits) <= 4 * size:
                return cls((np.packbits(bits, bitorder="little"),))
            size += 1 + size // 500

    @classmethod
    def from_format_1(cls, packed_codes: NDArray[Any]) -> Self:
        """From the passage index of release 0.2.0, which knew whole textures but no parts."""
        return cls.of_fingerprints([_windows(format_1_codes(packed_codes)).hashes])

    def __bool__(self) -> bool:
        return bool(self.tables)

    def __add__(self, other: "CopyGuard") -> "CopyGuard":
        distinct = {table.tobytes(): table for table in self.tables + other.tables}
        return CopyGuard(tuple(distinct.values()))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "copy_guard.bits": np.concatenate([np.empty(0, np.uint8), *self.tables]),
            "copy_guard.sizes": np.array([len(table) for table in self.tables], np.int64),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`, among any others. Raises KeyError or ValueError for damage."""
        bits, sizes = arrays["copy_guard.bits"], arrays["copy_guard.sizes"]
        if not (
            (bits.dtype, bits.ndim, sizes.dtype, sizes.ndim) == (np.uint8, 1, np.int64, 1)
            and len(sizes) <= MOST_TABLES
            and (sizes > 0).all()
            and sum(sizes.tolist()) == len(bits)
        ):
            raise ValueError("the copy guard does not add up")
        return cls(tuple(np.split(bits, sizes.cumsum())[:-1]))

    def is_copied_in(self, notes: Notes, since: float = 0) -> bool:
        """Whether a copied passage ends at or after `since`, in quarter notes."""
        return any(end >= since for _, _, end in self._copies(notes))

    def longest(self, piece: Piece) -> Passage:
        """The longest copied passage, to within a few onsets. Short ones go unseen."""
        if not (copies := self._copies(piece.notes)):
            return Passage()
        onsets, start, end = max(copies)
        first, last = (piece.bars.index(np.array([start, end])) + piece.bars.first).tolist()
        return Passage(onsets, SOURCE, bars=(first, last), span=(start, end))

    def holds(self, hashes: Hashes) -> list[Bools]:
        """For each table, which of these fingerprints find their bit set."""
        places = [_places(hashes, len(table)) for table in self.tables]
        return [t[at >> 3] >> (at & 7) & 1 > 0 for t, at in zip(self.tables, places, strict=True)]

    def _copies(self, notes: Notes) -> list[tuple[int, float, float]]:
        """The onsets, start and end of every run of set bits that luck would seldom give."""
        codes, steps = _streams(notes)
        hashes, first, last, stream = _windows(codes)
        # Luck starts a run of n at one place in 2 ** (n + 1).
        enough = math.log2(max(len(hashes) * len(self.tables), 1) / CHANCE) - 1
        copies = []
        for found in self.holds(hashes):
            run = found * (stream + 1)
            edges = np.flatnonzero(np.diff(run, prepend=0, append=0))
            for n in np.flatnonzero((np.diff(edges) >= enough) & found[edges[:-1]]):
                a, b = first[edges[n]], last[edges[n + 1] - 1]
                copies.append((int(b - a + 1), *(steps[[a, b]] / STEPS_PER_QUARTER).tolist()))
        return copies


def fingerprints(notes: Notes) -> Hashes:
    """A hash of every window. These identify the music, so only their bits are ever stored."""
    return _windows(_streams(notes)[0]).hashes


def _places(hashes: Hashes, size: int) -> Ints:
    """In the hashes' own order, so that two tables of one music are fooled by the same windows."""
    return ((hashes >> 32) * np.uint64(8 * size) >> 32).view(np.int64)


def _streams(notes: Notes) -> tuple[Codes, Ints]:
    """The code and the time of every onset of the texture, and then of each part's top line."""
    start, end = (quarters_to_steps(time, STEPS_PER_QUARTER) for time in (notes.start, notes.end))
    part = 2 * notes.track.astype(np.int64) + notes.hand + 1
    line = _top_lines(part, start, end, notes.pitch)
    return onset_codes(
        np.append(start, start[line]),
        np.append(notes.pitch, notes.pitch[line]),
        np.append(np.zeros_like(part), part[line]),
    )


def _top_lines(part: Ints, start: Ints, end: Ints, pitch: Ints) -> Ints:
    """The notes above which nothing in their own part sounds for half of their length."""
    order = np.lexsort((pitch, start, part))
    moment = (part << 40 | start)[order]
    tops: Ints = order[np.diff(moment, append=-1) != 0]
    start, end, pitch = (part << 40 | start)[tops], (part << 40 | end)[tops], pitch[tops]
    middle = (start + np.minimum(end, np.append(start[1:], end[-1:]))) // 2
    before = np.maximum(np.arange(len(tops))[:, None] - np.arange(1, _HELD_OVER + 1), 0)
    is_hidden = (pitch[before] > pitch[:, None]) & (end[before] > middle[:, None])
    return tops[~is_hidden.any(axis=1)]


class _Windows(NamedTuple):
    hashes: Hashes
    first: Ints  # onsets
    last: Ints
    stream: Ints


def _windows(codes: Codes) -> _Windows:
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
    kept = np.flatnonzero(is_new)
    if len(kept) < WINDOW:
        return _Windows(np.empty(0, np.uint64), *[kept[:0]] * 3)

    hashes = scrambled(sliding_window_view(scrambled(tokens[kept]), WINDOW) @ _WEIGHTS)
    first, last = kept[: len(hashes)], kept[WINDOW - 1 :]
    whole = stream[first] == stream[last]
    first, last = first[whole], last[whole]
    # A move begins at the onset before its own.
    return _Windows(hashes[whole], onset[first] - 1 + is_shape[first], onset[last], stream[last])
