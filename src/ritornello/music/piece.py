"""`Piece`, the one type that crosses every layer. All times are in quarter notes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON, Bars, Meter
from ritornello.music.chords import ChordSymbol
from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Notes
from ritornello.music.parts import Part, find_parts, top_line
from ritornello.music.phrases import Phrase, find_phrases
from ritornello.music.recognition import recognise_chords
from ritornello.music.tonality import find_key
from ritornello.music.tracks import PIANO_TRACKS, Event, Pedal, Text, Track, entries

__all__ = ["PIANO_TRACKS", "Event", "KeyChange", "Pedal", "Piece", "Section", "Tempo", "Track"]

RELEASE_OVERHANG = 0.125
"""A release this little past a bar line does not open another bar."""
FORMS: dict[str, Callable[[Any], Any]] = {}
"""Conversions that higher layers offer, by name. Importing the public API registers them all."""


class Tempo(NamedTuple):
    start: float = 0.0
    bpm: float = 120.0  # quarter notes a minute


class KeyChange(NamedTuple):
    start: float
    key: Key


class Section(NamedTuple):
    """A named part of the form; a marker in a MIDI file."""

    start: float
    label: str


@dataclass(frozen=True, repr=False)
class Piece:
    """Immutable music. `meters` and `tempos` are in order and begin at time 0.

    `notes` are the pitched notes and `drums` the strokes. `chord_symbols` are those that a file
    states or that were composed. `swing` is where in the beat an off-beat eighth is played.
    `true_bars` come from a score, and are never moved. `remarks` say what reading left out or
    mended. `origin` records how a piece was composed: seed and options. A file's `length` may
    run past its last note, and its `file_name` serves as the title if it states none.
    """

    notes: Notes
    meters: tuple[Meter, ...] = (Meter(),)
    tempos: tuple[Tempo, ...] = (Tempo(),)
    keys: tuple[KeyChange, ...] = ()
    pedals: tuple[Pedal, ...] = ()
    tracks: tuple[Track, ...] = PIANO_TRACKS
    drums: Notes = field(default_factory=Notes)
    sections: tuple[Section, ...] = ()
    title: str = field(default="", compare=False)
    remarks: tuple[str, ...] = field(default=(), compare=False)
    origin: Mapping[str, Any] = field(default_factory=dict, compare=False)
    chord_symbols: tuple[ChordSymbol, ...] = ()
    swing: float = 0.5
    true_bars: bool = field(default=False, compare=False)
    texts: tuple[Text, ...] = field(default=(), compare=False)
    length: float = field(default=0.0, compare=False)
    file_name: str = field(default="", compare=False)

    @cached_property
    def end(self) -> float:
        """When the last note or drum is released."""
        return float(max(self.notes.end.max(initial=0), self.drums.end.max(initial=0)))

    @cached_property
    def bars(self) -> Bars:
        last_start = max(self.notes.start.max(initial=0), self.drums.start.max(initial=0))
        return Bars.covering(
            self.meters, max(self.end - RELEASE_OVERHANG, last_start + 2 * EPSILON)
        )

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """Who plays what: the tune first, and the drums last."""
        return find_parts(self.notes, self.drums, self.tracks)

    @cached_property
    def key(self) -> Key:
        """The home key or mode: the one that was composed, or else the one that is heard."""
        signatures = _in_force(self.keys, float(self.notes.start[:1].sum()), np.inf)
        stated = signatures[0].key if signatures else None
        # An edited file has an origin too, and may still have the C major that its program wrote.
        is_composed = self.origin.get("key") or (self.origin and not self.length)
        if stated and is_composed:
            return stated
        return find_key(self.notes, self.bars, stated, self.chord_symbols)

    @cached_property
    def chords(self) -> tuple[ChordSymbol, ...]:
        """The `chord_symbols`, or else the chords that the notes make."""
        return self.chord_symbols or recognise_chords(self.notes, self.bars, self.key)

    @cached_property
    def phrases(self) -> tuple[Phrase, ...]:
        """The tune's phrases, each with its cadence. Drums alone have none."""
        if not len(self.notes):
            return ()
        lead = self.parts[0]
        tune = lead.notes if lead.is_line else lead.notes[top_line(lead.notes)]
        return find_phrases(tune, self.notes, self.bars, self.chords, self.key)

    @property
    def seconds(self) -> float:
        return float(self.quarters_to_seconds(self.end))

    @property
    def is_loop(self) -> bool:
        """Whether it starts again at `length`. Notes that were added after that end the loop."""
        last_start = max(self.notes.start.max(initial=0), self.drums.start.max(initial=0))
        return bool(self.origin.get("loop") and last_start < self.length - EPSILON)

    @property
    def loop_seconds(self) -> float:
        """How long one time round takes; 0 if it is no loop."""
        return float(self.quarters_to_seconds(self.length)) * self.is_loop

    @cached_property
    def _clock(self) -> tuple[Floats, Floats, Floats]:
        """Each tempo's start in quarters, its start in seconds, and its seconds per quarter."""
        quarters, bpm = np.array(self.tempos, dtype=float).T
        pace = 60 / bpm
        return quarters, np.append(0, np.cumsum(np.diff(quarters) * pace[:-1])), pace

    def quarters_to_seconds(self, quarters: ArrayLike) -> Floats:
        starts, seconds, pace = self._clock
        times = np.asarray(quarters, dtype=float)
        tempo = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
        moved: Floats = seconds[tempo] + (times - starts[tempo]) * pace[tempo]
        return moved

    def seconds_to_quarters(self, seconds: ArrayLike) -> Floats:
        quarters, starts, pace = self._clock
        times = np.asarray(seconds, dtype=float)
        tempo = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
        moved: Floats = quarters[tempo] + (times - starts[tempo]) / pace[tempo]
        return moved

    def usual_bpm(self, notes: Notes) -> float:
        """The median tempo at which these notes are struck."""
        starts, bpm = np.array(self.tempos).T
        return float(np.median(bpm[np.searchsorted(starts, notes.start, side="right") - 1]))

    def check_pitched(self) -> None:
        """Refuse this piece for a job that needs pitched notes."""
        if not len(self.notes):
            cause = "drums only" if len(self.drums) else "no notes"
            raise RitornelloError(f"It has {cause}. Choose a piece with pitched notes.")

    def replace(self, **fields: Any) -> Piece:
        return replace(self, **fields)

    def excerpt(self, start: float, end: float) -> Piece:
        """The notes that begin in this span, cut at its end and moved to time 0.

        A `start` inside a bar makes the rest of that bar a pickup.
        """

        def cut(notes: Notes) -> Notes:
            kept = notes[(notes.start >= start - EPSILON) & (notes.start < end - EPSILON)]
            return kept.replace(
                start=np.maximum(kept.start - start, 0), end=np.minimum(kept.end, end) - start
            )

        notes, drums = cut(self.notes), cut(self.drums)
        meters = _in_force(self.meters, start, end)
        bars = Bars.covering(self.meters, end)
        bar = int(bars.index(start))
        rest = float(bars.lines[bar + 1] - start)
        if start > bars.lines[bar] + EPSILON and not any(
            abs(m.start - rest) < EPSILON for m in meters
        ):
            meters = (meters[0], meters[0]._replace(start=rest), *meters[1:])
        return self.replace(
            notes=notes,
            drums=drums,
            meters=meters,
            tempos=_in_force(self.tempos, start, end),
            keys=_in_force(self.keys, start, end),
            sections=_in_force(self.sections, start, end),
            chord_symbols=_in_force(self.chord_symbols, start, end),
            pedals=tuple(
                Pedal(max(pedal.start - start, 0), min(pedal.end, end) - start, pedal.track)
                for pedal in self.pedals
                if pedal.end > start and pedal.start < end
            ),
            tracks=tuple(
                track.excerpt(start, end, entry)
                for track, entry in zip(
                    self.tracks, entries(notes + drums, len(self.tracks)), strict=True
                )
            ),
            texts=tuple(
                text._replace(start=max(text.start - start, 0.0))
                for text in self.texts
                if text.start == 0 or start <= text.start < end
            ),
            length=0.0,
        )

    def __repr__(self) -> str:
        return f"Piece({self.title!r}, {len(self.notes)} notes, {self.bars.count} bars)"

    # Users look for these three on the type itself. The layers that do the work fill `FORMS`.

    def _repr_html_(self) -> str | None:
        return FORMS["to html"](self) if "to html" in FORMS else None

    def to_pretty_midi(self) -> Any:
        """This piece as a `pretty_midi.PrettyMIDI`."""
        return FORMS["to pretty_midi"](self)

    @staticmethod
    def from_pretty_midi(music: Any) -> Piece:
        piece: Piece = FORMS["from pretty_midi"](music)
        return piece


def _in_force[
    Change: (Meter, Tempo, KeyChange, Section, ChordSymbol),
](changes: tuple[Change, ...], start: float, end: float) -> tuple[Change, ...]:
    """The changes that hold during a span, timed from its start."""
    before = [change for change in changes if change.start <= start + EPSILON]
    inside = [change for change in changes if start + EPSILON < change.start < end]
    return tuple(c._replace(start=max(c.start - start, 0.0)) for c in before[-1:] + inside)
