"""The pitched notes as a spreadsheet."""

from ritornello.music.notes import HAND_NAMES
from ritornello.music.piece import Piece


def piece_to_csv(piece: Piece) -> bytes:
    """Times are in quarter notes as the piece has them, not snapped to a grid."""
    notes = piece.notes
    columns = (notes.pitch, notes.start, notes.end, notes.hand, notes.velocity)
    lines = ["pitch,start,end,length,hand,velocity"] + [
        f"{pitch},{_time(start)},{_time(end)},{_time(end - start)},{HAND_NAMES[hand]},{velocity}"
        for pitch, start, end, hand, velocity in zip(*(c.tolist() for c in columns), strict=True)
    ]
    return "\n".join([*lines, ""]).encode()


def _time(quarters: float) -> str:
    return f"{quarters:.9f}".rstrip("0").rstrip(".")
