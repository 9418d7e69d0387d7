"""The theme family behind the model interface."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Self, TypeVar, final

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.errors import RitornelloError
from ritornello.models.base import Arrays, Model
from ritornello.models.loading import BUNDLED
from ritornello.models.options import Lesson, Request
from ritornello.models.storage import Card, read_model
from ritornello.models.theme import partner
from ritornello.models.theme.compiling import announce_compiling, compile_for_learning
from ritornello.models.theme.composing import Knowledge, new_piece
from ritornello.models.theme.encoding import bare_score
from ritornello.models.theme.examples import Example
from ritornello.models.theme.layout import Table
from ritornello.models.theme.leading import drafts_for, log_chance_after
from ritornello.models.theme.library import PlanLibrary
from ritornello.models.theme.playing import Player
from ritornello.models.theme.sampling import Job, sample
from ritornello.models.theme.settings import ADAPTING, PRESETS, Settings
from ritornello.models.theme.styles import MOST_STYLES, OWN, style_bytes, style_name
from ritornello.models.training import Outcome, hold_out
from ritornello.music.notes import Floats, Notes
from ritornello.music.passages import USUAL_ONSETS, PassageIndex
from ritornello.music.piece import Piece
from ritornello.progress import Update

Result = TypeVar("Result")

MOST_PLANS = 2500
"""Of a larger folder, this many pieces lend their plans; all are learned from and guarded."""


@final
class ThemeModel(Model):
    family = "theme"
    honours = frozenset({"key", "meter", "tempo", "style", "form", "difficulty", "close"})
    passages: PassageIndex

    def __init__(
        self, card: Card, weights: Arrays, library: PlanLibrary, passages: PassageIndex
    ) -> None:
        super().__init__(card)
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
            return cls.from_nothing(lesson)
        return cls.from_arrays(*read_model(BUNDLED)).adapt(lesson)

    @classmethod
    def from_nothing(cls, lesson: Lesson, emphasis: Floats | None = None) -> "ThemeModel":
        """Learn from random weights. `emphasis` multiplies how often each piece is drawn."""
        preset = lesson.preset if lesson.preset in PRESETS else "small"
        return cls._taught(lesson, preset, PRESETS[preset].changed(lesson.settings), None, emphasis)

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
        base: "ThemeModel | None",
        emphasis: Floats | None,
    ) -> "ThemeModel":
        announce_compiling(lesson.progress)
        compile_for_learning()
        started = time.monotonic()
        from ritornello.models.theme.learning import learn_weights

        lesson.progress(Update("Studying the pieces", 0, 1))
        pieces, split = lesson.pieces, hold_out(lesson)
        own = (OWN,) if base else ()
        named = [(*own, *map(style_name, names)) for names in lesson.styles or [()] * len(pieces)]
        commonest = [
            name for name, _ in Counter(name for names in named for name in names).most_common()
        ]
        styles = list(dict.fromkeys([*(base.styles if base else ()), *commonest]))[
            :MOST_STYLES
        ] or [OWN]
        marks = np.array([style_bytes(names, styles) for names in named])
        whole = [Example(piece, mark) for piece, mark in zip(pieces, marks, strict=True)]
        examples = [
            whole[n] if piece is pieces[n] else Example(piece, marks[n])
            for piece, n in zip(split.train, split.kept, strict=True)
        ]
        emphasis = np.ones(len(pieces)) if emphasis is None else emphasis
        shares = emphasis[list(split.kept)] * [len(piece.notes) for piece in split.train]

        # Every style lends a plan, however large the folder.
        lenders = np.union1d(
            np.linspace(0, len(pieces) - 1, MOST_PLANS if base is None else MOST_PLANS // 5)
            .round()
            .astype(int),
            marks.argmax(axis=0),
        )
        library = PlanLibrary.of(
            [pieces[n] for n in lenders],
            [whole[n].solo for n in lenders],
            marks[lenders],
            emphasis[lenders] ** 2,
        )
        passages = PassageIndex.of(pieces)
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
            weights = {name: array.astype(np.float16) for name, array in outcome.weights.items()}
            return cls(card, weights, library, passages)

        start = base.weights if base else {}
        return learn_weights(
            lesson, settings, start, examples, shares / shares.sum(), split.valid, finish, started
        )

    def to_arrays(self) -> Arrays:
        parts = {
            "network": self.weights,
            "plans": self.library.to_arrays(),
            "passages": self.passages.to_arrays(),
        }
        return {
            f"{part}/{name}": array
            for part, arrays in parts.items()
            for name, array in arrays.items()
        }

    @classmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        parts: dict[str, Arrays] = {"network": {}, "plans": {}, "passages": {}}
        for path, array in arrays.items():
            part, name = path.split("/")
            parts[part][name] = array
        try:
            model = cls(
                card,
                parts["network"],
                PlanLibrary(**parts["plans"]),
                PassageIndex.from_arrays(parts["passages"]),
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
        from ritornello.models.theme.learning import network_with
        from ritornello.models.theme.scoring import bits_by_note, event_bits

        network = network_with(self.weights, self.settings, len(self.styles)).eval()
        scores = [bare_score(piece) for piece in pieces]
        return list(map(bits_by_note, scores, event_bits(network, scores)))

    @cached_property
    def player(self) -> Player:
        return Player(self.settings.sizes, self.weights)

    @property
    def _knowledge(self) -> Knowledge:
        passages = self.passages if self.guarded else None
        return Knowledge(self.library, self.styles, passages, style_bytes([OWN], self.styles))

    def _knowledge_for(self, piece: Piece) -> Knowledge:
        """A piece that is itself among the training music may still use its own themes."""
        is_known = self.passages.longest(piece).onsets > 4 * USUAL_ONSETS
        return replace(self._knowledge, passages=None) if is_known else self._knowledge

    def _write(
        self, request: Request, task: Callable[[int], tuple[Job, Callable[[Table], Result]]]
    ) -> list[Result]:
        jobs, finishes = zip(*map(task, request.seeds), strict=True)
        announce_compiling(request.progress)
        return [
            finish(events)
            for finish, events in zip(
                finishes, sample(self.player, jobs, request.progress), strict=True
            )
        ]

    def _compose(self, request: Request) -> list[Piece]:
        pieces = self._write(request, lambda seed: new_piece(self._knowledge, request, seed))
        return [
            piece.replace(
                origin={**piece.origin, "longest_passage": str(self.passages.longest(piece))}
            )
            for piece in pieces
        ]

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
            return log_chance_after(self.player, filled, bars.stop, len(self.styles))

        with threadpool_limits(1, "blas"):
            return [max(drafts[n : n + count], key=leads_on) for n in range(0, len(drafts), count)]

    def _accompany(self, melody: Piece, request: Request) -> list[Notes]:
        return self._write(request, partner.accompanying(self._knowledge, melody, request))
