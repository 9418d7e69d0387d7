"""Standard MIDI files to and from `Piece`. Ticks exist only inside this package."""

from ritornello.midi import pretty  # noqa: F401 (it tells Piece how to convert itself)
from ritornello.midi.reader import bytes_to_piece, read_midi
from ritornello.midi.writer import piece_to_bytes

__all__ = ["bytes_to_piece", "piece_to_bytes", "read_midi"]
