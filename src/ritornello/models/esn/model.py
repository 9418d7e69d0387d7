"""The echo state family: the default preset and the thesis's, behind the shared interface."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Self

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.base import Arrays, Model
from ritornello.models.drafts import Draft
from ritornello.models.esn.composer import KeyedComposer
from ritornello.models.esn.migrations import MIGRATIONS
from ritornello.models.esn.settings import DEFAULT_PRESET, KeyedSettings, choose_settings
from ritornello.models.esn.thesis_composer import ThesisComposer
from ritornello.models.options import Lesson, Request
from ritornello.models.storage import Card
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

Composer = KeyedComposer | ThesisComposer


class EsnModel(Model):
    family = "esn"
    honours = frozenset({"key", "meter", "tempo", "close"})
    migrations = MIGRATIONS

    def __init__(self, card: Card, composer: Composer, passages: CopyGuard) -> None:
        super().__init__(card)
        self.composer = composer
        self.passages: CopyGuard = passages
        if isinstance(composer, ThesisComposer):  # It knows nothing of keys or bars.
            self.honours = frozenset({"tempo"})  # type: ignore[misc]

    @classmethod
    def learn(cls, lesson: Lesson) -> Self:
        started = time.monotonic()
        _check(lesson)
        preset = lesson.preset or DEFAULT_PRESET
        settings = choose_settings(preset, lesson.settings)
        composer: Composer
        if isinstance(settings, KeyedSettings):
            composer, figures = KeyedComposer.learn(settings, lesson)
            if lesson.valid and figures["stopped"] != "interrupted":
                bits = np.hstack([composer.note_bits(for_scoring(p)) for p in lesson.valid])
                figures["valid_bits_per_note"] = float(bits.mean())
        else:
            composer, figures = ThesisComposer.learn(settings, lesson)
        card = Card(
            cls.family,
            {"preset": preset, **asdict(settings)},
            {"pieces": len(lesson.pieces), "notes": sum(len(p.notes) for p in lesson.pieces)},
            {"preset": preset, "seed": lesson.seed, "seconds": time.monotonic() - started}
            | figures,
        )
        model = cls(card, composer, CopyGuard.of(lesson.pieces))
        if lesson.on_best:
            lesson.on_best(model)
        return model

    @classmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("weights that are not numbers")
        changes = dict(card.settings)
        try:
            settings = choose_settings(changes.pop("preset"), changes)
        except RitornelloError as error:
            raise ValueError(error) from error
        passages = CopyGuard.from_arrays(arrays)
        if isinstance(settings, KeyedSettings):
            return cls(card, KeyedComposer.from_arrays(settings, arrays), passages)
        return cls(card, ThesisComposer.from_arrays(settings, arrays), passages)

    def to_arrays(self) -> Arrays:
        return self.composer.to_arrays() | self.passages.to_arrays()

    def note_bits(self, pieces: Sequence[Piece]) -> list[Floats]:
        return [self.composer.note_bits(piece) for piece in pieces]

    def _compose(self, request: Request) -> list[Piece]:
        return self.composer.compose(request)

    def _continue(self, opening: Piece, parts: list[int], request: Request) -> list[Draft]:
        return list(map(Draft.of_hands, self.composer.carry_on(opening, request)))


def _check(lesson: Lesson) -> None:
    if not any(len(piece.notes) for piece in lesson.pieces):
        raise RitornelloError("There are no notes to learn from. Give music with pitched notes.")
    asked = {
        "steps": lesson.steps is not None,
        "resume": lesson.resume,
        "device": lesson.device not in (None, "auto", "cpu"),
    }
    for name in filter(asked.get, asked):
        raise RitornelloError(
            f'The esn family learns in one pass on the processor, so it cannot honour "{name}". '
            "Leave that option out."
        )
