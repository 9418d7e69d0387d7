"""Whether a tune is one line, and whether its sections come to rest."""

import numpy as np

from ritornello.music.notes import Bools, Notes
from ritornello.music.parts import top_line
from ritornello.music.parts.strand import TOGETHER_QUARTERS, Strand
from ritornello.music.piece import Piece

SECTION_BARS = 8
_UPBEAT = 0.6  # of a bar: a tune that begins this far ahead of a bar line leads to it
_LONG = 1.75  # times the tune's usual note, so a quarter among eighths but no dotted eighth


def tune_of(piece: Piece) -> Notes:
    lead = piece.parts[0].notes
    return lead[top_line(lead)]


def is_single_line(piece: Piece) -> bool:
    """Whether one part plays, and never two notes at once."""
    if len(piece.parts) != 1 or not len(piece.notes):
        return False
    return Strand("", piece.parts[0].instrument, piece.notes).thick == 0


def sections_at_rest(piece: Piece) -> Bools:
    """For each eight bars but the last, whether bar 8 settles on a long note of the tonic chord.

    That is the bar's last long note. Only short ones, the next section's upbeat, may follow it.
    """
    if len(piece.notes) < 2:
        return np.zeros(0, dtype=bool)
    tune, bars = tune_of(piece), piece.bars
    lasting = np.diff(tune.start, append=tune.end[-1])
    is_long = lasting >= _LONG * np.median(lasting)
    bar = bars.index(tune.start + TOGETHER_QUARTERS)
    closing = dict(zip(bar[is_long].tolist(), (tune.pitch[is_long] % 12).tolist(), strict=True))
    opening = piece.notes.start[0] + _UPBEAT * bars.meters[0].quarters
    first = max(int(bars.index(opening)), bars.has_pickup)
    last_bars = range(first + SECTION_BARS - 1, len(bars) - SECTION_BARS // 2, SECTION_BARS)
    return np.array([closing.get(last) in piece.key.triad for last in last_bars], dtype=bool)
