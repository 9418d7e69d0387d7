"""Keeping a sampler out of loops and out of silence.

Recall predicts that what has been played twice will be played again, so left alone it loops.
"""

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.biaxial import recall
from ritornello.music.notes import KEY_COUNT, Bools, Floats

LONGEST_LOOP_BARS = 32
MOST_STUCK_BARS = 3
_NEVER = -1e4
_URGE_PER_STEP = 0.75


class Guard:
    """Watches several takes, bar by bar.

    Once some bars have had the same pitches twice, the proposals that would play them a third
    time are withheld. If the network still goes on for `MOST_STUCK_BARS`, the next bar may not
    use the highest key of the bar it would copy. After a bar without a strike, every key grows
    likelier until one is struck.
    """

    def __init__(self, takes: int) -> None:
        self.lags = np.arange(1, LONGEST_LOOP_BARS + 1)
        self.bars = np.zeros((takes, LONGEST_LOOP_BARS, KEY_COUNT), bool)  # the latest first
        self.periods = np.zeros(LONGEST_LOOP_BARS, int)  # the steps in the latest 1, 2, ... bars
        self.runs = np.zeros((takes, LONGEST_LOOP_BARS), int)
        self.bar, self.place = np.zeros((takes, KEY_COUNT), bool), 0
        self.banned = np.zeros((takes, KEY_COUNT), np.float32)
        self.rests = np.zeros(takes, np.float32)

    def hear(self, struck: Bools, ends_bar: bool) -> None:
        """Take in one step, [takes, 88]."""
        self.bar |= struck
        self.place += 1
        self.rests = (self.rests + 1) * ~struck.any(axis=1)
        if not ends_bar:
            return
        self.runs = (self.runs + 1) * (self.bars == self.bar[:, None]).all(axis=2)
        self.bars = np.concatenate([self.bar[:, None], self.bars[:, :-1]], axis=1)
        self.periods = np.append(0, self.periods[:-1]) + self.place
        self.bar, self.place = np.zeros_like(self.bar), 0
        take, lag = np.nonzero((self.runs >= self.lags + MOST_STUCK_BARS) & self.bars.any(axis=2))
        self.banned[:] = 0
        self.banned[take, KEY_COUNT - 1 - self.bars[take, lag, ::-1].argmax(axis=1)] = _NEVER

    def leaning(self) -> Floats:
        """[takes, 88]: what to add to the next step's logits to play."""
        urge = _URGE_PER_STEP * np.maximum(self.rests - max(16, self.periods[0]), 0)
        return (self.banned + urge[:, None]).astype(np.float32)

    def withhold(self, known: Arrays) -> None:
        """Empty the looping slots in one step of `frames.look_back`."""
        lag, shift, run = (
            known["matches"][:, 0, :, i] for i in (recall.LAG, recall.SHIFT, recall.RUN)
        )
        # A sequence would climb off the keyboard, so it gets three statements or two bars.
        looping = (shift > 0) & (run >= np.maximum(2 * lag, self.periods[1]))
        for take, bars in zip(*np.nonzero(self.runs >= self.lags), strict=True):
            looping[take] |= (shift[take] == 0) & (lag[take] % self.periods[bars] == 0)
        for name in ("proposals", "misses", "matches"):
            known[name][:, 0][looping] = 0
