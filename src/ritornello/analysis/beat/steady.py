"""Playing at one tempo throughout: a file that was exact, and was saved at the wrong speed."""

import numpy as np

from ritornello.analysis.beat.network import PHASES, Hearing
from ritornello.analysis.beat.tracking import DOWNBEAT_WEIGHT, Pulse, beats_per_bar
from ritornello.music.notes import Floats

_SAMPLES_PER_SECOND = 200
_FEWEST_ONSETS = 24
_COHERENCE = 0.6
_DIVISIONS = np.array([1, 2, 3, 4, 6, 8, 12])
_TOLERANCE = 0.04  # between the tracked beat and a whole number of ticks


def steadied(seconds: Floats, hearing: Hearing, pulse: Pulse) -> Pulse | None:
    """`pulse` at one exact tempo, if the onsets keep to one division of its beat all through."""
    if len(seconds) < _FEWEST_ONSETS:
        return None
    beat = float(np.median(np.diff(pulse.seconds)))
    since = seconds - seconds[0]
    train = np.bincount(np.round(since * _SAMPLES_PER_SECOND).astype(int))
    size = 1 << (4 * len(train)).bit_length()
    coherence = np.abs(np.fft.rfft(train, size)) / len(seconds)
    per_beat = np.fft.rfftfreq(size, 1 / _SAMPLES_PER_SECOND) * beat
    peak, division = 0, 0
    for candidate in _DIVISIONS:
        near = np.flatnonzero(np.abs(per_beat / candidate - 1) < _TOLERANCE)
        if near.size and coherence[near].max() > max(_COHERENCE, coherence[peak] * bool(peak)):
            peak, division = near[coherence[near].argmax()], candidate
    if not division:
        return None
    tick, origin = _fit_ticks(since, beat / per_beat[peak])
    # Which tick of the bar is the downbeat?
    ticks, count = (since - origin) / tick, beats_per_bar(pulse.meter)
    beats = (ticks - np.arange(division * count)[:, None]) / division  # [choices, onsets]
    phase = np.round(beats * PHASES).astype(int)
    scores = hearing.phase[np.arange(len(ticks)), phase % PHASES].sum(axis=1)
    on_downbeat = np.abs((beats + 0.5) % count - 0.5) < 0.08
    scores += DOWNBEAT_WEIGHT * on_downbeat @ (hearing.downbeat[:, 1] - hearing.downbeat[:, 0])
    choice = int(scores.argmax())
    numbers = np.arange(np.floor(beats[choice, 0] + 0.08), np.floor(beats[choice, -1] + 0.08) + 2)
    times = seconds[0] + origin + (numbers * division + choice) * tick
    return Pulse(times, int(numbers[0] % count), pulse.meter)


def _fit_ticks(seconds: Floats, tick: float) -> tuple[float, float]:
    """Refine a tick's length, and find when tick 0 falls, from the onsets close to a tick."""
    origin = np.angle(np.exp(2j * np.pi * seconds / tick).mean()) / (2 * np.pi) * tick
    for _ in range(3):
        ticks = (seconds - origin) / tick
        error = np.abs(ticks - np.round(ticks))
        close = error <= np.quantile(error, 0.6)
        tick, origin = np.polyfit(np.round(ticks[close]), seconds[close], 1)
    return tick, float(origin)
