"""Sorting a file's messages into parts: one for each channel of each track that has notes."""

import re

import numpy as np

from ritornello.midi import codes
from ritornello.midi.conductor import Conductor, bytes_to_text
from ritornello.midi.messages import Messages
from ritornello.music.notes import Ints
from ritornello.music.piece import Event, Pedal, Track

_READ_ELSEWHERE = (codes.NAME, codes.MARKER, codes.END, codes.TEMPO, codes.METER, codes.KEY)
_ABOUT_THE_FILE = (0x00, 0x20, 0x54)  # sequence number, channel prefix, SMPTE offset
_GM2_DRUM_BANK, _XG_DRUM_BANK = 120, 127
_XG_ON = re.compile(rb"\x43[\x10-\x1f]\x4c\0\0\x7e")
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))


def assign_parts(messages: Messages, pressed: Ints) -> Ints:
    """The part that each message belongs to, or -1 on a channel that has no notes.

    A controller in a track of its own goes to the first part on its channel, and words in a
    track of their own go to the first part of all.
    """
    channel = messages.status & 0x0F
    lanes = np.unique(messages.chunk[pressed] * 16 + channel[pressed])
    table = np.full((messages.chunk[-1] + 1, 17), -1)  # [chunk, channel or none]
    table[:, 16] = 0
    for part, lane in reversed(list(enumerate(lanes.tolist()))):
        table[:, lane % 16] = table[lane // 16, 16] = part
    table[lanes // 16, lanes % 16] = np.arange(len(lanes))
    return table[messages.chunk, np.where(messages.status < codes.SYSEX, channel, 16)]


def read_tracks(
    messages: Messages, conductor: Conductor, part: Ints, pressed: Ints, end: float
) -> tuple[Track, ...]:
    kind = messages.status & 0xF0
    carried = (kind > codes.NOTE_ON) & (kind < codes.SYSEX)
    carried &= (kind != codes.CONTROL) | (messages.first != codes.SUSTAIN)
    carried[list(messages.bodies)] = True
    carried &= (messages.status != codes.META) | ~np.isin(
        messages.first, _READ_ELSEWHERE + _ABOUT_THE_FILE
    )
    rows = np.flatnonzero(carried & (part >= 0) & (conductor.times <= end))
    rows = rows[np.argsort(messages.tick[rows], kind="stable")]

    events: list[list[Event]] = [[] for _ in range(part[pressed].max() + 1)]
    columns = (part, conductor.times, messages.status, messages.first, messages.second)
    for row, owner, time, status, first, second in zip(
        rows.tolist(), *(column[rows].tolist() for column in columns), strict=True
    ):
        if status < codes.SYSEX:
            short = codes.PROGRAM <= status < codes.PRESSURE + 16
            message = bytes((status, first) if short else (status, first, second))
        elif status != codes.META:
            body = messages.bodies[row]
            message = bytes([status]) + codes.number_to_bytes(len(body)) + body
        elif messages.bodies[row].startswith(codes.ORIGIN_PREFIX):
            continue
        else:
            message = codes.meta_message(first, messages.bodies[row])
        events[owner].append(Event(time, message))

    names = {
        int(messages.chunk[row]): body for row, body in reversed(conductor.of_kind(codes.NAME))
    }
    first_press = np.full(len(events), len(part))
    np.minimum.at(first_press, part[pressed], pressed)
    drum_channels, drum_banks = _drum_settings(messages)
    programs: dict[int, int] = {}  # a part that names no instrument has its channel's
    tracks = []
    for row, own in zip(first_press, events, strict=True):
        channel = int(messages.status[row] & 0x0F)
        set_up = [event.message for event in own if event.start <= conductor.times[row]]
        choice, bank = codes.PROGRAM | channel, bytes([codes.CONTROL | channel, codes.BANK])
        if chosen := [message[1] for message in set_up if message[0] == choice]:
            programs[channel] = chosen[-1]
        banks = [message[2] for message in set_up if message.startswith(bank)]
        tracks.append(
            Track(
                bytes_to_text(names.get(int(messages.chunk[row]), b"")),
                programs.get(channel, 0),
                channel,
                channel in drum_channels or (bool(banks) and banks[-1] in drum_banks),
                # `program` stands for a choice at time 0. A later one may follow a reset.
                tuple(event for event in own if event.start > 0 or event.message[0] != choice),
            )
        )
    return tuple(tracks)


def _drum_settings(messages: Messages) -> tuple[set[int], set[int]]:
    """The channels and the banks that hold drums. Roland and Yamaha each have their own way."""
    channels, banks = {codes.DRUM_CHANNEL}, {_GM2_DRUM_BANK}
    for row in np.flatnonzero(messages.status == codes.SYSEX).tolist():
        if _XG_ON.match(messages.bodies[row]):
            banks.add(_XG_DRUM_BANK)
        elif (found := _GS_RHYTHM_PART.match(messages.bodies[row])) and ord(found[2]):
            channels.add(_GS_CHANNELS[ord(found[1]) & 0x0F])
    return channels, banks


def read_pedals(
    messages: Messages, conductor: Conductor, part: Ints, end: float, latest: float
) -> tuple[Pedal, ...]:
    """A pedal that is never lifted is lifted at `end`, and none later than `latest`."""
    rows = np.flatnonzero(
        (messages.status & 0xF0 == codes.CONTROL) & (messages.first == codes.SUSTAIN) & (part >= 0)
    )
    rows = rows[np.argsort(messages.tick[rows], kind="stable")]
    pedals = []
    down: dict[int, float] = {}
    for owner, time, value in zip(
        *(column[rows].tolist() for column in (part, conductor.times, messages.second)), strict=True
    ):
        if value >= 64:
            down.setdefault(owner, time)
        elif owner in down:
            pedals.append(Pedal(down.pop(owner), min(time, latest), owner))
    pedals += [Pedal(start, end, owner) for owner, start in down.items()]
    return tuple(sorted(pedal for pedal in pedals if pedal.start < min(pedal.end, end)))
