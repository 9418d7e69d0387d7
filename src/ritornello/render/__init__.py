"""A piece in each form that a file can take. A form's libraries are loaded only when it is used."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from ritornello.errors import RitornelloError
from ritornello.files import PathLike, check_free, replacing, write_whole
from ritornello.midi import piece_to_bytes
from ritornello.music.loops import within_loop
from ritornello.music.piece import Piece
from ritornello.music.swing import as_played, parts_as_played
from ritornello.progress import Progress, silent
from ritornello.render import notebook  # noqa: F401 (it tells Piece how to show itself)
from ritornello.render.audio import AUDIO_ENDINGS, write_audio
from ritornello.render.sound.fonts import open_soundfont
from ritornello.render.stems import part_to_piece, stem_path, stem_paths
from ritornello.render.table import piece_to_csv
lazy from ritornello.render.roll import piece_to_png
lazy from ritornello.render.score import score_files

MIDI_ENDINGS = (".mid", ".midi")
SCORE_ENDINGS = (".pdf", ".musicxml", ".abc", ".svg")
ENDINGS = (*MIDI_ENDINGS, *AUDIO_ENDINGS, ".png", *SCORE_ENDINGS, ".csv")
PART_ENDINGS = (*MIDI_ENDINGS, *AUDIO_ENDINGS, *SCORE_ENDINGS)
"""The forms in which each part can have a file of its own."""
BOOK_ENDINGS = (".pdf", ".abc")
"""The forms that can hold several pieces."""
PAPER_ENDINGS = (".pdf", ".svg")


def check_form(path: PathLike, soundfont: PathLike | None = None) -> str:
    """The ending that picks the file's form, if that form can be written."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise RitornelloError(
            f"Cannot tell what form {path} should take. End it with one of {', '.join(ENDINGS)}."
        )
    if ending in AUDIO_ENDINGS:
        open_soundfont(soundfont)
    return ending


def write(
    piece: Piece | Sequence[Piece],
    path: PathLike,
    *,
    soundfont: PathLike | None = None,
    stems: bool = False,
    paper: str = "a4",
    force: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write the piece in the form that the path's ending names, and return the files written.

    With `stems`, each part also gets a file, such as `song-violin.wav`. The later pages of
    `score.svg` are `score-page2.svg` and so on. Without `force`, no file is replaced; with it, a
    longer score's pages go with that score. Several pieces go together in one `.pdf` or `.abc`.
    `paper` is "a4" or "letter".
    """
    first, ending = Path(path), check_form(path, soundfont)
    if soundfont is not None and ending not in AUDIO_ENDINGS:
        raise RitornelloError(f"A SoundFont has no bearing on {path}. Leave it out.")
    if stems and ending not in PART_ENDINGS:
        raise RitornelloError(
            f"{path} cannot be split into stems. End it with one of {', '.join(PART_ENDINGS)}."
        )
    pieces = [within_loop(one) for one in ([piece] if isinstance(piece, Piece) else piece)]
    if len(pieces) != 1 and not (pieces and ending in BOOK_ENDINGS):
        raise RitornelloError(
            f"{path} cannot hold {len(pieces)} pieces. Only .pdf and .abc hold several."
        )
    piece = pieces[0]
    paths = [first, *(stem_paths(piece, first) if stems else ())]
    for target in paths:
        check_free(target, force)
    if ending in SCORE_ENDINGS:
        scores = score_files(pieces, ending, paper=paper, with_parts=stems)
        files = {stem_path(part, first) if part else first: own for part, own in scores.items()}
        return _write_pages(files, ending, force)
    if ending in AUDIO_ENDINGS:
        with ExitStack() as stack:
            mix, *parts = (stack.enter_context(replacing(target)) for target in paths)
            write_audio(piece, mix, ending, soundfont=soundfont, stems=parts, progress=progress)
        return paths
    if stems:  # which beats swing depends on all parts
        pieces += map(partial(part_to_piece, as_played(piece)), parts_as_played(piece))
    files = {path: [_to_bytes(one, ending)] for path, one in zip(paths, pieces, strict=True)}
    return _write_pages(files, ending, force)


def _write_pages(files: dict[Path, list[bytes]], ending: str, force: bool) -> list[Path]:
    pages: dict[Path, bytes] = {}
    stale: list[Path] = []
    for first, own in files.items():
        names = _page_names(first)
        pages |= {next(names): page for page in own}
        if ending == ".svg" and first.exists():
            stale += takewhile(Path.is_file, names)
    for target in pages:
        check_free(target, force)
    for target, page in pages.items():
        write_whole(target, page)
    for target in stale:
        target.unlink()
    return list(pages)


def _page_names(first: Path) -> Iterator[Path]:
    yield first
    yield from (first.with_stem(f"{first.stem}-page{number}") for number in count(2))


def _to_bytes(piece: Piece, ending: str) -> bytes:
    if ending == ".png":
        return piece_to_png(piece)
    return piece_to_csv(piece) if ending == ".csv" else piece_to_bytes(piece)
