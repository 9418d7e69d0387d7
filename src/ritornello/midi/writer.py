"""A `Piece` to a type 1 MIDI file: a conductor track, then each of its tracks."""

import json
import math
import struct
from fractions import Fraction

import numpy as np

from ritornello.midi import codes
from ritornello.midi.codes import meta_message, number_to_bytes
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import PIANO_TRACKS, Event, Piece, Track

USUAL_TICKS = 480
_MOST_TICKS = 0x7FFF
_DISTINCT_TIMES_TRIED = 1024

# What comes first among the messages of one tick.
_RELEASE, _LIFT, _SETTING, _DEPRESS, _PRESS = range(5)
_Timed = list[tuple[int, int, bytes]]


def piece_to_bytes(piece: Piece) -> bytes:
    by_hand = piece.tracks == PIANO_TRACKS
    notes = (piece.notes.replace(track=piece.notes.hand) if by_hand else piece.notes) + piece.drums
    conducting = _conducting(piece)
    others = [event.start for track in piece.tracks for event in track.events]
    others += [event.start for event in conducting]
    others += [time for pedal in piece.pedals for time in (pedal.start, pedal.end)]
    ticks = _ticks_per_quarter(np.concatenate([notes.start, notes.end, others]))

    chunks = [[(round(start * ticks), _SETTING, message) for start, message in conducting]]
    chunks += [_settings(track, ticks) for track in piece.tracks]
    for pedal in piece.pedals:
        sustain = bytes([codes.CONTROL | piece.tracks[pedal.track].channel, codes.SUSTAIN])
        down = round(pedal.start * ticks)
        chunks[1 + pedal.track] += [
            (down, _DEPRESS, sustain + b"\x7f"),
            (max(round(pedal.end * ticks), down + 1), _LIFT, sustain + b"\0"),
        ]
    _add_notes(chunks[1:], notes, piece.tracks, ticks)
    return b"MThd" + struct.pack(">I3H", 6, 1, len(chunks), ticks) + b"".join(map(_chunk, chunks))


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


def _text(kind: int, text: str) -> bytes:
    return meta_message(kind, text.encode(errors="replace"))


def _conducting(piece: Piece) -> list[Event]:
    events = [Event(0, _text(codes.NAME, piece.title))] if piece.title else []
    if piece.origin:
        origin = json.dumps(dict(piece.origin), default=str).encode()
        events.append(Event(0, meta_message(codes.TEXT, codes.ORIGIN_PREFIX + origin)))
    for meter in piece.meters:
        clocks = max(1, min(round(24 * meter.beat), 255))
        body = bytes([meter.numerator, int(math.log2(meter.denominator)), clocks, 8])
        events.append(Event(meter.start, meta_message(codes.METER, body)))
    for start, key in piece.keys:
        events.append(Event(start, meta_message(codes.KEY, struct.pack("b?", *key))))
    for start, bpm in piece.tempos:
        pace = max(1, min(round(codes.MICROSECONDS_A_MINUTE / bpm), 0xFFFFFF))
        events.append(Event(start, meta_message(codes.TEMPO, pace.to_bytes(3))))
    return events + [Event(start, _text(codes.MARKER, label)) for start, label in piece.sections]


def _settings(track: Track, ticks: int) -> _Timed:
    """The program comes after the events of time 0, which may reset it or choose its bank."""
    return [
        (0, _SETTING, _text(codes.NAME, track.name)),
        *((round(start * ticks), _SETTING, message) for start, message in track.events),
        (0, _SETTING, bytes([codes.PROGRAM | track.channel, track.program])),
    ]


def _add_notes(chunks: list[_Timed], notes: Notes, tracks: tuple[Track, ...], ticks: int) -> None:
    start = np.maximum(np.rint(notes.start * ticks), 0).astype(int)
    end = np.maximum(np.rint(notes.end * ticks).astype(int), start + 1)
    # Of two presses of a key at once, the one that is released first must come first.
    order = np.lexsort((end, notes.pitch, start))
    columns = (notes.track, start, end, notes.pitch.clip(0, 127), notes.velocity.clip(1, 127))
    for track, on, off, pitch, velocity in zip(*(c[order].tolist() for c in columns), strict=True):
        channel = tracks[track].channel
        chunks[track] += (
            (on, _PRESS, bytes((codes.NOTE_ON | channel, pitch, velocity))),
            (off, _RELEASE, bytes((codes.NOTE_OFF | channel, pitch, 64))),
        )


def _chunk(messages: _Timed) -> bytes:
    body, now = bytearray(), 0
    for tick, _, message in sorted(messages, key=lambda timed: timed[:2]):
        body += number_to_bytes(max(tick - now, 0)) + message
        now = max(tick, now)
    body += b"\0" + meta_message(codes.END, b"")
    return b"MTrk" + len(body).to_bytes(4) + body
