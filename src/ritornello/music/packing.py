"""Holding very many pieces in little memory."""

import pickle
import tempfile
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any, cast

from ritornello.music.piece import Piece

UNPACKED_NOTES = 3_000_000
_Item = Piece | Callable[[], Piece]


class _Shelf:
    """A temporary file of pieces. It goes when the last that is on it does."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, piece: Piece) -> Callable[[], Piece]:
        """What reads the piece again, without all that has been worked out about it."""
        packed = zlib.compress(pickle.dumps(replace(piece)), 1)
        with self._lock:
            return partial(self._take, self._file.seek(0, 2), self._file.write(packed))

    def _take(self, place: int, size: int) -> Piece:
        with self._lock:
            self._file.seek(place)
            packed = self._file.read(size)
        return cast(Piece, pickle.loads(zlib.decompress(packed)))


class PackedPieces(Sequence[Piece]):
    """Once there are a few million notes, each piece is kept on disk until it is read."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self._items: list[_Item] = []
        self._notes = 0
        self._shelf: _Shelf | None = None
        for piece in pieces:
            self.append(piece)

    def append(self, piece: Piece) -> None:
        self._notes += (
            len(piece.notes) + len(piece.drums) + 4 * (len(piece.tempos) + len(piece.pedals))
        )
        if not self._shelf and self._notes > UNPACKED_NOTES:
            self._shelf = _Shelf()
            self._items = list(map(self._item, self))
        self._items.append(self._item(piece))

    def _item(self, piece: Piece) -> _Item:
        return self._shelf.put(piece) if self._shelf else piece

    def plain(self) -> Sequence[Piece]:
        """A tuple, if nothing had to be packed."""
        return self if self._shelf else tuple(self)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Piece]:
        return map(_unpacked, self._items)

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, slice):
            return chosen(self, range(len(self))[which])
        return _unpacked(self._items[which])

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedPieces, (), None, iter(self)


def chosen(pieces: Sequence[Piece], numbers: Iterable[int]) -> Sequence[Piece]:
    """Some of the pieces, packed as they were."""
    if not isinstance(pieces, PackedPieces):
        return [pieces[n] for n in numbers]
    some = PackedPieces()
    some._items, some._shelf = [pieces._items[n] for n in numbers], pieces._shelf
    return some


def changed(pieces: Sequence[Piece], change: Callable[[int, Piece], Piece]) -> Sequence[Piece]:
    """What `change` makes of each piece and its number. One that it leaves takes no more room."""
    if not isinstance(pieces, PackedPieces):
        return tuple(starmap(change, enumerate(pieces)))
    after = cast(PackedPieces, pieces[:])
    for n, piece in enumerate(pieces):
        if (new := change(n, piece)) is not piece:
            after._items[n] = after._item(new)
    return after


def _unpacked(item: _Item) -> Piece:
    return item if isinstance(item, Piece) else item()
