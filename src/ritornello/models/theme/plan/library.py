"""The plans of real pieces, from which new plans are drawn. They hold no notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.fields import Fields
from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import Stream, bar_of
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    HIDDEN,
    SETTING,
    Bytes,
    Table,
)
from ritornello.music.harmony import pedalled_share
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

MOST_BARS = 120  # of one piece
TYPED_PEDAL = 0.2  # for music that was typed in, and so says nothing of the pedal
PLAN_ROW = Fields(**dict.fromkeys(at.PLAN_VALUES, 1))
KEPT_COLUMNS = slice(BAR.echo, BAR.from_start)

TRAIT = Fields(
    size=1,  # in bars
    weight=1,
    bar_slots=1,
    beat_slots=1,
    tonic=1,
    minor=1,
    bpm=1,
    pedal=1,
    notes_per_second=1,
    chord_size=1,
)


@dataclass(frozen=True, eq=False)
class PlanLibrary:
    """Per piece: `traits`, its `styles`, and `size` rows of `plans`."""

    traits: Floats
    styles: Bytes
    plans: Ints

    @classmethod
    def of(
        cls, pieces: Sequence[Piece], streams: Sequence[Stream], styles: Bytes, weights: Floats
    ) -> "PlanLibrary":
        plans, traits = zip(*map(_entry, pieces, streams, weights), strict=True)
        return cls(np.array(traits, np.float32), styles, np.concatenate(plans))

    def with_own(self, own: "PlanLibrary") -> "PlanLibrary":
        """Add a user's plans, which are then drawn most; a few songs borrow from their like."""
        alike = self.traits[:, TRAIT.weight] * np.mean(
            [self.likeness(t) for t in own.traits[:50]], axis=0
        )
        traits = np.vstack([self.traits, own.traits])
        traits[: len(alike), TRAIT.weight] = alike / alike.sum() / len(own.traits) + 1e-12
        grown = np.pad(self.styles, ((0, 0), (0, own.styles.shape[1] - self.styles.shape[1])))
        return PlanLibrary(
            traits, np.vstack([grown, own.styles]), np.vstack([self.plans, own.plans])
        )

    def likeness(self, traits: Floats) -> Floats:
        """How near each piece comes to these traits in pace and thickness, from 0 to 1."""
        columns = [TRAIT.bpm, TRAIT.notes_per_second, TRAIT.chord_size]
        distance = np.log(self.traits[:, columns] / traits[columns]) / [0.4, 0.3, 0.25]
        likeness: Floats = np.exp(-np.minimum((distance**2).sum(axis=1) / 2, 20))
        return likeness

    def plan(self, piece: int) -> Table:
        """One piece's rows of a bar table; the lines are left at zero."""
        rows = self.plans[self._starts[piece] : self._starts[piece + 1]]
        table = np.zeros((len(rows), len(BAR)), np.int32)
        table[:, KEPT_COLUMNS] = rows
        return table

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, self.traits[:, TRAIT.size].astype(int).cumsum())

    def to_arrays(self) -> Arrays:
        return {"traits": self.traits, "styles": self.styles, "plans": self.plans}

    def check(self, styles: int) -> None:
        """Compiled code indexes with these numbers, so a file's must be in range."""
        ends = list(at.PLAN_VALUES.values())
        traits = self.traits
        if not (
            traits.shape == (len(self.styles), len(TRAIT))
            and self.styles.dtype == np.uint8
            and self.plans.dtype == np.int8
            and self.styles.shape == (len(traits), styles)
            and self.plans.shape == (self._starts[-1], len(ends))
            and ((self.plans >= HIDDEN) & (self.plans < ends)).all()
            and ((traits >= 0) & (traits < 1e6)).all()
            and (
                traits[:, [TRAIT.weight, TRAIT.bpm, TRAIT.notes_per_second, TRAIT.chord_size]] > 0
            ).all()
            and traits[:, [TRAIT.size, TRAIT.bar_slots, TRAIT.beat_slots]].min() >= 1
        ):
            raise ValueError("the plans are out of range")


def _entry(piece: Piece, stream: Stream, weight: float) -> tuple[Ints, list[float]]:
    """The plan of a piece's longest stretch in one meter, past any upbeat, and its traits."""
    bars, events = stream.bars[:-2], stream.events[:, stream.events[EVENT.key] != at.REST]
    bar = bar_of(events, stream.bars)
    changes = np.flatnonzero(np.diff(bars[:, BAR.length], prepend=0, append=0))
    longest = np.diff(changes).argmax()
    is_upbeat = events[EVENT.time, 0] - bars[bar[0], BAR.downbeat] >= bars[bar[0], BAR.length] / 2
    first = min(max(changes[longest], bar[0] + is_upbeat), bar[-1])
    stop = min(changes[longest + 1], bar[-1], first + MOST_BARS)
    plan = bars[first : max(stop, first + 1)].copy()
    plan[plan[:, BAR.echo_lag] > np.arange(len(plan)), BAR.echo : BAR.echo_shift + 1] = (
        0,
        0,
        at.SHIFT_REACH,
    )

    bpm, notes = (
        piece.usual_bpm(piece.notes),
        np.count_nonzero((bar >= first) & (bar < first + 32)) + 1,
    )
    seconds = min(bar[-1] + 1 - first, 32) * plan[0, BAR.length] / at.SLOTS_PER_QUARTER * 60 / bpm
    is_played = piece.pedals or (events[EVENT.loudness] >= 0).any()
    pedal = pedalled_share(piece.pedals, piece.end) if is_played else TYPED_PEDAL
    chord_size = events.shape[1] / len(np.unique(events[EVENT.time]))
    meter, key = plan[0, BAR.length : BAR.beat + 1], stream.setting[[SETTING.tonic, SETTING.minor]]
    traits = [len(plan), weight, *meter, *key, bpm, pedal, notes / seconds, chord_size]
    return plan[:, KEPT_COLUMNS].astype(np.int8), traits
