"""A piece in each form that a file can take. A form's libraries are loaded only when it is used."""

from pathlib import Path

from ritornello.errors import RitornelloError
from ritornello.extras import require
from ritornello.files import PathLike, replacing, write_whole
from ritornello.midi import piece_to_bytes
from ritornello.music.piece import Piece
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
    piece: Piece, path: PathLike, *, soundfont: PathLike | None = None, force: bool = True
) -> list[Path]:
    """Write the piece in the form that the path's ending names, and return the files written.

    The later pages of `score.svg` are `score-page2.svg` and so on. Without `force`, no file is
    replaced.
    """
    first, ending = Path(path), check_form(path, soundfont)
    if soundfont is not None and ending not in AUDIO_ENDINGS:
        raise RitornelloError(f"A SoundFont has no bearing on {path}. Leave it out.")
    if ending in AUDIO_ENDINGS:
        _check_free([first], force)
        with replacing(first) as scratch:
            write_audio(piece, scratch, ending, soundfont=soundfont)
        return [first]
    pages = _pages(piece, ending)
    paths = [first, *(first.with_stem(f"{first.stem}-page{n + 1}") for n in range(1, len(pages)))]
    _check_free(paths, force)
    for target, page in zip(paths, pages, strict=True):
        write_whole(target, page)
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


def _check_free(paths: list[Path], force: bool) -> None:
    for path in paths:
        if not force and path.exists():
            raise RitornelloError(f"{path} exists. Choose another name, or force its replacement.")
