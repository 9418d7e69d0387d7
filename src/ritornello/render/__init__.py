"""A piece in each form that a file can take. A form's libraries are loaded only when it is used."""

from pathlib import Path

from ritornello.errors import RitornelloError
from ritornello.files import PathLike, write_whole
from ritornello.midi import piece_to_bytes
from ritornello.music.piece import Piece

AUDIO_ENDINGS = (".wav", ".flac", ".mp3")
ENDINGS = (".mid", ".midi", *AUDIO_ENDINGS, ".png", ".musicxml", ".svg", ".csv")


def ending_of(path: PathLike) -> str:
    """The ending that picks a file's form."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise RitornelloError(
            f"Cannot tell what form {path} should take. End it with one of {', '.join(ENDINGS)}."
        )
    return ending


def write(piece: Piece, path: PathLike, *, soundfont: PathLike | None = None) -> None:
    """Write the piece in the form that the path's ending names."""
    ending = ending_of(path)
    if ending == ".png":
        from ritornello.render.roll import save_rolls

        save_rolls([piece], path, [piece.title])
    else:
        write_whole(path, piece_to_bytes(piece))
