"""Choosing the meter and the downbeats of notes that keep to a click.

The declared bars stand unless the network clearly prefers others.
"""

import numpy as np

from ritornello.analysis.barring.hearing import COMMON_TIME, TWO_FOUR, Heard
from ritornello.analysis.barring.layout import LAG, is_whole, with_bar_lines
from ritornello.analysis.barring.priors import believing_prices, upbeat_prices
from ritornello.music.bars import Meter
from ritornello.music.piece import Piece

FEWEST_BARS, FEWEST_NOTES = 3.5, 12
_FEWEST_BARS_TO_PAIR = 16
ODD_BAR, ODD_BAR_UNMETERED = 200.0, 10.0  # nats for a bar of odd length


def on_downbeats(piece: Piece, offset: float, told: Meter | None) -> Piece:
    """The piece under its true bars; the same object if those are the declared ones.

    Its notes keep to a grid `offset` quarters after the file's. A meter that is `told` is certain.
    """
    lasting = np.diff([*(meter.start for meter in piece.meters), piece.bars.lines[-1]])
    declared = piece.meters[int(lasting.argmax())]._replace(start=0.0)
    told = told and told._replace(start=0.0)
    first = float(min([*piece.notes.start[:1], *piece.drums.start[:1]], default=0))
    # Nobody chose the meter of a file with one beat to the bar, or with notes off its grid.
    is_unmetered = declared.numerator == 1 or (abs(offset) > LAG and first >= LAG)
    is_default = declared == COMMON_TIME or (is_unmetered and declared.numerator < 3)
    is_overruled = told not in (None, declared)
    is_believed = not (is_unmetered or is_overruled)
    if is_believed and len(piece.meters) > 1:
        return _with_upbeat_before_change(piece, first, offset)
    meter = told or (COMMON_TIME if is_default else declared)
    if _is_too_short(piece, meter, piece.end - first):
        return piece if is_believed or piece.meters == (meter,) else piece.replace(meters=(meter,))
    heard = Heard.of(piece, meter, first, offset, piece.end)
    if meter == TWO_FOUR and not told and len(piece.bars) >= _FEWEST_BARS_TO_PAIR:
        paired = Heard.of(piece, COMMON_TIME, first, offset, piece.end)
        if paired.is_plainly_in_four:
            heard, is_believed = paired, False
    if is_default and not told and (likelier := heard.likelier_meter()):
        heard, is_believed = Heard.of(piece, likelier, first, offset, piece.end), False
    prices = believing_prices(heard, piece, first) if is_believed else upbeat_prices(heard)
    if is_unmetered:
        # After an odd bar the column says nothing of the upbeat, so it is paid for only twice.
        prices *= 2 / len(heard.table())
    lines = heard.lines(ODD_BAR_UNMETERED if is_unmetered else ODD_BAR, prices)
    lines += heard.lateness(piece.notes.start, lines)
    is_declared = np.abs((lines + LAG) % heard.meter.quarters - LAG).max() < LAG
    if is_declared and piece.meters == (heard.meter,):
        return piece
    return with_bar_lines(piece, lines, heard.meter, first)


def _is_too_short(piece: Piece, meter: Meter, quarters: float) -> bool:
    return len(piece.notes) < FEWEST_NOTES or quarters < FEWEST_BARS * meter.quarters


def _with_upbeat_before_change(piece: Piece, first: float, offset: float) -> Piece:
    """Changes of meter are believed. One in mid-bar gives away an unpadded upbeat's length."""
    meter, change = piece.meters[0], piece.meters[1].start
    if is_whole(change / meter.quarters) or _is_too_short(piece, meter, change - first):
        return piece
    heard, upbeat = Heard.of(piece, meter, first, offset, change), change % meter.quarters
    odds = heard.table().mean(axis=0)
    if odds[heard.column(upbeat)] <= odds[heard.column(0)]:
        return piece
    return piece.replace(meters=(meter, meter._replace(start=upbeat), *piece.meters[1:]))
