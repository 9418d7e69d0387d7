"""Steering the default preset's draws. Scoring knows nothing of this.

A network that hears only itself drifts: it thins out or fills up, loses a hand, or hammers one
chord. So its choices lean toward a `home`, which is each key's usual strikes per step, toward
the chord of the bar, and where a theme returns, toward what was struck the first time.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ritornello.models import rolls
from ritornello.models.esn import harmony
from ritornello.models.esn.habits import NEARBY, strikes_per_step
from ritornello.models.esn.harmony import FREE
from ritornello.models.esn.keyed import Leaning
from ritornello.models.esn.memory import Recollection
from ritornello.models.rolls import STRUCK
from ritornello.music.bars import Meter
from ritornello.music.grid import for_scoring
from ritornello.music.keys import Key
from ritornello.music.measures import piece_key
from ritornello.music.notes import Bools, Floats, Ints, Notes
from ritornello.music.piece import Piece

_PHRASE_BARS, _REHEARSED_BARS = 4, 8
# Each of these is added to a log probability.
_ON_BEAT, _OFF_BEAT, _IN_BASS = -3.0, -1.2, -1.5  # for a note outside the chord
_REPEATED = -1.0
_THEME = 3.0
_URGE = 1.5  # per factor of e by which the music is too thin


@cache
def _toward_chord(key: Key, chord: int, is_off_beat: bool) -> Floats:
    foreign = ~harmony.triads(key)[chord, rolls.PITCHES % 12]
    if chord == harmony.DOMINANT:  # Its seventh keeps it from sounding like a new tonic.
        foreign &= (rolls.PITCHES - key.tonic) % 12 != 5
    cost = (_OFF_BEAT if is_off_beat else _ON_BEAT) + _IN_BASS * (rolls.PITCHES < 60)
    leaning: Floats = foreign * (rolls.key_leaning(key) + cost)
    return leaning


@dataclass(frozen=True, eq=False)
class Plan:
    """What to write: the steps of `clock` from `first` on, after the notes `given`."""

    given: Notes
    clock: Ints
    first: int
    kept_from: int
    """Steps before this one are a rehearsal."""
    key: Key
    home: Floats
    chords: Ints
    """Per step, a chord or `FREE`."""
    sources: Ints
    """Per step, the earlier step that it should recall, or `FREE`."""

    @classmethod
    def for_new_piece(
        cls,
        bars: int,
        meter: Meter,
        key: Key,
        home: Floats,
        changes: Floats,
        rng: np.random.Generator,
    ) -> Self:
        """An empty memory has no texture yet, so some bars are rehearsed first."""
        chords, back = harmony.draw_form(changes[int(key.minor)], max(bars, _REHEARSED_BARS), rng)
        bar = rolls.to_steps(meter.quarters)
        chords = np.append(chords[:_REHEARSED_BARS], chords[:bars]).repeat(bar)
        back = np.pad(back[:bars], (_REHEARSED_BARS, 0)).repeat(bar)
        sources = np.where(back > 0, np.arange(len(back)) - bar * back, FREE)
        clock = rolls.steps_in_bar([meter], len(chords))
        return cls(Notes(), clock, 0, _REHEARSED_BARS * bar, key, home, chords, sources)

    @classmethod
    def for_continuation(cls, opening: Piece, lines: Floats) -> Self:
        """Between these bar lines. Every other phrase brings back one of the opening's."""
        given, first = for_scoring(opening).notes, rolls.to_steps(lines[0])
        clock = rolls.steps_in_bar(opening.meters, rolls.to_steps(lines[-1]))
        steps, sources = np.arange(len(clock) - first), np.full(len(clock), FREE)
        phrase = _PHRASE_BARS * clock[min(first, len(clock) - 1), 1]
        begins = rolls.to_steps(opening.bars.lines[int(opening.bars.has_pickup)])
        earlier = begins + (steps // (2 * phrase) * phrase + steps % phrase) % max(
            first - begins, 1
        )
        returns = (steps // phrase % 2 == 1) & (clock[earlier] == clock[first:]).all(axis=1)
        sources[first:] = np.where(returns & (earlier < first), earlier, FREE)
        chords, home = np.full(len(clock), FREE), strikes_per_step(given)
        return cls(given, clock, first, first, piece_key(opening), home, chords, sources)

    def closing(self) -> Self:
        """The same, but with the last bar on the dominant, ready for a final chord."""
        chords, sources = self.chords.copy(), self.sources.copy()
        last_bar = slice(-self.clock[-1, 1], None)
        chords[last_bar], sources[last_bar] = harmony.DOMINANT, FREE
        return replace(self, chords=chords, sources=sources)

    def leaning(self, step: int, known: Recollection, roll: Bools) -> Leaning:
        """`known` is the memory before this step, and `roll` the music from step 0."""
        place, bar, beat = self.clock[step]
        lately = known.traces[0, :, 1:3].mean(axis=1)
        usual, recent = NEARBY @ self.home, NEARBY @ lately
        keys = _URGE * np.log((usual + 1e-5) / (recent + 0.3 * usual + 1e-3))
        keys += 0.5 * np.log((self.home + 0.05 * usual + 1e-6) / (lately + usual + 1e-6))
        keys += _REPEATED * (known.age[0] <= 2)
        from_here_up = np.cumsum([self.home[::-1], lately[::-1]], axis=1)[:, ::-1] + 0.05
        more = _URGE * np.log(from_here_up[0] / from_here_up[1])
        start = float(more[0])
        if (chord := self.chords[step]) != FREE:
            keys += _toward_chord(self.key, int(chord), bool(place % beat))
        if (source := self.sources[step]) != FREE:
            theme = roll[source, :, STRUCK]
            keys += _THEME * (2 * theme - np.cumsum(theme))  # Pass over none of its notes.
            start += _THEME if theme.any() else -_THEME
            more += np.where(np.cumsum(theme) < theme.sum(), _THEME, -_THEME)
        if place == 0 and (known.age.min() > bar or step == self.kept_from):
            start = np.inf
        return Leaning(keys, start, more)
