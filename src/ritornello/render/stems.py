"""Each part of a piece as a piece of its own, and the names of their files."""

import re
from pathlib import Path

import numpy as np

from ritornello.midi import codes
from ritornello.music.notes import Notes
from ritornello.music.parts import Part
from ritornello.music.piece import Piece
from ritornello.music.tracks import PIANO_TRACKS, apart, entries


def stem_paths(piece: Piece, path: Path) -> list[Path]:
    """A file beside `path` for each part, such as `song-violin-1.wav`."""
    return [stem_path(part.name, path) for part in piece.parts]


def stem_path(part: str, path: Path) -> Path:
    return path.with_stem("-".join([path.stem, *re.findall("[a-z0-9]+", part.lower())]))


def part_to_piece(piece: Piece, part: Part) -> Piece:
    """The part alone, as long as the whole, and under all the controllers that it was under."""
    notes = part.notes
    if piece.tracks == PIANO_TRACKS:
        notes = notes.replace(track=notes.hand)
    tracks = apart(piece.tracks, entries(piece.notes + piece.drums, len(piece.tracks)))
    own = np.unique(notes.track).tolist()
    first_on = {tracks[index].address: place for place, index in reversed([*enumerate(own)])}
    kept = [tracks[index] for index in own]
    for other in (track for index, track in enumerate(tracks) if index not in own):
        place = first_on.get(other.address)
        lowest = codes.SYSEX if place is None else codes.CONTROL
        shared = (event for event in other.events if lowest <= event.message[0] <= codes.SYSEX)
        if kept[place or 0].port == other.port:
            kept[place or 0] = kept[place or 0].with_events(shared)
    pedals = {
        pedal._replace(track=place)
        for pedal in piece.pedals
        for place, track in enumerate(kept)
        if track.address == tracks[pedal.track].address
    }
    notes = notes.replace(track=np.searchsorted(own, notes.track))
    return piece.replace(
        notes=Notes() if part.role == "drums" else notes,
        drums=notes if part.role == "drums" else Notes(),
        tracks=tuple(kept),
        pedals=tuple(sorted(pedals)),
        length=max(piece.length, piece.end),
    )
