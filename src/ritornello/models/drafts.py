"""New notes as a family hands them over, and the tracks that they go on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.music.bars import Bars, Meter
from ritornello.music.chords import ChordSymbol
from ritornello.music.harmony import pedalling
from ritornello.music.instruments import PIANO, Seat
from ritornello.music.notes import HAND_NAMES, Notes
from ritornello.music.piece import KeyChange, Piece, Section
from ritornello.music.tracks import Pedal, Track, new_track

_PIANOS = range(4)  # programs


class NewPart(NamedTuple):
    notes: Notes
    seat: Seat
    """Where notes go on with a part of the user's, the seat has that part's name."""


class Draft(NamedTuple):
    """All that is new, timed as the piece that it was written for."""

    parts: Sequence[NewPart]
    chords: tuple[ChordSymbol, ...] = ()
    sections: tuple[Section, ...] = ()
    keys: tuple[KeyChange, ...] = ()
    meters: tuple[Meter, ...] = ()
    pedal: float = 0.0  # the share of the time for which a new piano has its pedal down

    @classmethod
    def of_hands(cls, notes: Notes) -> Draft:
        """From a family that knows two hands and no parts."""
        return cls([NewPart(notes, Seat("", PIANO, "solo"))])


def with_tracks(
    tracks: Sequence[Track], parts: Sequence[NewPart]
) -> tuple[tuple[Track, ...], Notes]:
    """The tracks with one more for each part, or each hand, and all the parts' notes on those."""
    tracks, placed = list(tracks), Notes()
    for notes, (name, instrument, role) in parts:
        has_hands = instrument.has_hands and not instrument.is_line and role != "tune"
        track = len(tracks) + notes.hand * has_hands
        for label in [f"{name} {hand}" for hand in HAND_NAMES] if has_hands else [name]:
            tracks.append(new_track(tracks, label, instrument.program, is_drum=instrument.is_drum))
        is_low = instrument.clef == "bass" and not instrument.is_drum
        placed += notes.replace(track=track, hand=notes.hand if has_hands else int(is_low))
    return tuple(tracks), placed


def seated(parts: Sequence[NewPart]) -> Piece:
    """A piece of these parts alone."""
    tracks, notes = with_tracks((), parts)
    is_drum = np.array([track.is_drum for track in tracks])[notes.track]
    return Piece(notes[~is_drum], tracks=tracks, drums=notes[is_drum])


def new_pedals(
    notes: Notes, tracks: Sequence[Track], bars: Bars, amount: float
) -> tuple[Pedal, ...]:
    """For the pianos that play these notes, down for about this share of the time."""
    pianos = [
        n
        for n in np.unique(notes.track).tolist()
        if tracks[n].program in _PIANOS and not tracks[n].is_drum
    ]
    notes = notes[np.isin(notes.track, pianos)]
    return pedalling(notes, bars, amount, pianos) if amount and len(pianos) > 1 else ()
