"""The theme family behind the model interface."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any, Self, cast, final

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.models.drafts import Draft
from ritornello.models.loading import BUNDLED, load_model
from ritornello.models.options import Lesson, Request
from ritornello.models.settings import DEFAULT_PRESET, preset_named
from ritornello.models.storage import Arrays, Card
from ritornello.models.theme.compiling import compile_for_learning, compile_kernels
from ritornello.models.theme.encoding.events import bare_stream
from ritornello.models.theme.generation.brief import Knowledge
from ritornello.models.theme.generation.compose import new_piece
from ritornello.models.theme.generation.sampler import Writer, write
from ritornello.models.theme.migrations import MIGRATIONS, TABLES, by_name
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.plan.library import PlanLibrary
from ritornello.models.theme.settings import ADAPTING, PRESETS, Settings
from ritornello.models.theme.styles import with_styles
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.instruments import Seat
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece
from ritornello.progress import Update
lazy from ritornello.models.theme.generation.accompany import accompaniment
lazy from ritornello.models.theme.generation.extend import continuation
lazy from ritornello.models.theme.generation.infill import refill
lazy from ritornello.models.theme.generation.surroundings import Surroundings
lazy from ritornello.models.theme.generation.vary import variations
lazy from ritornello.models.theme.network.likelihood import bits_by_note, event_bits_on_all_cores
lazy from ritornello.models.theme.plan.summary import summary_of
lazy from ritornello.models.theme.training.course import course_for
lazy from ritornello.models.theme.training.dataset import Dataset, styles_after
lazy from ritornello.models.theme.training.policy_gradient import PolicyGradient
lazy from ritornello.models.training import Outcome
lazy from ritornello.models.training.engine import train

PATIENCE_SHARE = 0.4  # of the budget; only adapting stops when it no longer helps


@final
class ThemeModel(Model):
    family = "theme"
    honours = frozenset(
        {"key", "meter", "tempo", "style", "form", "difficulty", "close", "shortest"}
        | {"parts", "tracks", "chords", "texture", "loop"}
    )
    migrations = MIGRATIONS
    passages: CopyGuard

    def __init__(
        self, card: Card, weights: Arrays, library: PlanLibrary, passages: CopyGuard
    ) -> None:
        super().__init__(replace(card, fields={name: t.layout for name, t in TABLES.items()}))
        self.settings = Settings(**card.settings)
        self.weights, self.library, self.passages = weights, library, passages
        self.guarded = True
        """Whether a passage that is copied from the training music is drafted again."""

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(self.card.trained_on["styles"])

    @classmethod
    def learn(cls, lesson: Lesson) -> ThemeModel:
        preset = lesson.preset or DEFAULT_PRESET
        settings = preset_named({DEFAULT_PRESET: PRESETS["small"], **PRESETS}, preset)
        if preset == DEFAULT_PRESET and not lesson.from_scratch:
            return cast(ThemeModel, load_model(BUNDLED)).adapt(lesson)
        if lesson.steps == 0:
            raise RitornelloError("A network learns nothing from scratch in 0 steps. Give it more.")
        preset = "small" if preset == DEFAULT_PRESET else preset
        return cls._taught(lesson, preset, settings.changed(lesson.settings), None)

    def adapt(self, lesson: Lesson) -> ThemeModel:
        """A new model that has the lesson's plans and, unless its steps are 0, has learned
        its notes."""
        settings = ADAPTING.changed(asdict(self.settings.sizes)).changed(lesson.settings)
        if settings.sizes != self.settings.sizes:
            raise RitornelloError(
                "A trained network's sizes cannot change. Learn from scratch to set them."
            )
        return self._taught(lesson, DEFAULT_PRESET, settings, self)

    @classmethod
    def _taught(
        cls, lesson: Lesson, preset: str, settings: Settings, base: ThemeModel | None
    ) -> ThemeModel:
        compile_kernels(lesson.progress)
        if lesson.steps != 0:
            compile_for_learning()
        started, pieces = time.monotonic(), lesson.pieces
        lesson.progress(Update("Studying the pieces", 0, 1))
        styles = styles_after(base.styles if base else (), lesson)
        dataset = Dataset(lesson, styles)
        library, guard = (
            dataset.plans(base.library if base else None),
            CopyGuard.of(pieces),
        )
        notes = sum(len(piece.notes) + len(piece.drums) for piece in pieces)
        trained_on = {
            "pieces": len(pieces),
            "notes": notes,
            "styles": styles,
            "took": summary_of(library),
        }
        start = with_styles(base.weights, len(styles)) if base else {}
        if base:
            library, guard = base.library.with_own(library), base.passages + guard
            earlier = base.card.trained_on.items()
            trained_on["after"] = {name: v for name, v in earlier if name not in ("styles", "took")}

        def finish(outcome: Outcome) -> ThemeModel:
            card = Card(
                cls.family, asdict(settings), trained_on, {"preset": preset, **outcome.figures}
            )
            return cls(card, _halved(outcome.weights), library, guard)

        if lesson.steps == 0:
            return finish(
                Outcome(start, {"steps": 0, "seconds": round(time.monotonic() - started, 2)})
            )
        course = course_for(lesson, settings, start, dataset)
        if base:
            course = replace(course, recipe=replace(course.recipe, patience_share=PATIENCE_SHARE))
        return train(course, lesson, finish, started=started)

    def practice(self, lesson: Lesson) -> PolicyGradient:
        """Set out to improve on this model by composing, with the lesson's music kept
        in the mix."""
        dataset = Dataset(lesson, self.styles)
        return PolicyGradient(lesson, self.settings, self.weights, self._knowledge, dataset)

    def with_weights(self, weights: Arrays, training: Mapping[str, Any]) -> ThemeModel:
        card = replace(self.card, training=training)
        return ThemeModel(card, _halved(weights), self.library, self.passages)

    def to_arrays(self) -> Arrays:
        parts = {"network": self.weights, "plans": self.library.to_arrays()}
        arrays = {f"{part}/{name}": a for part, named in parts.items() for name, a in named.items()}
        return arrays | self.passages.to_arrays()

    @classmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        parts: dict[str, Arrays] = {"network": {}, "plans": {}}
        for path, array in by_name(arrays, card.fields).items():
            part, _, name = path.partition("/")
            parts.get(part, {})[name] = array
        try:
            model = cls(
                card, parts["network"], PlanLibrary(**parts["plans"]), CopyGuard.from_arrays(arrays)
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
        streams = [bare_stream(piece) for piece in pieces]
        network = NumpyNetwork(self.settings.sizes, self.weights, is_rounded=False)
        return list(
            map(bits_by_note, streams, event_bits_on_all_cores(network, streams), strict=True)
        )

    @cached_property
    def network(self) -> NumpyNetwork:
        return NumpyNetwork(self.settings.sizes, self.weights)

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge(self.library, self.styles, self.passages if self.guarded else None)

    def _write[Result](
        self, request: Request, writer: Callable[[int], Writer[Result]]
    ) -> list[Result]:
        compile_kernels(request.progress)
        done, total = 0.0, len(request.seeds)

        def report(share: float) -> None:
            nonlocal done
            done += share
            request.progress(Update("Composing", min(done, total), total))

        results = write(self.network, map(writer, request.seeds), report)
        report(total)
        return results

    def _compose(self, request: Request) -> list[Piece]:
        return self._write(request, partial(new_piece, self._knowledge, request))

    def _continue(self, opening: Piece, parts: list[int], request: Request) -> list[Draft]:
        given = Surroundings(self._knowledge, opening, request)
        return self._write(request, partial(continuation, given, parts))

    def _rewrite(
        self, piece: Piece, bars: range, parts: list[int], hand: int | None, request: Request
    ) -> list[Draft]:
        given = Surroundings(self._knowledge, piece, request)
        return self._write(request, partial(refill, given, bars, parts, hand))

    def _accompany(self, piece: Piece, seats: Sequence[Seat], request: Request) -> list[Draft]:
        given = Surroundings(self._knowledge, piece, request)
        return self._write(request, partial(accompaniment, given, seats))

    def _vary(self, theme: Piece, request: Request) -> list[Draft]:
        given = Surroundings(self._knowledge, theme, request)
        return self._write(request, partial(variations, given, request.asked["variations"]))


def _halved(weights: Arrays) -> Arrays:
    return {name: array.astype(np.float16, copy=False) for name, array in weights.items()}
