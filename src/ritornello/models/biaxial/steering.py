"""Keeping a sampler out of loops and silence, in its register and in its key.

Recall predicts that what has been played twice will be played again, so left alone it loops.
"""

import numpy as np

from ritornello.models import rolls
from ritornello.models.base import Arrays
from ritornello.models.biaxial.recall import MATCH
from ritornello.music.keys import Key
from ritornello.music.notes import KEY_COUNT, Bools, Floats

LONGEST_LOOP_BARS = 32
MOST_STUCK_BARS = 3
ALIKE_SHARE = 0.75
_KEYS = np.arange(KEY_COUNT)
_FREE_SEMITONES, _PULL, _FADING = 7, 0.012, 0.95
_BUSIEST, _BRAKE = 2.5, 0.6  # strikes a step, and the logits that each one more costs
MOST_KEYS = 10
"""A chance cluster of more keys than fingers would be echoed, and grow."""


class Steering:
    """Watches several takes, bar by bar.

    Once some bars have had nearly the same pitches twice, the proposals that would play them a
    third time are withheld. If the network still goes on for `MOST_STUCK_BARS`, the next bar may
    not use the highest key of the bar it would copy. A bar without a strike is followed by one on
    the downbeat. When the last notes lie far from the key `home`, new ones lean toward it; when
    they come very thick and fast, new ones are made less likely.
    """

    def __init__(self, takes: int, home: float) -> None:
        self.home, self.centre = home, np.full(takes, float(home))
        self.busy = np.zeros(takes)
        self.lags = np.arange(1, LONGEST_LOOP_BARS + 1)
        self.bars = np.zeros((takes, LONGEST_LOOP_BARS, KEY_COUNT), bool)  # the latest first
        self.periods = np.zeros(LONGEST_LOOP_BARS, int)  # the steps in the latest 1, 2, ... bars
        self.runs = np.zeros((takes, LONGEST_LOOP_BARS), int)
        self.bar, self.place = np.zeros((takes, KEY_COUNT), bool), 0
        self.banned = np.zeros((takes, KEY_COUNT), bool)

    def hear(self, struck: Bools, ends_bar: bool) -> None:
        """Take in one step, [takes, 88]."""
        self.bar |= struck
        self.place += 1
        count = struck.sum(axis=1)
        self.busy += (1 - _FADING) * (count - self.busy)
        self.centre += (1 - _FADING**count) * (struck @ _KEYS / np.maximum(count, 1) - self.centre)
        if not ends_bar:
            return
        both, either = (
            (self.bars & self.bar[:, None]).sum(2),
            (self.bars | self.bar[:, None]).sum(2),
        )
        self.runs = (self.runs + 1) * (both >= ALIKE_SHARE * either)
        self.bars = np.concatenate([self.bar[:, None], self.bars[:, :-1]], axis=1)
        self.periods = np.append(0, self.periods[:-1]) + self.place
        self.bar, self.place = np.zeros_like(self.bar), 0
        take, lag = np.nonzero((self.runs >= self.lags + MOST_STUCK_BARS) & self.bars.any(axis=2))
        self.banned[:] = False
        self.banned[take, KEY_COUNT - 1 - self.bars[take, lag, ::-1].argmax(axis=1)] = True

    @property
    def must_strike(self) -> Bools:
        """[takes]: whether the next step begins the piece, or follows a bar without a strike."""
        return np.asarray((self.place == 0) & ~self.bars[:, 0].any(axis=1))

    @property
    def leaning(self) -> Floats:
        """[takes, 88]: what to add to the logits of new notes."""
        away = self.centre[:, None] - self.home
        slope = _PULL * (np.clip(away, -_FREE_SEMITONES, _FREE_SEMITONES) - away)
        brake = _BRAKE * np.maximum(self.busy[:, None] - _BUSIEST, 0)
        leaning: Floats = np.clip(slope * (_KEYS - self.centre[:, None]), -2, 1) - brake
        return leaning

    def withhold(self, known: Arrays) -> None:
        """Empty the looping slots in one step of `frames.look_back`."""
        lag, shift, run = (
            known["matches"][:, 0, :, i] for i in (MATCH.lag, MATCH.shift, MATCH.run)
        )
        # A sequence would climb off the keyboard, so it gets three statements or two bars.
        looping = (shift > 0) & (run >= np.maximum(2 * lag, self.periods[1]))
        for take, bars in zip(*np.nonzero(self.runs >= self.lags), strict=True):
            looping[take] |= (shift[take] == 0) & (lag[take] % self.periods[bars] == 0)
        for name in ("proposals", "misses", "matches"):
            known[name][:, 0][looping] = 0


class InKey:
    """Leans toward a key's scale, and toward the degrees of it that have lately sounded too little.

    The scale alone would do as well for the relative key or the dominant.
    """

    MAJOR = np.array([22, 1, 11, 1, 16, 9, 1, 21, 1, 9, 1, 7]) / 100
    MINOR = np.array([23, 1, 10, 17, 1, 9, 1, 21, 8, 1, 2, 6]) / 100

    def __init__(self, takes: int, key: Key) -> None:
        self.scale, self.degrees = rolls.key_leaning(key), (rolls.PITCHES - key.tonic) % 12
        self.wanted = self.MINOR if key.minor else self.MAJOR
        self.heard = np.full((takes, 12), 4.0)

    def hear(self, played: Bools) -> None:
        self.heard = 0.98 * self.heard + played @ np.eye(12)[self.degrees]

    @property
    def leaning(self) -> Floats:
        """[takes, 88]: what to add to the logits of new notes."""
        shares = (self.heard + 1) / (self.heard + 1).sum(axis=1, keepdims=True)
        lacking = np.clip(np.log(self.wanted / shares), -3, 1)
        leaning: Floats = self.scale + lacking[:, self.degrees]
        return leaning
