"""A corpus: the usable pieces among any files and folders, and what became of the rest."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ritornello.analysis.hands import assign_hands
from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.music.packing import PackedPieces
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent
from ritornello.scores.musicxml import NotAScoreError
lazy from ritornello.scores.formats import (
    MIDI_ENDINGS,
    MUSIC_ENDINGS,
    each_piece,
    file_to_piece,
    read_file,
    read_piece,
    split_tune,
)

__all__ = [
    "MIDI_ENDINGS",
    "MUSIC_ENDINGS",
    "Corpus",
    "Music",
    "Skipped",
    "TrackChoice",
    "file_to_piece",
    "file_to_pieces",
    "read_corpus",
    "read_piece",
    "select_tracks",
    "source_paths",
]

Music = PathLike | Piece | Iterable[PathLike | Piece]
TrackChoice = str | Sequence[str | int]
"""Track numbers (from 1) or parts of track names; in one string, with commas between them."""

_OTHER_MUSIC = (".mscz", ".mscx", ".sib", ".musx", ".ly", ".zip", ".mp3", ".wav", ".flac")
_NOT_READ = "It is not MIDI, MusicXML or ABC. Unpack it, or export one of those."
_CAUSES_SHOWN = 3


class Skipped(NamedTuple):
    name: str
    cause: str


class Source(NamedTuple):
    """Where a piece or a book of tunes comes from. `styles` are the subfolders that it lies in."""

    name: str
    music: Path | Piece
    styles: tuple[str, ...] = ()
    tune: str | None = None  # the only one that is wanted of a book
    in_folder: bool = False


@dataclass(frozen=True)
class Corpus:
    """At least one piece. `names` and `styles` run beside `pieces`."""

    pieces: Sequence[Piece]
    names: tuple[str, ...]
    styles: tuple[tuple[str, ...], ...]
    skipped: tuple[Skipped, ...] = ()

    def __len__(self) -> int:
        return len(self.pieces)

    @property
    def note_count(self) -> int:
        return sum(len(piece.notes) for piece in self.pieces)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever anything that a model could learn from changes."""
        digest = hashlib.sha256()
        for piece, styles in zip(self.pieces, self.styles, strict=True):
            notes = piece.notes
            columns = (notes.pitch, notes.start, notes.end, notes.velocity, notes.hand, notes.track)
            sizes = (len(notes), len(piece.tempos), len(piece.pedals))
            names = [piece.title, *(track.name for track in piece.tracks)]
            digest.update(ascii((sizes, styles, names, piece.meters, piece.keys)).encode())
            digest.update(ascii((piece.chord_symbols, piece.true_bars)).encode())
            for values in (*columns, np.array(piece.tempos), np.array(piece.pedals)):
                digest.update(values.tobytes())
        return digest.hexdigest()


def read_corpus(
    music: Music,
    *,
    tracks: TrackChoice | None = None,
    pitched: bool = True,
    progress: Progress = silent,
) -> Corpus:
    """Read every piece once. A file that cannot be used is listed in `skipped`, with the cause.

    Unless `pitched`, a piece of drums alone is used too.
    """
    sources, skipped = find_sources(music)
    pieces, kept = PackedPieces(), dict[bytes, tuple[str, tuple[str, ...]]]()
    for done, source in enumerate(sources):
        progress(Update("Reading", done, len(sources), source.name))
        for name, piece in _read(source, tracks, pitched):
            if isinstance(piece, RitornelloError):
                # Folders hold all sorts of XML, and only a score is worth a word.
                is_other = isinstance(piece, NotAScoreError) and name.lower().endswith(".xml")
                if not (is_other and source.in_folder):
                    skipped.append(Skipped(name, str(piece)))
            elif (identity := _identity(piece)) in kept:
                skipped.append(Skipped(name, f"It has the same notes as {kept[identity][0]}."))
            else:
                # Beside other music a book is a style, as a subfolder is.
                is_style = name != source.name and (source.in_folder or len(sources) > 1)
                pieces.append(piece)
                kept[identity] = name, source.styles + (Path(source.name).stem,) * is_style
    progress(Update("Reading", len(sources), len(sources)))
    if not kept:
        raise _nothing_usable(skipped)
    names, styles = zip(*kept.values(), strict=True)
    return Corpus(pieces.plain(), names, styles, tuple(skipped))


def file_to_pieces(data: bytes, name: str) -> tuple[dict[str, Piece], list[Skipped]]:
    """The pieces in a file's bytes, and what cannot be read. A book's are "name#3 Title"."""
    found = dict(each_piece(data, name))
    pieces = {label: piece for label, piece in found.items() if isinstance(piece, Piece)}
    return pieces, [Skipped(label, str(found[label])) for label in found if label not in pieces]


def find_sources(music: Music) -> tuple[list[Source], list[Skipped]]:
    """What there is to read, in a fixed order, and what was seen but cannot be read."""
    given = [music] if isinstance(music, str | os.PathLike | Piece) else list(music)
    sources: list[Source] = []
    skipped: list[Skipped] = []
    for number, item in enumerate(given, 1):
        if isinstance(item, Piece):
            sources.append(Source(item.title or f"piece {number}", item))
        elif os.path.isdir(item):  # noqa: PTH112 (Path's raises where it may not look)
            # Several folders side by side are styles too.
            own = (Path(item).resolve().name,) if len(given) > 1 else ()
            sources += _walk(Path(item), own, skipped)
        else:
            file, tune = split_tune(item)
            if not os.path.lexists(file):
                raise RitornelloError(f"There is no file or folder {item}. Check the name.")
            sources.append(Source(str(item), file, tune=tune))
    return sources, skipped


def source_paths(music: Music) -> list[Path]:
    """The files that would be read."""
    return [source.music for source in find_sources(music)[0] if isinstance(source.music, Path)]


def chosen_tracks(piece: Piece, tracks: TrackChoice) -> list[int]:
    """The indices of the tracks with notes that go by these numbers or names, or their
    parts' names."""
    listed = tracks.split(",") if isinstance(tracks, str) else tracks
    wanted = [word for item in listed if (word := str(item).strip().casefold())]
    sounding = np.union1d(piece.notes.track, piece.drums.track).tolist()
    names = {n: piece.tracks[n].name for n in sounding}
    chosen = [
        n
        for n, name in names.items()
        if any(w == str(n + 1) if w.isdecimal() else w in name.casefold() for w in wanted)
    ]
    unmet = [w for w in wanted if not any(w in name.casefold() for name in names.values())]
    if unmet := [word for word in unmet if not word.isdecimal()]:
        parts = [p for p in piece.parts if any(w in f"{p.name} {p.role}".casefold() for w in unmet)]
        chosen += [track for part in parts for track in part.tracks]
    if not chosen:
        present = ", ".join(f"{n + 1} {name}".strip() for n, name in names.items())
        raise RitornelloError(
            f'None of its tracks matches "{",".join(wanted)}". Choose from: {present}.'
        )
    return sorted(set(chosen))


def select_tracks(piece: Piece, tracks: TrackChoice) -> Piece:
    """The piece with the notes of these tracks alone."""
    chosen = chosen_tracks(piece, tracks)
    notes = piece.notes[np.isin(piece.notes.track, chosen)]
    if not len(notes):
        raise RitornelloError("Those tracks have drums only. Choose one with pitched notes too.")
    return piece.replace(
        notes=assign_hands(notes, piece.tracks),
        drums=piece.drums[np.isin(piece.drums.track, chosen)],
    )


def _walk(root: Path, styles: tuple[str, ...], skipped: list[Skipped]) -> Iterator[Source]:
    def unreadable(error: OSError) -> None:
        skipped.append(Skipped(error.filename, f"{error.strerror}. Check its permissions."))

    seen: set[Path] = set()
    for name, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen:  # a link has led back to it
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "__MACOSX")
        paths = [folder / file for file in sorted(files) if not file.startswith("._")]
        stems = {path.stem for path in paths if path.suffix.lower() in MUSIC_ENDINGS}
        for path in paths:
            if path.suffix.lower() in MUSIC_ENDINGS:
                yield Source(
                    str(path), path, styles + folder.relative_to(root).parts, in_folder=True
                )
            elif path.suffix.lower() in _OTHER_MUSIC and path.stem not in stems:
                skipped.append(Skipped(str(path), _NOT_READ))


def _read(
    source: Source, tracks: TrackChoice | None, pitched: bool
) -> Iterator[tuple[str, Piece | RitornelloError]]:
    """Each usable piece of a source, or why it is not."""
    found: Iterable[tuple[str, Piece | RitornelloError]]
    try:
        if isinstance(source.music, Piece):
            found = [(source.name, source.music)]
        elif source.tune is None:
            found = each_piece(read_file(source.music), source.name)
        else:
            found = [
                (
                    source.name,
                    file_to_piece(read_file(source.music), source.music.name, source.tune),
                )
            ]
    except RitornelloError as error:
        found = [(source.name, error)]
    for name, piece in found:
        try:
            if isinstance(piece, Piece):
                if pitched or not len(piece.drums):
                    piece.check_pitched()
                piece = piece if tracks is None else select_tracks(piece, tracks)
        except RitornelloError as error:
            piece = error
        yield name, piece


def _identity(piece: Piece) -> bytes:
    """Equal for two copies of a piece, whatever their tracks, loudness, resolution or lead-in."""
    notes = piece.notes if len(piece.notes) else piece.drums
    starts = np.rint((notes.start - notes.start[0]) * 24).astype(np.int64)
    return hashlib.sha256(np.unique(starts * 128 + notes.pitch).tobytes()).digest()


def _nothing_usable(skipped: Sequence[Skipped]) -> RitornelloError:
    if not skipped:
        return RitornelloError(
            f"No MIDI files or scores were found. Give files that end in "
            f"{', '.join(MUSIC_ENDINGS)}, or a folder that holds some."
        )
    causes = " ".join(f"{name}: {cause}" for name, cause in skipped[:_CAUSES_SHOWN])
    more = len(skipped) - _CAUSES_SHOWN
    return RitornelloError(
        f"No usable music was found. {causes}" + (f" (And {more:,} more.)" if more > 0 else "")
    )
