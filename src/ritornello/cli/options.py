"""The arguments and options that only commands have, and that several of them share."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ritornello.errors import RitornelloError
from ritornello.options import TRACKS
lazy from ritornello.music.charts import chart_text

Music = Annotated[
    list[Path], Argument(metavar="MUSIC", help="MIDI, MusicXML or ABC files and folders.")
]
Song = Annotated[
    Path, Argument(metavar="SONG", help="One MIDI, MusicXML or ABC file; book.abc#3 is a tune.")
]
Tracks = Annotated[str | None, TRACKS]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]

ModelFile = Annotated[
    Path | None,
    Option("--model", "-m", metavar="FILE", help="A model from `train`. [default: bundled]"),
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Give one setting a value; may be repeated."),
]
Valid = Annotated[
    list[Path] | None,
    Option(metavar="MUSIC", help="Held-out music; may be repeated. [default: some of MUSIC]"),
]
Against = Annotated[
    list[Path] | None,
    Option(metavar="MUSIC", help="Where to seek copied passages; may be repeated."),
]


def read_chords(asked: Any) -> None:
    """If `--chords` names a file, put its text there.

    Only a command may: the studio reads no paths.
    """
    named = asked.get("chords") or ""
    if os.path.isfile(named):  # noqa: PTH113 (Path's raises on a long progression)
        asked["chords"] = chart_text(named)
    elif re.search(r"\.(txt|cho|chordpro|crd|pro|md)$", named, re.I):
        raise RitornelloError(f"There is no file of chords {named}. Check the name.")


def parse_setting(change: str) -> tuple[str, Any]:
    """A value is a number, true or false, a list such as 64,64, or else text."""
    name, equals, text = change.partition("=")
    if not equals or not name:
        raise RitornelloError(f'--set "{change}" names no value. Write it as NAME=VALUE.')
    try:
        values = json.loads(f"[{text.lower()}]")
    except ValueError, RecursionError:
        values = [text]
    return name.strip().replace("-", "_"), values[0] if len(values) == 1 else values
