"""How a pianist's hands and a band's rhythm section play. What is not there measures NaN."""

import math

import numpy as np

from ritornello.music.grid import quantize, quarters_to_steps
from ritornello.music.notes import LEFT, RIGHT, Bools, Notes
from ritornello.music.piece import Piece

STEPS_PER_QUARTER = 12
"""Fine enough for sixteenths and triplets, and coarse enough for a player's timing."""


def struck_keys(notes: Notes) -> Bools:
    """[onset, pitch]: what is struck together."""
    steps, onset = np.unique(quarters_to_steps(notes.start, STEPS_PER_QUARTER), return_inverse=True)
    struck = np.zeros((len(steps), 132), dtype=bool)
    struck[onset, notes.pitch] = True
    return struck


def stride(piece: Piece) -> float:
    """The share of the left hand's moves that go from a bass note or octave up to a chord."""
    struck = struck_keys(piece.notes[piece.notes.hand == LEFT])
    if len(struck) < 2:
        return math.nan
    is_chord = struck.reshape(len(struck), -1, 12).any(axis=1).sum(axis=1) > 1
    rises = np.diff(struck.argmax(axis=1)) > 0
    return float(np.mean(~is_chord[:-1] & is_chord[1:] & rises))


def thickness(piece: Piece) -> float:
    """The mean number of keys struck together."""
    return float(struck_keys(piece.notes).sum(axis=1).mean()) if len(piece.notes) else math.nan


def repeated_share(piece: Piece) -> float:
    """The share of notes whose key the same hand struck at its last onset."""
    hands = [struck_keys(piece.notes[piece.notes.hand == hand]) for hand in (RIGHT, LEFT)]
    again = sum((struck[1:] & struck[:-1]).sum() for struck in hands)
    return float(again / sum(struck.sum() for struck in hands)) if len(piece.notes) else math.nan


def drum_groove(piece: Piece) -> float:
    """The `groove` of the drums, where the same time on another drum is another onset."""
    return groove(piece, piece.drums, by_pitch=True)


def bass_groove(piece: Piece) -> float:
    """The `groove` of the busiest bass part's rhythm."""
    basses = [part.notes for part in piece.parts if part.role == "bass"]
    return groove(piece, max(basses, key=len, default=Notes()))


def groove(piece: Piece, notes: Notes, *, by_pitch: bool = False) -> float:
    """The onsets that a bar shares with the likelier of the two before it, of those in either.

    It is the mean over the bars that are played and follow one that is.
    """
    notes, bars = quantize(notes, STEPS_PER_QUARTER), piece.bars
    steps = quarters_to_steps(bars.position(notes.start), STEPS_PER_QUARTER)
    onsets = steps * 128 + notes.pitch * by_pitch
    played: dict[int, set[int]] = {}
    for bar, onset in zip(bars.index(notes.start).tolist(), onsets.tolist(), strict=True):
        played.setdefault(bar, set()).add(onset)
    shares = [
        max(len(own & other) / len(own | other) for other in earlier)
        for bar, own in played.items()
        if (earlier := [played[before] for before in (bar - 1, bar - 2) if before in played])
    ]
    return float(np.mean(shares)) if shares else math.nan
