"""The interface that every family shares."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self, Unpack

from numpy.typing import NDArray

from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.models.joining import Given
from ritornello.models.options import (
    DEFAULT_NEW_BARS,
    Composing,
    Extending,
    Lesson,
    Request,
    Timing,
    check_limits,
)
from ritornello.models.storage import Card, write_model
from ritornello.music.notes import Floats, Notes
from ritornello.music.passages import PassageIndex
from ritornello.music.piece import Piece

Arrays = dict[str, NDArray[Any]]


class Model(ABC):
    """A learned style. Take `i` of a `_many` call has the seed `seed + i`."""

    family: ClassVar[str]
    honours: ClassVar[frozenset[str]]
    """Which of key, meter, tempo, style, form, difficulty and close this family obeys."""
    passages: PassageIndex | None = None
    """The training music, as the check for copied passages needs it."""

    def __init__(self, card: Card) -> None:
        self.card = card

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
    def _continue(self, opening: Piece, request: Request) -> list[Notes]:
        """Per seed, only the new notes of `request.bars` bars from `opening.bars.lines[-1]` on."""

    def _rewrite(
        self, piece: Piece, bars: range, hand: int | None, request: Request
    ) -> list[Notes]:
        """Per seed, new notes for the bars with these indices, for one hand or both."""
        raise self._cannot("infill")

    def _accompany(self, melody: Piece, request: Request) -> list[Notes]:
        """Per seed, the notes of an accompaniment."""
        raise self._cannot("harmonize")

    # What users call.

    @property
    def styles(self) -> tuple[str, ...]:
        """The names that `style` accepts."""
        return ()

    def save(self, path: PathLike) -> None:
        write_model(path, self.card, self.to_arrays())

    def compose(self, **options: Unpack[Composing]) -> Piece:
        """A new piece."""
        return self.compose_many(1, **options)[0]

    def compose_many(self, count: int, **options: Unpack[Composing]) -> list[Piece]:
        request = self.request(count, options)
        return self._signed(self._compose(request), request, options)

    def extend(self, piece: Piece, **options: Unpack[Extending]) -> Piece:
        """The piece with `bars` more bars; with `only_new`, those bars alone."""
        return self.extend_many(piece, 1, **options)[0]

    def extend_many(self, piece: Piece, count: int, **options: Unpack[Extending]) -> list[Piece]:
        only_new = options.pop("only_new", False)
        if options.get("bars") is None:
            options["bars"] = DEFAULT_NEW_BARS
        given, request = self._given(piece, count, options)
        takes = given.extended(lambda opening: self._continue(opening, request), only_new)
        return self._signed(takes, request, options)

    def infill(
        self,
        piece: Piece,
        *,
        from_bar: int,
        to_bar: int,
        hand: str | None = None,
        **options: Unpack[Timing],
    ) -> Piece:
        """The piece with these bars (inclusive) rewritten, or only one `hand` in them."""
        return self.infill_many(piece, 1, from_bar=from_bar, to_bar=to_bar, hand=hand, **options)[0]

    def infill_many(
        self,
        piece: Piece,
        count: int,
        *,
        from_bar: int,
        to_bar: int,
        hand: str | None = None,
        **options: Unpack[Timing],
    ) -> list[Piece]:
        given, request = self._given(piece, count, options)
        takes = given.infilled(partial(self._rewrite, request=request), from_bar, to_bar, hand)
        return self._signed(
            takes, request, {**options, "from_bar": from_bar, "to_bar": to_bar, "hand": hand}
        )

    def harmonize(self, piece: Piece, **options: Unpack[Timing]) -> Piece:
        """The melody with a piano accompaniment under it."""
        return self.harmonize_many(piece, 1, **options)[0]

    def harmonize_many(self, piece: Piece, count: int, **options: Unpack[Timing]) -> list[Piece]:
        given, request = self._given(piece, count, options)
        return self._signed(
            given.harmonized(partial(self._accompany, request=request)), request, options
        )

    @classmethod
    def request(cls, count: int, options: Mapping[str, Any]) -> Request:
        """Check these options, and refuse those that the family cannot honour."""
        for name in options.keys() - {"seed", "temperature", "bars", "progress"} - cls.honours:
            if options[name] is not None:
                raise cls._cannot(f'honour the option "{name}"')
        return Request.parse(count, options)

    @classmethod
    def _cannot(cls, job: str) -> RitornelloError:
        return RitornelloError(f"The {cls.family} family cannot {job}. Use a theme model.")

    def _given(self, piece: Piece, count: int, options: Mapping[str, Any]) -> tuple[Given, Request]:
        request = self.request(count, {**options, "tempo": None, "meter": None})
        check_limits(tempo=options.get("tempo"))
        return Given(piece, options.get("tempo"), options.get("meter")), request

    def _signed(
        self, takes: list[Piece], request: Request, options: Mapping[str, Any]
    ) -> list[Piece]:
        """Record on each take what would make it again."""
        asked = {name: v for name, v in options.items() if v is not None and name != "progress"}
        return [
            take.replace(origin={**take.origin, "family": self.family, **asked, "seed": seed})
            for take, seed in zip(takes, request.seeds, strict=True)
        ]
