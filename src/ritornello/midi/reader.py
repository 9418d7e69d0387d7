"""A MIDI file to a `Piece`, as forgivingly as a player would read it."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ritornello.analysis.hands import assign_hands
from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.midi import codes
from ritornello.midi.conductor import Conductor, bytes_to_text
from ritornello.midi.container import MOST_BYTES, open_container
from ritornello.midi.messages import decode
from ritornello.midi.pairing import pair_notes
from ritornello.midi.parts import assign_parts, read_pedals, read_tracks
from ritornello.music.bars import Meter
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece

MOST_NOTES = 1_000_000
MOST_QUARTERS = 200_000
MOST_BARS = 100_000
_RING_QUARTERS = 16
"""How long after the last note a pedal or a controller can still matter."""


def read_midi(path: PathLike) -> Piece:
    """The piece in a file, titled with the file's name."""
    try:
        return bytes_to_piece(read_bytes(path), Path(path).stem)
    except RitornelloError as error:
        raise RitornelloError(f"Cannot read {path}. {error}") from error


def read_bytes(path: PathLike) -> bytes:
    """A file's bytes, but no more than it takes to see that it is past the limit."""
    file = Path(path)
    try:
        if file.is_dir():
            raise RitornelloError("It is a folder. Name one MIDI file.")
        if not file.is_file():
            raise RitornelloError("There is no such file. Check the name.")
        with file.open("rb") as stream:
            return stream.read(min(file.stat().st_size, MOST_BYTES) + 1)
    except OSError as error:
        raise RitornelloError(f"{error.strerror}. Check its name and permissions.") from error


def bytes_to_piece(data: bytes, title: str = "") -> Piece:
    """Without a `title`, the piece takes the one that the data holds."""
    container = open_container(data)
    messages = decode(container.tracks, sequential=container.sequential)
    pressed, ended = pair_notes(messages)
    if messages.broken:
        # In a track that breaks off, a note that is still held has no known length.
        released = np.isin(messages.status[ended] & 0xF0, (codes.NOTE_OFF, codes.NOTE_ON))
        released &= messages.first[ended] == messages.first[pressed]
        whole = released | ~np.isin(messages.chunk[pressed], list(messages.broken))
        pressed, ended = pressed[whole], ended[whole]
    if not len(pressed):
        cause = "is cut short or damaged, and has" if messages.broken else "has"
        raise RitornelloError(f"It {cause} no notes. Export it again with its tracks.")
    if len(pressed) > MOST_NOTES:
        raise RitornelloError(
            f"It has more than {MOST_NOTES:,} notes. Split it into shorter pieces."
        )

    conductor = Conductor(messages, container.division)
    end = float(conductor.times[ended].max())
    latest = end + _RING_QUARTERS
    meters = conductor.meters(end)
    _check_length(meters, end)

    part = assign_parts(messages, pressed)
    tracks = read_tracks(messages, conductor, part, pressed, latest)
    everything = Notes(
        messages.first[pressed],
        conductor.times[pressed],
        conductor.times[ended],
        messages.second[pressed],
        track=part[pressed],
    )
    is_drum = np.array([track.is_drum for track in tracks])[everything.track]
    if is_drum.all():
        raise RitornelloError("It has drums only. Choose a file with pitched notes.")
    notes, drums = everything[~is_drum], everything[is_drum]

    remarks = []
    if messages.broken:
        remarks.append("The file is cut short or damaged; every whole note before that is kept.")
    if len(drums):
        remarks.append(
            f"Its drums ({len(drums):,} strokes) are left out of all but MIDI and sound."
        )
    names = (body for row, body in conductor.of_kind(codes.NAME) if messages.chunk[row] == 0)
    return Piece(
        notes=assign_hands(notes, tracks),
        meters=meters,
        tempos=conductor.tempos(end),
        keys=conductor.keys(end),
        pedals=read_pedals(messages, conductor, part, end, latest),
        tracks=tracks,
        drums=drums,
        sections=conductor.sections(end),
        title=title or bytes_to_text(next(names, b"")),
        remarks=tuple(remarks),
        origin=conductor.origin(),
    )


def _check_length(meters: tuple[Meter, ...], end: float) -> None:
    bars = sum((b.start - a.start) / a.quarters + 1 for a, b in pairwise([*meters, Meter(end)]))
    if end > MOST_QUARTERS or bars > MOST_BARS:
        raise RitornelloError(
            f"It has an absurd length: {end:,.0f} quarter notes, where the limit is "
            f"{MOST_QUARTERS:,} or {MOST_BARS:,} bars. Delete any stray late note, or split it."
        )
