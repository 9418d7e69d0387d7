"""Sorting a file's messages into parts: one for each channel of each track that has notes."""

import numpy as np

from ritornello.midi import codes
from ritornello.midi.conductor import Conductor, bytes_to_text
from ritornello.midi.messages import Messages
from ritornello.music.notes import Ints
from ritornello.music.piece import Event, Pedal, Track

_READ_ELSEWHERE = (codes.NAME, codes.MARKER, codes.END, codes.TEMPO, codes.METER, codes.KEY)
_ABOUT_THE_FILE = (0x00, 0x20, 0x54)  # sequence number, channel prefix, SMPTE offset
_GM2_DRUM_BANK = 120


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
    programs: dict[int, int] = {}
    return tuple(
        _track(
            bytes_to_text(names.get(int(messages.chunk[row]), b"")),
            int(messages.status[row] & 0x0F),
            own,
            float(conductor.times[row]),
            programs,
        )
        for row, own in zip(first_press, events, strict=True)
    )


def _track(
    name: str, channel: int, events: list[Event], first_note: float, programs: dict[int, int]
) -> Track:
    """`programs` remembers each channel's instrument for a later part that names none."""
    is_drum = channel == codes.DRUM_CHANNEL
    chosen = []
    for index, (start, message) in enumerate(events):
        if start > first_note:
            break
        if message[0] == codes.PROGRAM | channel:
            programs[channel] = message[1]
            chosen.append(index)
        is_drum |= message == bytes([codes.CONTROL | channel, codes.BANK, _GM2_DRUM_BANK])
    # `Track.program` stands for a choice at time 0. A later one may follow a reset, so it stays.
    implied = {index for index in chosen if events[index].start == 0}
    kept = tuple(event for index, event in enumerate(events) if index not in implied)
    return Track(name, programs.get(channel, 0), channel, is_drum, kept)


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
