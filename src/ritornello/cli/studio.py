"""`ritornello studio`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated
lazy import webbrowser
lazy from threading import Thread

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import say, tell
from ritornello.extras import require
lazy from ritornello.studio.app import create_app
lazy from ritornello.studio.library import Library, default_folder
lazy from ritornello.studio.server import address_of, create_server, listen


def studio(
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="0 is any free one. [default: 8765, if free]"),
    ] = None,
    browser: Annotated[
        bool, Option("--browser/--no-browser", help="Open the studio in your browser.")
    ] = True,
    library: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where pieces and styles are kept. [default: your data]"),
    ] = None,
    model: options.ModelFile = None,
) -> None:
    """Open the local web app.

    Compose, edit, teach a style, play a duet and take the listening test, all in a browser.
    """
    require("studio")
    with listen(port) as listener:
        kept = Library(library or default_folder())
        server = create_server(create_app(kept, rt.load(model), model))
        say(f"The studio is at {address_of(listener)}")
        tell(f"Its library is {kept.root}. Ctrl-C closes it.")
        if browser:
            # A browser that runs in the terminal would not return until it was closed.
            Thread(target=webbrowser.open, args=(address_of(listener),), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])
