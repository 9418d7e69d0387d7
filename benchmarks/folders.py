"""What `ritornello compose FOLDER` costs, beside `ritornello compose` alone.

    python -m benchmarks.folders [--large] [--repeats N]

Each time is that of the whole command, the least of its runs, with the kernels
compiled. The small folders hold 24 files each. `--large` adds 2,000 files, evenly spaced through
`more-music`, in one run. Nothing is remembered between runs, so the files are new each time.
"""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, more_music_index, more_music_path, unpacked
from benchmarks.everything import COMMAND, measure
from ritornello.corpus import source_paths

SMALL, LARGE = 24, 2000


def cost(music: Sequence[Path], work: Path, repeats: int) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    asked = "compose", *music, "--seed", 0, "--force", "-o", work / "out.mid"
    return min(measure(*COMMAND, *asked)[:2] for _ in range(repeats))


def folder_of(paths: Sequence[Path], count: int, folder: Path) -> Path:
    folder.mkdir()
    for n in np.unique(np.linspace(0, len(paths) - 1, count).round().astype(int)):
        shutil.copy(paths[n], folder / f"{n}{paths[n].suffix}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    kinds = {name: unpacked(f"user-folders/{name}") for name in ("lead-sheets", "pop", "band")}
    kinds |= {"hymns": unpacked("more-music/hymns"), "piano": DATA / "corpus" / "piano-midi-de"}
    jobs = [(name, source_paths(music), SMALL, asked.repeats) for name, music in kinds.items()]
    if asked.large:
        jobs.append(("mixed", list(map(more_music_path, more_music_index())), LARGE, 1))
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        alone, megabytes = cost([], work, asked.repeats + 1)
        print(f"{'':24}{'seconds':>8}{'times':>8}{'MB':>8}")
        print(f"{'composing alone':24}{alone:8.2f}{1:8.1f}{megabytes:8.0f}")
        for name, paths, count, repeats in jobs:
            seconds, megabytes = cost([folder_of(paths, count, work / name)], work, repeats)
            row = f"{seconds:8.2f}{seconds / alone:8.1f}{megabytes:8.0f}"
            print(f"{f'{count:,} files, {name}':24}{row}", flush=True)


if __name__ == "__main__":
    main()
