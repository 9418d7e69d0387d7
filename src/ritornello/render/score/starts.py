"""Where each note is written to begin: one grid for each cell, rolled chords and grace notes."""

from typing import NamedTuple

import numpy as np

from ritornello.music.notes import Bools, Floats, Ints
from ritornello.music.paths import cheapest_path
from ritornello.render.score.timeline import QUARTER, Timeline

# The parts to a quarter note that a grid allows, and how much harder it is to read, in nats.
_GRIDS: dict[tuple[int, ...], float] = {
    (1,): 0.0,
    (2,): 0.3,
    (4,): 1.0,
    (3,): 1.5,
    (8,): 2.5,
    (6,): 2.6,
    (4, 6): 4.6,
    (5,): 4.8,
    (7,): 5.8,
    (8, 6): 6.0,
    (10,): 6.5,
    (12,): 6.5,
    (16,): 7.0,
    (8, 12): 8.5,
    (24,): 14.0,
}
_CHANGE_OF_GRID = 0.15
_USUAL_CELLS = 12  # these prices weigh as much as so many cells of the music itself
_TYPED_SPREAD, _PLAYED_SPREAD = 0.02 * QUARTER, 0.05 * QUARTER  # how far off the grid notes lie
_SPREAD_OF_MEDIAN = 1.6
_STRAY = 2.0
_GRACE, _CRUSHED_GRACE, _CRUSHED_SECONDS = 2.7, 1.8, 0.055
_FALSE_CHORD = 5.0  # two notes of a run written as one chord
_GRACE_TICKS, _GRACE_SECONDS = 0.2 * QUARTER, 0.13
_ROLL_TICKS, _ROLL_SECONDS = 0.2 * QUARTER, 0.075
_TOGETHER_SECONDS = 0.028
_AUDIBLE_ROLL_SECONDS = 0.06


class Starts(NamedTuple):
    """A row for each note, and the tick step of each cell's grid (or its two steps)."""

    tick: Ints
    is_grace: Bools
    is_rolled: Bools
    steps: Ints


def place_starts(
    start: Floats, end: Floats, seconds: Floats, timeline: Timeline, is_typed: bool
) -> Starts:
    """Round one staff's sorted starts, in ticks."""
    chord = _chords(start, end, seconds)
    first = np.flatnonzero(np.diff(chord, prepend=-1))
    last = np.append(first[1:], len(chord)) - 1
    is_rolled = (seconds[last] - seconds[first] > _AUDIBLE_ROLL_SECONDS) & (last - first > 1)
    # A roll may begin on the beat or arrive on it.
    edges = np.stack([start[first], start[last]])
    sixteenths = (edges - timeline.cells[timeline.cell_of(edges)]) / (QUARTER / 4)
    off = np.abs(sixteenths - np.round(sixteenths))
    time = np.where(off[0] <= off[1], edges[0], edges[1])

    gap = np.diff(time, append=np.inf)
    wait = np.diff(seconds[first], append=np.inf)
    could_grace = (gap < _GRACE_TICKS) & (wait < _GRACE_SECONDS)
    could_grace &= np.maximum.reduceat(end, first) - time < 2.5 * gap
    cell = timeline.cell_of(time)
    sizes = np.diff(timeline.cells)
    steps = np.array([[QUARTER // grid[0], QUARTER // grid[-1]] for grid in _GRIDS])
    ticks = np.stack([_nearest(time, timeline.cells[cell], pair) for pair in steps])
    shared = np.diff(ticks, axis=1, append=-1) == 0
    as_grace = np.where(wait < _CRUSHED_SECONDS, _CRUSHED_GRACE, _GRACE)
    oddness = _FALSE_CHORD * shared + _STRAY * _strangeness(ticks, timeline.cells[cell], steps)
    spread = _TYPED_SPREAD if is_typed else _PLAYED_SPREAD
    prices = np.array(list(_GRIDS.values()))
    is_barred = (sizes[:, None, None] % steps).any(axis=2)
    for _ in range(3):
        misfit = _huber((ticks - time) / spread) + oddness
        misfit = np.where(shared & could_grace, as_grace, misfit)
        costs = np.stack([np.bincount(cell, row, len(sizes)) for row in misfit], axis=1)
        grid = cheapest_path(costs + prices + 1e6 * is_barred, _CHANGE_OF_GRID)
        if is_typed:
            break
        # The next round knows how steady this player is, and which grids this music uses.
        misses = np.abs(ticks[grid[cell], np.arange(len(cell))] - time)
        spread = max(_SPREAD_OF_MEDIAN * float(np.median(misses)), _TYPED_SPREAD)
        uses = np.bincount(grid[np.unique(cell)], minlength=len(_GRIDS))
        prices = -np.log(uses + _USUAL_CELLS * np.exp(-np.array(list(_GRIDS.values()))))
        prices[:2] = np.minimum.accumulate(prices[2::-1])[:0:-1]  # plainer is never dearer
    tick = np.minimum(ticks[grid[cell], np.arange(len(cell))], timeline.end - steps[grid[-1]].min())
    is_grace = could_grace & (np.diff(tick, append=-1) == 0)
    return Starts(tick[chord], is_grace[chord], is_rolled[chord], steps[grid])


def _strangeness(ticks: Ints, cell_start: Ints, steps: Ints) -> Floats:
    """For each grid and note: 1 if it is off the eighths, and in no run or familiar figure."""
    gaps = np.diff(ticks, axis=1, prepend=-QUARTER, append=-QUARTER)
    before, after, place = gaps[:, :-1], gaps[:, 1:], ticks - cell_start
    is_lone = (place % (QUARTER // 2) > 0) & (before > steps.max(axis=1)[:, None])
    is_dotted = place == 3 * QUARTER // 4
    is_slow_triplet = (before == after) & (before == 2 * QUARTER // 3)
    strangeness: Floats = np.where(is_slow_triplet, -0.5, is_lone & ~is_dotted)
    return strangeness


def _nearest(time: Floats, cell_start: Ints, steps: Ints) -> Ints:
    options = cell_start + np.round((time - cell_start) / steps[:, None]) * steps[:, None]
    away = np.abs(options - time)
    nearest: Ints = np.where(away[0] <= away[1], options[0], options[1]).astype(int)
    return nearest


def _huber(errors: Floats) -> Floats:
    size = np.abs(errors)
    costs: Floats = np.where(size < 2, size**2 / 2, 2 * size - 2)
    return costs


def _chords(start: Floats, end: Floats, seconds: Floats) -> Ints:
    """Number the chords: notes struck together, or in quick turn and all held on."""
    opens, opened, released = [True], 0, end[0]
    for index in range(1, len(start)):
        gap, wait = start[index] - start[index - 1], seconds[index] - seconds[index - 1]
        held = min(released, end[index]) - start[index]
        is_together = wait < _TOGETHER_SECONDS and gap < _ROLL_TICKS and held > gap
        is_roll = wait < _ROLL_SECONDS and gap < _ROLL_TICKS and held > 1.5 * gap
        joins = (is_together or is_roll) and start[index] - start[opened] < 0.6 * QUARTER
        opens.append(not joins)
        opened, released = (opened, min(released, end[index])) if joins else (index, end[index])
    numbers: Ints = np.cumsum(opens) - 1
    return numbers
