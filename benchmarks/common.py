"""What benchmarks and recipes share: where the data is, and how a call is timed."""

import csv
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ritornello.evaluation.report import Report

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("RITORNELLO_DATA") or ROOT.parent / "shared" / "data")
MOZART = DATA / "corpus" / "piano-midi-de" / "Mozart"


def corpus_index(split: str | None = None, source: str | None = None) -> list[dict[str, str]]:
    """Rows of the corpus's index: file, split, composer, style, licence and credit.

    `split` is train, valid, test or newcomer; `source` is a folder such as piano-midi-de.
    """
    index = DATA / "corpus" / "index.csv"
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


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of some runs, which is the one least disturbed."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def print_report(report: "Report") -> None:
    for label, composed, real in [("", "composed", "real"), *report.rows()]:
        print(f"{label:40}{composed:28}{real}")
