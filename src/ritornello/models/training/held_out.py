"""Setting music aside for validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.models.options import Lesson
from ritornello.music.packing import chosen
from ritornello.music.piece import Piece

HELD_OUT_SHARE = 0.1
MOST_PIECES = 12


class Split(NamedTuple):
    """`train[i]` is the lesson's piece number `kept[i]`, or the start of it.

    `valid[i]` comes from the lesson's piece number `held[i]`; `held` is empty if the lesson
    brought its own validation music.
    """

    train: Sequence[Piece]
    valid: Sequence[Piece]
    kept: Sequence[int]
    held: Sequence[int]


def hold_out(lesson: Lesson) -> Split:
    """The lesson's own validation music, or a tenth of its pieces, or the end of its only one.

    The choice does not depend on the seed, so runs on the same music can be compared and resumed.
    """
    pieces = lesson.pieces
    if lesson.valid:
        return Split(pieces, lesson.valid, range(len(pieces)), ())
    if len(pieces) == 1:
        start, end = _cut(pieces[0])
        return Split([start], [end], [0], [0])
    count = int(np.clip(round(HELD_OUT_SHARE * len(pieces)), 1, MOST_PIECES))
    # Spread over the sizes but never the largest piece, which may be most of the music.
    by_size = np.argsort([len(piece.notes) for piece in pieces], kind="stable")[:-1]
    held = sorted(int(part[len(part) // 2]) for part in np.array_split(by_size, count))
    kept = [index for index in range(len(pieces)) if index not in held]
    return Split(chosen(pieces, kept), [pieces[i] for i in held], kept, held)


def _cut(piece: Piece) -> tuple[Piece, Piece]:
    """Cut at the bar line before the last notes. A piece of one bar has to serve as both."""
    starts, bars = piece.notes.start, piece.bars
    bar = bars.index(starts[int(len(starts) * (1 - HELD_OUT_SHARE))])
    if bar == bars.index(starts[0]):
        return piece, piece
    line = float(bars.lines[bar])
    return piece.excerpt(0, line), piece.excerpt(line, piece.end)
