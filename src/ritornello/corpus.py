"""A corpus: the usable pieces among any files and folders, and what became of the rest."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.midi.reader import bytes_to_piece, read_bytes
from ritornello.music.hands import assign_hands
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

Music = PathLike | Piece | Iterable[PathLike | Piece]
TrackChoice = str | Sequence[str | int]
"""Track numbers (from 1) or parts of track names; in one string, with commas between them."""

MIDI_ENDINGS = (".mid", ".midi", ".kar", ".rmi", ".smf")
_OTHER_MUSIC = (".mxl", ".musicxml", ".mscz", ".abc", ".ly", ".zip", ".mp3", ".wav", ".flac")
_CAUSES_SHOWN = 3


class Skipped(NamedTuple):
    name: str
    cause: str


class Source(NamedTuple):
    """Where a piece comes from. `styles` are the subfolders that it lies in."""

    name: str
    music: Path | Piece
    styles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    """At least one piece. `names` and `styles` run beside `pieces`."""

    pieces: tuple[Piece, ...]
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
            for values in (*columns, np.array(piece.tempos), np.array(piece.pedals)):
                digest.update(values.tobytes())
        return digest.hexdigest()


def read_corpus(
    music: Music, *, tracks: TrackChoice | None = None, progress: Progress = silent
) -> Corpus:
    """Read every piece once. A file that cannot be used is listed in `skipped`, with the cause."""
    sources, skipped = find_sources(music)
    kept: dict[bytes, tuple[Piece, Source]] = {}
    for done, source in enumerate(sources):
        progress(Update("Reading", done, len(sources), source.name))
        try:
            piece = _read(source.music, tracks)
        except RitornelloError as error:
            skipped.append(Skipped(source.name, str(error)))
            continue
        _, first = kept.setdefault(_identity(piece.notes), (piece, source))
        if first is not source:
            skipped.append(Skipped(source.name, f"It has the same notes as {first.name}."))
    progress(Update("Reading", len(sources), len(sources)))
    if not kept:
        raise _nothing_usable(skipped)
    return Corpus(
        tuple(piece for piece, _ in kept.values()),
        tuple(source.name for _, source in kept.values()),
        tuple(source.styles for _, source in kept.values()),
        tuple(skipped),
    )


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
        elif os.path.lexists(item):
            sources.append(Source(str(item), Path(item)))
        else:
            raise RitornelloError(f"There is no file or folder {item}. Check the name.")
    return sources, skipped


def source_paths(music: Music) -> list[Path]:
    """The files that would be read."""
    return [source.music for source in find_sources(music)[0] if isinstance(source.music, Path)]


def select_tracks(piece: Piece, tracks: TrackChoice) -> Piece:
    """The piece with the notes of these tracks alone."""
    listed = tracks.split(",") if isinstance(tracks, str) else tracks
    wanted = [word for item in listed if (word := str(item).strip().casefold())]
    chosen = [
        index
        for index, track in enumerate(piece.tracks)
        if any(w == str(index + 1) if w.isdecimal() else w in track.name.casefold() for w in wanted)
    ]
    notes = piece.notes[np.isin(piece.notes.track, chosen)]
    if not len(notes):
        present = ", ".join(
            f"{index + 1} {piece.tracks[index].name}".strip()
            for index in np.unique(piece.notes.track)
        )
        raise RitornelloError(
            f'None of its pitched tracks matches "{",".join(wanted)}". Choose from: {present}.'
        )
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
        stems = {path.stem for path in paths if path.suffix.lower() in MIDI_ENDINGS}
        for path in paths:
            if path.suffix.lower() in MIDI_ENDINGS:
                yield Source(str(path), path, styles + folder.relative_to(root).parts)
            elif path.suffix.lower() in _OTHER_MUSIC and path.stem not in stems:
                skipped.append(Skipped(str(path), "It is not MIDI. Unpack it or export a .mid."))


def _read(music: Path | Piece, tracks: TrackChoice | None) -> Piece:
    piece = music if isinstance(music, Piece) else bytes_to_piece(read_bytes(music), music.stem)
    if not len(piece.notes):
        raise RitornelloError("It has no notes. Give a piece that has some.")
    return piece if tracks is None else select_tracks(piece, tracks)


def _identity(notes: Notes) -> bytes:
    """Equal for two copies of a piece, whatever their tracks, loudness, resolution or lead-in."""
    starts = np.rint((notes.start - notes.start[0]) * 24).astype(np.int64)
    return hashlib.sha256(np.unique(starts * 128 + notes.pitch).tobytes()).digest()


def _nothing_usable(skipped: Sequence[Skipped]) -> RitornelloError:
    if not skipped:
        return RitornelloError(
            f"No MIDI files were found. Give files that end in {', '.join(MIDI_ENDINGS)}, "
            "or a folder that holds some."
        )
    causes = " ".join(f"{name}: {cause}" for name, cause in skipped[:_CAUSES_SHOWN])
    more = len(skipped) - _CAUSES_SHOWN
    return RitornelloError(
        f"No usable MIDI was found. {causes}" + (f" (And {more:,} more.)" if more > 0 else "")
    )
