"""`extend`, `infill`, `harmonize`, `add` and `vary`: new notes for the user's own piece."""

from pathlib import Path
from typing import Any

import ritornello as rt
from ritornello.cli.console import say, showing_progress
from ritornello.cli.options import ModelFile, Song, read_chords
from ritornello.cli.outputs import Destination
from ritornello.options import Adding, Count, Extending, Harmonizing, Infilling, Varying
lazy from ritornello.music.charts import symbols_to_chart
lazy from ritornello.scores.formats import split_tune


def extend(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Extending
) -> None:
    """Continue a piece, with every part that is playing."""
    _edit("extend", song, to, model, count, **asked)


def infill(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Infilling
) -> None:
    """Rewrite some bars of a piece, or only some parts or one hand in them."""
    _edit("infill", song, to, model, count, **asked)


def harmonize(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Harmonizing
) -> None:
    """Write chords and an accompaniment under a melody."""
    _edit("harmonize", song, to, model, count, **asked)


def add(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Adding
) -> None:
    """Keep all of a piece, and write more parts to go with it."""
    _edit("add", song, to, model, count, **asked)


def vary(
    song: Song, *, to: Destination, model: ModelFile = None, count: Count = 1, asked: Varying
) -> None:
    """Write variations after a theme."""
    _edit("vary", song, to, model, count, **asked)


def _edit(
    job: str, song: Path, to: Destination, model: Path | None, count: int, **asked: Any
) -> None:
    file, tune = split_tune(song)
    to.check(
        [file, model],
        "-".join(filter(None, [file.stem, tune, f"{job.removesuffix('e').replace('y', 'i')}ed"])),
        count,
    )
    piece = rt.read(song)
    read_chords(asked)
    with showing_progress() as progress:
        takes = getattr(rt.load(model), f"{job}_many")(piece, count, progress=progress, **asked)
    if job in ("harmonize", "add"):
        for take in map(rt.in_true_bars, takes):
            say(f"Chords: {symbols_to_chart(take.chord_symbols, take.bars)}")
    to.deliver(takes)
