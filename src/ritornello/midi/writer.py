"""A `Piece` to a type 1 MIDI file: a conductor track, then each of its tracks."""

import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ritornello.midi import codes
from ritornello.midi.codes import meta_message, number_to_bytes, text_message
from ritornello.midi.conducting import conducting_texts
from ritornello.midi.drums import name_tells
from ritornello.midi.pedal import pedal_depths
from ritornello.music.loops import within_loop
from ritornello.music.notes import TRACK_CHANNEL, Floats, Notes
from ritornello.music.piece import Piece
from ritornello.music.swing import as_played
from ritornello.music.tracks import (
    DRUM_CHANNEL,
    PIANO_TRACKS,
    Event,
    Track,
    apart,
    entries,
)

USUAL_TICKS = 480
_MOST_TICKS = 0x7FFF
_DISTINCT_TIMES_TRIED = 1024

# What comes first among the messages of one tick.
_RELEASE, _SETTING, _PEDAL, _CUE, _PRESS = range(5)
_Timed = list[tuple[int, int, bytes]]


def piece_to_bytes(piece: Piece) -> bytes:
    piece = as_played(within_loop(piece))
    by_hand = piece.tracks == PIANO_TRACKS
    notes = (piece.notes.replace(track=piece.notes.hand) if by_hand else piece.notes) + piece.drums
    firsts = entries(notes, len(piece.tracks))
    tracks = apart(_declared(piece.tracks), firsts)
    texts = conducting_texts(piece)
    others = [event.start for track in tracks for event in track.events]
    others += [piece.length, *(text.start for text in texts)]
    others += [time for pedal in piece.pedals for time in (pedal.start, pedal.end)]
    ticks = _ticks_per_quarter(np.concatenate([notes.start, notes.end, others]))

    has_ports = any(track.port for track in tracks)
    chunks = [_settings(*pair, ticks, has_ports) for pair in zip(tracks, firsts, strict=True)]
    _add_pedals(chunks, piece, tracks, ticks)
    _add_notes(chunks, notes, tracks, ticks)
    wordy: dict[int, _Timed] = {0: []}
    for start, message, track in texts:
        wordy.setdefault(track, []).append((round(start * ticks), _SETTING, message))
    written = [
        _chunk(wordy.pop(0), round(piece.length * ticks)),
        *(_chunk(chunk, 0) for chunk in [*chunks, *wordy.values()]),
    ]
    return b"MThd" + struct.pack(">I3H", 6, 1, len(written), ticks) + b"".join(written)


def _ticks_per_quarter(times: Floats) -> int:
    """A resolution that holds every time exactly; failing that, a fine one that holds the most."""

    def missed(ticks: int) -> Floats:
        return times[abs(times * ticks - (times * ticks).round()) > 1e-5]

    if not len(missed(USUAL_TICKS)):
        return USUAL_TICKS
    _, examples, counts = np.unique((times % 1).round(8), return_index=True, return_counts=True)
    ticks = 1
    for time in times[examples[np.argsort(-counts, kind="stable")[:_DISTINCT_TIMES_TRIED]]]:
        if abs(time * ticks - round(time * ticks)) > 1e-5:
            near = Fraction(time).limit_denominator(_MOST_TICKS)
            finer = math.lcm(ticks, near.denominator)
            if finer <= _MOST_TICKS and math.isclose(near, time, rel_tol=1e-14, abs_tol=1e-13):
                ticks = finer
    wanted = 8 * USUAL_TICKS if len(missed(ticks)) else USUAL_TICKS
    return ticks * math.ceil(wanted / ticks)


def _declared(tracks: Sequence[Track]) -> list[Track]:
    """Give a GM2 bank to drums off channel 10, and to others on it, if nothing else tells."""
    declared = list(tracks)
    for index, track in enumerate(tracks):
        bank = bytes([codes.CONTROL | track.channel, codes.BANK])
        if track.is_drum == (track.channel == DRUM_CHANNEL):
            continue
        told = (bank, bytes([codes.SYSEX]), bytes([codes.META, codes.INSTRUMENT]))
        if not name_tells(track.name, track.is_drum) and not any(
            event.message.startswith(told) for other in tracks for event in other.events
        ):
            number = codes.GM2_DRUM_BANK if track.is_drum else codes.GM2_MELODY_BANK
            declared[index] = track.with_events([Event(0, bank + bytes([number]))])
    return declared


def _settings(track: Track, entry: float, ticks: int, has_ports: bool) -> _Timed:
    """The program comes after the events of time 0, which may reset it or choose its bank."""
    events, choice = list(track.events), track.choice(entry)
    program = bytes([codes.PROGRAM | track.channel, track.program])
    if choice is None:
        events.append(Event(0, program))
    else:
        events[choice] = Event(events[choice].start, program)
    sustain = bytes([codes.CONTROL | track.channel, codes.SUSTAIN])
    return [
        (0, _SETTING, text_message(codes.NAME, track.name)),
        *[(0, _SETTING, meta_message(codes.PORT, bytes([track.port])))] * has_ports,
        *(
            (round(start * ticks), _CUE if message[0] < 0xA0 else _SETTING, message)
            for start, message in events
            if not message.startswith(sustain)
        ),
    ]


def _add_pedals(chunks: list[_Timed], piece: Piece, tracks: Sequence[Track], ticks: int) -> None:
    """Each channel's pedal goes in one track: the first that has depths, or else any pedal."""
    owners: dict[tuple[int, int], int] = {}
    spans, depths = defaultdict(list), defaultdict(list)
    for index, track in enumerate(tracks):
        sustain = bytes([codes.CONTROL | track.channel, codes.SUSTAIN])
        for start, message in track.events:
            if message.startswith(sustain):
                owner = owners.setdefault(track.address, index)
                depths[owner].append((round(start * ticks), message[2]))
    for start, end, index in piece.pedals:
        owner = owners.setdefault(tracks[index].address, index)
        spans[owner].append((round(start * ticks), round(end * ticks)))
    for (_, channel), owner in owners.items():
        chunks[owner] += (
            (tick, _PEDAL, bytes([codes.CONTROL | channel, codes.SUSTAIN, depth]))
            for tick, depth in pedal_depths(spans[owner], depths[owner], round(piece.end * ticks))
        )


def _add_notes(chunks: list[_Timed], notes: Notes, tracks: tuple[Track, ...], ticks: int) -> None:
    start = np.maximum(np.rint(notes.start * ticks), 0).astype(int)
    end = np.maximum(np.rint(notes.end * ticks).astype(int), start + 1)
    # Of two presses of a key at once, the one that is released first must come first.
    order = np.lexsort((end, notes.pitch, start))
    columns = (notes.track, start, end, notes.pitch.clip(0, 127), notes.velocity.clip(1, 127))
    rows = zip(*(column[order].tolist() for column in (*columns, notes.channel)), strict=True)
    for track, on, off, pitch, velocity, own in rows:
        channel = tracks[track].channel if own == TRACK_CHANNEL else own
        chunks[track] += (
            (on, _PRESS, bytes((codes.NOTE_ON | channel, pitch, velocity))),
            (off, _RELEASE, bytes((codes.NOTE_OFF | channel, pitch, 64))),
        )


def _chunk(messages: _Timed, length: int) -> bytes:
    body, now = bytearray(), 0
    for tick, _, message in sorted(messages, key=lambda timed: timed[:2]):
        body += number_to_bytes(max(tick - now, 0)) + message
        now = max(tick, now)
    body += number_to_bytes(max(length - now, 0)) + meta_message(codes.END, b"")
    return b"MTrk" + len(body).to_bytes(4) + body
