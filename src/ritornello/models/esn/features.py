"""What the default preset's readouts see: [1; input; reservoir], counted from the key in question.

A step's strikes are chosen from low to high. `floor` is the highest key that is settled, and a
row shows nothing of the strikes above it. Each `_put` function fills a row from a place on, and
returns the next place.
"""

import math
from typing import NamedTuple

import numpy as np

from ritornello.models.esn.memory import CLOCK, ECHOES, TRACES, Recollection
from ritornello.models.kernels import Singles, inner, kernel
from ritornello.models.rolls import PLAYED, STRUCK
from ritornello.music.notes import KEY_COUNT, Bools, Ints

_NEAR, _VOICE_REACH, _NEVER = 12, 7, 1000
_AGES = np.array([1, 2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 17, 33])
_AGE_CLASS = np.searchsorted(_AGES, np.arange(_AGES[-1] + 1), "right") - 1
_FROM_CENTRES = np.arange(KEY_COUNT)[:, None] - np.arange(4, KEY_COUNT, 10)
_HEIGHTS = np.exp(-0.5 * (_FROM_CENTRES / 7) ** 2).round(3).astype(np.float32)
_PULLS, _PULSE = ECHOES + TRACES + 2, 6 + ECHOES
# The widths of the rows, without the random units.
_STEP_WIDTH = _PULSE + 23 + 3 * len(_AGES) + 4 * ECHOES + _PULLS
_KEY_WIDTH = _PULSE + 4 * (2 * _NEAR + 1) + 13 * TRACES + len(_AGES) + _HEIGHTS.shape[1] + 46
_KEY_WIDTH += 2 * (ECHOES + TRACES) + 6 * ECHOES + 3 * _PULLS
_HOLD_WIDTH = _KEY_WIDTH + 3 + 2 * len(_AGES)


class Tables(NamedTuple):
    """What many rows share, for each step."""

    pulse: Singles
    near: Singles  # for each key and 12 beyond: played, struck, and whether a voice stands there
    classes: Singles  # [pitch class, trace]: shares
    round: Singles  # their roots, twice over
    pull: Singles  # [key, memory]: how strongly each memory points at each key
    below: Singles  # the same, summed over all lower keys


class Features:
    """The rows for the steps of one `Recollection`."""

    def __init__(self, known: Recollection) -> None:
        self.known, self.tables = known, Tables(*_tables(known))

    def of_steps(self) -> Singles:
        """For deciding whether anything is struck."""
        return _step_rows(self.known, self.tables)

    def of_keys(self, frames: Bools, step: Ints, key: Ints, floor: Ints) -> Singles:
        """For deciding on one key. `frames` [steps, keys, 2] are those of these same steps."""
        step, key, floor = map(np.ascontiguousarray, (step, key, floor))  # or it compiles again
        return _key_rows(self.known, self.tables, frames, step, key, floor, False)

    def of_holds(self, frames: Bools, step: Ints, key: Ints) -> Singles:
        """For deciding whether keys stay down, given all strikes and the holds of lower keys.

        The rows are every such key of these steps, in order.
        """
        step, key = map(np.ascontiguousarray, (step, key))
        return _key_rows(self.known, self.tables, frames, step, key, key, True)


@inner
def _log(value: float) -> float:
    """Readouts add log odds, so shares are offered as logarithms too; 0 stays 0."""
    return 0.5 * math.log(np.float32(100 * value + 1)) if value > 0 else 0.0


@inner
def _put(row: Singles, at: int, values: Singles) -> int:
    for n in range(len(values)):
        row[at + n] = values[n]
    return at + len(values)


@inner
def _put_class(row: Singles, at: int, classes: int, value: int, is_on: bool) -> int:
    row[at + min(value, classes - 1)] = is_on
    return at + classes


@inner
def _put_age(row: Singles, at: int, age: int, is_on: bool) -> int:
    return _put_class(row, at, len(_AGES), _AGE_CLASS[min(age, _AGES[-1])], is_on)


@inner
def _mark_voices(age: Ints, near: Singles) -> None:
    """The keys struck most recently among their neighbours, and the next most recently."""
    for column in (2, 3):
        for key in range(KEY_COUNT):
            is_latest = age[key] <= 16 and not (column == 3 and near[4 * (key + _NEAR) + 2])
            for other in range(max(key - _VOICE_REACH, 0), min(key + _VOICE_REACH + 1, KEY_COUNT)):
                if is_latest and age[other] < age[key]:
                    is_latest = column == 3 and near[4 * (other + _NEAR) + 2] > 0
            near[4 * (key + _NEAR) + column] = is_latest


@kernel
def _tables(known: Recollection) -> tuple[Singles, ...]:
    steps = len(known.clock)
    pulse = np.zeros((steps, _PULSE), np.float32)
    near = np.zeros((steps, 4 * (KEY_COUNT + 2 * _NEAR)), np.float32)
    classes = np.zeros((steps, 12, TRACES), np.float32)
    roots = np.zeros((steps, 24 * TRACES), np.float32)
    pull = np.zeros((steps, KEY_COUNT, _PULLS), np.float32)
    below = np.zeros((steps, KEY_COUNT + 1, _PULLS), np.float32)
    for step in range(steps):
        place, bar, beat = known.clock[step]
        beats = (
            True,
            place == 0,
            2 * place == bar,
            place % beat == 0,
            place % 2 == 0,
            place + 1 == bar,
        )
        for n in range(len(beats)):
            pulse[step, n] = beats[n]
        _put(pulse[step], len(beats), known.trust[step])
        _mark_voices(known.age[step], near[step])
        for key in range(KEY_COUNT):
            own = pull[step, key]
            _put(near[step], 4 * (key + _NEAR), known.last[step, key])
            _put(own, ECHOES + TRACES, known.last[step, key])
            for n in range(ECHOES):
                own[n] = known.echoes[step, n, key, STRUCK]
            for n in range(TRACES):
                own[ECHOES + n] = 4 * known.traces[step, key, n]
                classes[step, key % 12, n] += known.traces[step, key, n]
            for n in range(_PULLS):
                below[step, key + 1, n] = below[step, key, n] + own[n]
        for n in range(TRACES):
            for c in range(12):
                classes[step, c, n] /= below[step, -1, ECHOES + n] / 4 + 0.01
                root = 2 * math.sqrt(classes[step, c, n])
                roots[step, c * TRACES + n] = roots[step, (c + 12) * TRACES + n] = root
    return pulse, near, classes, roots, pull, below


@kernel
def _step_rows(known: Recollection, tables: Tables) -> Singles:
    units = known.units.shape[2]
    rows = np.zeros((len(known.clock), _STEP_WIDTH + units), np.float32)
    for step in range(len(rows)):
        row, (place, bar, beat), quiet = rows[step], known.clock[step], _NEVER
        for key in range(KEY_COUNT):
            quiet = min(quiet, known.age[step, key])
            for unit in range(units):
                row[_STEP_WIDTH + unit] += known.units[step, key, unit] * np.float32(8 / KEY_COUNT)
        at = _put(row, 0, tables.pulse[step])
        at = _put_class(row, at, 10, place % beat + 4 * (beat == 6), True)
        at = _put_class(row, at, 8, 8 * place // bar, True)
        at = _put_class(row, at, 5, int(tables.below[step, -1, _PULLS - 2 + PLAYED]), True)
        for is_on in (True, place % beat == 0, place % 2 == 1):
            at = _put_age(row, at, quiet, is_on)
        for n in range(ECHOES):
            rhythm, here = known.rhythm[step, n], at + n
            row[here], row[here + ECHOES] = 2 * rhythm - 1, (2 * rhythm - 1) * known.trust[step, n]
            row[here + 2 * ECHOES], row[here + 3 * ECHOES] = _log(rhythm), _log(1 - rhythm)
        for n in range(_PULLS):
            row[at + 4 * ECHOES + n] = _log(tables.below[step, -1, n])
    return rows


@kernel
def _key_rows(
    known: Recollection,
    tables: Tables,
    frames: Bools,
    steps: Ints,
    keys: Ints,
    floors: Ints,
    are_holds: bool,
) -> Singles:
    width = (_HOLD_WIDTH if are_holds else _KEY_WIDTH) + known.units.shape[2]
    rows = np.zeros((len(keys), width), np.float32)
    for n in range(len(keys)):
        row, step, key = rows[n], steps[n], keys[n]
        floor, first = KEY_COUNT - 1 if are_holds else floors[n], key % 12 * TRACES
        at = _put(row, 0, tables.pulse[step])
        at = _put(row, at, tables.near[step, 4 * key : 4 * (key + 2 * _NEAR + 1)])
        at = _put(row, at, tables.round[step, first : first + 12 * TRACES])
        for trace in range(TRACES):
            row[at + trace] = _log(tables.classes[step, key % 12, trace])
        at = _put_age(row, at + TRACES, known.age[step, key], True)
        at = _put(row, at, _HEIGHTS[key])
        at, count = _put_chord(row, at, frames[step], key, floor)
        at = _put_memories(row, at, known, tables, step, key, floor)
        at = _put(row, at, known.units[step, key])
        if are_holds:
            age, clock = known.age[step, key], known.clock[step]
            if n and steps[n - 1] == step:
                lower, together = keys[n - 1], age == known.age[step, keys[n - 1]]
                row[at] = 2.0 * frames[step, lower, PLAYED] - 1
                row[at + 1], row[at + 2] = (
                    row[at] * together,
                    row[at] * (together and key - lower <= 12),
                )
            at = _put_age(row, at + 3, age, clock[CLOCK.place] % clock[CLOCK.beat] == 0)
            _put_age(row, at, age, count > 0)
    return rows


@inner
def _put_chord(row: Singles, at: int, frame: Bools, key: int, floor: int) -> tuple[int, int]:
    """The strikes up to `floor`: those nearby, their pitch classes, and their count."""
    count = 0
    for other in range(floor + 1):
        if frame[other, STRUCK]:
            count, interval = count + 1, other - key
            if -16 <= interval < 12:
                row[at + 16 + interval] = 1
            if -36 <= interval < 12:
                row[at + 28 + interval % 12] = 1
    return _put_class(row, at + 40, 6, count, True), count


@inner
def _put_memories(
    row: Singles, at: int, known: Recollection, tables: Tables, step: int, key: int, floor: int
) -> int:
    """How each memory pulls at this key, at those above it, and at those that were passed over."""
    own, below = tables.pull[step, key], tables.below[step]
    for n in range(ECHOES + TRACES):
        row[at + n], row[at + ECHOES + TRACES + n] = math.sqrt(own[n]), _log(own[n])
    at += 2 * (ECHOES + TRACES)
    for n in range(_PULLS):
        above = below[-1, n] - below[key, n] - own[n]
        skipped = below[key, n] - below[floor + 1, n]
        here = at + 6 * ECHOES + n
        row[here], row[here + _PULLS] = _log(above), _log(skipped)
        row[here + 2 * _PULLS] = row[here + _PULLS] * (floor < 0)
        if n < ECHOES:
            trust, held = known.trust[step, n], known.echoes[step, n, key, PLAYED] - own[n]
            row[at + n] = own[n] * trust
            row[at + ECHOES + n] = own[n] * tables.pull[step, floor, n] * (floor >= 0)
            row[at + 2 * ECHOES + n] = own[n] * (1 - min(skipped, 1))
            row[at + 3 * ECHOES + n], row[at + 4 * ECHOES + n] = held, held * trust
            row[at + 5 * ECHOES + n] = min(above, 1) * trust
    return at + 6 * ECHOES + 3 * _PULLS
