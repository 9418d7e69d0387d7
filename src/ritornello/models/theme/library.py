"""The plans of real pieces, from which new plans are drawn. They hold no notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.theme import layout as at
from ritornello.models.theme.encoding import Score, bar_of
from ritornello.models.theme.layout import HIDDEN, Bytes, Table
from ritornello.music.harmony import CHORD_MEMBERS, pedalled_share
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

MOST_BARS = 120  # of one piece
TYPED_PEDAL = 0.2  # for music that was typed in, and so says nothing of the pedal
KEPT_COLUMNS = slice(at.ECHO, at.FROM_START)

# Columns of `PlanLibrary.traits`.
SIZE, WEIGHT, BAR_SLOTS, BEAT_SLOTS, TONIC, MINOR, BPM, PEDAL, NOTES_PER_SECOND, CHORD_SIZE = range(
    10
)


@dataclass(frozen=True, eq=False)
class PlanLibrary:
    """Per piece: `traits`, its `styles`, and `SIZE` rows of `plans`."""

    traits: Floats
    styles: Bytes
    plans: Ints

    @classmethod
    def of(
        cls, pieces: Sequence[Piece], scores: Sequence[Score], styles: Bytes, weights: Floats
    ) -> "PlanLibrary":
        plans, traits = zip(*map(_entry, pieces, scores, weights), strict=True)
        return cls(np.array(traits, np.float32), styles, np.concatenate(plans))

    def with_own(self, own: "PlanLibrary") -> "PlanLibrary":
        """Add a user's plans, which are then drawn most; a few songs borrow from their like."""
        alike = self.traits[:, WEIGHT] * np.mean(
            [self.likeness(t) for t in own.traits[:50]], axis=0
        )
        traits = np.vstack([self.traits, own.traits])
        traits[: len(alike), WEIGHT] = alike / alike.sum() / len(own.traits) + 1e-12
        grown = np.pad(self.styles, ((0, 0), (0, own.styles.shape[1] - self.styles.shape[1])))
        return PlanLibrary(
            traits, np.vstack([grown, own.styles]), np.vstack([self.plans, own.plans])
        )

    def likeness(self, traits: Floats) -> Floats:
        """How near each piece comes to these traits in pace and thickness, from 0 to 1."""
        columns = [BPM, NOTES_PER_SECOND, CHORD_SIZE]
        distance = np.log(self.traits[:, columns] / traits[columns]) / [0.4, 0.3, 0.25]
        likeness: Floats = np.exp(-np.minimum((distance**2).sum(axis=1) / 2, 20))
        return likeness

    def plan(self, piece: int) -> Table:
        """One piece's rows of a bar table; the lines are left at zero."""
        rows = self.plans[self._starts[piece] : self._starts[piece + 1]]
        table = np.zeros((len(rows), at.BAR_COLUMNS), np.int32)
        table[:, KEPT_COLUMNS] = rows
        return table

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, self.traits[:, SIZE].astype(int).cumsum())

    def to_arrays(self) -> Arrays:
        return {"traits": self.traits, "styles": self.styles, "plans": self.plans}

    def check(self, styles: int) -> None:
        """Compiled code indexes with these numbers, so a file's must be in range."""
        counts, keys, chords = len(at.COUNTS), at.REST, len(CHORD_MEMBERS)
        ends = [
            at.ECHO_LEVELS,
            128,
            2 * at.SHIFT_REACH + 1,
            *[counts] * 3,
            keys,
            keys,
            24,
            chords,
            chords,
            12,
            at.LOUDNESS_LEVELS,
        ]
        traits = self.traits
        if not (
            traits.shape == (len(self.styles), CHORD_SIZE + 1)
            and self.styles.dtype == np.uint8
            and self.plans.dtype == np.int8
            and self.styles.shape == (len(traits), styles)
            and self.plans.shape == (self._starts[-1], len(ends))
            and ((self.plans >= HIDDEN) & (self.plans < ends)).all()
            and ((traits >= 0) & (traits < 1e6)).all()
            and (traits[:, [WEIGHT, BPM, NOTES_PER_SECOND, CHORD_SIZE]] > 0).all()
            and traits[:, [SIZE, BAR_SLOTS, BEAT_SLOTS]].min() >= 1
        ):
            raise ValueError("the plans are out of range")


def _entry(piece: Piece, score: Score, weight: float) -> tuple[Ints, list[float]]:
    """The plan of a piece's longest stretch in one meter, past any upbeat, and its traits."""
    bars, events = score.bars[:-2], score.events[:, score.events[at.KEY] != at.REST]
    bar = bar_of(events, score.bars)
    changes = np.flatnonzero(np.diff(bars[:, at.BAR_LENGTH], prepend=0, append=0))
    longest = np.diff(changes).argmax()
    is_upbeat = events[at.TIME, 0] - bars[bar[0], at.DOWNBEAT] >= bars[bar[0], at.BAR_LENGTH] / 2
    first = min(max(changes[longest], bar[0] + is_upbeat), bar[-1])
    stop = min(changes[longest + 1], bar[-1], first + MOST_BARS)
    plan = bars[first : max(stop, first + 1)].copy()
    plan[plan[:, at.ECHO_LAG] > np.arange(len(plan)), at.ECHO : at.ECHO_SHIFT + 1] = (
        0,
        0,
        at.SHIFT_REACH,
    )

    bpm, notes = (
        piece.usual_bpm(piece.notes),
        np.count_nonzero((bar >= first) & (bar < first + 32)) + 1,
    )
    seconds = (
        min(bar[-1] + 1 - first, 32) * plan[0, at.BAR_LENGTH] / at.SLOTS_PER_QUARTER * 60 / bpm
    )
    is_played = piece.pedals or (events[at.LOUDNESS] >= 0).any()
    pedal = pedalled_share(piece.pedals, piece.end) if is_played else TYPED_PEDAL
    chord_size = events.shape[1] / len(np.unique(events[at.TIME]))
    meter, key = plan[0, at.BAR_LENGTH : at.BEAT + 1], score.setting[[at.TONIC, at.MINOR]]
    traits = [len(plan), weight, *meter, *key, bpm, pedal, notes / seconds, chord_size]
    return plan[:, KEPT_COLUMNS].astype(np.int8), traits
