"""`ritornello convert`."""

from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import say, tell
from ritornello.cli.outputs import Destination, check_target
from ritornello.options import BeatHints
lazy from ritornello.scores.formats import split_tune


def convert(
    song: options.Song,
    *,
    destination: Destination,
    tracks: options.Tracks = None,
    find_beat: Annotated[
        bool,
        Option("--find-beat", help="Give the MIDI file the true bar lines too."),
    ] = False,
    loop: Annotated[
        bool, Option("--loop", help="Make MIDI and sound files that loop without a seam.")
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
            or destination.stems
            or loop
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
    destination.check([split_tune(song)[0]])
    piece = rt.read(song, tracks=tracks)
    if find_beat or hints:
        given, piece = piece, rt.in_true_bars(piece, **hints)
        said = "Its bar lines fit, so it is left as it is." if piece is given else piece.remarks[-1]
        tell(f"{song}: {said}")
    destination.deliver([rt.as_loop(piece) if loop else piece])
