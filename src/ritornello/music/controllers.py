"""New notes on a user's channels: audible and in tune, whatever state those were left in."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.notes import TRACK_CHANNEL, Floats, Ints, Notes
from ritornello.music.piece import Piece
from ritornello.music.tracks import Event, Track, new_track

_TOUCH, _CONTROL, _PROGRAM, _PRESSURE, _BEND = 0xA0, 0xB0, 0xC0, 0xD0, 0xE0
_CENTRE = 64 * 128
_LEVELS = {7: 100, 11: 127, 2: 127, 74: 64}
"""Volume, expression, breath and brightness, with their values before any is set."""
_MODULATION = 1  # vibrato to some instruments, and loudness to others
_SWITCHES = (65, 66, 67)  # portamento, sostenuto and the soft pedal
_ONE_OFFS = (84, 120, 123)  # a glide from a key, all sound off and all notes off
_RESET, _SPARED_BY_RESET = 121, (7, 74)
_MASTER_VOLUME = b"\xf0\x07\x7f\x7f\x04\x01"
_SYSTEM_RESET = re.compile(
    rb"\xf0.(\x7e.\x09|\x41.\x42\x12[\0\x40]\0\x7f|\x43.\x4c\0\0[\x7e\x7f])", re.DOTALL
)
_FAINTEST = 0.5  # of the usual level
_LEGATO = 0.125  # quarters by which a note may run on and still be over


class _Setting:
    """One controller through time. `prefix` opens its messages, and their value follows."""

    def __init__(self, events: Sequence[Event], prefix: bytes, default: int) -> None:
        self.prefix, self.is_wide = prefix, prefix[0] >= _BEND
        is_spared = prefix == _MASTER_VOLUME or (prefix[1:] and prefix[1] in _SPARED_BY_RESET)
        reset = None if is_spared else bytes([_CONTROL | prefix[0] % 16, _RESET])
        changes = [(-np.inf, default)]
        for start, message in events:
            if message.startswith(prefix):
                data = message[len(prefix) :].ljust(2, b"\0")
                changes.append((start, data[0] + 128 * data[1]))
            elif message[:2] == reset:
                changes.append((start, default))
        self.times, self.values = map(np.array, zip(*changes, strict=True))

    def at(self, times: Floats) -> Ints:
        values: Ints = self.values[np.searchsorted(self.times, times + EPSILON) - 1]
        return values

    def during(self, start: float, end: float) -> Ints:
        first, stop = np.searchsorted(self.times, [start + EPSILON, end - EPSILON])
        return self.values[first - 1 : max(stop, first)]

    def event(self, time: float, value: int) -> Event:
        data = bytes([value % 128, value // 128][: 1 + self.is_wide])
        return Event(time, self.prefix + data + b"\xf7" * (self.prefix == _MASTER_VOLUME))


def with_new_notes(piece: Piece, new: Notes, start: float, end: float = np.inf) -> Piece:
    """The piece with these notes and strokes, which lie in this span, added to their tracks.

    Bends and other gestures that were made for the notes that they replace are taken out, and a
    level that has faded is brought back. At `end` all is as the user had it. A channel on which
    the user's notes play on is left alone; if it bends, the new notes get a track of their own.
    """
    old = piece.notes + piece.drums
    tracks, moved = list(piece.tracks), new.track.copy()
    if not (old.start >= start - EPSILON).any():
        tracks = [_without_sign_off(track, float(old.start.max(initial=0))) for track in tracks]
    if len(new) and not _starts_in(old, start, end):
        master = _Setting(_events(tracks), _MASTER_VOLUME, 128 * 128 - 1)
        if (usual := _restored_level(master, old, new)) is not None:
            tracks = _held(tracks, range(len(tracks)), master, usual, start, end)
    for address in {tracks[index].address for index in np.unique(new.track).tolist()}:
        sharers = [index for index, track in enumerate(piece.tracks) if track.address == address]
        theirs = old[np.isin(old.track, sharers) & (old.channel == TRACK_CHANNEL)]
        ours = new[np.isin(new.track, sharers)]
        events, channel = _events([tracks[index] for index in sharers]), address[1]
        bend = _Setting(events, bytes([_BEND | channel]), _CENTRE)
        # A bend that is set once tunes the instrument.
        tuning = (
            int(bend.values[-1]) if (bend.at(theirs.start) == bend.values[-1]).all() else _CENTRE
        )
        wanted = [(bend, tuning)]
        if not _starts_in(theirs, start, end):
            wanted += _plain_settings(events, channel, theirs, ours)
            stale = (
                bytes([_TOUCH | channel]),
                *(bytes([_CONTROL | channel, c]) for c in _ONE_OFFS),
            )
            for index in sharers:
                tracks[index] = _without(tracks[index], stale, start + EPSILON, end)
        plays_on = ((theirs.start < end - EPSILON) & (theirs.end > start + _LEGATO)).any()
        if plays_on and (bend.during(start, end) != tuning).any():
            for index in np.unique(ours.track).tolist():
                moved[new.track == index] = len(tracks)
                tracks.append(_twin(tracks, index, events, wanted[1:], start))
            continue
        for setting, value in wanted:
            tracks = _held(tracks, sharers, setting, value, start, end)
    new = new.replace(track=moved)
    is_drum = np.array([track.is_drum for track in tracks], dtype=bool)[new.track]
    return piece.replace(
        notes=piece.notes + new[~is_drum], drums=piece.drums + new[is_drum], tracks=tuple(tracks)
    )


def _starts_in(notes: Notes, start: float, end: float) -> bool:
    return bool(((notes.start >= start - EPSILON) & (notes.start < end - EPSILON)).any())


def _events(tracks: Sequence[Track]) -> list[Event]:
    return sorted((event for track in tracks for event in track.events), key=lambda e: e.start)


def _plain_settings(
    events: Sequence[Event], channel: int, theirs: Notes, ours: Notes
) -> list[tuple[_Setting, int]]:
    """Each controller but the bend that is to be held steady, and its value."""

    def control(number: int, default: int) -> _Setting:
        return _Setting(events, bytes([_CONTROL | channel, number]), default)

    wanted = [(control(number, 0), 0) for number in _SWITCHES]
    wanted.append((_Setting(events, bytes([_PRESSURE | channel]), 0), 0))
    modulation = control(_MODULATION, 0)
    played = np.append(0, modulation.at(theirs.start))
    wanted.append((modulation, int(np.quantile(played, 0.5, method="lower"))))
    for level in (control(*pair) for pair in _LEVELS.items()):
        if (usual := _restored_level(level, theirs, ours)) is not None:
            wanted.append((level, usual))
    return wanted


def _restored_level(level: _Setting, theirs: Notes, ours: Notes) -> int | None:
    """The level at which the user's notes are heard, if a new note would be much fainter."""
    heard = level.at((theirs.start + theirs.end) / 2)
    usual = int(np.median(heard[heard > 0]) if heard.any() else level.values[0])
    faintest = level.at(np.append(ours.start, (ours.start + ours.end) / 2)).min()
    return usual if faintest < _FAINTEST * usual else None


def _held(
    tracks: list[Track],
    which: Sequence[int],
    setting: _Setting,
    value: int,
    start: float,
    end: float,
) -> list[Track]:
    """The tracks with one controller at `value` through the span, and the user's again after it."""
    if (setting.during(start, end) == value).all():
        return tracks
    tracks = [
        _without(track, (setting.prefix,), start - EPSILON, end) if index in which else track
        for index, track in enumerate(tracks)
    ]
    events = [setting.event(start, value)]
    if end < np.inf and (after := int(setting.at(np.array([end]))[0])) != value:
        events.append(setting.event(end, after))
    tracks[which[0]] = tracks[which[0]].with_events(events)
    return tracks


def _without(track: Track, prefixes: tuple[bytes, ...], start: float, end: float) -> Track:
    kept = (
        event
        for event in track.events
        if not (start <= event.start < end - EPSILON and event.message.startswith(prefixes))
    )
    return replace(track, events=tuple(kept))


def _without_sign_off(track: Track, last_note: float) -> Track:
    """Some files put the synthesiser back as they found it, once their last note has begun."""
    kept = (
        Event(start, message)
        for start, message in track.events
        if start <= last_note + EPSILON
        or not (message[0] & 0xF0 == _PROGRAM or _SYSTEM_RESET.match(message))
    )
    return replace(track, events=tuple(kept))


def _twin(
    tracks: Sequence[Track],
    index: int,
    events: Sequence[Event],
    wanted: Sequence[tuple[_Setting, int]],
    start: float,
) -> Track:
    """A track on another channel that sounds like this one, and does not bend."""
    model = tracks[index]
    twin = new_track(tracks, model.name, model.program)
    steady = tuple(setting.prefix for setting, _ in wanted)
    copied = [
        event
        for event in events
        if event.message[0] in (_CONTROL | model.channel, _PROGRAM | model.channel)
        and not event.message.startswith(steady)
    ]
    copied += (setting.event(start, value) for setting, value in wanted)
    twin = twin.with_events(
        Event(time, bytes([message[0] & 0xF0 | twin.channel]) + message[1:])
        for time, message in copied
    )
    return twin.entering(start)
