"""The interface that every family shares."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self, Unpack

from ritornello.checking import checked, declared
from ritornello.errors import RitornelloError
from ritornello.files import PathLike, check_free
from ritornello.models.drafts import Draft
from ritornello.models.options import Lesson, Request
from ritornello.models.storage import Arrays as Arrays
from ritornello.models.storage import Card, Migration, latest_format, write_model
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.instruments import Seat, parse_parts
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece
from ritornello.options import (
    Adding,
    BeatHints,
    Composing,
    Extending,
    Harmonizing,
    Infilling,
    Varying,
)
lazy from ritornello.models.joining import Given
lazy from ritornello.models.melody import melody_of, seats_under


class Model(ABC):
    """A learned style. Take `i` of a `_many` call has the seed `seed + i`."""

    family: ClassVar[str]
    honours: ClassVar[frozenset[str]]
    """The options that this family obeys, beside those that are declared for `any_family`."""
    migrations: ClassVar[Sequence[Migration]] = ()
    """From format 1 of the family's files to each later one. `load_model` applies them."""
    passages: CopyGuard | None = None
    """What tells a passage that is copied from the training music."""

    def __init__(self, card: Card) -> None:
        self.card = replace(card, format=latest_format(self.migrations))

    # What a family supplies.

    @classmethod
    @abstractmethod
    def learn(cls, lesson: Lesson) -> Self:
        """Train a model."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, card: Card, arrays: Arrays) -> Self:
        """Undo `to_arrays`. Raise KeyError, TypeError or ValueError if they do not fit the card."""

    @abstractmethod
    def to_arrays(self) -> Arrays:
        """Everything but the card that the model file must hold."""

    @abstractmethod
    def note_bits(self, pieces: Sequence[Piece]) -> list[Floats]:
        """The bits that each note costs, in the order of `piece.notes`.

        The pieces have been through `grid.for_scoring`. A piece's bits sum to minus log2 of the
        probability of all its starts, pitches and lengths.
        """

    @abstractmethod
    def _compose(self, request: Request) -> list[Piece]:
        """One piece of `request.bars` bars per seed."""

    @abstractmethod
    def _continue(self, opening: Piece, parts: list[int], request: Request) -> list[Draft]:
        """Per seed, `request.bars` more bars for these of the opening's parts."""

    def adapt(self, lesson: Lesson) -> Model:
        """A new model that has gone on from this one to learn the lesson's music."""
        raise self._cannot("go on learning from a saved model")

    def _rewrite(
        self, piece: Piece, bars: range, parts: list[int], hand: int | None, request: Request
    ) -> list[Draft]:
        """Per seed, new notes in the bars with these indices for these parts, or one
        hand of them."""
        raise self._cannot("infill")

    def _accompany(self, piece: Piece, seats: Sequence[Seat], request: Request) -> list[Draft]:
        """Per seed, new parts to go with the piece."""
        raise self._cannot("harmonize or add parts")

    def _vary(self, theme: Piece, request: Request) -> list[Draft]:
        """Per seed, the variations that follow the theme."""
        raise self._cannot("write variations")

    # What users call.

    @property
    def styles(self) -> tuple[str, ...]:
        """The names that `style` accepts."""
        return ()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model. A file that exists is replaced only with `force`."""
        check_free(path, force)
        write_model(path, self.card, self.to_arrays())

    def compose(self, **options: Unpack[Composing]) -> Piece:
        """A new piece."""
        return self.compose_many(1, **options)[0]

    def compose_many(self, count: int, **options: Unpack[Composing]) -> list[Piece]:
        request = self.request(count, options)
        return self._signed(self._compose(request), request)

    def extend(self, piece: Piece, **options: Unpack[Extending]) -> Piece:
        """The piece with `bars` more bars; with `only_new`, those bars alone."""
        return self.extend_many(piece, 1, **options)[0]

    def extend_many(self, piece: Piece, count: int, **options: Unpack[Extending]) -> list[Piece]:
        request = self.request(count, options, Extending)
        given = _given(piece, options, request)
        if "parts" not in self.honours:
            piece.check_pitched()
        end = float(given.barred.bars.lines[-1])
        write = partial(
            self._continue, parts=given.playing(end, end, options.get("tracks")), request=request
        )
        return self._signed(given.extended(write, bool(options.get("only_new"))), request)

    def infill(self, piece: Piece, **options: Unpack[Infilling]) -> Piece:
        """The piece with `from_bar` to `to_bar` rewritten, or only some `tracks` or one `hand`."""
        return self.infill_many(piece, 1, **options)[0]

    def infill_many(self, piece: Piece, count: int, **options: Unpack[Infilling]) -> list[Piece]:
        request = self.request(count, options, Infilling)
        place = options["from_bar"], options["to_bar"], options.get("hand"), options.get("tracks")
        takes = _given(piece, options, request).infilled(
            partial(self._rewrite, request=request), *place
        )
        return self._signed(takes, request)

    def harmonize(self, piece: Piece, **options: Unpack[Harmonizing]) -> Piece:
        """The melody, which `tracks` and `top_line` pick, with chords and an accompaniment."""
        return self.harmonize_many(piece, 1, **options)[0]

    def harmonize_many(
        self, piece: Piece, count: int, **options: Unpack[Harmonizing]
    ) -> list[Piece]:
        request = self.request(count, options, Harmonizing)
        melody, hints = melody_of(piece, options)
        seats = seats_under(melody, options.get("parts") or "piano")
        write = partial(self._accompany, seats=seats, request=request)
        return self._signed(_given(melody, hints, request).accompanied(write), request)

    def add(self, piece: Piece, **options: Unpack[Adding]) -> Piece:
        """All of the piece, with new `parts` to go with it."""
        return self.add_many(piece, 1, **options)[0]

    def add_many(self, piece: Piece, count: int, **options: Unpack[Adding]) -> list[Piece]:
        request = self.request(count, options, Adding)
        seats = parse_parts(options["parts"], accompanying=bool(len(piece.notes)))
        write = partial(self._accompany, seats=seats, request=request)
        return self._signed(_given(piece, options, request).accompanied(write), request)

    def vary(self, piece: Piece, **options: Unpack[Varying]) -> Piece:
        """The theme, followed by `variations` on it."""
        return self.vary_many(piece, 1, **options)[0]

    def vary_many(self, piece: Piece, count: int, **options: Unpack[Varying]) -> list[Piece]:
        request = self.request(count, options, Varying)
        piece.check_pitched()
        takes = _given(piece, options, request).extended(partial(self._vary, request=request))
        return self._signed(takes, request)

    @classmethod
    def request(cls, count: int, options: Mapping[str, Any], job: type = Composing) -> Request:
        """Check a job's options, and refuse those that the family cannot honour."""
        asked = checked(job, options)
        # Hints at a given piece's beat are not for the family.
        hints = [name for name, hint in declared(BeatHints).items() if declared(job)[name] == hint]
        wishes = {name: value for name, value in asked.items() if name not in hints}
        for name in wishes.keys() - cls.honours:
            option = declared(job)[name]
            is_off = wishes[name] is False and not option.flag  # unlike `--open`, it asks nothing
            if not (option.any_family or is_off):
                raise cls._cannot(f'honour the option "{name}"')
        has_bars = options.get("bars") is not None
        return replace(Request.parse(count, wishes), asked=asked, has_bars=has_bars)

    @classmethod
    def _cannot(cls, job: str) -> RitornelloError:
        return RitornelloError(f"The {cls.family} family cannot {job}. Use a theme model.")

    def _signed(self, takes: list[Piece], request: Request) -> list[Piece]:
        """Record on each take what would make it again, and what it shares with the training."""
        asked = {name: value for name, value in request.asked.items() if name != "progress"}
        signed = []
        for take, seed in zip(takes, request.seeds, strict=True):
            origin = {**take.origin, "family": self.family, **asked, "seed": seed}
            if self.passages:
                origin["longest_passage"] = str(self.passages.longest(take))
            signed.append(take.replace(origin=origin, title=asked.get("title", take.title)))
        return signed


def _given(piece: Piece, hints: BeatHints, request: Request) -> Given:
    return Given(piece, hints.get("tempo"), hints.get("meter"), "chords" in request.asked)
