"""What benchmarks and recipes share: where the data is, and how a call is timed."""

import csv
import os
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

lazy from ritornello.evaluation.report import Report

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("RITORNELLO_DATA") or ROOT.parent / "shared" / "data")
WORK = Path(os.environ.get("RITORNELLO_WORK") or ROOT / "work")
"""For unpacked music and the checkpoints of long runs. Git ignores it."""
MOZART = DATA / "corpus" / "piano-midi-de" / "Mozart"


def corpus_index(
    split: str | None = None, source: str | None = None, *, collection: str = "corpus"
) -> list[dict[str, str]]:
    """Rows of the corpus's index: file, split, composer, style, licence and credit.

    `split` is train, valid, test or newcomer; `source` is a folder such as piano-midi-de.
    """
    index = DATA / collection / "index.csv"
    if not index.is_file():
        raise SystemExit(f"There is no corpus in {DATA}. Set RITORNELLO_DATA to the data folder.")
    with index.open(encoding="utf-8", newline="") as rows:
        return [
            row
            for row in csv.DictReader(rows)
            if split in (None, row["split"])
            and (source is None or row["file"].startswith(f"{source}/"))
        ]


def corpus_files(split: str | None = None, source: str | None = None) -> list[Path]:
    return [DATA / "corpus" / row["file"] for row in corpus_index(split, source)]


def unpacked(archive: str) -> Path:
    """The folder that an archive such as "user-folders/pop" holds, unpacked on first use."""
    folder = WORK / "music" / archive
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tarfile.open(DATA / f"{archive}.tar.xz") as packed,
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
        ):
            packed.extractall(scratch, filter="data")
            (Path(scratch) / folder.name).rename(folder)
    return folder


def more_music_index(split: str | None = None, source: str | None = None) -> list[dict[str, str]]:
    """Rows of the index of `more-music`, which also has each file's title and count of notes."""
    return corpus_index(split, source, collection="more-music")


def more_music_path(row: dict[str, str]) -> Path:
    return unpacked(f"more-music/{row['file'].partition('/')[0]}").parent / row["file"]


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of some runs, which is the one least disturbed."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def print_report(report: Report) -> None:
    for label, composed, real in [("", "composed", "real"), *report.rows()]:
        print(f"{label:40}{composed:28}{real}")
