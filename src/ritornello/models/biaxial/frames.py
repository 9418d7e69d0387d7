"""Music as the network sees it: what is known before each step, and training windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ritornello.models import rolls
from ritornello.models.base import Arrays
from ritornello.models.biaxial import recall, traces
from ritornello.models.biaxial.bits import HIGH_FIRST_KEY, STRUCK_WORDS, pack, unpack
from ritornello.models.biaxial.settings import Settings
from ritornello.music.notes import KEY_COUNT, Bools, Ints
from ritornello.music.piece import Piece

_PACKING_STEPS = 16_384
_WHOLE_KEYBOARD_SHARE, _WIDEST_MARGIN = 0.15, 6
_Shapes = dict[str, tuple[tuple[int, ...], type]]
_KNOWN: _Shapes = {
    "clock": ((len(recall.CLOCK),), np.float32),
    "traces": ((KEY_COUNT, len(traces.TRACE)), np.float32),
    "pulse": ((traces.PULSE_STEPS,), np.float32),
    "may_hold": ((KEY_COUNT,), np.bool_),
}
_RECALLED: _Shapes = {
    "proposals": ((recall.SLOTS, KEY_COUNT), np.uint8),
    "misses": ((recall.SLOTS, KEY_COUNT), np.uint8),
    "matches": ((recall.SLOTS, len(recall.MATCH)), np.float32),
}


@dataclass(frozen=True, eq=False)
class Frames:
    """One piece: its packed roll [4, steps] and its `rolls.steps_in_bar` [steps, 3].

    Without `has_strikes`, the music does not tell a held key from one struck again.
    """

    packed: Ints
    clock: Ints
    has_strikes: bool = True

    @classmethod
    def of_piece(cls, piece: Piece, steps: int | None = None) -> Frames:
        """The first `steps`, or all, of a piece from `grid.for_scoring`."""
        steps = rolls.step_count(piece.notes) if steps is None else steps
        parts = [
            pack(rolls.notes_to_roll(piece.notes, min(first + _PACKING_STEPS, steps), first=first))
            for first in range(0, steps, _PACKING_STEPS)
        ]
        packed = np.hstack([np.zeros((4, 0), np.int64), *parts])
        return cls(packed, rolls.steps_in_bar(piece.meters, steps))

    @classmethod
    def of_played(cls, played: Bools) -> Frames:
        """A bare roll [steps, 88]. It has no meter, so its clock only counts the steps."""
        struck = played & ~np.pad(played, ((1, 0), (0, 0)))[:-1]
        clock = np.array([(step % 48, 48, 4) for step in range(len(played))], np.int64)
        return cls(pack(np.stack([played, struck], axis=-1)), clock, has_strikes=False)

    def __len__(self) -> int:
        return len(self.clock)

    @property
    def notes(self) -> int:
        low, high = self.packed[STRUCK_WORDS:]
        return int(np.bitwise_count([low % 2**HIGH_FIRST_KEY, high]).sum())

    def opening(self, steps: int) -> Frames:
        return Frames(self.packed[:, :steps], self.clock[:steps], self.has_strikes)


def look_back(spans: Sequence[tuple[Frames, int]], steps: int, with_recall: bool) -> Arrays:
    """What is known before each of `steps` steps from each (piece, first step).

    Every array begins [spans, steps], and is zero past the end of a piece.
    """
    shapes = _KNOWN | _RECALLED if with_recall else _KNOWN
    known: Arrays = {
        n: np.zeros((len(spans), steps, *shape), kind) for n, (shape, kind) in shapes.items()
    }
    for index, (frames, first) in enumerate(spans):
        clock = frames.clock[first : first + steps]
        out = {name: array[index, : len(clock)] for name, array in known.items()}
        out["clock"][:] = np.column_stack([clock, np.arange(first, first + len(clock))])
        # A copy of only what is within reach, after silence where the piece has not begun.
        heard = min(first, recall.HORIZON * with_recall + traces.REACH)
        past = np.zeros((4, traces.REACH + heard + len(clock)), np.int64)
        past[:, traces.REACH :] = frames.packed[:, first - heard : first + len(clock)]
        now = traces.REACH + heard
        traces.trace(past, now, out["traces"], out["pulse"], out["may_hold"])
        out["may_hold"] &= frames.has_strikes
        if with_recall:
            recall.search(past, traces.REACH, now, clock, *(out[name] for name in _RECALLED))
    return known


def windows(spans: Sequence[tuple[Frames, int]], steps: int, with_recall: bool) -> Arrays:
    """`look_back`, with the `roll` that was played and each cell's `weight` in the loss."""
    roll = np.zeros((len(spans), steps, KEY_COUNT, 2), np.float32)
    weight = np.zeros(roll.shape[:3], np.float32)
    for index, (frames, first) in enumerate(spans):
        played = unpack(frames.packed[:, first : first + steps])
        roll[index, : len(played)], weight[index, : len(played)] = played, 1
    known = look_back(spans, steps, with_recall)
    return known | {"roll": roll, "weight": weight, "keys": np.arange(KEY_COUNT)}


class Batches:
    """Random windows, in which every step of the music is about as likely as any other."""

    def __init__(self, pieces: Sequence[Frames], settings: Settings) -> None:
        self.pieces, self.settings = pieces, settings
        self.ends = np.cumsum([len(frames) for frames in pieces])

    def __call__(self, rng: np.random.Generator) -> Arrays:
        steps, spans = self.settings.window, []
        for centre in rng.integers(self.ends[-1], size=self.settings.windows):
            index = int(np.searchsorted(self.ends, centre, side="right"))
            frames = self.pieces[index]
            first = int(centre - self.ends[index]) + len(frames) - steps // 2
            spans.append((frames, max(0, min(first, len(frames) - steps))))
        batch = windows(spans, steps, self.settings.recall)
        return _cropped(batch, rng) if self.settings.context else batch


def _cropped(batch: Arrays, rng: np.random.Generator) -> Arrays:
    """Mostly skip the keys far outside the notes. When such a key is kept it counts for more."""
    used = np.flatnonzero(batch["roll"].any(axis=(0, 1, 3)))
    if not len(used):
        return batch
    # Edges fall on multiples of four: PyTorch prepares its kernels anew for every width.
    keys, margins = batch["keys"], np.arange(_WIDEST_MARGIN + 1)[:, None]
    above_low, below_high = (
        keys // 4 >= (used[0] - margins) // 4,
        keys // 4 <= (used[-1] + margins) // 4,
    )
    within = above_low.mean(0) * below_high.mean(0)
    chance = _WHOLE_KEYBOARD_SHARE + (1 - _WHOLE_KEYBOARD_SHARE) * within
    if rng.random() >= _WHOLE_KEYBOARD_SHARE:
        keys = keys[rng.choice(above_low) & rng.choice(below_high)]
    return batch | {"keys": keys, "weight": batch["weight"] / chance.astype(np.float32)}
