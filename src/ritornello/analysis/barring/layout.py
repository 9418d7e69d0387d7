"""Writing down bar lines that were found, as meters, without moving anything that is heard."""

from itertools import pairwise

import numpy as np

from ritornello.analysis.beat.retime import retime
from ritornello.music.bars import EPSILON, Meter
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

LAG = 0.05
"""Quarters by which a player may be steadily behind the click, or ahead of it."""


def is_whole(number: float) -> bool:
    return abs(number - round(number)) < 1e-3


def with_bar_lines(piece: Piece, lines: Floats, meter: Meter, first: float) -> Piece:
    """The piece with bar lines at `lines`, and full bars before and after. `first` is a note's."""
    late = (lines[0] + 1 / 8) % (1 / 4) - 1 / 8
    if first < LAG or abs(late) < EPSILON:
        lines = lines - (late if abs(late) < LAG / 2 else 0)
        pickup = round(float(lines[0]), 9) % meter.quarters
        meters = [meter, meter._replace(start=pickup)] if pickup > EPSILON else [meter]
    else:
        # The opening silence is squeezed or stretched to bring the beats onto the grid.
        anchors = np.array([first, *(t.start for t in piece.tempos if t.start > first + EPSILON)])
        seconds = piece.quarters_to_seconds(anchors)
        piece = retime(piece, seconds, anchors - lines[0], meter, piece.tempos[-1].bpm)
        meters = list(piece.meters)
        lines = np.round(lines - first + piece.seconds_to_quarters(seconds[0]), 9)
    for start, end in pairwise(lines.tolist()):
        if not is_whole((end - start) / meter.quarters):
            denominator = meter.denominator
            while not is_whole((end - start) * denominator / 4):
                denominator *= 2
            odd = Meter(start, round((end - start) * denominator / 4), denominator)
            meters += [odd, meter._replace(start=end)]
    return piece.replace(meters=tuple({round(m.start, 6): m for m in meters}.values()))
