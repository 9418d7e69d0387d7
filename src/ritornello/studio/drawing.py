"""A piece as the page draws and plays it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.music.charts import symbols_to_chart
from ritornello.music.notes import Ints, Notes
from ritornello.music.piece import Piece
from ritornello.music.swing import STRAIGHT, swinging
from ritornello.music.timing import warp_notes
from ritornello.studio.sounding import playing
from ritornello.studio.strips import Strip, find_strips

_SKETCH_COLUMNS, _SKETCH_QUARTERS = 320, 96
# Between the light and the dark theme's.
_SKETCH_COLOURS = ("#3f8fd2", "#e08a2e", "#34a874", "#9c72d9", "#dd6a99", "#2ba9b3", "#b89a1c")
_DRAWN = ("pitch", "start", "end", "velocity", "hand")


def piece_to_json(piece: Piece, is_harmonized: bool = False) -> dict[str, Any]:
    """Times are in quarter notes, as they are written, but for those of `sounding.playing`."""
    notes, bars, strips = piece.notes + piece.drums, piece.bars, find_strips(piece)
    last = max(float(bars.lines[-1]), piece.end)
    turns = np.array([*(tempo.start for tempo in piece.tempos if tempo.start < last), last])
    sounds, settings = playing(piece, warp_notes(notes, swinging(piece, STRAIGHT, piece.swing)))
    drawn = {name: getattr(notes, name) for name in _DRAWN} | {"strip": _strip_of(notes, strips)}
    chart = symbols_to_chart(piece.chords, bars).split(" | ")
    return {
        "notes": _listed(drawn | sounds),
        "channels": _listed(settings),
        "lines": bars.lines.tolist(),
        "beats": [meter.beat for meter in bars.meters],
        "first_bar": bars.first,
        "clock": _listed({"quarters": turns, "seconds": piece.quarters_to_seconds(turns)}),
        "is_loop": piece.is_loop,
        "sections": [section._asdict() for section in piece.sections],
        "chords": [{"start": symbol.start, "label": symbol.label} for symbol in piece.chords],
        "chart": [""] * (len(bars) - len(chart)) + chart,
        "has_written_chords": bool(piece.chord_symbols),
        "strips": [
            {
                "name": strip.name,
                "track": strip.track,
                "hand": strip.hand,
                "program": piece.tracks[strip.track].program,
                "is_drum": strip.instrument.is_drum,
            }
            for strip in strips
        ],
        "tune": 0 if is_harmonized else _tune(piece, strips),
        "remarks": [remark for remark in piece.remarks if not remark.startswith("Its drums")],
    }


def piece_to_sketch(piece: Piece) -> bytes:
    """A thumbnail of the opening's piano roll, as SVG."""
    notes = piece.notes if len(piece.notes) else piece.drums
    span = min(piece.end - notes.start[0], _SKETCH_QUARTERS) or 1
    notes = notes.shifted(-notes.start[0])
    notes = notes[notes.start < span]
    left, right = (np.rint(at * _SKETCH_COLUMNS / span) for at in (notes.start, notes.end))
    top, bottom = max(int(notes.pitch.max()), 78) + 2, min(int(notes.pitch.min()), 48) - 2
    dashes = np.column_stack([left, top - notes.pitch, np.maximum(right - left - 1, 2)]).astype(int)
    shades = _strip_of(notes, find_strips(piece)) % len(_SKETCH_COLOURS)
    paths = "".join(
        f'<path stroke="{colour}" d="'
        + "".join(f"M{x} {y}h{width}" for x, y, width in np.unique(dashes[shades == n], axis=0))
        + '"/>'
        for n, colour in enumerate(_SKETCH_COLOURS)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_SKETCH_COLUMNS} {top - bottom}" '
        f'preserveAspectRatio="none" stroke-width="2.2">{paths}</svg>'
    ).encode()


def _strip_of(notes: Notes, strips: list[Strip]) -> Ints:
    found = np.zeros(len(notes), dtype=int)
    for index, strip in enumerate(strips):
        found[strip.holds(notes)] = index
    return found


def _tune(piece: Piece, strips: list[Strip]) -> int | None:
    """The strip that has the tune and nothing else, if there is one."""
    lead = piece.parts[0]
    own = np.unique(_strip_of(lead.notes, strips))
    return int(own[0]) if len(own) == 1 and lead.role == "tune" else None


def _listed(columns: dict[str, NDArray[Any]]) -> dict[str, list[Any]]:
    """Only times in quarters keep every digit: an edit by hand sends them back."""
    return {
        name: (
            column.round(4) if column.dtype.kind == "f" and name not in _DRAWN else column
        ).tolist()
        for name, column in columns.items()
    }
