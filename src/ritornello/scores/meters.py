"""The meters whose bar lines are those of the measures as they are played."""

from collections import Counter
from collections.abc import Sequence

from ritornello.music.bars import EPSILON, Meter
from ritornello.scores.written import Measure, Signature, to_signature

_LONGEST_FREE_BAR = 16


def measures_to_meters(measures: Sequence[Measure], starts: Sequence[float]) -> tuple[Meter, ...]:
    """A short first bar is a pickup. Any other bar of the wrong length gets a meter that fits."""
    free = Counter(round(measure.length, 6) for measure in measures if not measure.signature)
    usual = max(free, key=lambda length: free[length] * length, default=0)
    unstated = (usual <= _LONGEST_FREE_BAR and to_signature(usual, 4)) or (4, 4)
    bars = _join_split_bars(measures, starts, usual)
    meters: list[Meter] = []
    for index, (start, length, signature) in enumerate(bars):
        meter = Meter(start, *(signature or unstated))
        count = length / meter.quarters
        is_last = index == len(bars) - 1
        is_whole = count > 0.5 and abs(count - round(count)) < EPSILON
        if not (is_whole or (count < 1 and (index == 0 or is_last)) or count > 2):
            meter = Meter(start, *(to_signature(count * meter[1], meter[2]) or meter[1:]))
        if meters and meters[-1][1:] == meter[1:]:
            since = (start - meters[-1].start) / meter.quarters
            if abs(since - round(since)) < EPSILON:
                continue
        meters.append(meter)
    return tuple(meters)


def _join_split_bars(
    measures: Sequence[Measure], starts: Sequence[float], usual: float
) -> list[tuple[float, float, Signature | None]]:
    """A repeat sign or a double bar inside a bar makes two measures of it."""
    bars: list[tuple[float, float, Signature | None]] = []
    for measure, start in zip(measures, starts, strict=False):
        if bars:
            began, length, signature = bars[-1]
            together = length + measure.length
            completes = abs(together - usual) < EPSILON and length != measure.length
            fits = together < measure.full + EPSILON if signature else completes
            if signature == measure.signature and fits:
                bars[-1] = began, together, signature
                continue
        if measure.length > EPSILON:
            bars.append((start, measure.length, measure.signature))
    return bars
