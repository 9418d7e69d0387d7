"""Real music made wrong on purpose: faults that no model at hand makes, but a judge must know."""

import numpy as np

from ritornello.music.notes import Notes
from ritornello.music.piece import Piece


def wrong_notes(
    piece: Piece, random: np.random.Generator, share: float, span: tuple[float, float] | None = None
) -> Piece:
    """Move this share of the notes, in the whole piece or in `span`, by up to three semitones."""
    notes = piece.notes
    start, end = span or (0, piece.end)
    moved = (random.random(len(notes)) < share) & (notes.start >= start) & (notes.start < end)
    pitch = notes.pitch + moved * random.choice([-3, -2, -1, 1, 2, 3], len(notes))
    return piece.replace(notes=notes.replace(pitch=pitch))


def spoil(piece: Piece, random: np.random.Generator) -> Piece:
    """One of: wrong notes, random pitches, random notes, shuffled bars, a loop, a bare walk."""
    notes, bars = piece.notes, len(piece.bars)
    kind = random.integers(6)
    if kind == 0:
        return wrong_notes(piece, random, random.uniform(0.15, 1))
    if kind == 1:
        return piece.replace(notes=notes.replace(pitch=random.permutation(notes.pitch)))
    if kind == 2:
        return _rearranged(piece, random.permutation(bars))
    if kind == 3:
        return _rearranged(piece, random.integers(bars) - np.arange(bars) % random.integers(1, 3))
    step = random.choice([0.25, 0.5, 1])
    start = np.arange(0, piece.end, step)
    if kind == 4:
        start = random.choice(start, len(notes))
        pitch = random.integers(random.integers(21, 60), random.integers(72, 109), len(start))
        end = start + step * random.integers(1, 5, len(start))
    else:
        # A scale or one repeated note if the moves are all alike, and otherwise a random walk.
        moves = random.choice(random.integers(-2, 3, random.integers(1, 6)), len(start))
        degree = np.abs(np.cumsum(moves) % 28 - 14)
        pitch, end = random.integers(48, 66) + (12 * degree + 5) // 7, start + step
    return piece.replace(notes=Notes(pitch, start, end))


def _rearranged(piece: Piece, order: np.ndarray) -> Piece:
    """Bar `i` gets the notes of bar `order[i]`."""
    notes, lines = piece.notes, piece.bars.lines
    bar = piece.bars.index(notes.start)
    taken = [np.flatnonzero(bar == source % len(piece.bars)) for source in order]
    index = np.concatenate(taken)
    shift = np.repeat(lines[:-1], [len(of_bar) for of_bar in taken]) - lines[bar[index]]
    moved = Notes(notes.pitch[index], notes.start[index] + shift, notes.end[index] + shift)
    return piece.replace(notes=moved)
