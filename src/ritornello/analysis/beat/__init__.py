"""Noticing playing with no click, and finding its beat."""

import numpy as np

from ritornello.analysis.beat.click import has_no_click
from ritornello.analysis.beat.network import LOG_PERIODS, hear
from ritornello.analysis.beat.onsets import Onsets
from ritornello.analysis.beat.retime import retime
from ritornello.analysis.beat.steady import steadied
from ritornello.analysis.beat.subdivide import subdivide
from ritornello.analysis.beat.tracking import beats_per_bar, likely_meters, track, usual_period
from ritornello.errors import RitornelloError
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

__all__ = ["has_no_click", "on_beat"]

LONGEST_HOURS = 3
_SLOWEST_HINT, _FASTEST_HINT = 10, 500
_HINT_SPREAD = 0.25  # in the log of the tempo
_LONGEST_GAP_SECONDS = 6.0
_CLOSING_BEATS = 16


def on_beat(piece: Piece, *, tempo: float | None = None, meter: Meter | str | None = None) -> Piece:
    """The same notes at the same seconds, under the tempos, meter and pickup they were played in.

    A piece that keeps to its own grid is returned as it is. `tempo`, in quarter notes a minute,
    is roughly how fast it was played.
    """
    if not has_no_click(piece):
        return piece
    if tempo is not None and not _SLOWEST_HINT <= tempo <= _FASTEST_HINT:
        raise RitornelloError(
            f"A tempo of {tempo:g} is no help in finding the beat. "
            f"Give one from {_SLOWEST_HINT} to {_FASTEST_HINT} quarter notes a minute."
        )
    notes = piece.notes + piece.drums
    start, end = piece.quarters_to_seconds([notes.start, notes.end])
    onsets = Onsets.of(start, end, notes.pitch, notes.velocity)
    # Nobody counts through a long silence, and tracking one would cost as much as tracking music.
    gaps = np.minimum(np.diff(onsets.seconds), _LONGEST_GAP_SECONDS)
    if gaps.sum() > LONGEST_HOURS * 3600:
        raise RitornelloError(
            f"This is over {LONGEST_HOURS} hours of playing with no click. "
            "Cut the recording into its pieces."
        )
    closed_up = np.append(0, np.cumsum(gaps))
    given = Meter.parse(meter) if isinstance(meter, str) else meter
    return _fitted(piece, onsets, closed_up, tempo, given and given._replace(start=0.0))


def _fitted(
    piece: Piece, onsets: Onsets, seconds: Floats, tempo: float | None, meter: Meter | None
) -> Piece:
    # The first hearing settles on one level of beat, and the second keeps to it throughout.
    first = hear(onsets._replace(seconds=seconds), None, meter)
    meters = [(meter, 0.0)] if meter else likely_meters(first)
    period = usual_period(first)
    if tempo is not None:
        meters = [choice for choice in meters if choice[0].beat == meters[0][0].beat]
        period = 60 * meters[0][0].beat / tempo
    # A beat outside the tracker's range is tracked in slow motion, or sped up.
    stretch = float(np.clip(period, 0.3, 1.6)) / period
    hearing = hear(onsets._replace(seconds=seconds * stretch), period * stretch, meter)
    if tempo is not None:
        away = (LOG_PERIODS - np.log(period * stretch)) / _HINT_SPREAD
        hearing = hearing._replace(period=hearing.period - 0.5 * away**2)
    elif meter is None:
        meters = likely_meters(hearing)
    pulse = track(seconds * stretch, hearing, meters)
    steady = steadied(seconds * stretch, hearing, pulse)
    beats, first_place, meter = steady or pulse
    beats = beats / stretch
    periods = np.diff(beats)
    bpm = 60 * meter.beat / float(np.median(periods[-_CLOSING_BEATS:]))
    left_out = onsets.seconds - onsets.seconds[0] - seconds
    if steady and left_out[-1] < 1e-3:
        times, places = beats + onsets.seconds[0], np.arange(len(beats), dtype=float)
        times, places = _from_time_zero(times, places, float(onsets.seconds[0]))
    else:
        places = subdivide(seconds, hearing, beats, meter)
        silent_bars = np.round(left_out * bpm / 60 / meter.quarters)
        times, places = _anchors(onsets, places + silent_bars * beats_per_bar(meter))
    return retime(piece, times, (places + first_place) * meter.beat, meter, bpm)


def _from_time_zero(times: Floats, places: Floats, first_onset: float) -> tuple[Floats, Floats]:
    """Steady beats, begun at the subdivision of the first onset, as earlier ones may not exist."""
    place = round(24 * (first_onset - times[0]) / (times[1] - times[0])) / 24
    later = places > place
    time = times[0] + place * (times[1] - times[0])
    return np.append(max(time, 0), times[later]), np.append(place, places[later])


def _anchors(onsets: Onsets, places: Floats) -> tuple[Floats, Floats]:
    """One time for each place: that of its weightiest onset, not of an ornament to it."""
    order = np.lexsort((-onsets.size * np.sqrt(onsets.longest), places))
    distinct, first = np.unique(places[order], return_index=True)
    return onsets.seconds[order[first]], distinct
