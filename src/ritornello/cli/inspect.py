"""`ritornello inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import tell
from ritornello.cli.inspect_model import inspect_model
from ritornello.cli.inspect_music import MOST_LISTED, inspect_music
from ritornello.cli.outputs import CHART_ENDINGS, check_target


def inspect(
    things: Annotated[
        list[Path],
        Argument(metavar="MUSIC|MODEL", help='Music files and folders, a model, or "bundled".'),
    ],
    tracks: options.Tracks = None,
    chart: Annotated[
        Path | None,
        Option("--chart", "-o", metavar="PNG", help="Draw pitches and lengths, or the losses."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help=f"Print lists in full, beyond {MOST_LISTED} rows.")
    ] = False,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Describe some music, or a model.

    For music: its parts, key, meter, phrases and chords, and what was skipped and why.
    For a model: what it took from its music, how it was trained, and its styles.
    """
    if chart:
        check_target(chart, force=force, inputs=things, endings=CHART_ENDINGS)
    if len(things) == 1 and _is_model(things[0]):
        if tracks is not None:
            raise rt.RitornelloError("A model has no tracks. Leave out --tracks.")
        inspect_model(things[0], chart, as_json)
    else:
        inspect_music(things, tracks, chart, everything, as_json)
    if chart:
        tell(f"Wrote {chart}")


def _is_model(path: Path) -> bool:
    if str(path) == "bundled" or path.suffix.lower() == ".safetensors":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(10)[8:] == b'{"'  # a model's JSON header follows its length
