"""Any file of music to its pieces: MIDI, MusicXML, or a book of tunes in ABC."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.midi.reader import bytes_to_piece, read_bytes
from ritornello.midi.texts import stating
from ritornello.music.instruments.names import plain_words
from ritornello.music.piece import Piece
from ritornello.scores import abc, musicxml
from ritornello.scores.playing import score_to_piece
from ritornello.scores.written import Score, TooLongError

MIDI_ENDINGS = (".mid", ".midi", ".kar", ".rmi", ".smf")
MUSICXML_ENDINGS = (".musicxml", ".xml", ".mxl")
MUSIC_ENDINGS = (*MIDI_ENDINGS, *MUSICXML_ENDINGS, ".abc")
MOST_BOOK_NOTES = 10_000_000

_BAR_COST, _TOO_LONG_COST = 10, 1_000_000  # in notes, for the work that they take
_TUNES_SHOWN = 5
_HEAD_BYTES = 2**16


def read_piece(path: PathLike) -> Piece:
    """The piece in a file. "book.abc#3" and "book.abc#soldier" name one tune of a book."""
    file, tune = split_tune(path)
    try:
        return file_to_piece(read_file(file), file.name, tune)
    except RitornelloError as error:
        raise RitornelloError(f"Cannot read {path}. {error}") from error


def split_tune(path: PathLike) -> tuple[Path, str | None]:
    """The file, and the tune that follows "#". A file that really has such a name is itself."""
    found = re.fullmatch(r"(.*?\.(?:abc|txt))#(.+)", os.fspath(path), re.I)
    return (Path(found[1]), found[2]) if found and not os.path.lexists(path) else (Path(path), None)


def read_file(path: Path) -> bytes:
    """A file's bytes, but no more than it takes to see that it is past every format's limit."""
    return read_bytes(path, musicxml.MOST_BYTES)


def file_to_piece(data: bytes, name: str = "", tune: str | None = None) -> Piece:
    """The one piece in a file's bytes. `tune` is a tune's X: number, or words of its title."""
    stem, kind = _stem(name), _kind(data, name)
    if kind == "midi":
        return bytes_to_piece(data, stem)
    if kind == "musicxml":
        return _play(musicxml.musicxml_to_score(data), stem)
    tunes = abc.split_book(data)
    chosen = _choose(tunes, name, tune)
    return _play(abc.tune_to_score(chosen), stem, chosen.number * (len(tunes) > 1))


def each_piece(data: bytes, name: str) -> Iterator[tuple[str, Piece | RitornelloError]]:
    """Each piece of a file, or why it cannot be read. A book's are named "name#3 Title"."""
    try:
        tunes = abc.split_book(data) if _kind(data, name) == "abc" else []
        if len(tunes) < 2:
            yield name, file_to_piece(data, name)
            return
    except RitornelloError as error:
        yield name, error
        return
    spent = 0
    for tune in tunes:
        label = f"{name}#{_label(tune)}"
        if spent > MOST_BOOK_NOTES:
            yield label, RitornelloError("The book is too long to read on from here. Split it.")
            return
        try:
            piece = _play(abc.tune_to_score(tune), _stem(name), tune.number)
        except RitornelloError as error:
            spent += _TOO_LONG_COST * isinstance(error, TooLongError)
            yield label, error
        else:
            spent += len(piece.notes) + len(piece.drums) + _BAR_COST * int(piece.length // 4)
            yield label, piece


def _kind(data: bytes, name: str) -> str:
    """By the content where that tells, since files are often saved under the wrong ending."""
    ending, head = PurePath(name).suffix.lower(), data[:_HEAD_BYTES]
    if head.startswith((b"MThd", b"RIFF")):
        return "midi"
    if ending in MUSICXML_ENDINGS or b"<score-" in head or b"META-INF/container.xml" in head:
        return "musicxml"
    is_abc = b"\0" not in head and re.search(rb"(?:^|[\r\n])K:", head)
    return "abc" if ending == ".abc" or is_abc else "midi"


def _stem(name: str) -> str:
    path = PurePath(name)
    return path.stem if path.suffix.lower() in (*MUSIC_ENDINGS, ".txt") else path.name


def _play(score: Score, stem: str, number: str = "") -> Piece:
    """A tune of a book has no file of its own, so it goes by its title."""
    title = score.title or f"{stem} {number}".strip()
    return score_to_piece(score).replace(
        title=title, texts=stating(score.title), file_name=title if number else stem
    )


def _label(tune: abc.Tune) -> str:
    return f"{tune.number} {tune.title}".strip()


def _choose(tunes: list[abc.Tune], name: str, wanted: str | None) -> abc.Tune:
    found = tunes
    if wanted is not None:
        wanted, words = wanted.strip(), plain_words(wanted.replace("'", ""))
        titles = [plain_words(tune.title.replace("'", "")) for tune in tunes]
        found = (
            [tune for tune in tunes if wanted in (tune.number, _label(tune), tune.title)]
            or [t for t, title in zip(tunes, titles, strict=True) if words and words == title]
            or [
                tune
                for tune, title in zip(tunes, titles, strict=True)
                if words and words in title and not wanted.isdecimal()
            ]
        )
    if len(found) == 1:
        return found[0]
    cause = f"It is a book of {len(tunes):,} tunes"
    if wanted is not None:
        cause = f'{len(found) or "None"} of its tunes match "{wanted}"'
    shown = found or tunes
    listed = "; ".join(map(_label, shown[:_TUNES_SHOWN]))
    more = f"; and {len(shown) - _TUNES_SHOWN:,} more" * (len(shown) > _TUNES_SHOWN)
    raise RitornelloError(
        f"{cause}. Name one by its number or title, as in "
        f'"{name or "book.abc"}#{shown[0].number}". Choose from: {listed}{more}.'
    )
