"""What every picture shares: its colours, and how it is made and saved."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import matplotlib
from matplotlib.figure import Figure

from ritornello.files import PathLike, replacing

HAND_COLOURS = ("#2563c9", "#e0781f")
GREY = "#8a8f98"


@contextmanager
def figure_in(target: PathLike | BinaryIO, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this many inches, and save it when the block ends. No window is opened."""
    # A title may be anyone's file name: "$" in it is no formula, and any script may occur.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        matplotlib.rc("axes.spines", top=False, right=False)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), dpi=100, layout="constrained")
        yield figure
        if isinstance(target, str | os.PathLike):
            with replacing(target) as scratch:
                figure.savefig(scratch)
        else:
            figure.savefig(target, format="png")
