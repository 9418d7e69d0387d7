"""The arguments and options that several commands share. None leaves the choice to the library."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ritornello.errors import RitornelloError

Music = Annotated[list[Path], Argument(metavar="MUSIC", help="MIDI files and folders.")]
Song = Annotated[Path, Argument(metavar="SONG", help="One MIDI file.")]
Tracks = Annotated[
    str | None,
    Option(metavar="LIST", help='Use only these tracks, by number or name: "1,3" or "piano".'),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]

Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Where to write; may be repeated. The ending picks the form: "
        ".mid .wav .flac .mp3 .png (piano roll) .musicxml .svg (score) .csv.",
    ),
]
Play = Annotated[bool, Option("--play", help="Play the result.")]
Soundfont = Annotated[
    Path | None, Option(metavar="FILE", help="Make sound with the instruments of this .sf2.")
]

ModelFile = Annotated[
    Path | None,
    Option("--model", "-m", metavar="FILE", help="A model from `train`. [default: bundled]"),
]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same music.")]
Temperature = Annotated[
    float | None, Option(metavar="T", help="Lower is safer and higher is wilder: 0.05 to 3.")
]
Count = Annotated[int, Option(metavar="N", help="How many takes to write, numbered from 1.")]
Style = Annotated[
    str | None,
    Option(metavar="NAME", help="A style that `inspect` lists, or a blend: bach=0.7,ragtime=0.3."),
]
Difficulty = Annotated[str | None, Option(metavar="LEVEL", help="easy, medium or hard.")]

TempoHint = Annotated[
    float | None,
    Option(metavar="BPM", help="For playing with no click: about how many quarters a minute."),
]
MeterHint = Annotated[
    str | None, Option(metavar="N/D", help="For playing with no click: its meter, such as 3/4.")
]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="One of the family's named groups of settings.")
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Give one setting a value; may be repeated."),
]
Against = Annotated[
    list[Path] | None,
    Option(metavar="MUSIC", help="Where to seek copied passages; may be repeated."),
]
Minutes = Annotated[float | None, Option(metavar="M", help="How long to learn. [default: 1]")]


def parse_setting(change: str) -> tuple[str, Any]:
    """A value is a number, true or false, a list such as 64,64, or else text."""
    name, equals, text = change.partition("=")
    if not equals or not name:
        raise RitornelloError(f'--set "{change}" names no value. Write it as NAME=VALUE.')
    try:
        values = json.loads(f"[{text.lower()}]")
    except (ValueError, RecursionError):
        values = [text]
    return name.strip().replace("-", "_"), values[0] if len(values) == 1 else values
