"""What is known of a file's downbeats before its notes are heard.

Files go wrong in few ways. A notation program leaves out the rest before an upbeat, which is nearly
always short. A sequencer's bars are right, or else are wrong beyond doubt. So each way of barring
has its price, in nats for each bar, which the network's evidence must outweigh.
"""

import numpy as np

from ritornello.analysis.barring.hearing import Heard
from ritornello.analysis.barring.layout import LAG
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

# Chosen on the train and valid splits. The head start of the declared bars:
MARGIN_BARE = 1.8  # in a file that begins with a note, and so may have an unpadded upbeat
MARGIN_PADDED = 10.0  # in one that shows no sign of that
MARGIN_VOUCHED = 100.0  # where its chord symbols stand on them
HALF_UPBEAT, LONG_UPBEAT = 1.2, 2.0  # against an upbeat of half a bar, and of more
FEW_BARS = 8  # a piece with fewer different bars needs as much evidence in all as one with these
_FEWEST_SYMBOLS = 4


def upbeat_prices(heard: Heard) -> Floats:
    """For each column of the table, whose number is the length of its upbeat."""
    past_half = 2 * np.arange(heard.width) - heard.width
    return np.select([past_half > 0, past_half == 0], [LONG_UPBEAT, HALF_UPBEAT])


def believing_prices(heard: Heard, piece: Piece, first: float) -> Floats:
    """The same, where the piece's own bar lines have a head start."""
    prices = upbeat_prices(heard)
    prices[heard.column(0)] = -_margin(heard, piece, first)
    return prices * max(FEW_BARS / _different_bars(piece), 1)


def _margin(heard: Heard, piece: Piece, first: float) -> float:
    columns = [heard.column(symbol.start) for symbol in piece.chord_symbols[1:]]
    changes = np.bincount(np.array(columns, int), minlength=heard.width)
    if changes[heard.column(0)] >= max(changes.max(), _FEWEST_SYMBOLS):
        return MARGIN_VOUCHED
    # Equal notes have no rhythm from which to tell an upbeat.
    is_even = len(np.unique(np.diff(piece.notes.start).round(2))) == 1
    return MARGIN_PADDED if first >= LAG or len(piece.drums) or is_even else MARGIN_BARE


def _different_bars(piece: Piece) -> int:
    """A bar that comes again is no new evidence."""
    notes, bars = piece.notes, piece.bars
    marks = notes.pitch * np.sqrt(np.round(4 * bars.position(notes.start)).clip(0) + 2)
    return len(np.unique(np.bincount(bars.index(notes.start), marks)))
