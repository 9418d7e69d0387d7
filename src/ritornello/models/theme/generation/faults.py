"""What makes the sampler write a phrase again: a copy, a loop, silence, or losing the key."""

from dataclasses import dataclass

import numpy as np

from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import events_to_notes
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    Table,
)
from ritornello.music.bars import Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.keys import Key, estimate_key
from ritornello.music.measures import KEY_BARS, LONGEST_LOOP, ends_on_tonic, last_chord, stuck_run
from ritornello.music.piece import Piece

MOST_STUCK_BARS = 3


@dataclass(frozen=True)
class Faults:
    bars: Table
    passages: CopyGuard | None
    """The music not to copy."""
    home: Key | None = None
    """The key that a new piece must establish. Such a piece also ends on a full chord."""
    cadence: Key | None = None
    """The key on whose tonic the last bar must end."""

    def __call__(self, events: Table, first: int, stop: int) -> bool:
        lines = self.bars[:, BAR.line]
        context = max(first - 2 * LONGEST_LOOP - MOST_STUCK_BARS, 0)
        events = events[:, np.searchsorted(events[EVENT.time], lines[context]) :]
        events = events[:, (events[EVENT.key] != at.REST) & (events[EVENT.time] < lines[stop])]
        is_new = (events[EVENT.time] >= lines[first]) & (events[EVENT.given] == 0)
        if not is_new.any():
            return True
        # From the first bar with a note: the empty ones before it would count as a loop.
        opening = np.searchsorted(lines, events[EVENT.time, 0], side="right") - 1
        start = float(at.slots_to_quarters(lines[opening]))
        meter = Meter(0, int(self.bars[first, BAR.length]), 4 * at.SLOTS_PER_QUARTER)
        piece = Piece(events_to_notes(events).shifted(-start), (meter,))
        if (
            self.home
            and first == 0
            and stop >= KEY_BARS
            and estimate_key(piece.notes).triad != self.home.triad
        ):
            return True
        is_last = self.cadence is not None and stop == len(self.bars) - 2
        if is_last and (
            events[EVENT.time, -1] < lines[stop - 1]
            or not ends_on_tonic(piece, self.cadence)
            or (self.home and len(last_chord(piece)) < 3)
        ):
            return True
        # Given notes may go round in circles as they please.
        if not events[EVENT.given].any() and stuck_run(piece) > MOST_STUCK_BARS:
            return True
        if self.passages is None:
            return False
        own = events_to_notes(events[:, events[EVENT.given] == 0])
        return self.passages.is_copied_in(own, float(at.slots_to_quarters(lines[first])))
