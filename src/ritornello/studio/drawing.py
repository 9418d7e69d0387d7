"""A piece as the page draws and plays it."""

from typing import Any

import numpy as np

from ritornello.music.notes import LEFT, RIGHT, Floats
from ritornello.music.piece import Piece
from ritornello.music.swing import as_played

_SKETCH_COLUMNS, _SKETCH_QUARTERS = 320, 96
_SKETCH_COLOURS = {RIGHT: "#3f8fd2", LEFT: "#e08a2e"}  # between the light and the dark theme's


def piece_to_json(piece: Piece) -> dict[str, Any]:
    """`start`, `end` and `lines` are in quarter notes; `on` and `off` are in seconds."""
    piece = as_played(piece)
    notes, bars = piece.notes, piece.bars
    last = max(float(bars.lines[-1]), piece.end)
    turns = np.array([*(tempo.start for tempo in piece.tempos if tempo.start < last), last])
    return {
        "notes": {
            "pitch": notes.pitch.tolist(),
            "velocity": notes.velocity.tolist(),
            "hand": notes.hand.tolist(),
            "start": _rounded(notes.start),
            "end": _rounded(notes.end),
            "on": _rounded(piece.quarters_to_seconds(notes.start)),
            "off": _rounded(piece.quarters_to_seconds(np.minimum(_damped(piece), last))),
        },
        "lines": _rounded(bars.lines),
        "beats": [meter.beat for meter in bars.meters],
        "first_bar": bars.first,
        "clock": {
            "quarters": _rounded(turns),
            "seconds": _rounded(piece.quarters_to_seconds(turns)),
        },
        "sections": [section._asdict() for section in piece.sections],
        "tracks": [
            {"number": track + 1, "name": piece.tracks[track].name}
            for track in np.unique(notes.track).tolist()
        ],
        "remarks": piece.remarks,
    }


def piece_to_sketch(piece: Piece) -> bytes:
    """A thumbnail of the opening's piano roll, as SVG."""
    span = min(piece.end - piece.notes.start[0], _SKETCH_QUARTERS) or 1
    notes = piece.notes.shifted(-piece.notes.start[0])
    notes = notes[notes.start < span]
    left, right = (np.rint(at * _SKETCH_COLUMNS / span) for at in (notes.start, notes.end))
    top, bottom = max(int(notes.pitch.max()), 78) + 2, min(int(notes.pitch.min()), 48) - 2
    dashes = np.column_stack([left, top - notes.pitch, np.maximum(right - left - 1, 2)]).astype(int)
    paths = "".join(
        f'<path stroke="{colour}" d="'
        + "".join(
            f"M{x} {y}h{width}" for x, y, width in np.unique(dashes[notes.hand == hand], axis=0)
        )
        + '"/>'
        for hand, colour in _SKETCH_COLOURS.items()
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_SKETCH_COLUMNS} {top - bottom}" '
        f'preserveAspectRatio="none" stroke-width="2.2">{paths}</svg>'
    ).encode()


def _damped(piece: Piece) -> Floats:
    """When each note stops sounding: at its release, or when its track's pedal next comes up."""
    notes, ends = piece.notes, piece.notes.end.copy()
    pedals = np.array(sorted(piece.pedals)).reshape(-1, 3)
    for track in np.unique(pedals[:, 2]):
        down, up, _ = pedals[pedals[:, 2] == track].T
        mine = notes.track == track
        lift = np.append(0, up)[np.searchsorted(down, ends[mine])]
        ends[mine] = np.maximum(ends[mine], lift)
    return ends


def _rounded(times: Floats) -> list[float]:
    rounded: list[float] = times.round(4).tolist()
    return rounded
