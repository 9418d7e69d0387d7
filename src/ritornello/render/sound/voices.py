"""From a piece's notes to voices: which tone sounds, when, and under which controllers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.midi import codes
from ritornello.music.bars import EPSILON
from ritornello.music.notes import TRACK_CHANNEL, Bools, Floats, Ints, Notes
from ritornello.music.piece import Piece
from ritornello.music.swing import as_played, parts_as_played
from ritornello.music.tracks import PIANO_TRACKS, Event, Track, apart, entries
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.channels import SETTING, channel_settings
from ritornello.render.sound.soundfont import DRUM_BANK, SoundFont
from ritornello.render.sound.tones import Records, Tones, find_tones

VOICE = np.dtype(
    [(name, np.int64) for name in ("start", "release", "choke", "part", "key", "tone")]
    + [
        (name, np.int64)
        for name in ("track", "bank", "program", "setting", "last_setting", "is_mixed")
    ]
    + [("gain", float), ("seat", float)]
)
"""`release` and `choke` count frames from `start`. `seat` is its pan where the channel has none,
and `is_mixed` says that the channel states a volume."""
NEVER = 2**40
_SOFT_PEDAL_GAIN = 0.7
_MOST_ON_A_KEY = 8
_LONGEST_PEDAL_SECONDS = 1.0  # past the last note
_SHORTEST_STROKE = SAMPLE_RATE // 10


class Voices(NamedTuple):
    """`table` is in order of start. The times of `settings` are in frames."""

    table: Records
    tones: Tones
    settings: Records


def piece_to_voices(written: Piece, font: SoundFont) -> Voices:
    piece = as_played(written)
    notes, part = _notes_by_part(written)
    tracks = apart(piece.tracks, firsts := entries(notes, len(piece.tracks)))
    events, general = _events_by_address(tracks)

    def frames(quarters: ArrayLike) -> Floats:
        return np.rint(piece.quarters_to_seconds(quarters) * SAMPLE_RATE)

    voices, release = np.zeros(len(notes), VOICE), notes.end.copy()
    strikes = np.zeros((len(notes), 4), int)  # bank, program, key and velocity
    strikes[:, 2], strikes[:, 3] = notes.pitch.clip(0, 127), notes.velocity.clip(1, 127)
    lane = np.zeros(len(notes), int)
    lanes: dict[tuple[int, int, int], tuple[int, Records]] = {}
    for index, own in np.unique(np.column_stack([notes.track, notes.channel]), axis=0).tolist():
        track, rows = tracks[index], (notes.track == index) & (notes.channel == own)
        channel = track.channel if own == TRACK_CHANNEL else own
        heard = general + [e for c in {channel, track.channel} for e in events[track.port, c]]
        heard.sort(key=lambda event: event.start)
        if (name := (*track.address, channel)) not in lanes:
            offset = sum(len(settings) for _, settings in lanes.values())
            lanes[name] = offset, channel_settings(heard, channel, track.channel)
        offset, settings = lanes[name]
        starts = notes.start[rows]
        setting = np.searchsorted(settings["time"], starts + EPSILON) - 1
        lane[rows] = offset
        voices["setting"][rows] = offset + setting
        voices["last_setting"][rows] = offset + len(settings) - 1
        voices["gain"][rows] = np.where(settings["soft"][setting], _SOFT_PEDAL_GAIN, 1)
        voices["is_mixed"][rows] = len(_sent(heard, codes.CONTROL, codes.VOLUME)[0]) > 1
        strikes[rows, 0], strikes[rows, 1] = _presets(heard, track, firsts[index], starts)
        if not track.is_drum:
            pedals = [p[:2] for p in piece.pedals if tracks[p.track].address == track.address]
            release[rows] = _pedalled(starts, notes.end[rows], pedals, settings)

    # A key's next strike takes over from a note that only the pedal holds, and from no other.
    is_drum, key = strikes[:, 0] == DRUM_BANK, 128 * lane + strikes[:, 2]
    release = np.minimum(release, np.maximum(notes.end, _next(notes.start, key, notes.end)))
    latest = piece.seconds + _LONGEST_PEDAL_SECONDS * (not piece.is_loop)
    release = np.minimum(frames(release), max(latest, piece.loop_seconds) * SAMPLE_RATE)
    voices["start"] = frames(notes.start).clip(0)
    voices["release"] = (release - voices["start"]).clip(np.where(is_drum, _SHORTEST_STROKE, 1))
    voices["part"], voices["track"] = part, notes.track
    voices["bank"], voices["program"], voices["key"] = strikes.T[:3]
    voices["choke"] = np.minimum(_crowded(voices["start"], key) - voices["start"], NEVER)

    tones, row, tone = find_tones(font, strikes)
    table = voices[row]
    table["tone"] = tone
    _stop_as_drums_do(table, tones.table, is_drum[row], lane[row])
    settings = np.concatenate([np.zeros(0, SETTING), *(each for _, each in lanes.values())])
    settings = settings.astype(SETTING)
    settings["time"] = frames(settings["time"])
    return Voices(table, tones, settings)


def _notes_by_part(piece: Piece) -> tuple[Notes, Ints]:
    """All notes and strokes as they are played, and which of `piece.parts` has each."""
    parts = [part.notes for part in parts_as_played(piece)]
    notes = sum(parts, Notes())
    if piece.tracks == PIANO_TRACKS:
        notes = notes.replace(track=notes.hand)
    # Notes sort stably, so the same notes carry their parts' numbers into the same order.
    return notes, sum((own.replace(track=n) for n, own in enumerate(parts)), Notes()).track


def _events_by_address(
    tracks: Sequence[Track],
) -> tuple[dict[tuple[int, int], list[Event]], list[Event]]:
    """The events of each port and channel, and those that all of them hear."""
    events: dict[tuple[int, int], list[Event]] = defaultdict(list)
    general = []
    for track in tracks:
        for event in track.events:
            status = event.message[0]
            if status == codes.SYSEX:
                general.append(event)
            elif codes.CONTROL <= status < codes.SYSEX:
                events[track.port, status % 16].append(event)
    return events, general


def _sent(events: Sequence[Event], kind: int, *number: int) -> tuple[Floats, Ints]:
    """The times and values of one kind of message, after a 0 that has always been there."""
    found = [
        (time, message[-1])
        for time, message in events
        if message[0] & 0xF0 == kind and message[1:-1] == bytes(number)
    ]
    times, values = zip((-np.inf, 0), *found, strict=True)
    return np.array(times), np.array(values)


def _presets(
    events: Sequence[Event], track: Track, entry: float, starts: Floats
) -> tuple[Ints | int, Ints]:
    """Each note's bank and program: the track's, until a change after its first note."""
    times, programs = _sent(events, codes.PROGRAM)
    change = np.searchsorted(times, starts + EPSILON) - 1
    is_changed = times[change] > entry + EPSILON
    program = np.where(is_changed, programs[change], track.program)
    if track.is_drum:
        return DRUM_BANK, program
    bank_times, banks = _sent(events, codes.CONTROL, codes.BANK)
    bank = banks[np.searchsorted(bank_times, np.maximum(times[change], entry) + EPSILON) - 1]
    return np.where(bank >= codes.GM2_DRUM_BANK, 0, bank), program


def _pedalled(
    starts: Floats, ends: Floats, pedals: Sequence[tuple[float, float]], settings: Records
) -> Floats:
    """When each note's damper falls. The middle pedal holds only the keys that were down."""
    held = np.append(settings["sostenuto"], False)
    edges = np.append(settings["time"], np.inf)[1:][np.diff(held)].reshape(-1, 2)
    for spans, needs_key in ((edges, True), (np.reshape(sorted(pedals), (-1, 2)), False)):
        downs, ups = np.vstack([[-np.inf, -np.inf], spans]).T
        span = np.searchsorted(downs, ends - EPSILON) - 1
        holds = starts <= downs[span] + EPSILON if needs_key else True
        ends = np.where(holds, np.maximum(ends, np.maximum.accumulate(ups)[span]), ends)
    return ends


def _next(starts: Floats, group: Ints, after: Floats) -> Floats:
    """The first of the `starts` in the same group that is not before each of `after`."""
    # Complex numbers sort by their real part and then by the other.
    ordered = np.append(np.sort(group + 1j * starts), np.inf)
    found = ordered[
        np.searchsorted(ordered, group + 1j * np.maximum(after - EPSILON, starts + EPSILON))
    ]
    return np.where(found.real == group, found.imag, np.inf)


def _crowded(starts: Ints, key: Ints) -> Floats:
    """When so many later notes sound on the same key that this one makes room."""
    order, until = np.argsort(key, kind="stable"), np.full(len(key), np.inf)
    old, new = order[:-_MOST_ON_A_KEY], order[_MOST_ON_A_KEY:]
    until[old] = np.where(key[old] == key[new], starts[new], np.inf)
    return until


def _stop_as_drums_do(voices: Records, tones: Records, is_drum: Bools, lane: Ints) -> None:
    """A stroke rings however short its note, but closing a hi-hat stops the open one."""
    voices["release"][is_drum & (tones["looping"][voices["tone"]] == 0)] = NEVER
    group = tones["choke_group"][voices["tone"]].astype(int) % 128
    starts = voices["start"][group > 0].astype(float)
    chokes = _next(starts, (128 * lane + group)[group > 0], starts + 1) - starts
    voices["choke"][group > 0] = np.minimum(voices["choke"][group > 0], chokes)
