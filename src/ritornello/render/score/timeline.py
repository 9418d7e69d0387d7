"""The bars as they stand on the page, in whole ticks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.music.bars import EPSILON, Meter
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

QUARTER = 1680
"""Ticks to the quarter note: 64ths, triplets, fives and sevens are all whole."""
_THIRTY_SECOND = QUARTER // 8


class Bar(NamedTuple):
    number: int
    start: int
    end: int
    downbeat: int  # before `start` in a pickup
    meter: Meter
    opens: bool = False  # a repeat
    closes: bool = False
    ending: int = 0  # 1 under a first-time bracket, 2 under a second

    @property
    def beat(self) -> int:
        """The stretch that one beam spans."""
        if self.meter.denominator <= 4:
            return QUARTER
        unit = 4 * QUARTER // self.meter.denominator
        return unit * (3 if self.meter.numerator % 3 == 0 else 2)

    @property
    def beats(self) -> list[int]:
        return [tick for tick in range(self.downbeat, self.end, self.beat) if tick >= self.start]

    @property
    def is_full(self) -> bool:
        return self.end - self.start == round(self.meter.quarters * QUARTER)


@dataclass(frozen=True, eq=False)
class Timeline:
    """`cells` cut the bars into quarter notes or less; each cell of a staff gets one grid."""

    bars: tuple[Bar, ...]
    lines: Ints
    cells: Ints
    _quarters: Floats

    @classmethod
    def of(cls, piece: Piece) -> Timeline:
        source, bars, tick = piece.bars, [], 0
        quarters = source.lines.copy()
        entry = min([*piece.notes.start[:1], *piece.drums.start[:1]], default=0.0)
        is_padded = len(source) > 2 and quarters[1] / 2 - 0.1 < entry < quarters[1] - 0.1
        has_pickup = source.has_pickup or (is_padded and not piece.origin.get("loop"))
        if has_pickup:
            quarters[0] = _pickup_start(entry, quarters[1], source.meters[0])
        cells = []
        for index, meter in enumerate(source.meters):
            length = _THIRTY_SECOND * round((quarters[index + 1] - quarters[index]) * 8)
            is_pickup = has_pickup and index == 0
            downbeat = tick + length - round(meter.quarters * QUARTER) if is_pickup else tick
            bars.append(Bar(index + source.first, tick, tick + length, downbeat, meter))
            cells += _cells(bars[-1])
            tick += length
        return cls(
            tuple(bar for bar in bars if bar.end > bar.start),
            np.array([*(bar.start for bar in bars), tick]),
            np.array([*cells, tick]),
            quarters,
        )

    def rebarred(self, bars: Sequence[Bar]) -> Timeline:
        """With other bars, such as those left by repeats. Only `bar_of` and the bars then hold."""
        return replace(self, bars=tuple(bars), lines=np.array([0, *(bar.end for bar in bars)]))

    @property
    def upbeat(self) -> int:
        """The length of the pickup, or 0."""
        return self.bars[0].end if self.bars[0].downbeat < 0 else 0

    @property
    def end(self) -> int:
        return int(self.lines[-1])

    def ticks(self, quarters: ArrayLike) -> Floats:
        """Times of the piece as times on the page, not yet rounded."""
        return np.asarray(np.interp(np.asarray(quarters), self._quarters, self.lines))

    def quarters(self, ticks: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(ticks), self.lines, self._quarters))

    def cell_of(self, ticks: ArrayLike) -> Ints:
        return np.asarray(np.searchsorted(self.cells[1:-1], np.asarray(ticks) + EPSILON))

    def bar_of(self, ticks: ArrayLike) -> Ints:
        return np.asarray(np.searchsorted(self._later_starts, np.asarray(ticks) + EPSILON))

    @cached_property
    def _later_starts(self) -> Ints:
        return np.array([bar.start for bar in self.bars[1:]], dtype=int)


def _pickup_start(entry: float, line: float, meter: Meter) -> float:
    """Where the written pickup begins: whole silent beats are left out, half a triplet is not."""
    before = max(line - entry, 0.0)
    if before < 0.1:
        return line
    if abs(line * 8 - round(line * 8)) < 0.01 and line - before < 0.1:
        return 0.0
    step = 0.25 if abs(before * 4 - round(before * 4)) < 0.3 else 1.0
    return line - min(step * float(np.ceil(before / step - 0.3)), meter.quarters)


def _cells(bar: Bar) -> list[int]:
    starts, tick = [], bar.start
    while tick < bar.end:
        size = max(min(QUARTER, 4 * QUARTER // bar.meter.denominator), _THIRTY_SECOND)
        while size > _THIRTY_SECOND and ((tick - bar.downbeat) % size or tick + size > bar.end):
            size //= 2
        starts.append(tick)
        tick += size
    return starts
