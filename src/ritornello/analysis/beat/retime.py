"""Laying a new tempo map under a piece without moving anything that is heard."""

import math

import numpy as np

from ritornello.music.bars import EPSILON, Meter
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece, Tempo
from ritornello.music.timing import warp_piece

_SLOWEST_BPM = 8.0  # a MIDI file cannot hold much under 4
_AT_ONCE_SECONDS = 0.03


def retime(piece: Piece, seconds: Floats, quarters: Floats, meter: Meter, bpm: float) -> Piece:
    """The piece with each of `seconds` at its place in `quarters`, counted from a downbeat.

    The silence before the first goes into the pickup, and `bpm` holds after the last.
    """
    origin = _origin(seconds[0], quarters[0], meter, bpm)
    times = np.append(0.0, seconds[int(origin == quarters[0]) :])
    places = np.append(origin, quarters[int(origin == quarters[0]) :]) - origin
    paces = np.append(60 * np.diff(places) / np.diff(times), bpm)
    changes = np.append(True, np.abs(np.diff(paces)) > 1e-9)
    pickup = -origin % meter.quarters
    has_pickup = EPSILON < pickup < meter.quarters - EPSILON
    tempos = tuple(map(Tempo, places[changes].tolist(), paces[changes].tolist(), strict=True))
    return with_tempos(piece, tempos).replace(
        meters=(meter, meter._replace(start=pickup)) if has_pickup else (meter,)
    )


def _origin(first_seconds: float, first_quarters: float, meter: Meter, bpm: float) -> float:
    """The place of time 0: about in tempo, but short of making a whole bar of silence."""
    if first_seconds < _AT_ONCE_SECONDS:
        return float(first_quarters)
    unit = 4 / meter.denominator
    latest = math.ceil(first_quarters / unit - EPSILON) - 1
    bar = math.floor(first_quarters / meter.quarters + EPSILON) * meter.numerator
    in_tempo = round((first_quarters - first_seconds * bpm / 60) / unit)
    # Silence that reaches back past the bar line is squeezed, so that an upbeat stays a pickup.
    earliest = bar + (in_tempo < bar) if latest >= bar else bar - meter.numerator + 1
    slowest = math.floor((first_quarters - first_seconds * _SLOWEST_BPM / 60) / unit)
    return min(max(in_tempo, earliest), latest, slowest) * unit


def with_tempos(piece: Piece, tempos: tuple[Tempo, ...]) -> Piece:
    """The same sounds at the same seconds, written under other tempos. Meters stay as they are."""
    clock = Piece(Notes(), tempos=tempos)

    def moved(quarters: Floats) -> Floats:
        return clock.seconds_to_quarters(piece.quarters_to_seconds(quarters))

    return warp_piece(piece, moved).replace(meters=piece.meters, tempos=tempos)
