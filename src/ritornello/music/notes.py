"""Notes as read-only columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

RIGHT, LEFT = 0, 1
HAND_NAMES = ("right", "left")
LOWEST_KEY, KEY_COUNT = 21, 88
DEFAULT_VELOCITY = 72
TRACK_CHANNEL = -1

_COLUMNS = {
    "pitch": np.int16,
    "start": np.float64,
    "end": np.float64,
    "velocity": np.int16,
    "hand": np.int8,
    "track": np.int16,
    "channel": np.int8,
}


@dataclass(frozen=True, eq=False, init=False)
class Notes:
    """Notes sorted by start, then pitch. Times are in quarter notes; a scalar fills its column."""

    pitch: Ints
    start: Floats
    end: Floats
    velocity: Ints
    hand: Ints
    track: Ints
    channel: Ints
    """`TRACK_CHANNEL`, unless the instrument has a MIDI channel for each note or string."""

    def __init__(
        self,
        pitch: ArrayLike = (),
        start: ArrayLike = (),
        end: ArrayLike = (),
        velocity: ArrayLike = DEFAULT_VELOCITY,
        hand: ArrayLike = RIGHT,
        track: ArrayLike = 0,
        channel: ArrayLike = TRACK_CHANNEL,
    ) -> None:
        columns = np.broadcast_arrays(pitch, start, end, velocity, hand, track, channel)
        order = np.lexsort((columns[0], columns[1]))
        for (name, dtype), column in zip(_COLUMNS.items(), columns, strict=True):
            ordered = column[order].astype(dtype, copy=False)
            ordered.flags.writeable = False
            object.__setattr__(self, name, ordered)

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[float]]) -> Self:
        """Notes from rows of (pitch, start, end), with velocity, hand and track if present."""
        return cls(*zip(*rows, strict=True))

    def __len__(self) -> int:
        return len(self.pitch)

    def __getitem__(self, which: slice | Ints | Bools) -> Notes:
        return Notes(*(getattr(self, name)[which] for name in _COLUMNS))

    def __add__(self, other: Notes) -> Notes:
        return Notes(*(np.append(getattr(self, name), getattr(other, name)) for name in _COLUMNS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notes) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in _COLUMNS
        )

    @property
    def length(self) -> Floats:
        return self.end - self.start

    def replace(self, **columns: ArrayLike) -> Notes:
        """The same notes with some columns changed, sorted again."""
        return Notes(**({name: getattr(self, name) for name in _COLUMNS} | columns))

    def shifted(self, quarters: float) -> Notes:
        return self.replace(start=self.start + quarters, end=self.end + quarters)
