"""Give it a folder of music, and it composes whole pieces in that style."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ritornello.errors import RitornelloError, RitornelloWarning

if TYPE_CHECKING:
    from ritornello.api import (
        Corpus,
        Key,
        Meter,
        Model,
        Notes,
        Piece,
        as_loop,
        compose,
        evaluate,
        in_true_bars,
        judge,
        load,
        read,
        read_music,
        train,
        tune,
        write,
    )

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "Key",
    "Meter",
    "Model",
    "Notes",
    "Piece",
    "RitornelloError",
    "RitornelloWarning",
    "as_loop",
    "compose",
    "evaluate",
    "in_true_bars",
    "judge",
    "load",
    "read",
    "read_music",
    "train",
    "tune",
    "write",
]


def __getattr__(name: str) -> Any:
    """The API is loaded on first use, so that `ritornello --help` need not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return __all__
