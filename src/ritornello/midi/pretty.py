"""To and from `pretty_midi`, by way of the file that both understand."""

import io

import pretty_midi

from ritornello.midi.reader import bytes_to_piece
from ritornello.midi.writer import piece_to_bytes
from ritornello.music.piece import Piece


def piece_to_pretty_midi(piece: Piece) -> pretty_midi.PrettyMIDI:
    return pretty_midi.PrettyMIDI(io.BytesIO(piece_to_bytes(piece)))


def pretty_midi_to_piece(music: pretty_midi.PrettyMIDI) -> Piece:
    file = io.BytesIO()
    music.write(file)
    return bytes_to_piece(file.getvalue())
