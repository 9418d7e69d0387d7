"""`ritornello convert`."""

from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import tell
from ritornello.cli.outputs import Destination
from ritornello.options import BeatHints


def convert(
    song: options.Song,
    *,
    destination: Destination,
    tracks: options.Tracks = None,
    find_beat: Annotated[
        bool, Option("--find-beat", help="Put playing with no click under its real bar lines.")
    ] = False,
    hints: BeatHints,
) -> None:
    """Write the same music in another form."""
    if not destination.output and not destination.play:
        raise rt.RitornelloError("Nothing to write. Add -o with a name such as piece.wav.")
    if not find_beat and hints:
        raise rt.RitornelloError("--tempo and --meter only help to find the beat. Add --find-beat.")
    destination.check([song])
    piece = rt.read(song, tracks=tracks)
    if find_beat:
        from ritornello.analysis.beat import has_no_click, on_beat

        if not has_no_click(piece):
            tell(f"{song} keeps to its own beat already, so it is left as it is.")
        piece = on_beat(piece, **hints)
    destination.deliver([piece])
