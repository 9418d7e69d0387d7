"""Real music by kind, and the command line of the benchmarks that compose beside it."""

import argparse
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import ritornello as rt
from benchmarks.common import DATA, corpus_index, more_music_index, more_music_path, unpacked
from ritornello.evaluation.kinds import kind_of

Options = argparse.Namespace
Benchmark = Callable[[rt.Model, Options], None]

# Where each set is found, a word of its style, and the kind that its pieces must be of.
_SETS = {
    "jigs": (("tunebooks",), "jig", "tune"),
    "reels": (("tunebooks",), "reel", "tune"),
    "old-time": (("old-time",), "", "tune"),
    "standards": (("standards",), "", "tune"),
    "hymns": (("hymns",), "", "choir"),
    "quartets": (("quartets",), "", "ensemble"),
    "games": (("freedoom", "blasphemer", "easyrpg", "helland"), "", "band"),
    "rags": (("mutopia",), "ragtime", "piano"),
    "piano": (("piano-midi-de",), "", "piano"),
}
USER_FOLDERS = ("lead-sheets", "pop", "band")


def spaced[Item](items: Sequence[Item], most: int | None) -> list[Item]:
    count = min(len(items), most or len(items))
    return [items[n * len(items) // count] for n in range(count)]


def read_barred(paths: Sequence[Path]) -> list[rt.Piece]:
    return [rt.in_true_bars(rt.read(path)) for path in paths]


def user_files(folder: str, split: str) -> list[Path]:
    """The files at even places are for choosing, and those at odd places for the test."""
    return sorted(unpacked(f"user-folders/{folder}").rglob("*.mid"))[split == "test" :: 2]


def real(name: str, split: str, most: int | None = None) -> list[rt.Piece]:
    """Evenly spaced pieces of a set, in their true bars."""
    if name in USER_FOLDERS:
        return read_barred(spaced(user_files(name, split), most))
    sources, word, kind = _SETS[name]
    paths = []
    for source in sources:
        rows = [(row, DATA / "corpus" / row["file"]) for row in corpus_index(split, source)]
        rows += [(row, more_music_path(row)) for row in more_music_index(split, source)]
        paths += [path for row, path in rows if word in ("", *row["style"].split())]
    return [piece for piece in read_barred(spaced(paths, most)) if kind_of(piece) == kind]


def print_rows(*rows: Sequence[str]) -> None:
    for label, *values in rows:
        print(f"  {label:44}" + "".join(f"{value:26}" for value in values).rstrip(), flush=True)


def command_line(about: str | None, *, count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", help="only these")
    parser.add_argument("--model", help="a model file; the bundled model if left out")
    parser.add_argument("--split", choices=("valid", "test"), default="valid")
    parser.add_argument("--count", type=int, default=count, help="pieces for each figure")
    return parser


def run(benchmarks: Mapping[str, Benchmark], parser: argparse.ArgumentParser) -> None:
    """A row that the model refuses says why, and the others are still measured."""
    options = parser.parse_args()
    if unknown := set(options.rows) - set(benchmarks):
        parser.error(f"There is no row {unknown.pop()}. Choose from {', '.join(benchmarks)}.")
    warnings.simplefilter("ignore", rt.RitornelloWarning)
    model = rt.load(options.model)
    for name in options.rows or benchmarks:
        print(f"{name} ({options.split})", flush=True)
        try:
            benchmarks[name](model, options)
        except rt.RitornelloError as error:
            print(f"  Not measured. {error}")
