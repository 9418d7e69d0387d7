"""Choosing the meter and the downbeats of notes that keep to a click.

The network gives each step of the grid its log odds of being a downbeat. Laid out a bar to a row,
each column is one way of barring the piece. Viterbi's algorithm picks a column for each row; to
change column is to make a bar of odd length. The declared bars win unless they are clearly beaten.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ritornello.analysis.barring.features import describe
from ritornello.analysis.barring.network import METERS, Accents, hear, kind_of, step_of
from ritornello.analysis.beat.retime import retime
from ritornello.music.bars import EPSILON, Meter
from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Piece

FEWEST_BARS, FEWEST_NOTES = 3.5, 12
MOST_STEPS = 40_000  # after these, the bars go on as they were
LAG = 0.05  # quarters by which a player may be steadily behind the click, or ahead of it
COMMON_TIME = METERS[0]

# Nats, chosen on the valid split. A margin is for each bar.
MARGIN_BARE = 1.0  # to find an upbeat in a file that begins with a note
MARGIN_PADDED = 6.0  # to move the bars of one that begins with a rest, as if it knew its upbeat
MARGIN_METER = 2.5
ODD_BAR_UNMETERED, ODD_BAR = 10.0, 120.0
FEW_BARS = 8


def on_downbeats(piece: Piece, offset: float, told: Meter | None) -> Piece:
    """The piece under its true bars; the same object if those are the declared ones."""
    bars, starts = piece.bars, np.sort(np.append(piece.notes.start, piece.drums.start))
    lasting = np.diff([*(meter.start for meter in piece.meters), bars.lines[-1]])
    declared = piece.meters[int(lasting.argmax())]._replace(start=0.0)
    is_bare = len(starts) > 0 and starts[0] < LAG
    # Nobody chose the meter of a file with one beat to the bar, or with notes off its grid.
    is_unmetered = declared.numerator == 1 or (abs(offset) > LAG and not is_bare)
    if told and told[1:] == declared[1:]:
        told, is_unmetered = declared, is_unmetered and abs(offset) > LAG
    is_overruled = told is not None and told[1:] != declared[1:]
    is_default = str(declared) == "4/4" or (is_unmetered and declared.numerator < 3)
    meter = told or (COMMON_TIME if is_default else declared)
    is_free = is_unmetered or is_overruled
    end = piece.end
    if len(piece.meters) > 1 and not is_free:
        meter, end = piece.meters[0], piece.meters[1].start
        if bars.has_pickup or _is_whole(end / meter.quarters):
            return piece
    if len(piece.notes) < FEWEST_NOTES or end - starts[0] < FEWEST_BARS * meter.quarters:
        return piece.replace(meters=(meter._replace(start=0.0),)) if is_overruled else piece
    heard = _Heard.of(piece, meter, starts[0], offset, end)
    if end < piece.end:
        return _with_upbeat_before_change(piece, heard)
    if is_default and not told and (truer := heard.likelier_meter(is_free)):
        heard, is_free = _Heard.of(piece, truer, starts[0], offset, end), True
    lines = heard.lines(
        is_unmetered, None if is_free else MARGIN_BARE if is_bare else MARGIN_PADDED
    )
    lines += _lateness(starts, lines, heard.meter)
    is_declared = np.abs((lines + LAG) % meter.quarters - LAG).max() < LAG
    if is_declared and piece.meters == (heard.meter,):
        return piece
    return _barred(piece, lines, heard.meter, starts[0])


@dataclass(frozen=True)
class _Heard:
    accents: Accents
    meter: Meter
    times: Floats  # of the steps, in quarters

    @classmethod
    def of(cls, piece: Piece, meter: Meter, first: float, offset: float, end: float) -> "_Heard":
        step = step_of(meter)
        # A coarse grid is laid where most notes are, which an upbeat can put off the file's own.
        fine = np.round((piece.notes.start - offset) * 4).astype(int) % max(round(step * 4), 1)
        offset += np.bincount(fine, piece.notes.length).argmax() / 4
        origin = round((first - offset) / step) * step + offset
        count = min(int((end - origin) / step) + 1, MOST_STEPS)
        accents = hear(describe(piece.notes, piece.drums, origin, step, count), meter)
        return cls(accents, meter._replace(start=0.0), origin + step * np.arange(count))

    def likelier_meter(self, is_free: bool) -> Meter | None:
        """A triple or compound meter that fits clearly better than common time."""
        shares = np.log(np.exp(self.accents.meter).mean(axis=0))
        duple = np.logaddexp(shares[0], shares[kind_of(Meter(0, 2, 4))])
        best = max(METERS[1:3] + METERS[4:7], key=lambda meter: shares[kind_of(meter)])
        return best if shares[kind_of(best)] - duple > (0.5 if is_free else MARGIN_METER) else None

    def table(self) -> Floats:
        """[bars, steps in a bar] of log odds. Column 0 is that of the first step."""
        width = round(self.meter.quarters / step_of(self.meter))
        odds = self.accents.downbeat
        return np.pad(odds, (0, -len(odds) % width), constant_values=-4).reshape(-1, width)

    def column(self, time: float) -> int:
        step = step_of(self.meter)
        return round((time - self.times[0]) / step) % round(self.meter.quarters / step)

    def lines(self, is_unmetered: bool, margin: float | None) -> Floats:
        """The downbeats. Those that the file declares are favoured by `margin`, if there is one."""
        table, step = self.table(), step_of(self.meter)
        if margin is not None:
            table[:, self.column(0)] += margin * max(FEW_BARS / len(table), 1)
        apart = np.subtract.outer(*[np.arange(table.shape[1])] * 2) * step / self.meter.beat
        price = (ODD_BAR_UNMETERED if is_unmetered else ODD_BAR) * np.where(apart % 1 == 0, 1, 8)
        columns = cheapest_path(-table, price)
        return self.times[0] + (np.arange(len(table)) * table.shape[1] + columns) * step


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) < 1e-3


def _with_upbeat_before_change(piece: Piece, heard: _Heard) -> Piece:
    """A change of meter in the middle of a bar gives away the length of an unpadded upbeat."""
    first, upbeat = piece.meters[0], piece.meters[1].start % piece.meters[0].quarters
    odds = heard.table().mean(axis=0)
    if odds[heard.column(upbeat)] <= odds[heard.column(0)]:
        return piece
    return piece.replace(meters=(first, first._replace(start=upbeat), *piece.meters[1:]))


def _lateness(starts: Floats, lines: Floats, meter: Meter) -> float:
    """How far after `lines` the notes on them lie."""
    bar = np.searchsorted(lines, starts + step_of(meter) / 2).clip(1) - 1
    away = starts - lines[bar]
    on_line = np.abs(away) < min(step_of(meter) / 2, 0.125)
    return float(np.quantile(away[on_line], 0.5, method="lower")) if on_line.any() else 0.0


def _barred(piece: Piece, lines: Floats, meter: Meter, first: float) -> Piece:
    """The piece with bar lines at `lines`, and at the same spacing before and after."""
    late = (lines[0] + 1 / 8) % (1 / 4) - 1 / 8
    if first < LAG or abs(late) < 0.01:
        lines = lines - (late if abs(late) < 0.01 else 0)
        pickup = round(float(lines[0]), 9) % meter.quarters
        meters = [meter, meter._replace(start=pickup)] if pickup > EPSILON else [meter]
    else:
        # The opening silence is squeezed or stretched to bring the beats onto the grid.
        later = [tempo for tempo in piece.tempos if tempo.start > first + EPSILON]
        anchors = np.array([first, *(tempo.start for tempo in later)])
        seconds = piece.quarters_to_seconds(anchors)
        piece = retime(piece, seconds, anchors - lines[0], meter, piece.tempos[-1].bpm)
        lines = np.round((lines + piece.seconds_to_quarters(seconds[0]) - first) * 96) / 96
        meters = list(piece.meters)
    for start, end in pairwise(lines.tolist()):
        if not _is_whole((end - start) / meter.quarters):
            meters += _odd_bar(start, end, meter)
    latest = {round(change.start, 6): change for change in meters}
    return piece.replace(meters=tuple(latest.values()))


def _odd_bar(start: float, end: float, meter: Meter) -> list[Meter]:
    """The meters of one bar of odd length. Half a bar too long is a full bar and a short one."""
    if end - start > meter.quarters + meter.beat + EPSILON:
        start += meter.quarters
    denominator = meter.denominator
    while not _is_whole((end - start) * denominator / 4):
        denominator *= 2
    odd = Meter(start, round((end - start) * denominator / 4), denominator)
    return [odd, meter._replace(start=end)]
