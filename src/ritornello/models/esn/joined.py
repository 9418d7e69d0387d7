"""The thesis's roll: pieces joined end to end, in 32nd notes, made a window at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ritornello.models.rolls import held_cells
from ritornello.music.grid import quantize, quarters_to_steps
from ritornello.music.notes import LEFT, Ints, Notes

STEPS_PER_QUARTER = 8


@dataclass(frozen=True, eq=False)
class JoinedRoll:
    """A column per pitch holds 1 for a held key, or with hands, +1 for right and -1 for left.

    As in the thesis's code, a note is held one step past its end.
    """

    cells: Ints  # [4, notes] in order of start: first step, step after the last, column, value
    offsets: Ints  # the step on which each piece begins, then the length
    pitches: range

    @classmethod
    def of(cls, pieces: Sequence[Notes], *, hands: bool, pitches: range | None = None) -> Self:
        """Notes outside `pitches`, by default the music's own range, are left out."""
        if pitches is None:
            every = np.concatenate([notes.pitch for notes in pieces])
            pitches = range(every.min(), every.max() + 1)
        offsets, cells = [0], []
        for notes in (quantize(notes, STEPS_PER_QUARTER) for notes in pieces):
            start = offsets[-1] + quarters_to_steps(notes.start, STEPS_PER_QUARTER)
            end = offsets[-1] + quarters_to_steps(notes.end, STEPS_PER_QUARTER) + 1
            value = np.where(hands & (notes.hand == LEFT), -1, 1)
            inside = (notes.pitch >= pitches.start) & (notes.pitch < pitches.stop)
            columns = np.array([start, end, notes.pitch - pitches.start, value], dtype=np.int32)
            cells.append(columns[:, inside])
            offsets.append(int(end.max(initial=offsets[-1])))
        return cls(np.hstack(cells), np.array(offsets), pitches)

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def window(self, first: int, stop: int) -> Ints:
        """[steps, pitches]. Steps outside the music are silent."""
        piece = np.searchsorted(self.offsets, max(first, 0), side="right") - 1
        low, high = np.searchsorted(self.cells[0], np.array([self.offsets[piece], stop], np.int32))
        start, end, column, value = self.cells[:, low:high]
        note, step = held_cells(np.maximum(start, first), np.minimum(end, stop))
        roll = np.zeros((stop - first, len(self.pitches)), dtype=np.int8)
        roll[step - first, column[note]] = value[note]
        return roll
