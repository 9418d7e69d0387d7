"""A piece in each form that a file can take. A form's libraries are loaded only when it is used."""

from itertools import count, takewhile
from pathlib import Path

from ritornello.errors import RitornelloError
from ritornello.extras import require
from ritornello.files import PathLike, check_free, replacing, write_whole
from ritornello.midi import piece_to_bytes
from ritornello.music.piece import Piece
from ritornello.render import notebook  # noqa: F401 (it tells Piece how to show itself)
from ritornello.render.audio import AUDIO_ENDINGS, read_soundfont, write_audio
from ritornello.render.table import piece_to_csv

ENDINGS = (".mid", ".midi", *AUDIO_ENDINGS, ".png", ".musicxml", ".svg", ".csv")


def check_form(path: PathLike, soundfont: PathLike | None = None) -> str:
    """The ending that picks the file's form, if this installation can write that form."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise RitornelloError(
            f"Cannot tell what form {path} should take. End it with one of {', '.join(ENDINGS)}."
        )
    if ending == ".svg":
        require("score")
    if ending in AUDIO_ENDINGS:
        require("sound")
        read_soundfont(soundfont)
    return ending


def write(
    piece: Piece, path: PathLike, *, soundfont: PathLike | None = None, force: bool = False
) -> list[Path]:
    """Write the piece in the form that the path's ending names, and return the files written.

    The later pages of `score.svg` are `score-page2.svg` and so on. Without `force`, no file is
    replaced; with it, a longer score's pages go with that score.
    """
    first, ending = Path(path), check_form(path, soundfont)
    if soundfont is not None and ending not in AUDIO_ENDINGS:
        raise RitornelloError(f"A SoundFont has no bearing on {path}. Leave it out.")
    check_free(first, force)
    if ending in AUDIO_ENDINGS:
        with replacing(first) as scratch:
            write_audio(piece, scratch, ending, soundfont=soundfont)
        return [first]
    pages = _pages(piece, ending)
    later = (first.with_stem(f"{first.stem}-page{number}") for number in count(2))
    paths = [first, *(next(later) for _ in pages[1:])]
    stale = list(takewhile(Path.is_file, later)) if ending == ".svg" and first.exists() else []
    for target in paths[1:]:
        check_free(target, force)
    for target, page in zip(paths, pages, strict=True):
        write_whole(target, page)
    for target in stale:
        target.unlink()
    return paths


def _pages(piece: Piece, ending: str) -> list[bytes]:
    if ending == ".png":
        from ritornello.render.roll import piece_to_png

        return [piece_to_png(piece)]
    if ending == ".musicxml":
        from ritornello.render.score import piece_to_musicxml

        return [piece_to_musicxml(piece)]
    if ending == ".svg":
        from ritornello.render.score import piece_to_svg_pages

        return [page.encode() for page in piece_to_svg_pages(piece)]
    return [piece_to_csv(piece) if ending == ".csv" else piece_to_bytes(piece)]
