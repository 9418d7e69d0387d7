"""Playing a piece through the system's own player."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ritornello.cli.console import showing_progress, tell
from ritornello.errors import RitornelloError
lazy from ritornello.music.piece import Piece
lazy from ritornello.render import write

_PLAYERS = (
    ["afplay"],
    ["paplay"],
    ["pw-play"],
    ["aplay", "-q"],
    ["ffplay", "-nodisp", "-autoexit", "-loglevel", "error"],
)
_WINDOWS = "import sys, winsound; winsound.PlaySound(sys.argv[1], winsound.SND_FILENAME)"


def find_player() -> list[str]:
    """A command that plays the WAV file named after it, and waits for its end."""
    players = [[sys.executable, "-c", _WINDOWS]] if sys.platform == "win32" else _PLAYERS
    for player in players:
        if shutil.which(player[0]):
            return player
    raise RitornelloError(
        "There is no sound player here. Install alsa-utils or ffmpeg, "
        "or write -o piece.wav in place of --play."
    )


def play_piece(piece: Piece, soundfont: Path | None) -> None:
    player = find_player()
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder) / "piece.wav"
        with showing_progress() as progress:
            write(piece, sound, soundfont=soundfont, progress=progress)
        tell("Playing; Ctrl-C stops.")
        if subprocess.run([*player, str(sound)], check=False).returncode:
            raise RitornelloError(
                f"{player[0]} could not play. Check the sound device, or write -o piece.wav."
            )
