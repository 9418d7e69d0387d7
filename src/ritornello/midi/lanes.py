"""Lanes: the notes that one track of a file plays on one channel, and which are one instrument."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ritornello.midi import codes
from ritornello.midi.conductor import Conductor, bytes_to_text
from ritornello.midi.messages import Messages
from ritornello.music.notes import Ints
from ritornello.music.tracks import CHANNELS, DRUM_CHANNEL, MOST_PORTS

_YAMAHA_PORT = b"\x43\0\x01"
_MPE_ZONE = 6  # the registered parameter that declares one
_FRETTED = range(24, 40)


class Lane(NamedTuple):
    chunk: int
    channel: int
    rows: Ints  # its presses, in order of time
    name: str
    instrument: str  # the file's second name for it, if it has one
    program: int  # at its first note


def read_ports(messages: Messages, conductor: Conductor) -> Ints:
    """Each chunk's port: by its number, in Yamaha's way, or by the name of its device."""
    devices: dict[bytes, int] = {}
    stated = [(row, body[0]) for row, body in conductor.of_kind(codes.PORT) if body]
    for row, body in conductor.of_kind(codes.PRIVATE):
        if len(body) == 4 and body.startswith(_YAMAHA_PORT):
            stated.append((row, body[3]))
    for row, body in conductor.of_kind(codes.DEVICE):
        stated.append((row, devices.setdefault(body, len(devices))))
    ports = np.zeros(messages.chunk[-1] + 1, dtype=int)
    for row, port in reversed(stated):
        ports[messages.chunk[row]] = port % MOST_PORTS
    return ports


def read_lanes(messages: Messages, conductor: Conductor, pressed: Ints, ports: Ints) -> list[Lane]:
    pressed = np.sort(pressed)
    lane = messages.chunk[pressed] * CHANNELS + messages.status[pressed] % CHANNELS
    order = np.argsort(lane, kind="stable")
    numbers, firsts = np.unique(lane[order], return_index=True)
    names = _names(messages, conductor, codes.NAME)
    instruments = _names(messages, conductor, codes.INSTRUMENT)
    choices = messages.in_time(messages.status & 0xF0 == codes.PROGRAM)
    lanes = []
    for number, rows in zip(numbers.tolist(), np.split(pressed[order], firsts[1:]), strict=True):
        chunk, channel = divmod(number, CHANNELS)
        choice = program_choice(messages, choices, ports, int(rows[0]), channel)
        instrument = instruments.get((chunk, channel), "")
        lanes.append(
            Lane(
                chunk,
                channel,
                rows,
                names.get((chunk, channel)) or instrument or names.get((chunk, None), ""),
                instrument or instruments.get((chunk, None), ""),
                0 if choice is None else int(messages.first[choice]),
            )
        )
    return lanes


def program_choice(
    messages: Messages, choices: Ints, ports: Ints, press: int, channel: int
) -> int | None:
    """The row that chooses a note's instrument: its own track's last, or else its channel's."""
    chunk = messages.chunk[press]
    rows = choices[messages.status[choices] == codes.PROGRAM | channel]
    rows = rows[messages.tick[rows] <= messages.tick[press]]
    own = rows[messages.chunk[rows] == chunk]
    rows = own if len(own) else rows[ports[messages.chunk[rows]] == ports[chunk]]
    return int(rows[-1]) if len(rows) else None


def prefixed_channel(messages: Messages, row: int) -> int | None:
    """The channel that a name is about, if a channel prefix comes just before it."""
    for before in range(row - 1, max(row - 3, -1), -1):
        if messages.status[before] != codes.META or messages.chunk[before] != messages.chunk[row]:
            break
        if messages.first[before] == codes.CHANNEL_PREFIX and messages.bodies[before]:
            return messages.bodies[before][0] % CHANNELS
    return None


def _names(
    messages: Messages, conductor: Conductor, kind: int
) -> dict[tuple[int, int | None], str]:
    """The first name for each chunk, and for each channel of it that has one of its own."""
    return {
        (int(messages.chunk[row]), prefixed_channel(messages, row)): bytes_to_text(body)
        for row, body in reversed(conductor.of_kind(kind))
    }


def spread_instruments(messages: Messages, lanes: list[Lane]) -> dict[tuple[int, int], int]:
    """For each chunk and channel that is one of an instrument's several: its main channel.

    An MPE keyboard has a channel for each note, and a guitar for each string or for its bends.
    """
    main: dict[tuple[int, int], int] = {}
    is_alone = lanes[0].chunk == lanes[-1].chunk
    for chunk, grouped in groupby(lanes, lambda lane: lane.chunk):
        beside = list(grouped)
        if len(beside) < 2:
            continue
        for program in {lane.program for lane in beside}:
            alike = [lane for lane in beside if lane.program == program]
            channels = [lane.channel for lane in alike]
            if not (DRUM_CHANNEL in channels and len(alike) >= 4 and _take_turns(messages, alike)):
                alike = [lane for lane in alike if lane.channel != DRUM_CHANNEL]
            if len(alike) >= 4 and _take_turns(messages, alike):
                members = [lane.channel for lane in alike]
                if members[0] == 1 and beside[0].channel:
                    members.insert(0, 0)  # MPE's first channel has the pedal, and no notes
            elif program in _FRETTED and len(alike) >= (5 if is_alone else 2):
                members = [lane.channel for lane in alike] if _mixed_alike(messages, alike) else []
            else:
                continue
            main |= {(chunk, channel): members[0] for channel in members}
    return main | _declared_zones(messages, {lane.chunk for lane in lanes})


def _declared_zones(messages: Messages, chunks: set[int]) -> dict[tuple[int, int], int]:
    """MPE zones: channel 1 or 16, and as many next to it as its parameter says."""
    zones: dict[tuple[int, int], int] = {}
    rows = messages.controllers(codes.PARAMETER)
    for row in rows[messages.second[rows] == _MPE_ZONE].tolist():
        chunk, manager = int(messages.chunk[row]), int(messages.status[row]) % CHANNELS
        after = slice(row + 1, row + 3)
        sizes = messages.second[after][
            (messages.status[after] == messages.status[row]) & (messages.first[after] == 6)
        ]
        if manager in (0, CHANNELS - 1) and len(sizes) and sizes[0]:
            members = [abs(manager - step) for step in range(min(int(sizes[0]) + 1, CHANNELS))]
            # A zone that is declared in a track of its own holds for the only one with notes.
            owner = min(chunks) if len(chunks) == 1 else chunk
            zones |= {(owner, channel): manager for channel in members}
    return zones


def _take_turns(messages: Messages, lanes: list[Lane]) -> bool:
    """Whether notes are dealt out to these channels one by one, whatever their pitch."""
    rows = np.sort(np.concatenate([lane.rows for lane in lanes]))
    within = sum(messages.first[lane.rows].var() * len(lane.rows) for lane in lanes)
    if len(rows) < 2 * len(lanes) or within < 0.7 * len(rows) * messages.first[rows].var():
        return False
    before = messages.status[rows - 1]
    is_shaped = (before >= codes.PRESSURE) & (before < codes.SYSEX)
    is_shaped |= (before & 0xF0 == codes.CONTROL) & (messages.first[rows - 1] == codes.BRIGHTNESS)
    if is_shaped.mean() > 0.8:
        return True
    # Parts that double one another also alternate, but they strike the same notes together.
    strikes = np.unique(messages.tick[rows] * 128 + messages.first[rows])
    return bool(
        np.mean(np.diff(messages.status[rows]) == 0) < 0.05 < len(strikes) / len(rows) - 0.9
    )


def _mixed_alike(messages: Messages, lanes: list[Lane]) -> bool:
    """Whether these share a volume and a place, as a doubling or an echo would not."""
    rows = messages.controllers(codes.VOLUME, codes.PAN)
    rows = rows[messages.chunk[rows] == lanes[0].chunk][::-1]
    mixes = []
    for lane in lanes:
        own = rows[messages.status[rows] % CHANNELS == lane.channel]
        mixes.append(dict(zip(messages.first[own], messages.second[own], strict=True)))
    return all(mix == mixes[0] for mix in mixes)
