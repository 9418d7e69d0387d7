"""Give it a folder of music, and it composes whole pieces in that style."""

from ritornello.errors import RitornelloError, RitornelloWarning
lazy from ritornello.api import (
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
