"""To and from `pretty_midi`, by way of the file that both understand."""

import io
from typing import Any

lazy import pretty_midi

from ritornello.midi.reader import bytes_to_piece
from ritornello.midi.writer import piece_to_bytes
from ritornello.music.piece import FORMS, Piece


def piece_to_pretty_midi(piece: Piece) -> Any:
    return pretty_midi.PrettyMIDI(io.BytesIO(piece_to_bytes(piece)))


def pretty_midi_to_piece(music: Any) -> Piece:
    file = io.BytesIO()
    music.write(file)
    return bytes_to_piece(file.getvalue())


FORMS.update({"to pretty_midi": piece_to_pretty_midi, "from pretty_midi": pretty_midi_to_piece})
