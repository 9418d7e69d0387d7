"""A whole new piece: choose its character, plan it, write it, and give it expression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ritornello.models.options import Request
from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import Stream, bar_table, events_to_notes, with_rests
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    Bytes,
    Table,
)
from ritornello.models.theme.features.inputs import FULL
from ritornello.models.theme.generation.choices import Rules
from ritornello.models.theme.generation.expression import easing, ended, let_go
from ritornello.models.theme.generation.faults import Faults
from ritornello.models.theme.generation.sampler import Job
from ritornello.models.theme.plan.analysis import mark_edges
from ritornello.models.theme.plan.forms import draw_form, parse_form
from ritornello.models.theme.plan.library import (
    TRAIT,
    PlanLibrary,
)
from ritornello.models.theme.plan.planner import Borrower, close, draw_source, fill_form, suiting
from ritornello.models.theme.styles import parse_blend
from ritornello.music.bars import Bars, Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.harmony import pedalling
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Floats
from ritornello.music.piece import KeyChange, Piece, Section

TEMPERATURE = 1.0
NO_EVENTS = np.zeros((len(EVENT), 0), np.int32)
RULES = {
    None: Rules(),
    "easy": Rules(span=7, fingers=2, grid=6),
    "medium": Rules(span=12, fingers=3),
    "hard": Rules(span=14),
}


@dataclass(frozen=True)
class Knowledge:
    """What a model brings to a job beside its network."""

    library: PlanLibrary
    styles: Sequence[str]
    passages: CopyGuard | None
    usual_style: Bytes
    """What is added to every style: the user's own, in an adapted model."""

    def blend(self, style: str | None) -> Floats | None:
        return None if style is None else parse_blend(style, self.styles)

    def plan_weights(self, blend: Floats | None) -> Floats:
        """Each style's pieces get its share; the others stand in where none has the meter."""
        weights = self.library.traits[:, TRAIT.weight].astype(float)
        if blend is None:
            return weights
        members = self.library.styles * weights[:, None]
        blended: Floats = members / (members.sum(axis=0) + 1e-30) @ blend + 1e-6 / len(weights)
        return blended

    def style_input(self, blend: Floats | None) -> Bytes:
        return (
            self.usual_style
            if blend is None
            else np.maximum(self.usual_style, np.round(FULL * blend).astype(np.uint8))
        )


def rules_for(difficulty: str | None, bars: Table) -> Rules:
    rules = RULES[difficulty]
    return rules._replace(grid=int(np.gcd.reduce(bars[:, BAR.line], initial=rules.grid)))


def new_piece(
    knowledge: Knowledge, request: Request, seed: int
) -> tuple[Job, Callable[[Table], Piece]]:
    """The job of writing one piece, and what makes the piece of its events."""
    rng, library, blend = (
        np.random.default_rng(seed),
        knowledge.library,
        knowledge.blend(request.style),
    )
    parts = (
        draw_form(request.bars, rng)
        if request.form is None
        else parse_form(request.form, request.bars)
    )
    weights, asked = knowledge.plan_weights(blend), request.key.minor if request.key else None
    first_weights = suiting(
        library,
        weights,
        meter=request.meter,
        minor=asked,
        bpm=request.tempo,
        difficulty=request.difficulty,
    )
    source = draw_source(library, first_weights, parts[0].bars, rng)
    traits = library.traits[source]
    meter = request.meter or _meter_of(int(traits[TRAIT.bar_slots]), int(traits[TRAIT.beat_slots]))
    key = request.key or Key.of(int(traits[TRAIT.tonic]) + LOWEST_KEY, bool(traits[TRAIT.minor]))
    bpm = request.tempo or float(np.clip(np.round(traits[TRAIT.bpm]), 30, 300))
    tonic, end = (key.tonic - LOWEST_KEY) % 12, request.bars * meter.quarters

    barring = Bars.covering([meter], end)
    bars = bar_table(barring)
    weights = suiting(library, weights, meter=meter, minor=key.minor, difficulty=request.difficulty)
    borrower = Borrower(library, weights, source, tonic, key.minor, bars[0, BAR.length], rng)
    plan = fill_form(parts, borrower, rng)
    close(plan, key.minor)
    mark_edges(plan, 0, len(plan) - 1)
    bars[:-2, at.PLAN] = plan[:, at.PLAN]

    setting = np.array([0, tonic, key.minor, at.bpm_to_pace(bpm)], np.int32)
    # The plan's own composer and genre come with it, unless they would outweigh a blend.
    is_pure = blend is None or (blend.max() == 1 and library.styles[source, blend.argmax()])
    job = Job(
        Stream(with_rests(NO_EVENTS), bars, setting),
        NO_EVENTS,
        0,
        request.bars,
        np.maximum(knowledge.style_input(blend), library.styles[source] * bool(is_pure)),
        rules_for(request.difficulty, bars)._replace(last_chord=int(bars[-3, BAR.line])),
        request.temperature or TEMPERATURE,
        rng,
        Faults(bars, knowledge.passages, home=key, cadence=key),
    )

    def finish(events: Table) -> Piece:
        starts = accumulate((part.bars * meter.quarters for part in parts), initial=0.0)
        slowing = max(end - 2 * meter.quarters, end / 2)
        notes = ended(let_go(events_to_notes(events)), key, end, job.rules.span)
        return Piece(
            notes,
            (meter,),
            easing(bpm, slowing, max(end - meter.quarters + 0.5, slowing + 1)),
            (KeyChange(0, key),),
            pedalling(notes, barring, float(traits[TRAIT.pedal]), (RIGHT, LEFT)),
            sections=tuple(map(Section, starts, (part.label for part in parts))),
            title=f"Piece in {key}",
            origin={"form": " ".join(part.label for part in parts)},
        )

    return job, finish


def _meter_of(bar_slots: int, beat_slots: int) -> Meter:
    unit = beat_slots // 3 if beat_slots % 9 == 0 else beat_slots
    denominator = 4 * at.SLOTS_PER_QUARTER // unit
    if denominator not in (2, 4, 8, 16) or not 9 <= bar_slots <= 192:
        return Meter()
    return Meter(0.0, max(bar_slots // unit, 1), denominator)
