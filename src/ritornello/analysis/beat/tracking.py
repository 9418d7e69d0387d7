"""The likeliest run of beats through what the network heard.

Time is cut into frames. A state is a beat: its frame, its length and its place in the bar. A beat
scores for the phase and period that it gives each onset inside it, and pays for differing in
length from the beat before. Viterbi's algorithm finds the best run for each likely meter.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.analysis.beat.network import LOG_PERIODS, METERS, PHASES, Hearing
from ritornello.analysis.beat.onsets import soft_bins
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats, Ints

FRAME_SECONDS = 0.02
_PERIODS = np.arange(12, 101)  # in frames
_LOGS = np.log(_PERIODS).astype(np.float32)

# Nats, chosen on humanised pieces of the valid split.
STIFFNESS = 30.0  # for each unit of change in the log of the period
JUMP = 15.0  # the most that a change costs: a fermata, a new section
PERIOD_WEIGHT = 0.7
DOWNBEAT_WEIGHT = 1.5
METER_WEIGHT = 0.12
SILENT_BEAT = 1.0
SILENT_DOWNBEAT = 0.5


class Pulse(NamedTuple):
    """Beats from the last one not after the first onset, to the first one after the last."""

    seconds: Floats
    first_place: int  # of the first beat in its bar; 0 is the downbeat
    meter: Meter


def beats_per_bar(meter: Meter) -> int:
    return round(meter.quarters / meter.beat)


def likely_meters(hearing: Hearing) -> list[tuple[Meter, float]]:
    """The two meters that the network favours, each with its score."""
    shares = np.exp(hearing.meter).mean(axis=0)
    scores = METER_WEIGHT * len(hearing.meter) * np.log(shares + 1e-6)
    return [(METERS[index], float(scores[index])) for index in np.argsort(-shares)[:2]]


def usual_period(hearing: Hearing) -> float:
    """The length of beat, in seconds, that most onsets were heard in."""
    shares = np.exp(hearing.period).mean(axis=0)
    peak = np.convolve(shares, [0.5, 1, 1, 1, 0.5], "same").argmax()
    near = slice(max(peak - 2, 0), peak + 3)
    return float(np.exp(np.average(LOG_PERIODS[near], weights=shares[near])))


def track(seconds: Floats, hearing: Hearing, meters: Sequence[tuple[Meter, float]]) -> Pulse:
    """The best pulse in any of `meters`."""
    frames = np.round((seconds - seconds[0]) / FRAME_SECONDS).astype(int) + _PERIODS[-1]
    beat_scores, downbeat_scores = _beat_scores(frames, hearing), _downbeat_scores(frames, hearing)
    found = []
    for meter, prior in meters:
        best = _forward(beat_scores, downbeat_scores, beats_per_bar(meter))
        score, beats, place = _backward(best, frames[-1])
        times = (beats - _PERIODS[-1]) * FRAME_SECONDS + seconds[0]
        found.append((score + prior, Pulse(times, place, meter)))
    return max(found, key=lambda scored: scored[0])[1]


def _beat_scores(frames: Ints, hearing: Hearing) -> Floats:
    """[frames, periods]: what a beat that starts there and lasts that long explains."""
    before = np.arange(_PERIODS[-1])[::-1, None]  # frames from the beat to an onset
    inside = before < _PERIODS
    phase_of = np.where(inside, np.round(before / _PERIODS * PHASES).astype(int) % PHASES, 0)
    shares = soft_bins(np.log(_PERIODS * FRAME_SECONDS), LOG_PERIODS)
    periods = PERIOD_WEIGHT * hearing.period @ shares.T
    scores = np.full((frames[-1] + 1, len(_PERIODS)), -SILENT_BEAT, dtype=np.float32)
    scores[np.unique(np.clip(frames[:, None] + [-1, 0, 1], 0, frames[-1]))] = 0
    for frame, phase, period in zip(frames, hearing.phase, periods, strict=True):
        scores[frame + 1 - len(before) : frame + 1] += (phase[phase_of] + period) * inside
    return scores


def _downbeat_scores(frames: Ints, hearing: Hearing) -> Floats:
    """[frames, 2]: what a beat there gains as a weak beat, and as a downbeat."""
    scores = np.tile(np.array([0, -SILENT_DOWNBEAT], dtype=np.float32), (frames[-1] + 3, 1))
    heard = DOWNBEAT_WEIGHT * (hearing.downbeat[:, 1] - hearing.downbeat[:, 0])
    for away in (-2, 2, -1, 1, 0):
        scores[frames + away, 1] = heard
    return scores


def _forward(beat_scores: Floats, downbeat_scores: Floats, count: int) -> Floats:
    """[frames, periods, places]: the score of the best run that ends with each beat."""
    opening, block = _PERIODS[-1] + 1, _PERIODS[0]
    is_downbeat = (np.arange(count) == 0).astype(int)
    best = beat_scores[:, :, None] + downbeat_scores[: len(beat_scores), None, is_downbeat]
    best[:opening][np.arange(opening)[:, None] + _PERIODS < opening] = -np.inf
    slope, each = STIFFNESS * _LOGS[:, None], np.arange(len(_PERIODS))
    previous = np.arange(count) - 1
    # No beat is shorter than a block, so the frames of one block do not depend on each other.
    for first in range(opening, len(best), block):
        here = np.arange(first, min(first + block, len(best)))
        arrived = best[here[:, None] - _PERIODS, each][:, :, previous]
        from_shorter = np.maximum.accumulate(arrived + slope, axis=1) - slope
        from_longer = np.maximum.accumulate((arrived - slope)[:, ::-1], axis=1)[:, ::-1] + slope
        jumped = arrived.max(axis=1, keepdims=True) - JUMP
        best[first : first + block] += np.maximum(np.maximum(from_shorter, from_longer), jumped)
    return best


def _backward(best: Floats, last_onset: int) -> tuple[float, Ints, int]:
    """The best run's score, its beats in frames, and the place of the first in its bar."""
    closing = np.arange(last_onset + 1 - _PERIODS[-1], last_onset + 1)
    reaches_end = closing[:, None] + _PERIODS > last_onset
    endings = np.where(reaches_end[:, :, None], best[closing], -np.inf)
    row, period, place = np.unravel_index(endings.argmax(), endings.shape)
    beats, each = [closing[row] + _PERIODS[period], closing[row]], np.arange(len(_PERIODS))
    while beats[-1] > _PERIODS[-1]:
        place = (place - 1) % best.shape[2]
        cost = np.minimum(STIFFNESS * np.abs(_LOGS - _LOGS[period]), JUMP)
        period = np.argmax(best[beats[-1] - _PERIODS, each, place] - cost)
        beats.append(beats[-1] - _PERIODS[period])
    return float(endings.max()), np.array(beats[::-1]), int(place)
