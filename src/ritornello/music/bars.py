"""Meters and the bars they make."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.errors import RitornelloError
from ritornello.music.notes import Floats, Ints

EPSILON = 1e-6
"""Times closer than this many quarter notes are the same time."""


class Meter(NamedTuple):
    """A time signature, in force from `start`, where a new bar begins."""

    start: float = 0.0
    numerator: int = 4
    denominator: int = 4

    @classmethod
    def parse(cls, text: str) -> Meter:
        found = re.fullmatch(r"([1-9]\d?) */ *(1|2|4|8|16)", text.strip())
        meter = cls(0.0, int(found[1]), int(found[2])) if found else None
        if meter is None or not 0.75 <= meter.quarters <= 16:
            raise RitornelloError(
                f'"{text}" is no usable meter. Write one like 3/4 or 6/8, from 3/16 to 16/4 long.'
            )
        return meter

    @property
    def quarters(self) -> float:
        """The length of a full bar."""
        return 4 * self.numerator / self.denominator

    @property
    def beat(self) -> float:
        """The length of the felt beat: dotted in 6/8, 9/8, 12/8 and their like."""
        compound = self.numerator % 3 == 0 and self.numerator > 3
        return 4 / self.denominator * (3 if compound else 1)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


@dataclass(frozen=True, eq=False)
class Bars:
    """Bar `i` runs from `lines[i]` to `lines[i + 1]` under `meters[i]`.

    A pickup is a first meter that lasts one bar and is shorter than the next. It is index 0 and
    bar number 0, and has the meter of the bar that follows it. Otherwise index 0 is bar 1.
    """

    lines: Floats
    meters: tuple[Meter, ...]
    has_pickup: bool

    @classmethod
    def covering(cls, meters: Sequence[Meter], end: float) -> Bars:
        """The bars from time 0 that reach `end`; always at least one."""
        end = max(end, 2 * EPSILON)
        has_pickup = (
            len(meters) > 1
            and meters[1].start <= meters[0].quarters + EPSILON
            and meters[1].start < meters[1].quarters - EPSILON
        )
        lines, of_bar = [0.0], []
        for meter, following in pairwise([*meters, Meter(math.inf)]):
            count = math.ceil((min(following.start, end) - meter.start - EPSILON) / meter.quarters)
            lines += [
                min(meter.start + meter.quarters * (bar + 1), following.start)
                for bar in range(count)
            ]
            of_bar += [meter] * count
        if has_pickup:
            of_bar[0] = meters[1]
        return cls(np.array(lines), tuple(of_bar), has_pickup)

    def __len__(self) -> int:
        return len(self.meters)

    @property
    def first(self) -> int:
        """The number of the bar with index 0."""
        return 1 - self.has_pickup

    @property
    def count(self) -> int:
        """The number of the last bar: a pickup is not counted."""
        return len(self) - self.has_pickup

    @property
    def downbeats(self) -> Floats:
        """Where each bar's first beat falls; for a pickup, that is before time 0."""
        downbeats = self.lines[:-1].copy()
        if self.has_pickup:
            downbeats[0] = self.lines[1] - self.meters[0].quarters
        return downbeats

    def index(self, times: ArrayLike) -> Ints:
        """The index of the bar that holds each time."""
        found = np.searchsorted(self.lines, np.asarray(times) + EPSILON, side="right") - 1
        index: Ints = np.clip(found, 0, len(self) - 1)
        return index

    def position(self, times: ArrayLike) -> Floats:
        """Quarter notes from the downbeat to each time."""
        position: Floats = np.asarray(times, dtype=float) - self.downbeats[self.index(times)]
        return position

    def span(self, from_bar: int, to_bar: int) -> tuple[float, float]:
        """The start and end of these bar numbers, inclusive."""
        first = self.first
        if not first <= from_bar <= to_bar <= self.count:
            raise RitornelloError(
                f"Bars {from_bar} to {to_bar} are not a passage of this piece. "
                f"Choose bars from {first} to {self.count}, the earlier one first."
            )
        return float(self.lines[from_bar - first]), float(self.lines[to_bar - first + 1])
