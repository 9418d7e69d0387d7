"""What a user may ask of a model, checked once for every family."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from ritornello.errors import RitornelloError
from ritornello.music.bars import Meter
from ritornello.music.keys import Key
from ritornello.music.piece import Piece
from ritornello.progress import Progress, silent

DEFAULT_BARS = 32
DEFAULT_NEW_BARS = 16
DEFAULT_MINUTES = 1.0
DIFFICULTIES = ("easy", "medium", "hard")
LIMITS = {
    "bars": (1, 10_000),
    "count": (1, 10_000),
    "tempo": (20, 400),
    "temperature": (0.05, 3),
    "seed": (0, 2**63 - 1),
    "minutes": (0.001, 100_000),
    "steps": (1, 10**9),
}


def check_limits(**values: float | None) -> None:
    for name, value in values.items():
        low, high = LIMITS[name]
        if value is not None and not low <= value <= high:
            raise RitornelloError(f"{name} is {value}. Give a value from {low} to {high:,}.")


def fresh_seed() -> int:
    return secrets.randbelow(1_000_000)


class Sampling(TypedDict, total=False):
    """Options of everything that writes music. None leaves the choice to the model."""

    seed: int | None
    temperature: float | None
    style: str | None
    difficulty: str | None
    progress: Progress


class Timing(Sampling, total=False):
    """`tempo` and `meter` shape a new piece; for a given one, they help to find its beat."""

    tempo: float | None
    meter: str | None


class Composing(Timing, total=False):
    bars: int | None
    key: str | None
    form: str | None


class Extending(Timing, total=False):
    bars: int | None
    close: bool | None
    only_new: bool


@dataclass(frozen=True)
class Request:
    """Checked options, as a family receives them. It writes one take per seed."""

    seeds: Sequence[int]
    bars: int = DEFAULT_BARS
    temperature: float | None = None
    key: Key | None = None
    meter: Meter | None = None
    tempo: float | None = None
    style: str | None = None
    form: str | None = None
    difficulty: str | None = None
    close: bool | None = None
    progress: Progress = silent

    @classmethod
    def parse(cls, count: int, options: Mapping[str, Any]) -> "Request":
        given = {name: value for name, value in options.items() if value is not None}
        check_limits(count=count, **{name: given[name] for name in given.keys() & LIMITS})
        if given.get("difficulty", "easy") not in DIFFICULTIES:
            raise RitornelloError(
                f'No difficulty "{given["difficulty"]}". Choose from {", ".join(DIFFICULTIES)}.'
            )
        if "key" in given:
            given["key"] = Key.parse(given["key"])
        if "meter" in given:
            given["meter"] = Meter.parse(given["meter"])
        seed = given.pop("seed") if "seed" in given else fresh_seed()
        return cls(range(seed, seed + count), **given)


@dataclass(frozen=True)
class Lesson:
    """What to learn from, and how. A family refuses a field that it cannot honour."""

    pieces: Sequence[Piece]
    styles: Sequence[tuple[str, ...]] = ()
    """The style names of each piece (its subfolders), or nothing."""
    valid: Sequence[Piece] = ()
    """Held-out music; if empty, the family holds out some of `pieces`."""
    preset: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the preset, by the names of the family's settings."""
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str | None = None
    from_scratch: bool = False
    checkpoint: Path | None = None
    """Where unfinished work is kept."""
    resume: bool = False
    on_best: Callable[[Any], None] | None = None
    """Called with the `Model` each time validation finds a better one."""
    progress: Progress = silent

    def __post_init__(self) -> None:
        check_limits(minutes=self.minutes, steps=self.steps, seed=self.seed)
