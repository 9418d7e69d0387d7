"""An accompaniment that keeps its pattern: one bar is composed, and moved onto every chord."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import (
    LONGEST,
    REST,
    SLOTS_PER_QUARTER,
    Table,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    EVENT,
    NO_EVENTS,
    SETTING,
    Stream,
)
from ritornello.models.theme.generation.brief import Voice
from ritornello.models.theme.generation.choices import CLEAR
from ritornello.models.theme.generation.fretting import is_guitar, is_on_frets
from ritornello.models.theme.generation.rules import Rules
from ritornello.models.theme.generation.sampler import Passage
from ritornello.music.chords import Chord
from ritornello.music.instruments import Seat
from ritornello.music.notes import LOWEST_KEY, Ints

LOWEST_BASS, HIGHEST_BASS, _LOWEST_CEILING = (pitch - LOWEST_KEY for pitch in (33, 50, 64))
_LOWEST_BLOCK, _HIGHEST_ROOT = 48 - LOWEST_KEY, 57 - LOWEST_KEY
_MUD = 43 - LOWEST_KEY  # below it, a note is better left out than struck beside another
_BEAM, _QUICK_SECONDS = 12, 0.22


class Place(NamedTuple):
    """What an accompaniment has to fit under and stand on."""

    tune: Table
    shares_keys: bool  # with the tune, so that it must not reach it
    has_bass: bool  # it has the lowest note itself
    in_band: bool = False  # whose bass guitar leaves no room for other low notes

    @classmethod
    def of(cls, voice: Voice, written: Sequence[tuple[Seat, Stream]]) -> Place:
        lead = next((pair for pair in written if pair[0].role in ("solo", "tune")), None)
        return cls(
            sounding_events(lead[1].events) if lead else NO_EVENTS,
            bool(lead and lead[0].name == voice.seat.name),
            not any(seat.role in ("bass", "chords", "solo") for seat, _ in written),
            any(seat.instrument.family == "bass" for seat, _ in written),
        )

    def ceiling(self, start: int, end: int) -> int:
        first, stop = np.searchsorted(self.tune[EVENT.time], [start + 1, end])
        lowest = int(self.tune[EVENT.key, max(first - 1, 0) : stop].min(initial=REST))
        return lowest - 1 if self.shares_keys else max(lowest, _LOWEST_CEILING + 6 * self.in_band)


def chord_at(stream: Stream, time: int) -> Chord | None:
    """With its pitch classes counted as keys."""
    row = stream.chords[np.searchsorted(stream.chords[:, CHORD.start], time, "right") - 1]
    root, tones, bass = row[CHORD.root : CHORD.bass + 1].tolist()
    return Chord(root, tones, bass).transposed(stream.setting[SETTING.tonic]) if root >= 0 else None


def figure_faults(stream: Stream, place: Place, bpm: float, events: Table, bar: Passage) -> float:
    """A good figure is regular, has its whole chord, stands on its first note and is playable."""
    events = sounding_events(events)
    time, key, _, hand = events[: EVENT.hand + 1, events[EVENT.time] >= bar.start]
    if not len(time):
        return 4.0
    onsets, firsts, sizes = np.unique(time, return_index=True, return_counts=True)
    beat, chord = stream.bars[-3, BAR.beat], chord_at(stream, bar.start)
    beats = np.bincount((onsets - bar.start) // beat, 1 + (onsets - bar.start) % beat * 7)
    wrong = 0.5 * (len(set(sizes.tolist())) + len(set(beats.tolist())))
    wrong += 2 * len(set(chord.triad.pitch_classes) - set(key % 12)) if chord else 0
    wrong += place.has_bass * np.mean(key < key[sizes[0] - 1]) * 6
    notes = np.bincount(time - bar.start, minlength=bar.end - bar.start)
    cells = notes.reshape(2 if len(notes) % (2 * beat) == 0 else 1, -1)
    wrong += 0.7 * np.count_nonzero(np.ptp(cells, axis=0)[1:]) + 1.5 * (
        sizes[-1] > sizes[:-1].max(initial=9)
    )
    is_quick = np.diff(onsets) / SLOTS_PER_QUARTER * 60 / bpm < _QUICK_SECONDS
    is_far = (np.abs(np.diff(key[firsts])) > 12) & (np.diff(hand[firsts]) == 0)
    wrong += np.sum(is_far * (0.3 + is_quick)) + len(set(key.tolist())) / 4
    return 0.99 * float(np.tanh(wrong / 20))


class Pattern:
    """A bar's figure, from time 0."""

    def __init__(self, figure: Table, voice: Voice, place: Place, rules: Rules) -> None:
        octaves = (
            max(
                figure[EVENT.key, figure[EVENT.time] == figure[EVENT.time, 0]].min()
                - _HIGHEST_ROOT
                + 11,
                0,
            )
            // 12
        )
        if (
            place.has_bass
            and figure[EVENT.key].min() - 12 * octaves >= voice.stream.setting[SETTING.low]
        ):
            figure[EVENT.key] -= 12 * octaves
        self.figure, self.stream, self.place, self.rules = figure, voice.stream, place, rules
        time, key, _, hand = figure[: EVENT.hand + 1]
        self.keys: list[int] = np.unique(key).tolist()
        self.numbers = np.searchsorted(self.keys, key)
        grips = {
            tuple(self.numbers[(time == at) & (hand == side)][::-1].tolist())
            for at, side in zip(time, hand, strict=True)
        }
        self.grips = sorted(grip for grip in grips if len(grip) > 1)
        lowest = int(self.numbers[time == time[0]].min())
        self.bass = lowest if place.has_bass or self.keys[lowest] < HIGHEST_BASS else -1
        # Chords above the bass stay where they are, and all else moves with the bass.
        self.stays = {
            n
            for grip in self.grips
            if self.bass not in grip and len({self.keys[n] % 12 for n in grip}) > 1
            for n in grip
        }
        self.is_fretted = is_guitar(voice.seat.instrument)
        self.is_bare = self.is_fretted and all(
            (self.keys[n] - self.keys[grip[0]]) % 12 in (0, 5, 7) for grip in grips for n in grip
        )
        self.is_bare &= bool(self.grips)
        self.voicing, self.voice = cache(self._voicing), voice

    @cached_property
    def block(self) -> Pattern:
        """A close chord, for a harmony that the figure would leave unclear."""
        figure = np.tile(self.figure[:, -1:], 4)
        lowest = min(max(self.keys[0], _LOWEST_BLOCK), HIGHEST_BASS + 5 * (self.bass < 0))
        figure[EVENT.time], figure[EVENT.length] = 0, LONGEST
        figure[EVENT.key] = lowest + np.array([10, 7, 4, 0])
        return Pattern(figure[:, -self.rules.fingers :], self.voice, self.place, self.rules)

    def during(self, chord: Chord, line: int, start: int, end: int, bass: int) -> Table:
        """The figure's notes for one chord of the bar at `line`. A new chord has its own bass."""
        time, offset = self.figure[EVENT.time], start - line
        is_halfway = 2 * offset == self.stream.bars[-3, BAR.length]
        if (
            is_halfway
            and self.bass >= 0
            and self.numbers[time == offset].min(initial=99) > self.bass
        ):
            offset = 0
        stops = time + self.figure[EVENT.length]
        is_in = (time < offset + end - start) & (stops > offset + 2 * (time < offset))
        events = self.figure[:, is_in].copy()
        events[EVENT.time] = start + (time[is_in] - offset).clip(0)
        events[EVENT.length] = np.minimum(stops[is_in] - offset + start, end) - events[EVENT.time]
        keys = self.voicing(chord, bass, self.place.ceiling(start, end))
        events[EVENT.key] = keys[self.numbers[is_in]]
        # A chord can spare a note, but a single one would leave a hole.
        is_alone = np.bincount(time)[time][is_in] == 1
        for n in np.flatnonzero(is_alone & (events[EVENT.key] < 0) & (keys.max() >= 0)):
            found = np.flatnonzero(keys >= 0)
            others = found[keys[found] != events[EVENT.key, n - 1]] if len(found) > 1 else found
            events[EVENT.key, n] = keys[others[np.abs(others - self.numbers[is_in][n]).argmin()]]
        return events[:, events[EVENT.key] >= 0]

    def held(self, chord: Chord, start: int, end: int, bass: int) -> Table:
        """As much of the figure as each hand can strike at once."""
        keys = self.voicing(chord, bass, self.place.ceiling(start, end))[self.numbers]
        rows: list[tuple[int, ...]] = []
        for hand in np.unique(self.figure[EVENT.hand]).tolist():
            grip: list[int] = []
            for key in np.unique(keys[(self.figure[EVENT.hand] == hand) & (keys >= 0)]).tolist():
                fits = (
                    not grip or CLEAR[key] <= key - grip[-1] <= grip[0] + self.rules.span - grip[-1]
                )
                if fits and len(grip) < self.rules.fingers and self._can_finger([*grip, key]):
                    grip.append(key)
            loudness = self.figure[EVENT.loudness, 0]
            rows += [(start, key, end - start, hand, loudness, 0) for key in grip]
        return np.array(rows, np.int32).reshape(-1, len(EVENT)).T

    def bass_of(self, chord: Chord, before: int | None) -> int:
        """The key of a chord's bass: near the figure's own, and the one before."""
        own, low = self.keys[max(self.bass, 0)], self.stream.setting[SETTING.low]
        keys = np.arange(low + (chord.bass - low) % 12, REST, 12)
        prices = np.abs(keys - own + 1) + 0.6 * np.abs(keys - (before or own))
        return int(
            keys[(prices + 4 * np.abs(keys - keys.clip(LOWEST_BASS, _HIGHEST_ROOT))).argmin()]
        )

    def _voicing(self, chord: Chord, bass: int, ceiling: int) -> Ints:
        """A note of the chord for each of the figure's keys, in their order; -1 if none is left."""
        low, high = self.stream.setting[[SETTING.low, SETTING.high]].tolist()
        high = min(high, ceiling if self.place.shares_keys else high)
        classes = (
            chord.classes if not self.is_bare else 1 << chord.root | 1 << (chord.root + 7) % 12
        )
        ladder = [key for key in range(low, high + 1) if (classes & chord.classes) >> key % 12 & 1]
        moves = self.bass >= 0 or self.is_bare
        shift = bass - self.keys[max(self.bass, 0)] if moves else 0
        lacks = _prices_of_lack(chord, self.bass >= 0)

        def lack(keys: tuple[int, ...]) -> float:
            sounded = {key % 12 for key in keys if key >= 0}
            return sum(price for pitch_class, price in lacks if pitch_class not in sounded)

        beam: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        for n, old in enumerate(self.keys):
            aim = min(old + shift * (self.is_bare or n not in self.stays), ceiling)
            options = [bass] if n == self.bass else sorted(ladder, key=lambda k: abs(k - aim))[:5]
            longer = [
                (price + self._price(keys, key, aim, ceiling), (*keys, key))
                for price, keys in beam
                for key in (*options, -1)
                if key < 0 or max(keys, default=-1) < key <= high
            ]
            beam = sorted(longer, key=lambda option: option[0] + lack(option[1]) / 2)
            beam = beam[:_BEAM]
        return np.array(min(beam, key=lambda option: option[0] + lack(option[1]))[1])

    def _price(self, keys: tuple[int, ...], key: int, aim: int, ceiling: int) -> float:
        if key < 0:
            return 40 if len(keys) == self.bass else 6 if len(keys) in self.stays else 12
        n, price = len(keys), 0.5 * abs(key - aim) + max(key - ceiling, 0)
        for grip in (grip for grip in self.grips if n in grip[1:]):
            if under := [keys[m] for m in grip[: grip.index(n)] if keys[m] >= 0]:
                was_octave = self.keys[n] - self.keys[grip[0]] == 12 and len(grip) == 2
                price += (4 + 12 * (under[-1] < _MUD)) * (key - under[-1] < CLEAR[key])
                price += 3 * was_octave * (key - under[0] != 12)
                price += 50 * (key - under[0] > self.rules.span)
                price += 8 * (not self._can_finger([*under, key]))
        return price

    def _can_finger(self, keys: Sequence[int]) -> bool:
        return not self.is_fretted or is_on_frets(tuple(keys))


def _prices_of_lack(chord: Chord, has_bass: bool) -> list[tuple[int, float]]:
    """What it costs to leave out each of a chord's pitch classes: its third above all."""
    triad = chord.triad.pitch_classes
    classes = *triad, *(c for c in chord.pitch_classes if c not in triad)
    prices = (2.5, 5.0, 2.0, 2.5) if has_bass else (1.5, 5.0, 2.5, 2.0)
    return list(zip(classes, (*prices, 1.0, 1.0), strict=False))
