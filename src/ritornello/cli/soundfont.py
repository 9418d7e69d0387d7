"""`ritornello soundfont`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ritornello.cli.console import say, tell
from ritornello.errors import RitornelloError
lazy from ritornello.render.sound import fonts


def soundfont(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="An .sf2 or .sf3 file.", show_default=False)
    ] = None,
    *,
    reset: Annotated[bool, Option("--reset", help="Go back to the default.")] = False,
) -> None:
    """Choose the sampled instruments that all sound is made with.

    With no file, show which are in use.
    """
    if file and reset:
        raise RitornelloError("--reset takes no file. Give one or the other.")
    if file or reset:
        fonts.choose_soundfont(file)
        if os.environ.get(fonts.VARIABLE):
            tell(f"Note: {fonts.VARIABLE} comes before this choice for as long as it is set.")
    default = "" if fonts.chosen_soundfont() else " (the default, under the GPL-2)"
    say(f"Sound is made with {fonts.open_soundfont().path}{default}")
