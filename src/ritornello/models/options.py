"""What a family receives: a request to write music, or a lesson to learn from."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ritornello.checking import Option, declared
from ritornello.errors import RitornelloError
from ritornello.music.bars import Meter
from ritornello.music.keys import Key
from ritornello.music.piece import Piece
from ritornello.options import Composing as Composing
from ritornello.options import Count, Training
from ritornello.progress import Progress, silent

_OPTIONS = declared(Training) | declared(Composing) | {"count": Option.of(Count)}
LIMITS = {name: option.within for name, option in _OPTIONS.items() if option.within}
DEFAULT_BARS: int = _OPTIONS["bars"].default
DEFAULT_MINUTES = 1.0
MOST_SAMPLED = 300
"""Of a larger folder, this many pieces lend their plans; all are learned from and guarded."""


def check_limits(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None:
            _OPTIONS[name].checked(name, value)


def fresh_seed() -> int:
    return secrets.randbelow(1_000_000)


@dataclass(frozen=True)
class Request:
    """Checked options, as a family receives them. It writes one take per seed.

    `asked` holds every option of the job. One that is also a field here is put there, and is read
    by its type's `parse` if that has one.
    """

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
    has_bars: bool = True  # False if `bars` is only the default
    progress: Progress = silent
    asked: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, count: int, asked: Mapping[str, Any]) -> Request:
        check_limits(count=count)
        given = {
            name: getattr(option.kinds[0], "parse", lambda value: value)(asked[name])
            for name, option in declared(cls).items()
            if name in asked
        }
        seed = asked.get("seed", fresh_seed())
        return cls(range(seed, seed + count), **given, asked=asked)


def keys_in_turn(keys: str | None, count: int) -> Sequence[str | None]:
    """Each piece's key, if several are named; otherwise just the one."""
    if keys is None or "," not in keys:
        return [keys]
    check_limits(count=count)
    names = [str(Key.parse(name)) for name in keys.split(",") if name.strip()] or [keys]
    if len(names) > count:
        raise RitornelloError(f"There are {len(names)} keys. Ask for as many pieces, with count.")
    return [names[n % len(names)] for n in range(count)]


def sample_of(styles: Sequence[Sequence[str]]) -> set[int]:
    """The pieces that a style is taken from: some hundreds, and one of every subfolder's."""
    firsts = {name: n for n in reversed(range(len(styles))) for name in styles[n]}
    return {n * len(styles) // MOST_SAMPLED for n in range(MOST_SAMPLED)} | {*firsts.values()}


@dataclass(frozen=True)
class Lesson:
    """What to learn from, and how. A family refuses a field that it cannot honour."""

    pieces: Sequence[Piece]
    styles: Sequence[tuple[str, ...]] = ()
    """The style names of each piece (its subfolders), or nothing."""
    valid: Sequence[Piece] = ()
    """Held-out music; if empty, the family holds out some of `pieces`."""
    barred: set[int] | None = None
    """If only some of `pieces` are known to be in their true bars, their numbers."""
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
