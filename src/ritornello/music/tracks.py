"""Tracks, and what they carry beside their notes. Times are in quarter notes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.notes import Notes

CHANNELS, MOST_PORTS = 16, 128
DRUM_CHANNEL = 9
_RELEASE, _PRESS = 0x8, 0x9  # the upper half of a status byte
_PROGRAM = 0xC0
_TAP = 0.125


class Pedal(NamedTuple):
    """The sustain pedal is down from `start` to `end` on one track."""

    start: float
    end: float
    track: int = 0


class Event(NamedTuple):
    """A MIDI message that is carried along: a controller, a bend, a lyric, a key switch."""

    start: float
    message: bytes


class Text(NamedTuple):
    """A meta message from a track that has no notes, such as a copyright or karaoke words.

    `track` counts only those tracks, and 0 is the one that holds the tempo.
    """

    start: float
    message: bytes
    track: int = 0


@dataclass(frozen=True)
class Track:
    """One instrument's line of a file. `Notes.track` and `Pedal.track` index a piece's tracks.

    `program` is the General MIDI instrument at its first note. Each `port` has 16 channels.
    """

    name: str = ""
    program: int = 0
    channel: int = 0
    is_drum: bool = False
    events: tuple[Event, ...] = ()
    port: int = 0

    @property
    def address(self) -> tuple[int, int]:
        """Tracks with one address share their controllers and their pedal."""
        return self.port, self.channel

    def with_events(self, events: Iterable[Event]) -> Track:
        """With these events too, each after any that it has at the same time."""
        merged = sorted([*self.events, *events], key=lambda event: event.start)
        return replace(self, events=tuple(merged))

    def choice(self, entry: float) -> int | None:
        """Which event chooses `program`, if the first note is at `entry`. None: time 0 does."""
        found = None
        for index, (start, message) in enumerate(self.events):
            if start > entry + EPSILON:
                break
            if message[0] == _PROGRAM | self.channel:
                found = index
            elif message[0] >> 4 == _PRESS:
                entry = start
        return found

    def entering(self, entry: float) -> Track:
        """With the `program` that its events have chosen, if the first note is at `entry`."""
        choice = self.choice(entry)
        return self if choice is None else replace(self, program=self.events[choice].message[1])

    def excerpt(self, start: float, end: float, entry: float) -> Track:
        """This span's events from time 0, after the earlier ones that still shape its sound."""
        before = [message for time, message in self.events if time < start]
        events = [Event(0.0, message) for message in before if 0xA0 <= message[0] < 0xFF]
        if not self.is_drum:  # the last key switch still holds
            for press in [message for message in before if message[0] >> 4 == _PRESS][-1:]:
                events += note_to_events(press, 0.0, _TAP)
        held: list[bytes] = []
        for time, message in self.events:
            if not start <= time < end or (message[0] >> 4 == _RELEASE and message not in held):
                continue
            events.append(Event(time - start, message))
            if message[0] >> 4 == _PRESS:
                held.append(_released(message))
            elif message[0] >> 4 == _RELEASE:
                held.remove(message)
        events += (Event(end - start, release) for release in held)
        return replace(self, events=()).with_events(events).entering(entry)


PIANO_TRACKS = (Track("Piano right", channel=0), Track("Piano left", channel=1))
"""The tracks of a composed piece, indexed by hand."""


def note_to_events(press: bytes, start: float, end: float) -> tuple[Event, Event]:
    """A note that is carried along, and is no part of the music."""
    return Event(start, press), Event(end, _released(press))


def _released(press: bytes) -> bytes:
    return bytes([press[0] - 0x10, press[1], 64])


def entries(notes: Notes, track_count: int) -> list[float]:
    """When each track's first note begins; 0 for a track that has none."""
    first = np.full(max(track_count, notes.track.max(initial=0) + 1), np.inf)
    np.minimum.at(first, notes.track, notes.start)
    return [time if time < np.inf else 0.0 for time in first[:track_count].tolist()]


def apart(tracks: Sequence[Track], entries: Sequence[float]) -> tuple[Track, ...]:
    """Move to another port each track whose channel another would take for its own instrument.

    Two that take turns, the later choosing its instrument as it enters, stay together.
    """
    spare = 1 + max((track.port for track in tracks), default=0)
    placed: dict[tuple[int, int], set[tuple[int, float, float]]] = {}
    moved = []
    for track, entry in zip(tracks, entries, strict=True):
        choice = track.choice(entry)
        chosen = 0.0 if choice is None else track.events[choice].start
        for port in chain([track.port], range(spare, MOST_PORTS)):
            sharers = placed.setdefault((port, track.channel), set())
            if track.is_drum or not any(
                program != track.program and max(chosen, theirs) <= min(entry, their_entry)
                for program, theirs, their_entry in sharers
            ):
                break
        if not track.is_drum:
            sharers.add((track.program, chosen, entry))
        moved.append(replace(track, port=port))
    return tuple(moved)


def new_track(
    others: Sequence[Track], name: str, program: int = 0, *, is_drum: bool = False
) -> Track:
    """A track on a channel that none of the others uses. Drums all share channel 10."""
    used = {track.address for track in others if not (is_drum and track.is_drum)}
    if not is_drum:
        # An instrument that has a channel for each note or string sends events on all of them.
        used |= {(t.port, e.message[0] % 16) for t in others for e in t.events if e[1][0] < 0xF0}
    addresses = (divmod(number, CHANNELS) for number in count())
    port, channel = next(
        a for a in addresses if a not in used and (a[1] == DRUM_CHANNEL) == is_drum
    )
    return Track(name, program, channel, is_drum, port=port)
