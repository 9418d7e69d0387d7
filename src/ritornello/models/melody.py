"""Picking the melody that is to be harmonized."""

import warnings

import numpy as np

from ritornello.analysis.barring import in_true_bars, in_true_bars_aloud
from ritornello.corpus import select_tracks
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.music import parts
from ritornello.music.instruments import CHOIR, Seat, parse_parts
from ritornello.music.notes import RIGHT, Notes
from ritornello.music.piece import Piece
from ritornello.music.pitches import pitch_name
from ritornello.options import BeatHints, Harmonizing

MOST_CHORDS = 0.1  # the share of a melody's notes that may be struck with another
_TOGETHER_SECONDS = 0.03
_SINGERS_LEEWAY = 3  # semitones: hymn tunes dip to the A below middle C


def melody_of(piece: Piece, options: Harmonizing) -> tuple[Piece, BeatHints]:
    """The chosen tracks, or their top line, and the hints at its beat that are still to be used."""
    part = _picked(piece, options)
    left_out = len(piece.notes) + len(piece.drums) - len(part.notes) - len(part.drums)
    if not left_out:
        return part, options
    message = f"Only the melody is kept; the other {left_out:,} notes are left out."
    warnings.warn(message, RitornelloWarning, stacklevel=3)
    # All the parts together show the bar lines far better than the melody will alone.
    barred = in_true_bars_aloud(piece, tempo=options.get("tempo"), meter=options.get("meter"))
    return _picked(barred, options).replace(true_bars=True), options if barred is piece else {}


def seats_under(melody: Piece, parts: str) -> tuple[Seat, ...]:
    """Who is to accompany.

    In a choir the melody is the highest voice, so it must suit that voice.
    """
    seats = parse_parts(parts)
    if sum(seat.instrument.name in [v.name for v in CHOIR] for seat in seats) < 3:
        return parse_parts(parts, accompanying=True)
    name, voice, _ = seats[0]
    low, high = int(melody.notes.pitch.min()), int(melody.notes.pitch.max())
    if low < voice.low - _SINGERS_LEEWAY or high > voice.high + _SINGERS_LEEWAY - 1:
        shift = round(voice.middle - (low + high) / 2)
        raise RitornelloError(
            f"This melody runs from {pitch_name(low)} to {pitch_name(high)}, "
            f"but a {name.lower()} sings "
            f"from {pitch_name(voice.low)} to {pitch_name(voice.high)}. Transpose it by about "
            f"{shift:+} semitones, or choose other parts."
        )
    return seats[1:]


def _picked(piece: Piece, options: Harmonizing) -> Piece:
    tracks = options.get("tracks")
    part = piece if tracks is None else select_tracks(piece, tracks)
    notes = part.notes
    together = np.diff(part.quarters_to_seconds(notes.start)) < _TOGETHER_SECONDS
    chords = together & (np.diff(notes.pitch) != 0)
    part.check_pitched()
    pitched = [found for found in part.parts if found.role != "drums"]
    is_fiddled = len(pitched) == 1 and pitched[0].is_line  # double stops are no chords
    if is_fiddled or chords.sum() <= MOST_CHORDS * len(notes):
        return part
    if not options.get("top_line"):
        barred = in_true_bars(part)
        bar = int(barred.bars.index(barred.notes.start[chords.argmax()])) + barred.bars.first
        raise RitornelloError(
            f"This piece has chords (the first in bar {bar}), but harmonize needs a melody. "
            "Pick it with --tracks or --top-line, or keep everything and use add."
        )
    tune = parts.find_parts(notes, Notes(), part.tracks)[0].notes
    tune = tune[parts.top_line(tune)]
    ends = np.minimum(tune.end, np.append(tune.start[1:], np.inf))
    return part.replace(notes=tune.replace(end=ends, hand=RIGHT), pedals=(), drums=Notes())
