"""The longest passage that a piece shares with a collection, in any transposition.

A passage is a run of consecutive onsets with the same pitches and the same spacing. Each onset
becomes one code: the shape of its chord above its lowest note, and the move that led to it (the
time since the last onset and the step of the lowest note). Codes do not change with the key, so a
shared passage is a shared run of codes, whose first move is free. Runs are compared by a rolling
hash, and the longest is found by bisection on its length.

The music can be read back from the codes, so an index is never saved. See `copy_guard`.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ritornello.errors import RitornelloError
from ritornello.music.grid import quarters_to_steps
from ritornello.music.notes import Ints
from ritornello.music.piece import Piece

STEPS_PER_QUARTER = 24
MOVE_BITS = 16
MOST_ONSETS = 50_000_000
USUAL_ONSETS = 14
"""Nineteen in twenty held-out real pieces share no more with the corpus (docs/measures.md)."""

Codes = NDArray[np.uint32]
Hashes = NDArray[np.uint64]

_LONGEST_GAP = 511
_BASE = 0x9E3779B97F4A7C15
_SIEVE_ONSETS, _SIEVE_BITS = (6, 4, 2, 1), 20


class Passage(NamedTuple):
    """A shared passage of `onsets` onsets; none if that is 0. Bar numbers are inclusive."""

    onsets: int = 0
    source: str = ""
    source_bars: tuple[int, int] | None = None
    """None if it was found by a copy guard, which knows neither pieces nor bars."""
    bars: tuple[int, int] = (0, 0)
    span: tuple[float, float] = (0.0, 0.0)
    """Its first and last onset in the piece that was asked about, in quarter notes."""

    def __str__(self) -> str:
        if not self.onsets:
            return "none"
        size = f"{self.onsets} onset{'s' * (self.onsets > 1)}, {name_bars(*self.bars)}"
        if self.source_bars is None:
            return f"about {size}, as in {self.source}"
        return f"{size}, as in {name_bars(*self.source_bars)} of {self.source}"


def name_bars(first: int, last: int) -> str:
    return f"bar {first}" if first == last else f"bars {first}-{last}"


@dataclass(frozen=True, eq=False)
class PassageIndex:
    """Named pieces, end to end: a code and a bar number per onset, and each piece's onset count."""

    names: tuple[str, ...]
    sizes: Ints
    codes: Codes
    bars: Ints

    def __post_init__(self) -> None:
        if len(self.codes) > MOST_ONSETS:
            raise RitornelloError(
                f"This music has over {MOST_ONSETS:,} onsets, too many to search. Use fewer files."
            )

    @classmethod
    def of(cls, pieces: Sequence[Piece], names: Sequence[str] | None = None) -> PassageIndex:
        """Index pieces under these names, or else under their titles."""
        encoded = [_encode(piece)._replace(starts=np.empty(0)) for piece in pieces]
        return cls(
            tuple(piece.title for piece in pieces) if names is None else tuple(names),
            np.array([len(onsets.codes) for onsets in encoded], dtype=np.int64),
            np.concatenate([np.empty(0, np.uint32), *(onsets.codes for onsets in encoded)]),
            np.concatenate([np.empty(0, np.int32), *(onsets.bars for onsets in encoded)]),
        )

    def longest(self, piece: Piece) -> Passage:
        """The longest passage of `piece` that is also in the index; of equals, the first there."""
        onsets = _encode(piece)
        asked = _Runs(onsets.codes)
        for shortest in _SIEVE_ONSETS:
            length, place, at = self._bisect(asked, shortest, len(onsets.codes))
            if length:
                break
        else:
            return Passage()
        last = at + length - 1
        return Passage(
            length,
            self.names[np.searchsorted(np.cumsum(self.sizes), place, side="right")],
            (int(self.bars[place]), int(self.bars[place + length - 1])),
            (int(onsets.bars[at]), int(onsets.bars[last])),
            (float(onsets.starts[at]), float(onsets.starts[last])),
        )

    @cached_property
    def _runs(self) -> _Runs:
        return _Runs(self.codes)

    def _bisect(self, asked: _Runs, low: int, high: int) -> tuple[int, int, int]:
        """The longest shared run within these lengths: its length, place here and place there."""
        # A table of the asked runs' buckets rules out nearly every place at one look each.
        wanted = np.zeros(1 << _SIEVE_BITS, dtype=bool)
        wanted[asked.buckets(low)] = True
        places = np.flatnonzero(wanted[self._runs.buckets(low)])
        best = (0, 0, 0)
        while low <= high:
            length = min((low + high) // 2, 2 * best[0] or low)
            fitting = places[places + length <= len(self.codes)]
            here, there = self._runs.hashes(length, fitting), asked.hashes(length)
            ordered = np.sort(there)
            shared = ordered.take(np.searchsorted(ordered, here), mode="clip") == here
            if shared.any():
                places, low = fitting[shared], length + 1
                best = (length, int(places[0]), int(np.argmax(there == here[shared][0])))
            else:
                high = length - 1
        return best


class _Onsets(NamedTuple):
    codes: Codes
    bars: Ints
    starts: NDArray[np.floating[Any]]


def _encode(piece: Piece) -> _Onsets:
    steps = quarters_to_steps(piece.notes.start, STEPS_PER_QUARTER)
    codes, times = onset_codes(steps, piece.notes.pitch, np.zeros_like(steps))
    starts = times / STEPS_PER_QUARTER
    return _Onsets(codes, (piece.bars.index(starts) + piece.bars.first).astype("i4"), starts)


def onset_codes(steps: Ints, pitch: Ints, stream: Ints) -> tuple[Codes, Ints]:
    """Each stream's onsets in turn: a code of 16 bits of shape, 9 of gap and 7 of step; a time.

    Only the first onset of a stream has no move.
    """
    ordered = np.sort((stream.astype(np.int64) << 40 | steps) << 7 | pitch)
    moment, pitch = np.divmod(ordered[np.diff(ordered, prepend=-1) != 0], 128)
    is_first = np.diff(moment, prepend=-1) != 0
    moment, bass = moment[is_first], pitch[is_first]
    above = scrambled(pitch - bass[is_first.cumsum() - 1])
    shape = (np.add.reduceat(above, np.flatnonzero(is_first)) >> 48).astype(np.int64)
    move = (
        np.minimum(np.diff(moment, prepend=0), _LONGEST_GAP) << 7 | np.diff(bass, prepend=0) % 128
    )
    move *= np.diff(moment >> 40, prepend=-1) == 0
    return (shape << MOVE_BITS | move).astype(np.uint32), moment % (1 << 40)


def format_1_codes(packed: NDArray[Any]) -> Codes:
    """The codes in a model file of release 0.2.0, which stored this index whole."""
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(packed.tobytes(), 4 * MOST_ONSETS)
    except zlib.error as error:
        raise ValueError("the passage index cannot be unpacked") from error
    if not unpacker.eof:
        raise ValueError("the passage index is cut short or too large")
    return np.frombuffer(data, "<u4")


def scrambled(values: NDArray[np.integer[Any]]) -> Hashes:
    """Spread whole numbers over 64 bits, so that sums of different sets differ."""
    mixed = (values.astype(np.uint64) + 1) * np.uint64(_BASE)
    return (mixed ^ mixed >> 29) * np.uint64(_BASE)


class _Runs:
    """Polynomial hashes, modulo 2**64, of any run of codes in constant time."""

    def __init__(self, codes: Codes) -> None:
        def powers(base: int) -> Hashes:
            bases = np.full(len(codes), base, dtype=np.uint64)
            return bases.cumprod(out=bases)

        self._codes = codes
        self._buckets: dict[int, Ints] = {}
        self._sums = scrambled(codes)
        self._sums *= powers(_BASE)
        self._sums.cumsum(out=self._sums)
        self._unshift = powers(pow(_BASE, -1, 2**64))

    def hashes(self, length: int, places: Ints | None = None) -> Hashes:
        """One hash per run of `length` that begins at `places`, by default everywhere."""
        first: Ints | slice = slice(max(len(self._codes) - length + 1, 0))
        last: Ints | slice = slice(length - 1, None)
        if places is not None:
            first, last = places, places + length - 1
        rest = (self._sums[last] - self._sums[first]) * self._unshift[first]
        hashes: Hashes = rest + (self._codes[first] >> MOVE_BITS)
        return hashes

    def buckets(self, length: int) -> Ints:
        """A short hash of every run of `length`, kept for the next search."""
        if length not in self._buckets:
            spread = self.hashes(length) * np.uint64(_BASE)
            self._buckets[length] = (spread >> (64 - _SIEVE_BITS)).astype(np.int32)
        return self._buckets[length]
