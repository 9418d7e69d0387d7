"""Holding very many pieces in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ritornello.music.piece import Piece

UNPACKED_NOTES = 3_000_000


class PackedPieces(Sequence[Piece]):
    """Past the first few million notes, each piece is compressed until it is read."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self._items: list[Piece | bytes] = []
        self._notes = 0
        for piece in pieces:
            self.append(piece)

    def append(self, piece: Piece) -> None:
        self._notes += (
            len(piece.notes) + len(piece.drums) + 4 * (len(piece.tempos) + len(piece.pedals))
        )
        is_packed = self._notes > UNPACKED_NOTES
        # A copy is without all that has been worked out about the piece.
        self._items.append(zlib.compress(pickle.dumps(replace(piece)), 1) if is_packed else piece)

    def plain(self) -> Sequence[Piece]:
        """A tuple, if nothing had to be packed."""
        return self if self._notes > UNPACKED_NOTES else tuple(self)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Piece]:
        return map(_unpacked, self._items)

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, slice):
            return chosen(self, range(len(self))[which])
        return _unpacked(self._items[which])


def chosen(pieces: Sequence[Piece], numbers: Iterable[int]) -> Sequence[Piece]:
    """Some of the pieces, packed as they were."""
    if not isinstance(pieces, PackedPieces):
        return [pieces[n] for n in numbers]
    some = PackedPieces()
    some._items, some._notes = [pieces._items[n] for n in numbers], pieces._notes
    return some


def _unpacked(item: Piece | bytes) -> Piece:
    return pickle.loads(zlib.decompress(item)) if isinstance(item, bytes) else item
