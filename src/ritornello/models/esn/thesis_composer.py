"""The thesis's presets at work."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models import rolls
from ritornello.models.base import Arrays
from ritornello.models.esn import ridge, rules
from ritornello.models.esn.habits import Habits
from ritornello.models.esn.joined import STEPS_PER_QUARTER, JoinedRoll
from ritornello.models.esn.reservoir import Reservoir
from ritornello.models.esn.settings import ThesisSettings
from ritornello.models.esn.thesis import ThesisNetwork
from ritornello.models.options import Lesson, Request
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.piece import Piece
from ritornello.progress import Update

_RECENT_STEPS = 2048
"""How much of a given piece is listened to before carrying it on."""


@dataclass(frozen=True, eq=False)
class ThesisComposer:
    network: ThesisNetwork
    habits: Habits

    @classmethod
    def learn(cls, settings: ThesisSettings, lesson: Lesson) -> tuple[Self, dict[str, Any]]:
        _refuse(minutes=lesson.minutes)
        roll, split = ridge.split_roll(lesson.pieces, lesson.valid, settings)
        untrained = ThesisNetwork.untrained(settings, roll.pitches, lesson.seed)
        [(network, errors)] = ridge.fit(untrained, roll, split, [settings.ridge], lesson.progress)
        figures = {
            "stopped": "finished" if errors else "interrupted",
            "errors": {name: found._asdict() for name, found in errors.items()},
        }
        return cls(network, Habits.of(lesson.pieces)), figures

    @classmethod
    def from_arrays(cls, settings: ThesisSettings, arrays: Arrays) -> Self:
        pitches = range(*arrays["pitches"].reshape(2).tolist())
        if not 0 <= pitches.start < pitches.stop <= 128:
            raise ValueError("impossible pitches")
        keys = len(pitches)
        network = ThesisNetwork(
            settings,
            pitches,
            Reservoir.from_arrays(settings, keys, arrays),
            arrays["feedback"].reshape(keys, settings.units).astype(np.float32),
            arrays["readout"].reshape(1 + keys + settings.units, keys),
        )
        return cls(network, Habits.from_arrays(arrays))

    def to_arrays(self) -> Arrays:
        network = self.network
        return {
            "pitches": np.array([network.pitches.start, network.pitches.stop]),
            "feedback": network.feedback_weights,
            "readout": network.readout,
            **network.reservoir.to_arrays(),
            **self.habits.to_arrays(),
        }

    def note_bits(self, piece: Piece) -> Floats:
        raise RitornelloError(
            "The thesis presets give no probabilities, so they have no bits per note. "
            "`inspect` shows their errors; to evaluate, train with the default preset."
        )

    def compose(self, request: Request) -> list[Piece]:
        _refuse(key=request.key, meter=request.meter)
        pieces, meter = [], Meter()
        silence = np.zeros((0, len(self.network.pitches)), dtype=np.int8)
        for take, seed in enumerate(request.seeds):
            tempo = self.habits.choose(None, meter, np.random.default_rng(seed))[2]
            notes = self._write(silence, request.bars * meter.quarters, request, take)
            piece = rolls.composed_piece(notes, meter, request.tempo or tempo)
            pieces.append(piece.replace(notes=self._with_own_hands(piece.notes, notes)))
        return pieces

    def carry_on(self, opening: Piece, request: Request) -> list[Notes]:
        _refuse(close=request.close or None)
        network, lines = self.network, rolls.lines_after(opening, request.bars)
        roll = JoinedRoll.of([opening.notes], hands=network.settings.hands, pitches=network.pitches)
        first = round(lines[0] * STEPS_PER_QUARTER)
        given = roll.window(max(first - _RECENT_STEPS, 0), first)
        takes = [
            self._write(given, lines[-1] - lines[0], request, take).shifted(lines[0])
            for take in range(len(request.seeds))
        ]
        return [self._with_own_hands(rolls.performed(new, opening.meters), new) for new in takes]

    def _write(self, given: Ints, quarters: float, request: Request, take: int) -> Notes:
        """Temperature divides the degree: either way, a cooler draw keeps only likelier keys."""
        frames = rules.generate(
            self.network,
            given,
            round(quarters * STEPS_PER_QUARTER),
            self.network.settings.degree / (request.temperature or 1),
            np.random.default_rng((request.seeds[take], 1)),
            lambda share: request.progress(Update("Composing", take + share, len(request.seeds))),
        )
        if not frames.any():
            raise RitornelloError(
                "The network played nothing. Raise the temperature, or ask for more bars."
            )
        return rules.frames_to_notes(frames, self.network.pitches)

    def _with_own_hands(self, performed: Notes, sampled: Notes) -> Notes:
        if not self.network.settings.hands:
            return performed
        return performed.replace(hand=sampled.hand, track=sampled.hand)


def _refuse(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise RitornelloError(
                f'The thesis presets cannot honour the option "{name}". '
                "Leave it out, or use the default preset."
            )
