"""Made-up music, and a model that needs no training, for the tests of evaluation."""

import numpy as np

from ritornello.models.base import Model
from ritornello.models.storage import Card
from ritornello.music.bars import Meter
from ritornello.music.keys import MAJOR_SCALE
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece


def song(seed, bars=16, beats=4, wild=False):
    """A walk along the scale over a bass note per bar; if `wild`, leaps to any key instead."""
    random = np.random.default_rng(seed)
    start = np.arange(0, bars * beats, 0.5)
    start = start[(start % 1 == 0) | (random.random(len(start)) < 0.5)]
    degree = np.abs(np.cumsum(random.integers(-2, 3, len(start))) % 28 - 14)
    pitch = 60 + 12 * (degree // 7) + np.take(MAJOR_SCALE, degree % 7)
    if wild:
        pitch = random.integers(55, 100, len(start))
    lines = beats * np.arange(bars)
    bass = Notes(random.choice([41, 43, 45, 48], bars), lines, lines + beats, hand=1)
    melody = Notes(pitch, start, np.append(start[1:], bars * beats))
    return Piece(melody + bass, meters=(Meter(0, beats, 4),), title=f"song {seed}")


class Parrot(Model):
    """Plays `takes[seed]` if there is one, and otherwise a wild song. Every note costs 2 bits."""

    family = "parrot"
    honours = frozenset({"meter"})

    def __init__(self, takes=None):
        super().__init__(Card(self.family, {}))
        self.takes = takes or {}

    def note_bits(self, pieces):
        return [np.full(len(piece.notes), 2.0) for piece in pieces]

    def _compose(self, request):
        beats = request.meter.numerator if request.meter else 4
        return [
            self.takes.get(seed) or song(seed, request.bars, beats, wild=True)
            for seed in request.seeds
        ]

    learn = from_arrays = to_arrays = _continue = None
