"""Telling that a passage is copied, from a record out of which the music cannot be read.

Every window of a piece's `streams` sets one bit, chosen by its hash, in a table that ends up half
full. So half of all windows that were never learned find their bit set too. One window proves
nothing, and whoever tries to continue a known opening is told to go on by half of all wrong notes:
the table gives away one bit a token, and an unforeseen note takes several. Only a copy finds a long
unbroken run of set bits. docs/measures.md gives the rates.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ritornello.music.notes import Bools, Ints, Notes
from ritornello.music.passages import STEPS_PER_QUARTER, Hashes, Passage, format_1_codes
from ritornello.music.piece import Piece
from ritornello.music.streams import WINDOW, codes_to_tokens, notes_to_codes

CHANCE = 1 / 128
"""At most this share of the checks of new music end in an alarm by luck alone."""
MOST_TABLES = 1000
_AT_ONCE = 1 << 20
SOURCE = "the training music"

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
        joined = bytearray()  # which grows in place, where an array would be copied
        for some in of_pieces:
            joined += some.tobytes()
        if not joined:
            return cls()
        hashes = np.frombuffer(joined, np.uint64)
        hashes.sort()
        size = math.ceil((np.count_nonzero(hashes[1:] != hashes[:-1]) + 1) / math.log(2) / 8)
        while True:
            bits = np.zeros(8 * size, bool)
            for first in range(0, len(hashes), _AT_ONCE):
                bits[_places(hashes[first : first + _AT_ONCE], size)] = True
            if np.count_nonzero(bits) <= 4 * size:
                return cls((np.packbits(bits, bitorder="little"),))
            size += 1 + size // 500

    @classmethod
    def from_format_1(cls, packed_codes: NDArray[Any]) -> Self:
        """From the passage index of release 0.2.0, which knew whole textures but no parts."""
        return cls.of_fingerprints([codes_to_tokens(format_1_codes(packed_codes)).windows()[0]])

    def __bool__(self) -> bool:
        return bool(self.tables)

    def __add__(self, other: CopyGuard) -> CopyGuard:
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
            bits.dtype == np.uint8
            and sizes.dtype == np.int64
            and bits.ndim == sizes.ndim == 1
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
        codes, steps = notes_to_codes(notes)
        tokens = codes_to_tokens(codes)
        hashes, places = tokens.windows()
        first, last = tokens.first[places], tokens.last[places + WINDOW - 1]
        # Luck starts a run of n at one place in 2 ** (n + 1).
        enough = math.log2(max(len(hashes) * len(self.tables), 1) / CHANCE) - 1
        copies = []
        for found in self.holds(hashes):
            run = found * (tokens.stream[places] + 1)
            edges = np.flatnonzero(np.diff(run, prepend=0, append=0))
            for n in np.flatnonzero((np.diff(edges) >= enough) & found[edges[:-1]]):
                if len(np.unique(hashes[edges[n] : edges[n + 1]])) < enough:
                    continue  # a riff that goes round is lucky only once
                a, b = first[edges[n]], last[edges[n + 1] - 1]
                start, end = (steps[[a, b]] / STEPS_PER_QUARTER).tolist()
                copies.append((int(b - a + 1), start, end))
        return copies


def fingerprints(notes: Notes) -> Hashes:
    """A hash of every window. These identify the music, so only their bits are ever stored."""
    return codes_to_tokens(notes_to_codes(notes)[0]).windows()[0]


def _places(hashes: Hashes, size: int) -> Ints:
    """In the hashes' own order, so that two tables of one music are fooled by the same windows."""
    return ((hashes >> 32) * np.uint64(8 * size) >> 32).view(np.int64)
