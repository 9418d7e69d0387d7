"""The network of Krušna (2018), chapters 3 and 4.

    y(n) = Wout [1; u(n); x(n)]

`u(n)` is a step of the roll and `y(n)` predicts the next.
"""

from dataclasses import dataclass, replace

import numpy as np

from ritornello.models.esn.reservoir import Reservoir, draw_weights
from ritornello.models.esn.settings import ThesisSettings
from ritornello.music.notes import Floats


@dataclass(frozen=True, eq=False)
class ThesisNetwork:
    settings: ThesisSettings
    pitches: range
    reservoir: Reservoir
    feedback_weights: Floats  # [pitches, units]
    readout: Floats  # [1 + pitches + units, pitches]

    @classmethod
    def untrained(cls, settings: ThesisSettings, pitches: range, seed: int) -> ThesisNetwork:
        keys = len(pitches)
        feedback = draw_weights((keys, settings.units), settings.activation, (seed, 3))
        return cls(
            settings,
            pitches,
            Reservoir.random(settings, keys, seed),
            feedback * settings.feedback,
            np.zeros((1 + keys + settings.units, keys)),
        )

    @property
    def taught(self) -> Reservoir:
        """The reservoir as it is trained: what is fed back is the right answer, which is u(n)."""
        weights = self.reservoir.input_weights.copy()
        weights[1:] += self.feedback_weights
        return replace(self.reservoir, input_weights=weights)

    def step(self, frame: Floats, state: Floats, output: Floats) -> tuple[Floats, Floats]:
        """x(n) and y(n), from u(n), x(n-1) and y(n-1)."""
        frame = frame.astype(np.float32)
        drive = self.reservoir.drive(frame) + output.astype(np.float32) @ self.feedback_weights
        state = self.reservoir.run(drive[None], state)[0]
        return state, np.concatenate([[1], frame, state]) @ self.readout
