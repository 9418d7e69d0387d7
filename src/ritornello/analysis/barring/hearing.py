"""From what the network hears at each step to a meter and bar lines.

Laid out a bar to a row, each column of the steps' log odds is one way of barring the piece.
Viterbi's algorithm picks a column for each row; to change column is to make a bar of odd length.
"""

from dataclasses import dataclass

import numpy as np

from ritornello.analysis.barring.features import describe
from ritornello.analysis.barring.network import METERS, Accents, hear, kind_of, step_of
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Piece

COMMON_TIME, TWO_FOUR = Meter(), Meter(0, 2, 4)
MOST_STEPS = 40_000  # after these, the bars go on as they were
_IN_THREES = [meter for meter in METERS if meter.numerator % 3 == 0 and str(meter) != "6/4"]

# Nats, chosen on the valid split.
MARGIN_METER = 0.5
MARGIN_DOUBLED = 5.5  # for 4/4 in place of 2/4, which is often just a way of writing
OFF_BEAT = 8  # times the price, for an odd bar that is no whole number of beats


@dataclass(frozen=True)
class Heard:
    accents: Accents
    meter: Meter
    times: Floats  # of the steps, in quarters

    @classmethod
    def of(cls, piece: Piece, meter: Meter, first: float, offset: float, end: float) -> Heard:
        """The piece from its `first` note to `end`, on a grid `offset` after the file's."""
        step = step_of(meter)
        # A coarse grid is laid where most notes are, which an upbeat can put off the file's own.
        fine = np.round((piece.notes.start - offset) * 4).astype(int) % max(round(step * 4), 1)
        offset += np.bincount(fine, piece.notes.length).argmax() / 4
        origin = round((first - offset) / step) * step + offset
        count = min(int((end - origin) / step) + 1, MOST_STEPS)
        accents = hear(describe(piece.notes, piece.drums, origin, step, count), meter)
        return cls(accents, meter._replace(start=0.0), origin + step * np.arange(count))

    @property
    def width(self) -> int:
        """The steps in a bar."""
        return round(self.meter.quarters / step_of(self.meter))

    def fit(self, meter: Meter) -> float:
        """The log of the share of the piece that is heard in this meter."""
        return float(np.log(np.exp(self.accents.meter[:, kind_of(meter)]).mean() + 1e-9))

    def likelier_meter(self) -> Meter | None:
        """A triple or compound meter that fits better than common time."""
        duple = np.logaddexp(self.fit(COMMON_TIME), self.fit(TWO_FOUR))
        best = max(_IN_THREES, key=self.fit)
        return best if self.fit(best) - duple > MARGIN_METER else None

    @property
    def is_plainly_in_four(self) -> bool:
        return self.fit(COMMON_TIME) - self.fit(TWO_FOUR) > MARGIN_DOUBLED

    def table(self) -> Floats:
        """[bars, width] of log odds. Column 0 is that of the first step."""
        odds = self.accents.downbeat
        return np.pad(odds, (0, -len(odds) % self.width), constant_values=-4).reshape(
            -1, self.width
        )

    def column(self, time: float) -> int:
        return round(float(time - self.times[0]) / step_of(self.meter)) % self.width

    def lines(self, odd_bar: float, prices: Floats) -> Floats:
        """The downbeats, given the price of an odd bar, and that of each column in each bar."""
        table, step, width = self.table() - prices, step_of(self.meter), self.width
        beat = round(self.meter.beat / step)
        apart = np.subtract.outer(np.arange(width), np.arange(width))
        columns = cheapest_path(-table, odd_bar * np.where(apart % beat, OFF_BEAT, 1))
        steps = np.arange(len(table)) * width + columns
        # A bar too long by over a beat is a full bar and a short one, in the likelier order.
        long = np.flatnonzero(np.diff(steps) > width + beat)
        splits = np.stack([steps[long] + width, steps[long + 1] - width])
        splits = splits[table.ravel()[splits].argmax(axis=0), np.arange(len(long))]
        lines: Floats = self.times[0] + np.union1d(steps, splits) * step
        return lines

    def lateness(self, starts: Floats, lines: Floats) -> float:
        """How far after `lines` the notes on them lie: swing can leave the grid a little out."""
        reach = min(step_of(self.meter) / 2, 0.125)
        away = starts - lines[np.searchsorted(lines, starts + reach).clip(1) - 1]
        near = away[np.abs(away) < reach]
        return float(np.quantile(near, 0.5, method="lower")) if len(near) else 0.0
