"""`ritornello extend`, `infill` and `harmonize`: new notes for the user's own piece."""

from pathlib import Path
from typing import Any

import ritornello as rt
from ritornello.cli.console import showing_progress
from ritornello.cli.options import ModelFile, Song
from ritornello.cli.outputs import Destination
from ritornello.options import Count, Extending, Harmonizing, Infilling


def extend(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Extending
) -> None:
    """Continue a piece."""
    _edit("extend", song, to, model, count, **asked)


def infill(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Infilling
) -> None:
    """Rewrite some bars of a piece, or one hand in them."""
    _edit("infill", song, to, model, count, **asked)


def harmonize(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Harmonizing
) -> None:
    """Write a piano accompaniment under a melody."""
    _edit("harmonize", song, to, model, count, **asked)


def _edit(
    job: str, song: Path, to: Destination, model: Path | None, count: int, **asked: Any
) -> None:
    from ritornello.scores.formats import split_tune

    file, tune = split_tune(song)
    to.check(
        [file, model],
        "-".join(filter(None, [file.stem, tune, f"{job.removesuffix('e')}ed"])),
        count,
    )
    piece = rt.read(song)
    with showing_progress() as progress:
        takes = getattr(rt.load(model), f"{job}_many")(piece, count, progress=progress, **asked)
    to.deliver(takes)
