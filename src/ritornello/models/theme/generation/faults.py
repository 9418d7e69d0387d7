"""What makes the sampler draft a passage again: silence, a loop, a copy, or bad part-writing."""

from dataclasses import dataclass

import numpy as np

from ritornello.models.theme.encoding.events import events_to_notes, sounding_events
from ritornello.models.theme.encoding.grid import (
    LONGEST,
    SLOTS_PER_QUARTER,
    Table,
    slots_to_quarters,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    DRUMS,
    EVENT,
    OTHER,
    SETTING,
    SOLO,
    TUNE,
    Stream,
)
from ritornello.models.theme.generation.drumming import unsteadiness
from ritornello.models.theme.generation.sampler import Passage
from ritornello.music.bars import Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.instruments import FAMILIES
from ritornello.music.measures import LONGEST_LOOP, stuck_run
from ritornello.music.notes import LOWEST_KEY, Notes
from ritornello.music.piece import Piece

MOST_STUCK_BARS = 3
_CONTEXT_BARS = 2 * LONGEST_LOOP + MOST_STUCK_BARS
_SILENCE, _COPY, _LOOP, _PARALLEL, _DRONE, _HOLE = 4.0, 3.0, 2.0, 1.0, 1.0, 1.0


def _is_drone(events: Table, start: int) -> bool:
    keys = events[
        EVENT.key, min(np.searchsorted(events[EVENT.time], start), max(events.shape[1] - 8, 0)) :
    ]
    return len(keys) >= 8 and bool(
        len(np.unique(keys)) < 4 or np.bincount(keys).max() > 0.5 * len(keys)
    )


def _has_holes(events: Table, bars: Table) -> bool:
    """Whether most of the bars in which a part plays have it silent for their second half."""
    edges = np.searchsorted(events[EVENT.time], bars[:, BAR.line] + bars[:, BAR.length])
    last = events[:, (edges - 1).clip(0)]
    is_hollow = last[EVENT.time] + last[EVENT.length] <= bars[:, BAR.line] + bars[:, BAR.length] / 2
    return bool(2 * is_hollow[bars[:, BAR.onsets] != 0].sum() > len(bars))


@dataclass(frozen=True)
class Faults:
    stream: Stream
    guard: CopyGuard | None
    """What tells the music that is not to be copied."""
    in_choir: bool = False
    is_all_new: bool = False
    """Whether the other parts are new too, so that they may be a copy together with this one."""
    is_stock: bool = False

    def __call__(self, events: Table, passage: Passage) -> float:
        bars, role = self.stream.bars, self.stream.setting[SETTING.role]
        first, stop = np.searchsorted(bars[:, BAR.line], passage[:2])
        since = bars[max(first - _CONTEXT_BARS, 0), BAR.line]
        events = sounding_events(
            events[:, slice(*np.searchsorted(events[EVENT.time], [since, passage.end]))]
        )
        events = events[:, events[EVENT.given] == 0]
        if not (events[EVENT.time] >= passage.start).any():
            planned = bars[first:stop, BAR.onsets]
            return _SILENCE * bool(
                planned.any() and passage.end - passage.start >= bars[first, BAR.length]
            )
        if role == DRUMS:
            return unsteadiness(events[:, events[EVENT.time] >= passage.start], bars[first])
        notes, wrong = events_to_notes(events), 0.0
        wrong += _COPY * self._is_copy(notes, int(since), passage)
        if role in (SOLO, TUNE):
            # From the first bar with a note: the empty ones before it would count as a loop.
            opening = bars[np.searchsorted(bars[:, BAR.line], events[EVENT.time, 0], "right") - 1]
            meter = Meter(0, int(opening[BAR.length]), 4 * SLOTS_PER_QUARTER)
            piece = Piece(notes.shifted(-float(slots_to_quarters(opening[BAR.line]))), (meter,))
            wrong += _LOOP * (
                stuck_run(piece) > MOST_STUCK_BARS and bars[first:stop, BAR.onsets].all()
            )
            counts = np.diff(np.searchsorted(events[EVENT.time], bars[first : stop + 1, BAR.line]))
            wrong += _DRONE * bool(((counts == 0) & (bars[first:stop, BAR.onsets] > 2))[:-1].any())
            wrong += _DRONE * (self.is_stock and _is_drone(events, passage.start))
        elif self.is_stock and FAMILIES[self.stream.setting[SETTING.family]] == "bass":
            wrong += _HOLE * _has_holes(events, bars[first:stop])
        elif self.in_choir:
            wrong += self._part_writing(events, passage)
        return wrong

    def _is_copy(self, notes: Notes, since: int, passage: Passage) -> bool:
        start, others = float(slots_to_quarters(passage.start)), self.stream.others
        if not self.guard or self.guard.is_copied_in(notes, start):
            return bool(self.guard)
        others = others[:, slice(*np.searchsorted(others[OTHER.time], [since, passage.end]))]
        time, key, length, part, _ = others[:, others[OTHER.role] != DRUMS]
        if not (self.is_all_new and len(time)):
            return False
        starts, ends = slots_to_quarters([time, time + length])
        theirs = Notes(key + LOWEST_KEY, starts, ends, track=part + 2)
        is_copied_in = self.guard.is_copied_in
        return is_copied_in(notes + theirs, start) and not is_copied_in(theirs, start)

    def _part_writing(self, events: Table, passage: Passage) -> float:
        """Parallel fifths and octaves are faults.

        Leaps and crossings only make a draft less good.
        """
        events = events[:, max(np.searchsorted(events[EVENT.time], passage.start) - 1, 0) :]
        others, (times, keys) = self.stream.others, events[[EVENT.time, EVENT.key]]
        others = others[
            :, slice(*np.searchsorted(others[OTHER.time], [times[0] - LONGEST, passage.end]))
        ]
        moves, parallels = np.diff(keys), 0
        for part in np.unique(others[OTHER.part]):
            when, theirs = others[:, others[OTHER.part] == part][[OTHER.time, OTHER.key]]
            before, after = (
                theirs[(np.searchsorted(when, times[1:], side) - 1).clip(0)]
                for side in ("left", "right")
            )
            is_perfect = np.isin(np.abs(keys[1:] - after) % 12, (0, 7))
            parallels += int(np.sum(is_perfect & (moves != 0) & (after - before == moves)))
        is_awkward = np.isin(np.abs(moves), (6, 10, 11)) | (np.abs(moves) > 12)
        return _PARALLEL * parallels + 0.9 * float(np.tanh(is_awkward.sum() / 3))
