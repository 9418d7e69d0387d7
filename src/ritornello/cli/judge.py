"""`ritornello judge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import print_json, say, showing_progress


def judge(
    songs: Annotated[
        list[Path], Argument(metavar="SONG...", help="MIDI, MusicXML or ABC files and folders.")
    ],
    against: options.Against = None,
    judge_file: Annotated[
        Path | None, Option("--judge", metavar="FILE", help="Another judge. [default: bundled]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Say how human each piece seems.

    The score is the chance that a person wrote it, if a person and a model were equally likely.
    With --against, also the longest passage that it shares with MUSIC, in any key.
    """
    with showing_progress() as progress:
        verdicts = rt.judge(songs, against=against or None, judge=judge_file, progress=progress)
    if as_json:
        print_json({"pieces": [verdict.to_dict() for verdict in verdicts]})
        return
    for verdict in verdicts:
        say(verdict.name)
        if verdict.score is None:
            say(f"  No score: {verdict.remark}")
        else:
            say(f"  Seems human: {min(max(verdict.score, 0.01), 0.99):.0%}")
            say(f"  Weakest bars: {', '.join(map(str, verdict.weakest_bars))}")
        if verdict.loops:
            say(f"  Stuck in a loop for {verdict.stuck_run} bars")
        if verdict.passage is not None:
            note = " (longer than is usual by chance)" * verdict.copies
            say(f"  Longest shared passage: {verdict.passage}{note}")
