"""Holding very many pieces in little memory."""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, cast

from ritornello.music.piece import Piece

UNPACKED_NOTES = 3_000_000


class PackedPieces(Sequence[Piece]):
    """Once there are a few million notes, each piece is compressed until it is read."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self._items: list[Piece | bytes] = []
        self._notes = 0
        for piece in pieces:
            self.append(piece)

    def append(self, piece: Piece) -> None:
        first = len(self) if self._notes > UNPACKED_NOTES else 0
        self._notes += (
            len(piece.notes) + len(piece.drums) + 4 * (len(piece.tempos) + len(piece.pedals))
        )
        self._items.append(piece)
        if self._notes > UNPACKED_NOTES:
            self._items[first:] = map(_packed, self._items[first:])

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


def changed(pieces: Sequence[Piece], change: Callable[[int, Piece], Piece]) -> Sequence[Piece]:
    """What `change` makes of each piece and its number. One that it leaves takes no more room."""
    if not isinstance(pieces, PackedPieces):
        return tuple(starmap(change, enumerate(pieces)))
    after = cast(PackedPieces, pieces[:])
    for n, piece in enumerate(pieces):
        if (new := change(n, piece)) is not piece:
            after._items[n] = _packed(new)
    return after


def _packed(item: Piece | bytes) -> bytes:
    """A copy is without all that has been worked out about the piece."""
    return item if isinstance(item, bytes) else zlib.compress(pickle.dumps(replace(item)), 1)


def _unpacked(item: Piece | bytes) -> Piece:
    return pickle.loads(zlib.decompress(item)) if isinstance(item, bytes) else item
