"""Picking the melody that is to be harmonized."""

import warnings

import numpy as np

from ritornello.corpus import TrackChoice, select_tracks
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.music.notes import RIGHT, Notes
from ritornello.music.piece import Piece

MOST_CHORDS = 0.1  # the share of a melody's notes that may be struck with another
_TOGETHER_SECONDS = 0.03
_HELD_QUARTERS = 0.2  # a shorter overlap is legato


def melody_of(piece: Piece, tracks: TrackChoice | None, top_line: bool) -> Piece:
    """The chosen tracks, whole if they hold a melody; otherwise their `top_line`, if allowed."""
    part = piece if tracks is None else select_tracks(piece, tracks)
    notes = part.notes
    together = np.diff(part.quarters_to_seconds(notes.start)) < _TOGETHER_SECONDS
    chords = together & (np.diff(notes.pitch) != 0)
    if chords.sum() > MOST_CHORDS * len(notes):
        if not top_line:
            bar = int(part.bars.index(notes.start[chords.argmax()])) + part.bars.first
            raise RitornelloError(
                f"This piece has chords (the first in bar {bar}), but harmonize needs a melody. "
                "Pick it with --tracks or --top-line, or rewrite one hand with infill."
            )
        part = part.replace(notes=_top_line(part), pedals=(), drums=Notes())
    if left_out := len(piece.notes) + len(piece.drums) - len(part.notes) - len(part.drums):
        message = f"Only the melody is kept; the other {left_out:,} notes are left out."
        warnings.warn(message, RitornelloWarning, stacklevel=3)
    return part


def _top_line(piece: Piece) -> Notes:
    """The upper hand's highest note at each onset, unless a higher one is held over it."""
    notes = piece.notes[piece.notes.hand == piece.notes.hand.min()]
    gaps = np.diff(piece.quarters_to_seconds(notes.start), prepend=-np.inf)
    onset = np.cumsum(gaps >= _TOGETHER_SECONDS)
    tops = notes[np.lexsort((notes.pitch, onset))[np.diff(onset, append=0) != 0]]
    covered = (tops.end[:-1] > tops.start[1:] + _HELD_QUARTERS) & (np.diff(tops.pitch) < 0)
    tops = tops[np.append(True, ~covered)]
    return tops.replace(end=np.minimum(tops.end, np.append(tops.start[1:], np.inf)), hand=RIGHT)
