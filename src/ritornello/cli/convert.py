"""`ritornello convert`."""

from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import say, tell
from ritornello.cli.outputs import Destination, check_target
from ritornello.options import BeatHints


def convert(
    song: options.Song,
    *,
    destination: Destination,
    tracks: options.Tracks = None,
    find_beat: Annotated[
        bool,
        Option(
            "--find-beat", help="Put every form, and not only scores, under the true bar lines."
        ),
    ] = False,
    hints: BeatHints,
) -> None:
    """Write the same music in another form.

    Given a model, write it in today's format, which is safe to share.
    """
    if song.suffix.lower() == ".safetensors":
        if (
            not destination.output
            or destination.play
            or destination.soundfont
            or tracks
            or find_beat
            or hints
        ):
            raise rt.RitornelloError("A model takes only -o and --force. Write -o new.safetensors.")
        for path in destination.output:
            check_target(path, force=destination.force, endings=[".safetensors"])
            rt.load(song).save(path, force=destination.force)
            say(f"Wrote {path}")
        return
    if not destination.output and not destination.play:
        raise rt.RitornelloError("Nothing to write. Add -o with a name such as piece.wav.")
    if not find_beat and hints:
        raise rt.RitornelloError("--tempo and --meter only help to find the beat. Add --find-beat.")
    destination.check([song])
    piece = rt.read(song, tracks=tracks)
    if find_beat:
        from ritornello.analysis.barring import in_true_bars

        given, piece = piece, in_true_bars(piece, **hints)
        said = piece.remarks[len(given.remarks) :] or ["Its bar lines fit, so it is left as it is."]
        tell(f"{song}: {' '.join(said)}")
    destination.deliver([piece])
