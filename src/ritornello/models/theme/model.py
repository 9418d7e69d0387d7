"""The theme family behind the model interface."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, final

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.errors import RitornelloError
from ritornello.models.base import Arrays, Model
from ritornello.models.loading import BUNDLED, load_model
from ritornello.models.options import Lesson, Request
from ritornello.models.storage import Card
from ritornello.models.theme.compiling import announce_compiling, compile_for_learning
from ritornello.models.theme.encoding.events import bare_stream
from ritornello.models.theme.encoding.tables import (
    Table,
)
from ritornello.models.theme.generation import partner
from ritornello.models.theme.generation.compose import Knowledge, new_piece
from ritornello.models.theme.generation.drafts import drafts_for, log_chance_after
from ritornello.models.theme.generation.sampler import Job, sample
from ritornello.models.theme.migrations import MIGRATIONS, TABLES, by_name
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.plan.library import (
    PlanLibrary,
)
from ritornello.models.theme.settings import ADAPTING, PRESETS, Settings
from ritornello.models.theme.styles import OWN, style_bytes
from ritornello.models.theme.training.dataset import Dataset, styles_after
from ritornello.models.training import Outcome
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece
from ritornello.progress import Update

if TYPE_CHECKING:
    from ritornello.models.theme.training.policy_gradient import PolicyGradient

Result = TypeVar("Result")

PATIENCE_SHARE = 0.4  # of the budget; only adapting stops when it no longer helps
KNOWN_ONSETS = 56  # a piece that shares so many with the training music is among it
MOST_PLANS = 2500
"""Of a larger folder, this many pieces lend their plans; all are learned from and guarded."""


@final
class ThemeModel(Model):
    family = "theme"
    honours = frozenset({"key", "meter", "tempo", "style", "form", "difficulty", "close"})
    migrations = MIGRATIONS
    passages: CopyGuard

    def __init__(
        self, card: Card, weights: Arrays, library: PlanLibrary, passages: CopyGuard
    ) -> None:
        super().__init__(replace(card, fields={name: t.layout for name, t in TABLES.items()}))
        self.settings = Settings(**card.settings)
        self.weights, self.library, self.passages = weights, library, passages
        self.guarded = True
        """Whether a phrase that shares too long a passage with the training music is rewritten."""

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(self.card.trained_on["styles"])

    @classmethod
    def learn(cls, lesson: Lesson) -> "ThemeModel":
        if lesson.preset not in (None, "default", *PRESETS):
            raise RitornelloError(
                f'The theme family has no preset "{lesson.preset}". '
                f"Choose from default, {', '.join(PRESETS)}."
            )
        if lesson.preset in PRESETS or lesson.from_scratch:
            return cls.pretrained(lesson)
        return cast(ThemeModel, load_model(BUNDLED)).adapt(lesson)

    @classmethod
    def pretrained(
        cls, lesson: Lesson, emphasis: Floats | None = None, start: "ThemeModel | None" = None
    ) -> "ThemeModel":
        """Learn this music alone, from random weights or those of `start`.

        `emphasis` multiplies how often each piece is drawn.
        """
        preset = lesson.preset if lesson.preset in PRESETS else "small"
        settings = PRESETS[preset].changed(lesson.settings)
        return cls._taught(lesson, preset, settings, start, emphasis)

    def adapt(self, lesson: Lesson) -> "ThemeModel":
        """A new model that has gone on from this one to learn the lesson's music."""
        settings = ADAPTING.changed(asdict(self.settings.sizes)).changed(lesson.settings)
        if settings.sizes != self.settings.sizes:
            raise RitornelloError(
                "A trained network's sizes cannot change. Learn from scratch to set them."
            )
        return self._taught(lesson, "default", settings, self, None)

    @classmethod
    def _taught(
        cls,
        lesson: Lesson,
        preset: str,
        settings: Settings,
        start: "ThemeModel | None",
        emphasis: Floats | None,
    ) -> "ThemeModel":
        announce_compiling(lesson.progress)
        compile_for_learning()
        started = time.monotonic()
        from ritornello.models.theme.training.course import course_of
        from ritornello.models.training.engine import train

        lesson.progress(Update("Studying the pieces", 0, 1))
        base = None if preset in PRESETS else start  # whose plans and music are kept too
        known = [*(start.styles if start else ()), *[OWN] * bool(base)]
        pieces, styles = lesson.pieces, styles_after(known, lesson)
        dataset = Dataset.of(lesson, styles, emphasis)
        library = dataset.plans(MOST_PLANS // 5 if base else MOST_PLANS)
        passages = CopyGuard.of(pieces)
        if base:
            library, passages = base.library.with_own(library), base.passages + passages
        trained_on = {
            "pieces": len(pieces),
            "notes": sum(len(piece.notes) for piece in pieces),
            "styles": styles,
        }
        if base:
            trained_on["after"] = {
                name: value for name, value in base.card.trained_on.items() if name != "styles"
            }

        def finish(outcome: Outcome) -> ThemeModel:
            card = Card(
                cls.family, asdict(settings), trained_on, {"preset": preset, **outcome.figures}
            )
            return cls(card, _halved(outcome.weights), library, passages)

        course = course_of(lesson, settings, start.weights if start else {}, dataset)
        if base:
            course = replace(course, recipe=replace(course.recipe, patience_share=PATIENCE_SHARE))
        return train(course, lesson, finish, started=started)

    def practice(self, lesson: Lesson, emphasis: Floats | None = None) -> "PolicyGradient":
        """Set out to improve on this model by playing, with the lesson's music kept in the mix."""
        from ritornello.models.theme.training.policy_gradient import PolicyGradient

        dataset = Dataset.of(lesson, self.styles, emphasis)
        return PolicyGradient(lesson, self.settings, self.weights, self._knowledge, dataset)

    def with_weights(self, weights: Arrays, training: Mapping[str, Any]) -> "ThemeModel":
        card = replace(self.card, training=training)
        return ThemeModel(card, _halved(weights), self.library, self.passages)

    def to_arrays(self) -> Arrays:
        parts = {
            "network": self.weights,
            "plans": self.library.to_arrays(),
        }
        return {
            f"{part}/{name}": array
            for part, arrays in parts.items()
            for name, array in arrays.items()
        } | self.passages.to_arrays()

    @classmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        parts: dict[str, Arrays] = {"network": {}, "plans": {}}
        for path, array in by_name(arrays, card.fields).items():
            part, _, name = path.partition("/")
            parts.get(part, {})[name] = array
        try:
            model = cls(
                card,
                parts["network"],
                PlanLibrary(**parts["plans"]),
                CopyGuard.from_arrays(arrays),
            )
        except RitornelloError as error:
            raise ValueError(str(error)) from error
        model.library.check(len(model.styles))
        shapes = {name: array.shape for name, array in model.weights.items()}
        if shapes != model.settings.shapes(len(model.styles)) or not all(
            isinstance(s, str) for s in model.styles
        ):
            raise ValueError("the weights do not fit the settings")
        if not all(np.isfinite(array).all() for array in model.weights.values()):
            raise ValueError("some weights are not numbers")
        return model

    def note_bits(self, pieces: Sequence[Piece]) -> list[Floats]:
        from ritornello.models.theme.network.likelihood import bits_by_note, event_bits
        from ritornello.models.theme.training.course import network_with

        network = network_with(self.weights, self.settings, len(self.styles)).eval()
        streams = [bare_stream(piece) for piece in pieces]
        return list(map(bits_by_note, streams, event_bits(network, streams)))

    @cached_property
    def network(self) -> NumpyNetwork:
        return NumpyNetwork(self.settings.sizes, self.weights)

    @property
    def _knowledge(self) -> Knowledge:
        passages = self.passages if self.guarded else None
        return Knowledge(self.library, self.styles, passages, style_bytes([OWN], self.styles))

    def _knowledge_for(self, piece: Piece) -> Knowledge:
        """A piece that is itself among the training music may still use its own themes."""
        is_known = self.passages.longest(piece).onsets > KNOWN_ONSETS
        return replace(self._knowledge, passages=None) if is_known else self._knowledge

    def _write(
        self, request: Request, task: Callable[[int], tuple[Job, Callable[[Table], Result]]]
    ) -> list[Result]:
        jobs, finishes = zip(*map(task, request.seeds), strict=True)
        announce_compiling(request.progress)
        return [
            finish(events)
            for finish, events in zip(
                finishes, sample(self.network, jobs, request.progress), strict=True
            )
        ]

    def _compose(self, request: Request) -> list[Piece]:
        return self._write(request, lambda seed: new_piece(self._knowledge, request, seed))

    def _continue(self, opening: Piece, request: Request) -> list[Notes]:
        return self._write(
            request, partner.continuing(self._knowledge_for(opening), opening, request)
        )

    def _rewrite(
        self, piece: Piece, bars: range, hand: int | None, request: Request
    ) -> list[Notes]:
        """Of a few drafts for each seed, the one after which the real bars are likeliest."""
        count = drafts_for(bars, piece)
        seeds = [seed * count + n for seed in request.seeds for n in range(count)]
        task = partner.rewriting(self._knowledge_for(piece), piece, bars, hand, request)
        drafts = self._write(replace(request, seeds=seeds), task)
        if count == 1:
            return drafts
        old, bar = piece.notes, piece.bars.index(piece.notes.start)
        kept = old[~np.isin(bar, bars) | (old.hand != (old.hand if hand is None else hand))]

        def leads_on(draft: Notes) -> float:
            filled = piece.replace(notes=kept + draft)
            return log_chance_after(self.network, filled, bars.stop, len(self.styles))

        with threadpool_limits(1, "blas"):
            return [max(drafts[n : n + count], key=leads_on) for n in range(0, len(drafts), count)]

    def _accompany(self, melody: Piece, request: Request) -> list[Notes]:
        return self._write(request, partner.accompanying(self._knowledge, melody, request))


def _halved(weights: Arrays) -> Arrays:
    return {name: array.astype(np.float16) for name, array in weights.items()}
