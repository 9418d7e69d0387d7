"""A piece's parts as the strips of a mixer: each is a track, or one hand of a lone keyboard."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.music.instruments import GENERAL_MIDI, Instrument, instrument_of
from ritornello.music.instruments.ensembles import numbered, seat_name
from ritornello.music.notes import HAND_NAMES, Bools, Notes
from ritornello.music.piece import Piece

_CONTROL, _PROGRAM = 0xB, 0xC
_BANKS = (0, 32)


class Strip(NamedTuple):
    name: str
    track: int
    instrument: Instrument
    hand: int | None
    """Which hand of a keyboard it is, if it is one."""

    def holds(self, notes: Notes) -> Bools:
        mine: Bools = notes.track == self.track
        return mine if self.hand is None else mine & (notes.hand == self.hand)


def find_strips(piece: Piece) -> list[Strip]:
    """In the file's order. Every note and stroke is in exactly one."""
    notes, strips = piece.notes + piece.drums, list[Strip]()
    sounding = np.unique(notes.track).tolist()
    is_alone = len(np.unique(piece.notes.track)) == 1
    for index in sounding:
        track, hands = piece.tracks[index], np.unique(notes.hand[notes.track == index]).tolist()
        instrument = instrument_of(track.program, track.name, track.is_drum)
        name = track.name.strip() if re.search(r"[^\W\d]", track.name) else seat_name(instrument)
        if instrument.has_hands and is_alone and len(hands) > 1:
            strips += (Strip(f"{HAND_NAMES[h].title()} hand", index, instrument, h) for h in hands)
        else:
            is_a_hand = instrument.has_hands and len(hands) == 1 and not is_alone
            strips.append(Strip(name, index, instrument, hands[0] if is_a_hand else None))
    names = numbered([strip.name for strip in strips])
    return [strip._replace(name=name) for strip, name in zip(strips, names, strict=True)]


def strip_at(piece: Piece, index: int) -> Strip:
    strips = find_strips(piece)
    if not 0 <= index < len(strips):
        raise RitornelloError("The piece has no such part now. Choose one again.")
    return strips[index]


def strip_alone(piece: Piece, strip: Strip) -> Piece:
    """With the piece's tempos and bars, and the pedal of its channel."""
    track = piece.tracks[strip.track]
    notes, drums = (some[strip.holds(some)].replace(track=0) for some in (piece.notes, piece.drums))
    pedals = {
        p._replace(track=0) for p in piece.pedals if piece.tracks[p.track].address == track.address
    }
    return piece.replace(
        notes=notes,
        drums=drums,
        tracks=(replace(track, name=strip.name),),
        pedals=tuple(sorted(pedals)),
    )


def with_instrument(piece: Piece, strip: Strip, program: int) -> Piece:
    """The strip's notes on another instrument. A track named for the old one is renamed."""
    old = piece.tracks[strip.track]
    if old.is_drum:
        raise RitornelloError("Drums cannot play another instrument. Add a part instead.")
    named = re.compile(re.escape(seat_name(strip.instrument)), re.IGNORECASE)
    name = named.sub(seat_name(GENERAL_MIDI[program]), old.name)
    loses_hand = strip.hand is not None and not GENERAL_MIDI[program].has_hands
    if loses_hand or instrument_of(program, name).program != program:  # the name would mislead
        name = seat_name(GENERAL_MIDI[program])
    events = tuple(event for event in old.events if not _chooses_sound(event.message))
    new, tracks = replace(old, name=name, program=program, events=events), list(piece.tracks)
    notes = piece.notes
    if (strip.holds(notes) == (notes.track == strip.track)).all():
        tracks[strip.track] = new
        return piece.replace(tracks=tuple(tracks))
    moved = notes.replace(track=np.where(strip.holds(notes), len(tracks), notes.track))
    return piece.replace(notes=moved, tracks=(*tracks, new))


def _chooses_sound(message: bytes) -> bool:
    return message[0] >> 4 == _PROGRAM or (message[0] >> 4 == _CONTROL and message[1] in _BANKS)
