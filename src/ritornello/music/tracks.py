"""Tracks, and what they carry beside their notes. Times are in quarter notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

CHANNELS = 16
DRUM_CHANNEL = 9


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


PIANO_TRACKS = (Track("Piano right", channel=0), Track("Piano left", channel=1))
"""The tracks of a composed piece, indexed by hand."""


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
