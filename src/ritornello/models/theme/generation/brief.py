"""What is to be written: the voices, and all that they have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.options import Request
from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import NO_EVENTS, Stream
from ritornello.models.theme.features.inputs import FULL
from ritornello.models.theme.plan.library import TRAIT, PlanLibrary, Source
from ritornello.models.theme.plan.profiles import NO_PROFILE
from ritornello.models.theme.plan.progressions import Progressions
from ritornello.models.theme.settings import TEMPERATURE
from ritornello.models.theme.styles import OWN, parse_blend, style_bytes
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.instruments import Seat
from ritornello.music.notes import Floats, Ints

# The rows of a line's main notes: each one's time and key, and the keys it may have until the next.
MAIN = Fields(time=1, key=1, floor=1, ceiling=1)
ACCOMPANYING = 0.8  # of the temperature: an accompaniment should surprise less than a tune


@dataclass(frozen=True)
class Knowledge:
    """What a model brings to a job beside its network."""

    library: PlanLibrary
    styles: Sequence[str]
    guard: CopyGuard | None

    @property
    def is_adapted(self) -> bool:
        return OWN in self.styles

    def blend(self, style: str | None) -> Floats | None:
        return None if style is None else parse_blend(style, self.styles)

    def plan_weights(self, blend: Floats | None) -> Floats:
        """Each style's pieces get its share; the others stand in where none of those fits."""
        weights = self.library.weights
        if blend is None:
            return weights
        members = (self.library.styles[:, blend > 0] > 0) * weights[:, None]
        shares = members / (members.sum(axis=0) + 1e-300) @ blend[blend > 0]
        blended: Floats = shares + 1e-7 * weights / weights.sum()
        return blended

    def style_input(self, blend: Floats | None, source: Source | None) -> Bytes:
        """The source's own composer and genre come with it, unless they would outweigh a blend."""
        told = style_bytes([OWN], self.styles)
        if source and (blend is None or (blend.max() == 1 and source.styles[blend.argmax()])):
            told |= source.styles
        return told if blend is None else np.maximum(told, np.round(FULL * blend).astype(np.uint8))

    def progressions(self, weights: Floats) -> Progressions:
        return Progressions(self.library.moves, weights[self.library.owners(TRAIT.moves)])


@dataclass(frozen=True)
class Voice:
    """One part to write. A keyboard may be two: its tune, and what goes under that."""

    seat: Seat
    stream: Stream
    """Its plan, and its sounding notes so far: earlier ones, and those that are given."""
    hand: int | None = None  # the only one that it is for
    skeleton: Table = field(default_factory=lambda: NO_EVENTS)
    """In the bars where it has any: all its onsets, and some keys."""
    main_notes: Table = field(default_factory=lambda: np.zeros((len(MAIN), 0), np.int32))
    figures: Ints = field(default_factory=lambda: np.zeros(0, int))
    """If it keeps a pattern, then for each bar the one whose figure it plays, or HIDDEN."""
    doubling: Floats = field(default_factory=lambda: np.zeros(0))
    """If it is a left hand, then for each bar the notes under each of the right hand's tune."""
    looseness: float = 0.0  # how far from the grid its model was played, in quarters
    is_line: bool = False  # though its instrument could play chords
    imitates: Ints = field(default_factory=lambda: np.zeros(0, int))  # bars that answer the tune
    profile: Bytes = field(default_factory=lambda: NO_PROFILE)


@dataclass(frozen=True)
class Brief:
    """The slots from `start` to `end` are to be written."""

    start: int
    end: int
    style: Bytes
    rng: np.random.Generator
    guard: CopyGuard | None
    bpm: float
    temperature: float | None = None
    difficulty: str | None = None
    shortest: int = 1  # in slots
    closing: int | None = None  # when the last chord is struck
    is_articulated: bool = False  # notes are held as in the parts that they take after
    is_stock: bool = False  # no user's music is the model, so it has a tune and a plain groove
    syncopation: float = 0.0  # the share of the tune's new bars that come in early on a beat
    is_pentatonic: bool = False  # the tune, but for the notes of its chord
    keeps_chords: bool = False  # they were asked for, and are not just a plan

    @classmethod
    def of(cls, request: Request, **fields: Any) -> Brief:
        shortest = request.asked.get("shortest")
        slots = max(int(4 * SLOTS_PER_QUARTER * Fraction(shortest)), 1) if shortest else 1
        fields.setdefault("keeps_chords", "chords" in request.asked)
        return cls(
            **fields, temperature=request.temperature, difficulty=request.difficulty, shortest=slots
        )

    def temperature_of(self, voice: Voice) -> float:
        leads = voice.seat.role in ("solo", "tune")
        return (self.temperature or TEMPERATURE) * (
            1 if leads or self.is_articulated else ACCOMPANYING
        )


def is_choir(seats: Sequence[Seat]) -> bool:
    return sum(map(sings, seats)) >= 3


def sings(seat: Seat) -> bool:
    return seat.instrument.family == "voice" and seat.instrument.is_line
