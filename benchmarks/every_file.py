"""Every command over every file that users might bring: no crash, no hang, and no note changed.

    python -m benchmarks.every_file [SET ...] [--every N]

The sets are user-folders, scores and more-music, of which one file in a hundred is taken. A command
may refuse a file, if it says why.
"""

import argparse
import io
import signal
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np

import ritornello as rt
from benchmarks.common import more_music_index, more_music_path, unpacked
from benchmarks.music import USER_FOLDERS
from ritornello.cli import main as command
from ritornello.corpus import source_paths

LONGEST_SECONDS = 120
EDITS = {
    "extend": ["--bars", "2"],
    "infill": ["--from-bar", "2", "--to-bar", "2"],
    "harmonize": ["--top-line"],
    "add": ["--parts", "guitar"],
    "vary": ["--variations", "1"],
}
FORMS = ("musicxml", "abc", "pdf", "wav", "png")  # each file is written in one, in turn


def files_of(name: str) -> list[Path]:
    if name == "more-music":
        return list(map(more_music_path, more_music_index()[::100]))
    folders = [f"{name}/{folder}" for folder in USER_FOLDERS] if name != "scores" else [name]
    return source_paths([unpacked(folder) for folder in folders])


def commands(file: Path, number: int, folder: Path) -> Iterator[list[str]]:
    song = f"{file}#1" if file.suffix == ".abc" else str(file)
    to, other = folder / "out.mid", folder / f"out.{FORMS[number % len(FORMS)]}"
    yield ["inspect", str(file)]
    yield ["convert", song, "--force", "-o", str(to), "-o", str(other)]
    yield ["judge", song]
    yield ["evaluate", song, "--samples", "0"]
    yield ["compose", song, "--bars", "4", "--seed", "0", "--force", "-o", str(to)]
    for edit, options in EDITS.items():
        yield [edit, song, *options, "--seed", "0", "--force", "-o", str(to)]


def lost_notes(words: list[str], result: Path) -> int:
    """How many of the file's notes are not in the result, at their pitch and within a tick."""
    given, written = rt.read(words[1]), rt.read(result)
    before, after = given.notes + given.drums, written.notes + written.drums
    if words[0] == "infill":
        bars = rt.in_true_bars(given).bars
        start, end = rt.in_true_bars(given).quarters_to_seconds(bars.span(2, 2))
        seconds = given.quarters_to_seconds(before.start)
        before = before[(seconds < start - 2) | (seconds > end + 2)]
    if words[0] == "harmonize":  # of anything but a melody, only the top line was asked for
        before = before[: len(before) * (len(given.parts) == 1 and given.parts[0].is_line)]
    known = np.sort(after.pitch * 1e6 + after.start)
    wanted = before.pitch * 1e6 + before.start
    return int(np.sum(known.searchsorted(wanted + 0.01) == known.searchsorted(wanted - 0.01)))


def outcome(words: list[str], folder: Path) -> str:
    said = io.StringIO()
    signal.alarm(LONGEST_SECONDS)
    try:
        with redirect_stdout(said), redirect_stderr(said):
            command(words)
    except SystemExit as end:
        if end.code:
            print(f"  Refused: {words[0]} {Path(words[1]).name}: {said.getvalue()[-150:]!r}")
            return "refused"
    except Exception:
        print(f"  CRASH: {words}\n{traceback.format_exc(-3)}")
        return "crashed or hung"
    finally:
        signal.alarm(0)
    if words[0] in ("convert", *EDITS) and (lost := lost_notes(words, folder / "out.mid")):
        print(f"  CHANGED {lost} notes: {words}")
        return "changed notes"
    return "done"


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["scores", "user-folders", "more-music"])
    parser.add_argument("--every", type=int, default=1, help="take one file in so many")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    warnings.simplefilter("ignore", rt.RitornelloWarning)
    for name in options.sets:
        files, outcomes, slowest = files_of(name)[:: options.every], Counter[str](), (0.0, "")
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(files):
                for words in commands(file, number, Path(folder)):
                    began = time.process_time()
                    outcomes[outcome(words, Path(folder))] += 1
                    slowest = max(slowest, (time.process_time() - began, f"{words[0]} {file.name}"))
        print(f"{name} ({len(files)}): {dict(outcomes)}; at most {slowest[0]:.0f} s, {slowest[1]}")


if __name__ == "__main__":
    main()
