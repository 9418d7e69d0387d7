"""Compiling the model's loops ahead of a time budget, and saying so when it takes a while."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ritornello.models.theme.features.steps import before_gap
from ritornello.models.theme.training.examples import Example, Examples
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update


def announce_compiling(progress: Progress) -> None:
    stage: Any = before_gap
    if not stage.signatures and not any(Path(stage.stats.cache_path).glob("steps.before_gap-*")):
        progress(Update("Compiling for this computer, once after installing", 0, 1))


@cache
def compile_for_learning() -> None:
    example = Example(Piece(Notes([60, 62], [0, 1], [1, 2])), np.zeros(1, np.uint8))
    Examples([example], np.ones(1)).batch(8, 4, np.random.default_rng(0))
