"""Compiling the model's loops on several cores at once, and saying so when it takes a while."""

import os
import subprocess
import sys
from functools import cache
from typing import Any

import numba
import numpy as np

from ritornello.jit import CACHING, is_cached
from ritornello.models.kernels import lstm_cell, product
from ritornello.models.theme.encoding.events import bare_stream
from ritornello.models.theme.features import steps
from ritornello.models.theme.features.inputs import empty_inputs
from ritornello.models.theme.features.memory import fresh_memory
from ritornello.models.theme.generation import choices
from ritornello.models.theme.generation.rules import Rules
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update
lazy from ritornello.models.theme.training.examples import Example, Examples

typeof: Any = numba.typeof
_TWO_NOTES = Piece(Notes([60, 62], [0, 1], [1, 2]))


def kernel_groups() -> list[list[tuple[Any, tuple[Any, ...]]]]:
    """The slow kernels with their arguments' types, in groups that share most of their code."""
    memory, inputs = typeof(fresh_memory(bare_stream(_TWO_NOTES))), typeof(empty_inputs(1))
    i, odds, tables = typeof(0), *(typeof(np.zeros((1,) * n, np.float32)) for n in (1, 2))
    guide, rules, real = typeof(np.zeros((1, 1), np.int32)), typeof(Rules()), typeof(0.0)
    choosing = memory, i, odds, inputs, guide, rules, tables, real, real
    rounded = typeof(np.zeros((1, 1), np.int8))
    return [
        [(steps.before_key, (memory, i, inputs, i, i))],
        [
            (steps.before_length, (memory, i, inputs, i)),
            (steps.before_gap, (memory, i, tables, inputs, i)),
            (steps.skim, (memory, i)),
        ],
        [
            (lstm_cell, (tables, tables)),
            (product, (tables, rounded, odds, odds)),
            (steps.before_touch, (memory, i, inputs, i)),
        ],
        [
            (choices.choose_key, choosing),
            (choices.choose_length, choosing),
            (choices.choose_gap, choosing),
            (choices.choose_touch, (memory, i, odds, tables, guide, rules, typeof(np.zeros(1)))),
        ],
    ]


def compile_share(share: int, shares: int) -> None:
    for group in kernel_groups()[share::shares]:
        for kernel, types in group:
            kernel.compile(types)


def compile_kernels(progress: Progress) -> None:
    """Other processes leave their shares in the cache. Whatever is left compiles when needed."""
    stage: Any = steps.before_key
    if not hasattr(stage, "signatures") or stage.signatures or is_cached(*kernel_groups()[0][0]):
        return
    progress(Update("Compiling for this computer, once after installing", 0, 1))
    shares = min(os.cpu_count() or 1, len(kernel_groups())) if CACHING else 1
    helpers = [
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(share), str(shares)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stderr=subprocess.DEVNULL,
        )
        for share in range(1, shares)
    ]
    try:
        compile_share(0, shares)
        for helper in helpers:
            helper.wait()
    finally:
        for helper in helpers:
            helper.kill()


@cache
def compile_for_learning() -> None:
    example = Example(_TWO_NOTES, np.zeros(1, np.uint8))
    Examples([example], np.ones(1)).batch(8, 4, np.random.default_rng(0))


if __name__ == "__main__":
    compile_share(*map(int, sys.argv[1:]))
