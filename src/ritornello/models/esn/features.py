"""What the default preset's readouts see: [1; input; reservoir], counted from the key in question.

A step's strikes are chosen from low to high. `floor` is the highest key that is settled, and a
row shows nothing of the strikes above it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ritornello.models.esn.memory import ECHOES, Recollection
from ritornello.models.rolls import PLAYED, STRUCK
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints

_NEAR = 12
_CHORD = np.arange(-36, 12)
_AGES = np.array([1, 2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 17, 33])
_FROM_CENTRES = np.arange(KEY_COUNT)[:, None] - np.arange(4, KEY_COUNT, 10)
_HEIGHTS = np.exp(-0.5 * (_FROM_CENTRES / 7) ** 2).round(3).astype(np.float32)


class Features:
    """The rows for the steps of one `Recollection`."""

    def __init__(self, known: Recollection) -> None:
        self.known = known
        steps = len(known.clock)
        latest = _latest(known.age)
        near = np.zeros((steps, KEY_COUNT + 2 * _NEAR, 4), dtype=np.float32)
        near[:, _NEAR:-_NEAR, :2] = known.last
        near[:, _NEAR:-_NEAR, 2] = latest
        near[:, _NEAR:-_NEAR, 3] = _latest(np.where(latest, 1000, known.age))
        self.near = sliding_window_view(near.reshape(steps, -1), 4 * (2 * _NEAR + 1), 1)[:, ::4]

        octaves = np.zeros((steps, 96, 4), dtype=np.float32)
        octaves[:, :KEY_COUNT] = known.traces
        classes = octaves.reshape(steps, 8, 12, 4).sum(axis=1)
        classes /= classes.sum(axis=1, keepdims=True) + 0.01
        self.classes = np.tile(classes, (1, 2, 1))
        self.round = sliding_window_view(2 * np.sqrt(self.classes).reshape(steps, -1), 48, 1)[
            :, ::4
        ]

        # How strongly each memory points at each key.
        echoed = known.echoes[..., STRUCK].transpose(0, 2, 1)
        self.pull = np.concatenate([echoed, 4 * known.traces, known.last], axis=-1)
        self.below = np.zeros((steps, KEY_COUNT + 1, self.pull.shape[-1]), dtype=np.float32)
        np.cumsum(self.pull, axis=1, out=self.below[:, 1:])

        place, bar, beat = known.clock.T
        pulse = [place == 0, 2 * place == bar, place % beat == 0, place % 2 == 0, place + 1 == bar]
        self.pulse = _side_by_side(np.ones(steps), *pulse, known.trust)

    def of_steps(self) -> Floats:
        """For deciding whether anything is struck."""
        known = self.known
        place, bar, beat = known.clock.T
        sounding = known.last[..., PLAYED]
        quiet = _one_hot(known.age.min(axis=1), _AGES)
        rhythm = 2 * known.rhythm - 1
        return _side_by_side(
            self.pulse,
            _one_hot(place % beat + 4 * (beat == 6), np.arange(10)),
            _one_hot(8 * place // bar, np.arange(8)),
            _one_hot(sounding.sum(axis=1), np.arange(5)),
            quiet,
            quiet * (place % beat == 0)[:, None],
            quiet * (place % 2)[:, None],
            rhythm,
            rhythm * known.trust,
            _log(known.rhythm),
            _log(1 - known.rhythm),
            _log(self.below[:, -1]),
            8 * known.units.mean(axis=1),
        )

    def of_keys(self, struck: Bools, step: Ints, key: Ints, floor: Ints) -> Floats:
        """For deciding on one key. `struck` [steps, keys] are the strikes of these same steps."""
        known = self.known
        chord = sliding_window_view(np.pad(struck, ((0, 0), (36, 11))), 48, 1)[step, key]
        chord &= (floor - key)[:, None] >= _CHORD
        count = np.where(floor < 0, 0, np.cumsum(struck, axis=1)[step, floor])
        own, trust = self.pull[step, key], known.trust[step]
        upto = self.below[step, key]
        echoed = own[:, :ECHOES]
        held = known.echoes[step, :, key, PLAYED] - echoed
        confirmed = self.pull[step, floor, :ECHOES] * (floor >= 0)[:, None]
        first = (floor < 0)[:, None]
        above, skipped = self.below[step, -1] - upto - own, upto - self.below[step, floor + 1]
        faint_above, faint_skipped = _log(above), _log(skipped)
        return _side_by_side(
            self.pulse[step],
            self.near[step, key],
            self.round[step, key % 12],
            _log(self.classes[step, key % 12]),
            _one_hot(known.age[step, key], _AGES),
            _HEIGHTS[key],
            chord[:, 20:],
            chord[:, :12] | chord[:, 12:24] | chord[:, 24:36] | chord[:, 36:],
            _one_hot(count, np.arange(6)),
            np.sqrt(own[:, :-2]),
            _log(own[:, :-2]),
            echoed * trust,
            echoed * confirmed,
            echoed * (1 - np.minimum(skipped[:, :ECHOES], 1)),
            held,
            held * trust,
            np.minimum(above[:, :ECHOES], 1) * trust,
            faint_above,
            faint_skipped,
            faint_skipped * first,
            known.units[step, key],
        )

    def of_holds(self, frames: Bools, step: Ints, key: Ints) -> Floats:
        """For deciding whether keys stay down, given all strikes and the holds of lower keys.

        The rows are every such key of these steps, in order.
        """
        struck = frames[..., STRUCK]
        age, place = self.known.age[step, key], self.known.clock[step]
        after_lower = np.append(False, np.diff(step) == 0)
        lower = np.roll(2.0 * frames[step, key, PLAYED] - 1, 1) * after_lower
        together = age == np.roll(age, 1)
        close = key - np.roll(key, 1) <= 12
        ages = _one_hot(age, _AGES)
        return _side_by_side(
            self.of_keys(struck, step, key, np.full_like(key, KEY_COUNT - 1)),
            lower,
            lower * together,
            lower * together * close,
            ages * (place[:, :1] % place[:, 2:] == 0),
            ages * struck.max(axis=1)[step, None],
        )


def _latest(age: Ints) -> Bools:
    """The keys struck most recently among their neighbours: roughly, where each voice stands."""
    least = np.pad(age, ((0, 0), (7, 7)), constant_values=1000)
    for reach in (1, 2, 4, 7):
        least = np.minimum(least[:, reach:], least[:, :-reach])
    latest: Bools = (age == least) & (age <= 16)
    return latest


def _one_hot(values: Ints | Floats, lower_edges: Ints) -> Bools:
    return np.eye(len(lower_edges), dtype=bool)[np.searchsorted(lower_edges, values, "right") - 1]


def _log(values: Floats) -> Floats:
    """Readouts add log odds, so shares are offered as logarithms too; 0 stays 0."""
    logs: Floats = 0.5 * np.log(100 * np.maximum(values, 0) + 1)
    return logs


def _side_by_side(*columns: Floats | Bools) -> Floats:
    blocks = [column[:, None] if column.ndim == 1 else column for column in columns]
    return np.concatenate(blocks, axis=1, dtype=np.float32)
