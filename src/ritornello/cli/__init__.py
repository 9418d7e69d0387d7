"""The command line. Its modules import the library lazily, so `--help` is fast."""

import atexit
import gc
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from ritornello import __version__
from ritornello.cli.console import plain_failures, say
from ritornello.cli.tables import as_command

COMMANDS = {
    "compose": "compose",
    "train": "train",
    "extend": "partner",
    "infill": "partner",
    "harmonize": "partner",
    "add": "partner",
    "vary": "partner",
    "convert": "convert",
    "inspect": "inspect",
    "evaluate": "evaluate",
    "tune": "tune",
    "judge": "judge",
    "studio": "studio",
    "jam": "jam",
    "soundfont": "soundfont",
}
"""Each command is the function of its name in this module of `cli`."""
# Collecting among the libraries' objects, as they load and at exit, took a fifth of a short run.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_ritornello)
    for name, module in COMMANDS.items():
        app.command(name)(as_command(getattr(import_module(f"{__name__}.{module}"), name)))
    with plain_failures():
        app(args=arguments, prog_name="ritornello")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"ritornello {__version__}")
        raise typer.Exit


def _ritornello(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Give it a folder of music, and it composes whole pieces in that style.

    Try: ritornello compose -o piece.wav
    """
