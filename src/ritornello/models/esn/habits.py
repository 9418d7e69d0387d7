"""The broad setting of each learned piece. A new piece borrows one, but none of its notes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ritornello.models import rolls
from ritornello.models.base import Arrays
from ritornello.models.esn import harmony
from ritornello.models.options import LIMITS
from ritornello.music.bars import Meter
from ritornello.music.grid import on_keyboard
from ritornello.music.keys import Key
from ritornello.music.measures import piece_key
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, Floats, Ints, Notes
from ritornello.music.piece import Piece

NEARBY = np.exp(-0.5 * ((rolls.PITCHES[:, None] - rolls.PITCHES) / 4) ** 2).round(6)
NEARBY /= NEARBY.sum(axis=1, keepdims=True)
"""Blurs a value per key into a value per register."""


@dataclass(frozen=True, eq=False)
class Habits:
    settings: Ints  # [pieces, 5]: sharps, minor, the meter's two numbers, tempo
    strikes: Floats  # [pieces, keys]: strikes per step
    changes: Floats  # from `harmony.count_changes`

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> Self:
        settings = [(*piece_key(p), *_usual_meter(p)[1:], _usual_tempo(p)) for p in pieces]
        strikes = np.array([strikes_per_step(piece.notes) for piece in pieces])
        return cls(np.array(settings), strikes, harmony.count_changes(pieces))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        settings = arrays["habits.settings"].astype(int).reshape(-1, 5)
        strikes = arrays["habits.strikes"].reshape(len(settings), KEY_COUNT)
        changes = arrays["habits.changes"].reshape(2, 7, 7)
        usable = all(
            abs(sharps) <= 7 and _is_usable(Meter(0, top, bottom)) and tempo > 0
            for sharps, _, top, bottom, tempo in settings.tolist()
        )
        if not usable or min(strikes.min(), changes.min()) < 0:
            raise ValueError("impossible key, meter or tempo")
        return cls(settings, strikes, changes)

    def to_arrays(self) -> Arrays:
        return {f"habits.{name}": array for name, array in vars(self).items()}

    def choose(
        self, key: Key | None, meter: Meter | None, rng: np.random.Generator
    ) -> tuple[Key, Meter, float, Floats]:
        """A key, meter, tempo and strikes per step, after a piece that fits what was asked."""
        fit = rng.random(len(self.settings))
        if meter is not None:
            fit += 2 * (self.settings[:, 2:4] == meter[1:]).all(axis=1)
        if key is not None:
            fit += self.settings[:, 1] == key.minor
        sharps, minor, top, bottom, tempo = self.settings[fit.argmax()].tolist()
        key, strikes = key or Key(sharps, bool(minor)), self.strikes[fit.argmax()]
        home = (NEARBY @ strikes) * np.exp(rolls.key_leaning(key))
        home[np.isin(rolls.PITCHES % 12, key.triad)] *= 1.7
        home *= strikes.sum() / max(home.sum(), 1e-9)
        return key, meter or Meter(0.0, top, bottom), float(tempo), home.astype(np.float32)


def strikes_per_step(notes: Notes) -> Floats:
    """[keys]"""
    strikes = np.bincount(on_keyboard(notes).pitch - LOWEST_KEY, minlength=KEY_COUNT)
    return (strikes / rolls.step_count(notes)).astype(np.float32)


def _is_usable(meter: Meter) -> bool:
    return meter.denominator in (1, 2, 4, 8, 16) and 0.75 <= meter.quarters <= 16


def _usual_meter(piece: Piece) -> Meter:
    meters = Counter(meter._replace(start=0.0) for meter in piece.bars.meters)
    return max(filter(_is_usable, meters), key=meters.__getitem__, default=Meter())


def _usual_tempo(piece: Piece) -> int:
    lines = piece.bars.lines
    tempos = 60 * np.diff(lines) / np.diff(piece.quarters_to_seconds(lines))
    return round(float(np.clip(np.median(tempos), *LIMITS["tempo"])))
