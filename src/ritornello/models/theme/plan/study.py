"""A real piece as the model studies it: each of its parts with the plan that it follows."""

from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.events import is_expressive
from ritornello.models.theme.encoding.tables import Stream
from ritornello.models.theme.plan.analysis import (
    frame_of,
    has_tune_on_top,
    lead_in_of,
    planned_stream,
    tune_and_accompaniment,
)
from ritornello.music.harmony import pedalled_share
from ritornello.music.instruments import Instrument
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece

TYPED_PEDAL = 0.2  # for music that was typed in, and so says nothing of the pedal


class Study(NamedTuple):
    """`parts` are in the order of the piece's.

    `split` is its solo as a tune and what is under it.
    """

    parts: list[Stream]
    instruments: list[Instrument]
    split: list[Stream]
    bpm: float
    swing: float
    pedal: float  # the share of the time that it is down
    looseness: tuple[float, ...] = ()  # each part's, in quarters

    @classmethod
    def of(cls, piece: Piece) -> Study:
        frame, lead_in, lead = frame_of(piece), lead_in_of(piece.bars), piece.parts[0]
        split = tune_and_accompaniment(lead) if has_tune_on_top(lead) else []
        is_played = piece.pedals or is_expressive(piece.notes)
        return cls(
            [planned_stream(frame, part, lead_in) for part in piece.parts],
            [part.instrument for part in piece.parts],
            [planned_stream(frame, part, lead_in) for part in split],
            piece.usual_bpm(piece.notes + piece.drums),
            piece.swing,
            pedalled_share(piece.pedals, piece.end) if is_played else TYPED_PEDAL,
            tuple(_looseness(part.notes) for part in piece.parts),
        )


def _looseness(notes: Notes) -> float:
    """The spread of the starts about the nearest sixteenth or triplet, ornaments aside."""
    away = np.minimum(*(np.abs(notes.start - np.round(notes.start * n) / n) for n in (4, 3)))
    return float(np.percentile(away, 68)) if np.median(away) > 1e-3 else 0.0
