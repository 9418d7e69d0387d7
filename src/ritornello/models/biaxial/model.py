"""The biaxial family behind the shared interface."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models import rolls
from ritornello.models.base import Arrays, Model
from ritornello.models.biaxial.frames import Frames
from ritornello.models.biaxial.migrations import MIGRATIONS
from ritornello.models.biaxial.network import Biaxial
from ritornello.models.biaxial.recall import MATCH
from ritornello.models.biaxial.sampling import Task, sample_on_cores
from ritornello.models.biaxial.settings import DEFAULT_PRESET, Settings
from ritornello.models.biaxial.training import cell_nats, fit, rebuild
from ritornello.models.drafts import Draft
from ritornello.models.fields import rearranged
from ritornello.models.options import Lesson, Request, check_limits
from ritornello.models.storage import Card
from ritornello.models.training import Outcome, hold_out
from ritornello.models.training.hardware import choose_device, cpu_threads
from ritornello.models.training.learner import weights_of
from ritornello.music.bars import Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.grid import for_scoring
from ritornello.music.keys import Key
from ritornello.music.measures import piece_key
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, Floats, Notes
from ritornello.music.piece import Piece
from ritornello.progress import Update

DEFAULT_TEMPERATURE = 0.9
_TAKES_AT_ONCE, _TAKES_AT_ONCE_ON_GPU = 32, 512
_STEPS_AT_ONCE = 2**19
_READS_MATCHES = "votes.read.weight"


class BiaxialModel(Model):
    family = "biaxial"
    honours = frozenset({"key", "meter", "tempo", "close"})
    migrations = MIGRATIONS

    def __init__(self, card: Card, network: Biaxial, passages: CopyGuard) -> None:
        super().__init__(replace(card, fields={"match": MATCH.layout}))
        self.network = network
        self.passages: CopyGuard = passages
        self.meter = Meter.parse(card.trained_on["meter"])
        self.tempo, self.mean_pitch = (
            float(card.trained_on["tempo"]),
            float(card.trained_on["mean_pitch"]),
        )
        check_limits(tempo=self.tempo)

    @classmethod
    def learn(cls, lesson: Lesson) -> Self:
        preset = lesson.preset or DEFAULT_PRESET
        settings = Settings.of(preset, lesson.settings)
        if not lesson.pieces or not all(len(p.notes) for p in chain(lesson.pieces, lesson.valid)):
            raise RitornelloError("A piece has no notes to learn. Give music with pitched notes.")
        split, passages = hold_out(lesson), CopyGuard.of(lesson.pieces)
        trained_on = {
            "pieces": len(lesson.pieces),
            "notes": sum(len(piece.notes) for piece in lesson.pieces),
            **_habits(lesson.pieces),
        }

        def finish(outcome: Outcome) -> Any:
            training = {"preset": preset, "loss": "bits per note", **outcome.figures}
            card = Card(cls.family, asdict(settings), trained_on, training)
            return cls(card, rebuild(settings, outcome.weights), passages)

        train, valid = ([Frames.of_piece(for_scoring(p)) for p in part] for part in split[:2])
        model: Self = fit(settings, train, valid, lesson, finish)
        return model

    @classmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        passages = CopyGuard.from_arrays(arrays)
        weights = {name: arrays[name] for name in arrays.keys() - passages.to_arrays().keys()}
        if _READS_MATCHES in weights:
            weights[_READS_MATCHES] = rearranged(
                weights[_READS_MATCHES], card.fields["match"], MATCH
            )
        try:
            return cls(card, rebuild(Settings.of(None, dict(card.settings)), weights), passages)
        except (RitornelloError, AttributeError) as error:
            raise ValueError(error) from error

    def to_arrays(self) -> Arrays:
        return weights_of(self.network) | self.passages.to_arrays()

    def to(self, device: str) -> Self:
        """Compose and score on this device from now on. A GPU pays only with many takes at once."""
        self.network.to(choose_device(device))
        return self

    def note_bits(self, pieces: Sequence[Piece]) -> list[Floats]:
        with cpu_threads(1):  # Threads gain little at these sizes, and crawl on a busy machine.
            costs = (cell_nats(self.network, Frames.of_piece(piece)) for piece in pieces)
            return [
                rolls.key_bits_to_note_bits(piece.notes, nats / math.log(2))
                for piece, nats in zip(pieces, costs, strict=True)
            ]

    def _compose(self, request: Request) -> list[Piece]:
        meter, tempo = request.meter or self.meter, request.tempo or self.tempo
        lines = meter.quarters * np.arange(request.bars + 1)
        empty = Piece(Notes(), (meter,))
        takes = self._takes(empty, lines, request, request.key, close=request.bars > 1)
        return [rolls.composed_piece(notes, meter, tempo, request.key) for notes in takes]

    def _continue(self, opening: Piece, parts: list[int], request: Request) -> list[Draft]:
        lines = rolls.lines_after(opening, request.bars)
        takes = self._takes(for_scoring(opening), lines, request, None, close=bool(request.close))
        return [Draft.of_hands(rolls.performed(notes, opening.meters)) for notes in takes]

    def _takes(
        self, opening: Piece, lines: Floats, request: Request, key: Key | None, *, close: bool
    ) -> Iterator[Notes]:
        """Per seed, the notes of the bars between `lines`; to close, the last is a tonic chord."""
        first, stop = rolls.to_steps(lines[0]), rolls.to_steps(lines[-1])
        clock = rolls.steps_in_bar(opening.meters, stop)
        temperature = request.temperature or DEFAULT_TEMPERATURE
        home = opening.notes.pitch.mean() if len(opening.notes) else self.mean_pitch
        task = Task(Frames.of_piece(opening, first), clock, temperature, home - LOWEST_KEY, key)
        on_cpu, seeds = self.network.device.type == "cpu", request.seeds
        most = _TAKES_AT_ONCE if on_cpu else _TAKES_AT_ONCE_ON_GPU
        group = max(1, min(most, _STEPS_AT_ONCE // stop))
        for done in range(0, len(seeds), group):
            some = seeds[done : done + group]
            drawn = np.empty((len(some), stop - first, KEY_COUNT, 2), bool)
            with closing(sample_on_cores(self.network, task, some)) as steps:
                for count, step in enumerate(steps, 1):
                    drawn[:, count - 1] = step
                    if count % 16 == 0:
                        share = count / (stop - first)
                        request.progress(Update("Composing", done + len(some) * share, len(seeds)))
            for roll in drawn:
                notes = rolls.roll_to_notes(roll).shifted(lines[0])
                end = lines[-2] if close else lines[-1]
                notes = notes[notes.start < end]
                notes = notes.replace(end=np.minimum(notes.end, end))
                if close:
                    whole = opening.replace(notes=opening.notes + notes)
                    notes += rolls.final_chord(whole.notes, key or piece_key(whole), *lines[-2:])
                yield notes


def _habits(pieces: Sequence[Piece]) -> dict[str, str | float]:
    """The meter, tempo and register that a new piece starts from."""
    meters: Counter[str] = Counter()
    for piece in pieces:
        meters.update(str(m) for m in piece.bars.meters if _can_be_asked_for(m))
    tempo = np.median([60 * piece.end / piece.seconds for piece in pieces if piece.end] or 120)
    return {
        "meter": max(meters, key=meters.__getitem__, default="4/4"),
        "mean_pitch": round(np.hstack([piece.notes.pitch for piece in pieces]).mean()),
        "tempo": round(np.clip(tempo, 40, 200)),
    }


def _can_be_asked_for(meter: Meter) -> bool:
    return meter.denominator <= 8 and 1.5 <= meter.quarters <= 6
