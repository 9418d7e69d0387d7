"""A piece for a plain General MIDI synthesiser: one port, with drums on channel 10 alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ritornello.midi import codes
from ritornello.music.notes import TRACK_CHANNEL
from ritornello.music.piece import Piece
from ritornello.music.tracks import DRUM_CHANNEL, PIANO_TRACKS, Event, Track, apart, entries


def general_midi_layers(piece: Piece) -> Iterator[Piece]:
    """Pieces that sound like this one when played together. Most need only one."""
    if piece.tracks == PIANO_TRACKS:
        yield piece
        return
    tracks = apart(piece.tracks, entries(piece.notes + piece.drums, len(piece.tracks)))
    layers: dict[tuple[int, ...], list[int]] = {}
    for index, track in enumerate(tracks):
        is_usual = track.is_drum == (track.channel == DRUM_CHANNEL)
        layers.setdefault((track.port,) if is_usual else track.address, []).append(index)
    own = piece.notes.channel
    notes = piece.notes.replace(channel=np.where(own == DRUM_CHANNEL, TRACK_CHANNEL, own))
    for chosen in layers.values():
        place = np.cumsum(np.isin(np.arange(len(tracks)), chosen)) - 1
        pitched, drums = (some[np.isin(some.track, chosen)] for some in (notes, piece.drums))
        yield piece.replace(
            notes=pitched.replace(track=place[pitched.track]),
            drums=drums.replace(track=place[drums.track]),
            pedals=tuple(
                p._replace(track=int(place[p.track])) for p in piece.pedals if p.track in chosen
            ),
            tracks=tuple(_plain(tracks[index]) for index in chosen),
        )


def _plain(track: Track) -> Track:
    """The track on a channel that suits it, without its key switches, clicks and words."""
    channel = (
        DRUM_CHANNEL if track.is_drum else 0 if track.channel == DRUM_CHANNEL else track.channel
    )
    bank = bytes([codes.CONTROL | track.channel, codes.BANK])
    events = (
        Event(start, bytes([message[0] - track.channel + channel]) + message[1:])
        if message[0] % 16 == track.channel
        else Event(start, message)
        for start, message in track.events
        if codes.NOTE_ON + 16 <= message[0] < codes.SYSEX
        and not (message.startswith(bank) and (track.is_drum or message[2] >= codes.GM2_DRUM_BANK))
    )
    return replace(track, channel=channel, port=0, events=tuple(events))
