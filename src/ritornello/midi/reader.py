"""A MIDI file to a `Piece`, as forgivingly as a player would read it."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ritornello.analysis.hands import assign_hands
from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.midi import codes
from ritornello.midi.conductor import Conductor
from ritornello.midi.container import MOST_BYTES, open_container
from ritornello.midi.cues import carrying, find_cues
from ritornello.midi.drums import find_strokes
from ritornello.midi.lanes import read_lanes, read_ports, spread_instruments
from ritornello.midi.marks import read_marks
from ritornello.midi.messages import Messages, decode
from ritornello.midi.pairing import pair_notes
from ritornello.midi.parts import assign_parts, carried_messages, find_players, read_tracks
from ritornello.midi.pedal import read_pedals
from ritornello.midi.texts import choose_title, read_texts, sort_metas
from ritornello.music.bars import Meter
from ritornello.music.notes import TRACK_CHANNEL, Ints, Notes
from ritornello.music.piece import Piece
from ritornello.music.tracks import CHANNELS, Pedal, Text, apart

MOST_NOTES = 1_000_000
MOST_QUARTERS = 200_000
MOST_BARS = 100_000
_RING_QUARTERS = 16
"""How long after the last note a pedal can still matter."""
_AFTERMATH_QUARTERS = 8_000
"""How long after it anything is kept: the longest wait that a file holds at any resolution."""
_STROKE_QUARTERS = 1 / 96


def read_midi(path: PathLike) -> Piece:
    """The piece in a file."""
    try:
        return bytes_to_piece(read_bytes(path), Path(path).stem)
    except RitornelloError as error:
        raise RitornelloError(f"Cannot read {path}. {error}") from error


def read_bytes(path: PathLike, most: int = MOST_BYTES) -> bytes:
    """A file's bytes, but no more than it takes to see that it is past the limit."""
    file = Path(path)
    try:
        if file.is_dir():
            raise RitornelloError("It is a folder. Name one file of music.")
        if not file.is_file():
            raise RitornelloError("There is no such file. Check the name.")
        with file.open("rb") as stream:
            return stream.read(min(file.stat().st_size, most) + 1)
    except OSError as error:
        raise RitornelloError(f"{error.strerror}. Check its name and permissions.") from error


def bytes_to_piece(data: bytes, file_name: str = "") -> Piece:
    """The `file_name` is the title too, unless the data states one."""
    container = open_container(data)
    messages = decode(container.tracks, sequential=container.sequential)
    pressed, ended = _whole_notes(messages)
    conductor = Conductor(messages, container.division)
    times = conductor.times

    ports = read_ports(messages, conductor)
    lanes = read_lanes(messages, conductor, pressed, ports)
    main = spread_instruments(messages, lanes)
    strokes = find_strokes(messages, lanes, ports)
    is_spread = np.zeros(len(times), dtype=bool)
    for lane in lanes:
        is_spread[lane.rows] = (lane.chunk, lane.channel) in main
    strokes &= ~is_spread
    # A drum machine may give its strokes no length. Other such notes are slips.
    has_length = times[ended] > times[pressed]
    ends = np.where(has_length, times[ended], times[pressed] + _STROKE_QUARTERS)
    pressed, ends = (column[has_length | strokes[pressed]] for column in (pressed, ends))
    if not len(pressed):
        raise _no_notes(messages)
    end = float(ends.max())
    meters = conductor.meters(end)
    _check_length(meters, end)

    sounds = np.zeros(len(times), dtype=bool)
    sounds[pressed] = True
    players = find_players(lanes, main, strokes, sounds)
    part = assign_parts(messages, players, main, ports, strokes)
    sounding = np.array([player.chunk for player in players])
    in_reach = times <= end + _AFTERMATH_QUARTERS
    metas, general = sort_metas(messages, times, sounding, end)
    carried = carried_messages(messages, part, metas) & in_reach
    tracks = read_tracks(messages, times, players, part, ports, carried)
    everything = Notes(
        messages.first[pressed],
        times[pressed],
        ends,
        messages.second[pressed],
        track=part[pressed],
        channel=np.where(is_spread[pressed], messages.status[pressed] % CHANNELS, TRACK_CHANNEL),
    )
    tracks = list(apart(tracks, [float(times[player.first_press]) for player in players]))
    cues = find_cues(everything, tracks)
    if cues.any():
        tracks = carrying(tracks, everything[cues])
    is_drum = np.array([track.is_drum for track in tracks])[everything.track]
    notes, drums = everything[~is_drum & ~cues], everything[is_drum & ~cues]

    texts = read_texts(messages, times, general[in_reach[general]], sounding)
    if len(container.tracks) == 1:  # the only track's name is the piece's
        names = conductor.of_kind(codes.NAME)[:1]
        texts[:0] = (Text(0.0, codes.meta_message(codes.NAME, body)) for _, body in names)
    sections, chord_symbols, spellings = read_marks(conductor, notes, end)
    pedals = read_pedals(messages, times, part, tracks, end)
    return Piece(
        notes=assign_hands(notes, tracks) if len(notes) else notes,
        meters=meters,
        tempos=conductor.tempos(end),
        keys=conductor.keys(end),
        pedals=tuple(sorted(Pedal(a, min(b, end + _RING_QUARTERS), t) for a, b, t in pedals)),
        tracks=tuple(tracks),
        drums=drums,
        sections=sections,
        title=choose_title(tuple(texts), file_name),
        remarks=_remarks(messages, int(cues.sum())),
        origin=conductor.origin(),
        chord_symbols=chord_symbols,
        true_bars=(0.0, codes.TRUE_BARS_TAG) in conductor.tags(),
        texts=(*texts, *spellings),
        length=max(end, float(times[in_reach].max())),
        file_name=file_name,
    )


def _whole_notes(messages: Messages) -> tuple[Ints, Ints]:
    pressed, ended = pair_notes(messages)
    if messages.broken:
        # In a track that breaks off, a note that is still held has no known length.
        released = np.isin(messages.status[ended] & 0xF0, (codes.NOTE_OFF, codes.NOTE_ON))
        released &= (messages.first[ended] == messages.first[pressed]) & (ended != pressed)
        whole = released | ~np.isin(messages.chunk[pressed], list(messages.broken))
        pressed, ended = pressed[whole], ended[whole]
    if not len(pressed):
        raise _no_notes(messages)
    if len(pressed) > MOST_NOTES:
        raise RitornelloError(
            f"It has more than {MOST_NOTES:,} notes. Split it into shorter pieces."
        )
    return pressed, ended


def _no_notes(messages: Messages) -> RitornelloError:
    cause = "is cut short or damaged, and has" if messages.broken else "has"
    return RitornelloError(f"It {cause} no notes. Export it again with its tracks.")


def _remarks(messages: Messages, cues: int) -> tuple[str, ...]:
    remarks = {
        "The file is cut short or damaged; every whole note before that is kept.": messages.broken,
        f"Its key switches or clicks ({cues:,} notes) are kept for MIDI alone.": cues,
    }
    return tuple(remark for remark, applies in remarks.items() if applies)


def _check_length(meters: tuple[Meter, ...], end: float) -> None:
    bars = sum((b.start - a.start) / a.quarters + 1 for a, b in pairwise([*meters, Meter(end)]))
    if end > MOST_QUARTERS or bars > MOST_BARS:
        raise RitornelloError(
            f"It has an absurd length: {end:,.0f} quarter notes, where the limit is "
            f"{MOST_QUARTERS:,} or {MOST_BARS:,} bars. Delete any stray late note, or split it."
        )
