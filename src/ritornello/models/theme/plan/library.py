"""The plans of real pieces, from which new plans are drawn.

They hold no notes, and no chords in their order: only where phrases and chords begin, how busy
and how high each part is in each bar, which bars come back, how often one chord follows
another, and how often each part has each length and step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.storage import Arrays
from ritornello.models.theme.encoding.grid import REST, Bytes
from ritornello.models.theme.encoding.tables import BAR, HIDDEN, PLAN_VALUES
from ritornello.models.theme.plan.profiles import PROFILE
from ritornello.models.theme.plan.progressions import MOVE_VALUES
from ritornello.music.cadences import CADENCES
from ritornello.music.instruments import INSTRUMENTS, ROLES
from ritornello.music.keys import MODES
from ritornello.music.notes import Floats, Ints

LOOSEST, LOOSENESS_UNIT = 8, 0.005  # of a quarter
MOST_BARS = 48  # of one piece
TRAIT = Fields(
    rows=1,  # its bars, after one for the upbeat
    parts=1,
    moves=1,
    weight=1,
    bar_slots=1,
    beat_slots=1,
    tonic=1,
    mode=1,
    bpm=1,
    swing=1,
    pedal=1,
    notes_per_second=1,
    chord_size=1,
    length=1,  # of the whole piece, in bars
    ends_home=1,
)
PART_VALUES = {
    "instrument": len(INSTRUMENTS),
    "role": len(ROLES),
    "is_line": 2,
    "is_split": 2,  # the tune of a solo, or what goes under it
    "low": REST,
    "high": REST,
    "looseness": LOOSEST + 1,  # how far from the grid it was played
}
FRAME_VALUES = {
    "upbeat": 128,  # of the phrase that leads to this bar, in slots; HIDDEN if none does
    "arrival": 128,  # the sixteenth in this bar on which a phrase arrives, or HIDDEN
    "cadence": len(CADENCES),
    "goal": 12,
    "local_key": 24,
    "changes": 128,  # a bit for each beat on which the chord changes
    "chords_lag": 128,  # how many bars earlier the same chords stood; 0 if they are new
}
ROW_VALUES = {name: count for name, count in PLAN_VALUES.items() if name != "local_key"}
PART_TRAIT, FRAME, ROW, MOVE = (
    Fields(**dict.fromkeys(values, 1))
    for values in (PART_VALUES, FRAME_VALUES, ROW_VALUES, MOVE_VALUES)
)
ROW_COLUMNS = [getattr(BAR, name) for name in ROW]
LIBRARY_TABLES = {
    "traits": TRAIT,
    "parts": PART_TRAIT,
    "frames": FRAME,
    "rows": ROW,
    "moves": MOVE,
    "profiles": PROFILE,
}
_SIZES = [TRAIT.rows, TRAIT.parts, TRAIT.moves]


class Source(NamedTuple):
    """One piece's plan."""

    traits: Floats
    styles: Bytes
    parts: Ints  # [part, PART_TRAIT]
    frames: Ints  # [row, FRAME]
    rows: Ints  # [part, row, ROW]
    moves: Bytes  # [move, MOVE]
    profiles: Bytes  # [part, PROFILE]


@dataclass(frozen=True, eq=False)
class PlanLibrary:
    """The fields of every `Source`, end to end."""

    traits: Floats
    styles: Bytes
    parts: Ints
    frames: Ints
    rows: Ints
    moves: Bytes
    profiles: Bytes

    @classmethod
    def of(cls, sources: Sequence[Source]) -> PlanLibrary:
        traits, styles, parts, frames, rows, moves, profiles = zip(*sources, strict=True)
        flat = [table.reshape(-1, len(ROW)) for table in rows]
        return cls(
            np.array(traits, np.float32),
            np.array(styles, np.uint8),
            np.concatenate(parts).astype(np.uint8),
            np.concatenate(frames).astype(np.int8),
            np.concatenate(flat).astype(np.int8),
            np.concatenate(moves).astype(np.uint8),
            np.concatenate(profiles),
        )

    def __len__(self) -> int:
        return len(self.traits)

    def __getitem__(self, piece: int) -> Source:
        rows, parts, moves, cells = map(slice, *self._starts[piece : piece + 2], strict=True)
        return Source(
            self.traits[piece],
            self.styles[piece],
            self.parts[parts].astype(np.int32),
            self.frames[rows].astype(np.int32),
            self.rows[cells].reshape(parts.stop - parts.start, -1, len(ROW)).astype(np.int32),
            self.moves[moves],
            self.profiles[parts],
        )

    def with_own(self, own: PlanLibrary) -> PlanLibrary:
        """Add a user's plans. The others then only stand in where those have nothing that fits."""
        grown = np.pad(self.styles, ((0, 0), (0, own.styles.shape[1] - self.styles.shape[1])))
        traits = self.traits.copy()
        traits[:, TRAIT.weight] *= 1e-4 * own.traits[:, TRAIT.weight].sum() / self.weights.sum()
        traits[:, TRAIT.weight] = np.maximum(traits[:, TRAIT.weight], 1e-20)
        before = replace(self, traits=traits, styles=grown).to_arrays()
        return PlanLibrary(**{n: np.vstack([before[n], a]) for n, a in own.to_arrays().items()})

    @property
    def weights(self) -> Floats:
        return self.traits[:, TRAIT.weight].astype(float)

    def owners(self, size: int) -> Ints:
        """The piece of each part or move, given the trait that counts those."""
        return np.repeat(np.arange(len(self)), self.traits[:, size].astype(int))

    @cached_property
    def _starts(self) -> Ints:
        sizes = self.traits[:, _SIZES].astype(np.int64)
        sizes = np.column_stack([sizes, sizes[:, 0] * sizes[:, 1]])
        return np.vstack([np.zeros(4, np.int64), sizes.cumsum(axis=0)])

    def to_arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in Source._fields}

    def check(self, styles: int) -> None:
        """Compiled code indexes with these numbers, so a file's must be in range."""
        traits = self.traits
        positive = [TRAIT.weight, TRAIT.bpm, TRAIT.notes_per_second, TRAIT.chord_size]
        is_sound = (
            traits.ndim == 2
            and len(traits)
            and self.styles.dtype == np.uint8
            and self.styles.shape == (len(traits), styles)
            and ((traits >= 0) & (traits < 1e6)).all()
            and (traits[:, positive] > 0).all()
            and traits[:, [TRAIT.parts, TRAIT.bar_slots, TRAIT.beat_slots]].min() >= 1
            and traits[:, TRAIT.rows].min() >= 2
            and self.profiles.dtype == np.uint8
            and self.profiles.shape == (len(self.parts), len(PROFILE))
            and (traits[:, [TRAIT.mode, TRAIT.swing]] < [len(MODES), 1]).all()
        )
        for table, dtype, values, least, count in zip(
            (self.frames, self.parts, self.moves, self.rows),
            (np.int8, np.uint8, np.uint8, np.int8),
            (FRAME_VALUES, PART_VALUES, MOVE_VALUES, ROW_VALUES),
            (HIDDEN, 0, 0, HIDDEN),
            self._starts[-1] if is_sound else [-1] * 4,
            strict=True,
        ):
            if (
                table.dtype != dtype
                or table.shape != (count, len(values))
                or table.min(initial=0) < least
                or (table >= np.array(list(values.values()), np.int16)).any()
            ):
                raise ValueError("the plans are out of range")
