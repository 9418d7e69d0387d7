"""A user's piece as the model sees it, for the jobs that write into one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.options import Request
from ritornello.models.theme.encoding.chords import chord_table, table_to_symbols
from ritornello.models.theme.encoding.events import is_expressive, sounding_events
from ritornello.models.theme.encoding.grid import Table, slots_to_quarters
from ritornello.models.theme.encoding.tables import BAR, CHORD, SETTING, Stream, timeline
from ritornello.models.theme.generation.brief import Brief, Knowledge, Voice
from ritornello.models.theme.generation.voices import voice_for
from ritornello.models.theme.network.answers import with_given
from ritornello.models.theme.plan.analysis import frame_of, in_key, lead_in_of, planned_stream
from ritornello.models.theme.plan.casting import seating, suiting
from ritornello.models.theme.plan.entries import frames_of, tie_chords
from ritornello.models.theme.plan.lending import PERIOD, Outline, PartModel
from ritornello.models.theme.plan.library import TRAIT, Source
from ritornello.models.theme.plan.profiles import profile_of
from ritornello.models.theme.plan.progressions import Progressions, moves_of
from ritornello.models.theme.styles import PERFORMED, style_bytes
from ritornello.music.charts import parse_chart
from ritornello.music.chords import ChordSymbol
from ritornello.music.instruments import Seat
from ritornello.music.keys import Key
from ritornello.music.notes import Floats
from ritornello.music.parts import Part
from ritornello.music.piece import Piece

_MOSTLY = 0.9


class Surroundings:
    def __init__(self, knowledge: Knowledge, piece: Piece, request: Request) -> None:
        self.piece, self.request = piece, request
        known = knowledge.guard and knowledge.guard.longest(piece).onsets > KNOWN_ONSETS
        # A piece that is itself among the training music may still use its own themes.
        self.knowledge = replace(knowledge, guard=None) if known else knowledge
        self.key = piece.key if len(piece.notes) else request.key or Key()
        self.frame, self.lead_in = frame_of(piece), lead_in_of(piece.bars)
        self.frame = self.frame._replace(setting=in_key(self.frame.setting, self.key))
        self.meter = piece.bars.meters[-1]._replace(start=0.0)
        self.bpm = piece.usual_bpm(piece.notes + piece.drums)
        self.seats = [_seat_of(part) for part in piece.parts]
        streams = [planned_stream(self.frame, part, self.lead_in) for part in piece.parts]
        self.streams = [s._replace(events=sounding_events(s.events)) for s in streams]
        self.blend = knowledge.blend(request.style)

    @cached_property
    def outline(self) -> Outline:
        """A row for each bar."""
        lead, count = self.streams[0], len(self.piece.bars)
        frames = frames_of(lead, 0, count)
        tie_chords(frames, lead, 0)
        return Outline(frames[1:], np.array([stream.bars[:-2] for stream in self.streams]))

    def kindred(self, seats: Sequence[Seat]) -> Floats:
        """The weights of the library's pieces as models for these seats here."""
        library, request = self.knowledge.library, self.request
        weights = self.knowledge.plan_weights(self.blend) * seating(library, seats)
        wishes = {"meter": self.meter, "key": self.key, "difficulty": request.difficulty}
        return suiting(library, weights, bpm=self.bpm, **wishes)  # type: ignore[arg-type]

    def own_progressions(self) -> Progressions:
        """Mostly the piece's own habits, and for the rest those of its like."""
        library, own = self.knowledge.library, moves_of(self.streams[0], 0, len(self.piece.bars))
        weights = self.kindred(self.seats)[library.owners(TRAIT.moves)]
        weights = np.append(
            np.ones(len(own)), weights * (len(own) + 20) / 3 / (weights.sum() + 1e-300)
        )
        return Progressions(np.vstack([own, library.moves]), weights)

    def chart_chords(self, start: int, bars: int) -> Table | None:
        """The chords that were asked for, from this slot on."""
        if "chords" not in self.request.asked:
            return None
        chart = parse_chart(self.request.asked["chords"], self.meter, self.request.key or self.key)
        if bars % chart.bars and not (chart.bars < bars and chart.bars <= PERIOD):
            raise RitornelloError(
                f"The chords last {chart.bars} bars, but they are to go with {bars}. "
                f"Give chords for {bars} bars, or a shorter round of them to repeat."
            )
        return chord_table(chart.symbols(bars), self.key.tonic, float(slots_to_quarters(start)))

    def brief(
        self,
        start: int,
        end: int,
        rng: np.random.Generator,
        source: Source | None = None,
        **more: Any,
    ) -> Brief:
        style = self.knowledge.style_input(self.blend, source)
        if not source and is_expressive(self.piece.notes):
            style = style | style_bytes([PERFORMED], self.knowledge.styles)
        shared = {"style": style, "rng": rng, "guard": self.knowledge.guard, "bpm": self.bpm}
        return Brief.of(self.request, start=int(start), end=int(end), **shared, **more)

    def own_voice(self, part: int, frame: Stream, rows: Table, events: Table) -> Voice:
        """One of the piece's parts, to go on under these rows."""
        low, high = self.streams[part].setting[[SETTING.low, SETTING.high]].tolist()
        voice = voice_for(
            self.seats[part],
            None,
            frame,
            rows,
            PartModel(low, high, profile_of(self.streams[part])),
        )
        voice.stream.bars[: len(rows), BAR.given_hands] = rows[:, BAR.given_hands].clip(0)
        return replace(voice, stream=with_given(voice.stream._replace(events=events)))

    def symbols(self, chords: Table, start: int, end: int) -> tuple[ChordSymbol, ...]:
        """Those of these slots, in the piece's own time."""
        first, stop = np.searchsorted(chords[:, CHORD.start], [start + 1, end])
        rows = chords[max(first - 1, 1) : stop].copy()
        rows[:, CHORD.start] = rows[:, CHORD.start].clip(start)
        return table_to_symbols(timeline(CHORD, rows), self.key, self.lead_in)


def _seat_of(part: Part) -> Seat:
    """A part that lies outside its instrument's usual range is taken at its word."""
    instrument, pitch = part.instrument._replace(is_line=part.is_line), part.notes.pitch
    if np.mean((pitch >= instrument.low) & (pitch <= instrument.high)) < _MOSTLY:
        instrument = instrument._replace(
            low=min(instrument.low, part.low), high=max(instrument.high, part.high)
        )
    return Seat(part.name, instrument, part.role)


KNOWN_ONSETS = 56  # a piece that shares so many with the training music is among it
