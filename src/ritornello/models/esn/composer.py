"""The default preset at work: its network's own choices, kept near a key and a register."""

import copy
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.models import rolls
from ritornello.models.base import Arrays
from ritornello.models.esn.features import Features
from ritornello.models.esn.habits import Habits
from ritornello.models.esn.keyed import KeyedNetwork, ReadoutFit, listen
from ritornello.models.esn.memory import UNIT_INPUTS
from ritornello.models.esn.reservoir import Reservoir
from ritornello.models.esn.settings import KeyedSettings
from ritornello.models.esn.steering import Plan
from ritornello.models.options import Lesson, Request
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece
from ritornello.progress import Update

TEMPERATURE = 0.9
_RECENT_STEPS = 1024
"""How much of a given piece is listened to before carrying it on."""


def _one_thread() -> Any:
    """The matrices here are small: more threads gain nothing, and crawl on a busy machine."""
    return threadpool_limits(1, user_api="blas")


@dataclass(frozen=True, eq=False)
class KeyedComposer:
    network: KeyedNetwork
    habits: Habits

    @classmethod
    def learn(cls, settings: KeyedSettings, lesson: Lesson) -> tuple[Self, dict[str, Any]]:
        """One pass. `lesson.minutes` or Ctrl-C can end it early, with what is learned so far."""
        deadline = time.monotonic() + 60 * (lesson.minutes or np.inf)
        fit, figures = ReadoutFit(settings, lesson.seed), dict[str, Any](stopped="finished")
        order = np.random.default_rng(lesson.seed).permutation(len(lesson.pieces))
        counts = (n for i in order for n in fit.study(for_scoring(lesson.pieces[i])))
        done, total = 0, sum(len(piece.notes) for piece in lesson.pieces)
        with _one_thread():
            try:
                for notes in counts:
                    done += notes
                    lesson.progress(Update("Learning", done, total))
                    if done and time.monotonic() > deadline:
                        figures["stopped"] = "budget"
                        break
            except KeyboardInterrupt:
                if not done:
                    raise
                figures["stopped"] = "interrupted"
            composer = cls(fit.network(), Habits.of(lesson.pieces))
        return composer, figures | {"notes_learned": done}

    @classmethod
    def from_arrays(cls, settings: KeyedSettings, arrays: Arrays) -> Self:
        reservoir = Reservoir.from_arrays(settings, UNIT_INPUTS, arrays)
        network = KeyedNetwork.untrained(settings, reservoir)
        for name, weights in network.readouts.items():
            weights[:] = arrays[f"readout.{name}"].reshape(weights.shape)
        return cls(network, Habits.from_arrays(arrays))

    def to_arrays(self) -> Arrays:
        readouts = {f"readout.{name}": w for name, w in self.network.readouts.items()}
        return readouts | self.network.reservoir.to_arrays() | self.habits.to_arrays()

    def note_bits(self, piece: Piece) -> Floats:
        with _one_thread():
            return rolls.key_bits_to_note_bits(piece.notes, self.network.key_bits(piece))

    def compose(self, request: Request) -> list[Piece]:
        with _one_thread():
            return [self._compose_one(request, take) for take in range(len(request.seeds))]

    def _compose_one(self, request: Request, take: int) -> Piece:
        rng = np.random.default_rng(request.seeds[take])
        key, meter, tempo, home = self.habits.choose(request.key, request.meter, rng)
        close, changes = request.bars > 1, self.habits.changes
        plan = Plan.for_new_piece(request.bars - close, meter, key, home, changes, rng)
        [notes] = self._write(plan.closing() if close else plan, request, [take])
        if close:
            end = request.bars * meter.quarters
            notes += rolls.final_chord(notes, key, end - meter.quarters, end)
        return rolls.composed_piece(notes, meter, request.tempo or tempo, key)

    def carry_on(self, opening: Piece, request: Request) -> list[Notes]:
        lines = rolls.lines_after(opening, request.bars)
        plan = Plan.for_continuation(opening, lines[:-1] if request.close else lines)
        plan, takes = plan.closing() if request.close else plan, []
        for written in self._write(plan, request, range(len(request.seeds))):
            notes = written.shifted(lines[0])
            if request.close:
                notes += rolls.final_chord(plan.given + notes, plan.key, *lines[-2:])
            takes.append(rolls.performed(notes, opening.meters))
        return takes

    def _write(self, plan: Plan, request: Request, takes: Iterable[int]) -> Iterator[Notes]:
        """The new notes of each of these takes, from time 0."""
        primed, temperature = self.network.memory(plan.home), request.temperature or TEMPERATURE
        # A cold network is sure of its loops, so the steering must harden with it.
        firmness = max(TEMPERATURE / temperature, 1)
        heard = range(max(plan.first - _RECENT_STEPS, 0), plan.first)
        steps = range(plan.first, len(plan.clock))
        for _ in listen(primed, plan.given, plan.clock, heard):
            pass
        for take in takes:
            memory, rng = copy.deepcopy(primed), np.random.default_rng((request.seeds[take], 1))
            before = rolls.notes_to_roll(plan.given, len(plan.clock), first=-1)
            roll = before[1:]  # The same frames, one step on.
            for done, step in enumerate(steps, 1):
                known = memory.advance(before[step, None], plan.clock[step, None])
                leaning = plan.leaning(step, known, roll).times(firmness)
                roll[step] = self.network.sample(Features(known), rng, temperature, leaning)
                request.progress(Update("Composing", take + done / len(steps), len(request.seeds)))
            yield rolls.roll_to_notes(roll[plan.kept_from :])
