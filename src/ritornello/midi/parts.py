"""Sorting a file's messages into tracks: one for each instrument of each track that has notes."""

from bisect import insort
from typing import NamedTuple

import numpy as np

from ritornello.midi import codes
from ritornello.midi.lanes import Lane, prefixed_channel, program_choice
from ritornello.midi.messages import Messages
from ritornello.music.notes import Bools, Floats, Ints
from ritornello.music.tracks import CHANNELS, Event, Track


class Player(NamedTuple):
    """What becomes one `Track`. A channel that turns into drums part way makes two."""

    chunk: int
    channel: int
    is_drum: bool
    name: str
    first_press: int


def find_players(
    lanes: list[Lane], main: dict[tuple[int, int], int], strokes: Bools, sounds: Bools
) -> list[Player]:
    """`main` joins channels into instruments; `sounds` marks the presses that count."""
    found: dict[tuple[int, int, bool], Player] = {}
    for lane in lanes:
        rows = lane.rows[sounds[lane.rows]]
        for is_drum in (False, True):
            for press in rows[strokes[rows] == is_drum][:1].tolist():
                key = (lane.chunk, main.get((lane.chunk, lane.channel), lane.channel), is_drum)
                if key not in found or press < found[key].first_press:
                    found[key] = Player(*key, lane.name, press)
    return sorted(found.values())


def assign_parts(
    messages: Messages,
    players: list[Player],
    main: dict[tuple[int, int], int],
    ports: Ints,
    strokes: Bools,
) -> Ints:
    """The player that each message belongs to, or -1 on a channel that has no notes.

    A controller in a track of its own goes to the first player on its channel, and a
    system-exclusive message to the first on its port.
    """
    table = np.full((len(ports), CHANNELS + 1, 2), -1)  # [chunk, channel or none, is drum]
    table[:, CHANNELS] = 0
    channels = [
        [c for c in range(CHANNELS) if main.get((player.chunk, c), c) == player.channel]
        for player in players
    ]
    backward = list(enumerate(players))[::-1]
    for index, player in backward:
        table[np.ix_(ports == ports[player.chunk], [*channels[index], CHANNELS])] = index
    for index, player in backward:
        table[player.chunk, [*channels[index], CHANNELS]] = index
    for index, player in backward:
        table[player.chunk, channels[index], int(player.is_drum)] = index
    channel = np.where(messages.status < codes.SYSEX, messages.status % CHANNELS, CHANNELS)
    for row in np.flatnonzero(_is_name(messages)).tolist():
        about = prefixed_channel(messages, row)
        if about is not None and table[messages.chunk[row], about, 0] >= 0:
            channel[row] = about
    return table[messages.chunk, channel, strokes.astype(np.int8)]


def read_tracks(
    messages: Messages,
    times: Floats,
    players: list[Player],
    part: Ints,
    ports: Ints,
    carried: Bools,
) -> list[Track]:
    """`carried` marks the messages that may become events."""
    rows = messages.in_time(carried & (part >= 0))
    is_pedal = np.isin(rows, messages.controllers(codes.SUSTAIN))  # which is written last
    rows = rows[np.lexsort((is_pedal, messages.tick[rows], part[rows]))]
    events = list(map(Event, times[rows].tolist(), messages.to_bytes(rows), strict=True))
    stops = np.searchsorted(part[rows], np.arange(len(players) + 1)).tolist()
    choices = messages.in_time(messages.status & 0xF0 == codes.PROGRAM)
    tracks = []
    for index, (chunk, channel, is_drum, name, press) in enumerate(players):
        own = events[stops[index] : stops[index + 1]]
        choice, program = program_choice(messages, choices, ports, press, channel), 0
        status = codes.PROGRAM | channel
        if choice is not None:
            program = int(messages.first[choice])
            chosen = Event(float(times[choice]), bytes([status, program]))
            # `program` stands for a choice at time 0. A later one may follow a reset.
            own = [
                event
                for event in own
                if event.message[0] != status
                or event.start > times[press]
                or 0 < chosen.start >= event.start
            ]
            if chosen.start > 0 and part[choice] != index:
                insort(own, chosen, key=lambda event: event.start)
        tracks.append(Track(name, program, channel, is_drum, tuple(own), int(ports[chunk])))
    return tracks


def carried_messages(messages: Messages, part: Ints, metas: Bools) -> Bools:
    """All but notes, the tracks' first names, and a pedal that is only ever up or down."""
    carried = (messages.status >= codes.NOTE_ON + CHANNELS) & (messages.status < codes.SYSEX)
    carried |= metas | (messages.status == codes.SYSEX) | (messages.status == codes.ESCAPE)
    pedal = messages.controllers(codes.SUSTAIN)
    carried[pedal] = np.isin(part[pedal], part[pedal[messages.second[pedal] % 127 > 0]])
    names = np.flatnonzero(_is_name(messages) & (messages.first == codes.NAME))
    places = messages.chunk[names] * (part.max() + 2) + part[names]
    carried[names[np.unique(places, return_index=True)[1]]] = False
    return carried


def _is_name(messages: Messages) -> Bools:
    is_name: Bools = (messages.first == codes.NAME) | (messages.first == codes.INSTRUMENT)
    is_name &= messages.status == codes.META
    return is_name
