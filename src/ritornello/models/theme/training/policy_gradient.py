"""Reciprocal training: the model composes, is told which choices were good, and favours those.

It is a policy gradient. Every step also learns from real music, so the model cannot drift off
to whatever happens to please its critic.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.options import Lesson, Request
from ritornello.models.theme.encoding.grid import LENGTH_CLASS, SIXTEENTH, Bytes, Table
from ritornello.models.theme.encoding.tables import EVENT
from ritornello.models.theme.features.inputs import Inputs, empty_inputs
from ritornello.models.theme.generation.brief import Knowledge
from ritornello.models.theme.generation.compose import new_piece
from ritornello.models.theme.generation.sampler import Writer, write
from ritornello.models.theme.network.answers import CHOICE
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.settings import Settings
from ritornello.models.theme.training.course import course_for
from ritornello.models.theme.training.dataset import Dataset
from ritornello.models.training.hardware import Team, choose_device
from ritornello.models.training.learner import Learner, weights_of
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

LEARNING_RATE, AVERAGING = 2e-4, 0.99
STRENGTH, WIDEST_SPREAD = 7, 0.3
"""What a nat of credit counts for, where a nat of real music counts for one. Credit with a wider
spread is scaled down: a critic that grew sure would drown the real music, and so grow surer."""
OWN_WINDOWS, REAL_WINDOWS, WINDOW_NOTES = 16, 4, 128
_WIDEST_CREDIT = 3  # standard deviations


class _Played(NamedTuple):
    """One part, whose `steps` hold the sampler's own masks.

    Under the looser ones of training, blame for a forced choice would raise the odds of what cannot
    be played, and chords would grow without end.
    """

    piece: int
    start: int  # the slot at which its piece begins
    style: Bytes
    steps: list[tuple[Inputs, Ints]]  # and the time and the choices of each


class PolicyGradient:
    def __init__(
        self,
        lesson: Lesson,
        settings: Settings,
        weights: Arrays,
        knowledge: Knowledge,
        dataset: Dataset,
    ) -> None:
        self.knowledge, self.sizes = knowledge, settings.sizes
        settings = replace(settings, dropout=0.0, windows=REAL_WINDOWS, window_notes=WINDOW_NOTES)
        course = course_for(lesson, settings, weights, dataset)
        recipe = replace(course.recipe, weight_decay=0, averaging=AVERAGING, batches_per_step=1)
        team = Team(choose_device(lesson.device), alone=True)
        self.learner = Learner(replace(course, recipe=recipe), team, lesson.seed)
        self.random, self.steps = np.random.default_rng(lesson.seed), 0
        self._played: list[_Played] = []

    def play(self, meters: Sequence[str], bars: int) -> list[Piece]:
        """A piece in each meter. No phrase is written again, since faults too are to learn from."""
        self._played = []
        requests = [Request((), bars, meter=Meter.parse(meter)) for meter in meters]
        writers = [
            self._watched(new_piece(self.knowledge, request, int(self.random.integers(2**62))), n)
            for n, request in enumerate(requests)
        ]
        return write(
            NumpyNetwork(self.sizes, weights_of(self.learner.network)), writers, lambda _: None
        )

    def _watched(self, writer: Writer[Piece], piece: int) -> Writer[Piece]:
        try:
            job = next(writer)
            while True:
                played = _Played(piece, job.passages[0].start, job.style, [])
                self._played.append(played)
                watch = partial(_keep, played.steps)
                once = [passage._replace(drafts=1) for passage in job.passages]
                job = writer.send(
                    (yield replace(job, passages=once, faults=lambda *_: 0, watch=watch))
                )
        except StopIteration as end:
            return cast(Piece, end.value)

    def learn(self, credits: Sequence[Floats], pace: float) -> None:
        """One pass over the last pieces, given each one's credit for every sixteenth.

        `pace` is the share of the full learning rate.
        """
        takes = [take for take in self._played if take.steps]
        of_events = [
            credits[take.piece].take(
                [(row[0] - take.start + 1) // SIXTEENTH for _, row in take.steps], mode="clip"
            )
            for take in takes
        ]
        pooled = np.concatenate(of_events)
        widest = _WIDEST_CREDIT * pooled.std()
        strength = STRENGTH / max(pooled.std() / WIDEST_SPREAD, 1)
        parts = [
            _windows(take, strength * np.clip(credit - pooled.mean(), -widest, widest))
            for take, credit in zip(takes, of_events, strict=True)
        ]
        own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        order = self.random.permutation(len(own["style"]))
        with self.learner.working():
            for chosen in np.array_split(order, max(len(order) // OWN_WINDOWS, 1)):
                batch = {name: array[chosen] for name, array in own.items()}
                rate = LEARNING_RATE * pace * min((self.steps + 1) / 5, 1)
                self.learner.step(self.steps, rate, also=[batch])
                self.steps += 1

    def result(self) -> tuple[float, Arrays]:
        """Bits per note on held-out real music, and the averaged weights that they belong to."""
        return self.learner.validate()


def _keep(steps: list[tuple[Inputs, Ints]], inputs: Inputs, events: Table, is_new: bool) -> None:
    """`events` are the step's and the next one's."""
    (time, then), (key, _), (length, _) = events[[EVENT.time, EVENT.key, EVENT.length]]
    chosen = (key, LENGTH_CLASS[length]) if is_new else (-1, -1)
    steps.append(
        (Inputs(*(array.copy() for array in inputs)), np.array([time, *chosen, then - time]))
    )


def _windows(take: _Played, credit: Floats) -> Arrays:
    """A batch that holds the whole take. Only its keys, lengths and gaps are learned from."""
    style, (steps, chosen) = take.style, zip(*take.steps, strict=True)
    events = len(steps)
    count = -(-events // WINDOW_NOTES)
    padding = empty_inputs(count * WINDOW_NOTES - events)
    inputs = Inputs(*map(np.concatenate, zip(*steps, padding, strict=True)))
    answers = np.full((count * WINDOW_NOTES, len(CHOICE)), -1)
    answers[:events, : CHOICE.hand] = np.array(chosen)[:, 1:]
    credit = np.pad(credit, (0, len(answers) - events)).astype(np.float32)
    arrays = inputs._asdict() | {"answers": answers, "credit": credit}
    return {
        name: array.reshape(count, WINDOW_NOTES, *array.shape[1:]) for name, array in arrays.items()
    } | {"style": np.tile(style, (count, 1, 1))}
