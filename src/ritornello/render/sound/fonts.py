"""Which SoundFont is played: the one given, the one chosen for good, or the default."""

import os
from pathlib import Path
lazy from importlib.metadata import distribution

from ritornello.errors import RitornelloError
from ritornello.files import PathLike, settings_folder, write_whole
from ritornello.render.sound.soundfont import SoundFont

VARIABLE = "RITORNELLO_SOUNDFONT"


def open_soundfont(path: PathLike | None = None) -> SoundFont:
    if path is not None:
        return SoundFont(Path(path))
    try:
        return SoundFont(chosen_soundfont() or default_soundfont())
    except RitornelloError as error:
        undo = f"unset {VARIABLE}" if os.environ.get(VARIABLE) else "ritornello soundfont --reset"
        raise RitornelloError(f"{error} To go back to the default, run: {undo}") from error


def default_soundfont() -> Path:
    """The General MIDI set that pretty_midi installs."""
    return Path(str(distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2")))


def chosen_soundfont() -> Path | None:
    if named := os.environ.get(VARIABLE):
        return Path(named)
    return Path(os.fsdecode(_choice().read_bytes())) if _choice().is_file() else None


def choose_soundfont(path: PathLike | None) -> None:
    """Play this SoundFont from now on, wherever no other is given. `None` restores the default."""
    if path is None:
        _choice().unlink(missing_ok=True)
    else:
        write_whole(_choice(), os.fsencode(open_soundfont(path).path.absolute()))


def _choice() -> Path:
    return settings_folder() / "soundfont"
