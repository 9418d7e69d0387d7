"""How like a folder a model's unpicked pieces are, at once and after training.

python -m benchmarks.likeness [--model FILE] [--split valid] [--count 24] [--minutes 1] [ROW ...]

24 of a folder's files are taught, or half if it has fewer than 48. The rest are the target.
"""

import time
from functools import partial

import ritornello as rt
from benchmarks.common import corpus_files
from benchmarks.music import USER_FOLDERS, Options, command_line, print_rows, read_barred, real, run
from ritornello.evaluation.craft import measure_craft
from ritornello.evaluation.likeness import measure_likeness
from ritornello.music.passages import PassageIndex

TAUGHT = 24
FOLDERS = ("jigs", "hymns", *USER_FOLDERS, "albeniz")


def taught_and_target(name: str, split: str) -> tuple[list[rt.Piece], list[rt.Piece]]:
    pieces = read_barred(corpus_files("newcomer")) if name == "albeniz" else real(name, split)
    count = min(TAUGHT, len(pieces) // 2)
    places = {n * len(pieces) // count for n in range(count)}
    return (
        [piece for n, piece in enumerate(pieces) if n in places],
        [piece for n, piece in enumerate(pieces) if n not in places],
    )


def teach(name: str, model: rt.Model, options: Options) -> None:
    taught, target = taught_and_target(name, options.split)
    print(f"  {len(taught)} pieces taught, {len(target)} as the target")
    budgets = {"At once": {"steps": 0}}
    if options.steps:
        budgets[f"After {options.steps} steps"] = {"steps": options.steps}
    elif options.minutes:
        budgets[f"After {options.minutes:g} min"] = {"minutes": options.minutes}
    for label, budget in budgets.items():
        began = time.perf_counter()
        try:
            pupil = rt.train(taught, model=model, **budget)
        except rt.RitornelloError as error:
            print(f"  {label}: not measured. {error}")
            continue
        seconds = time.perf_counter() - began
        print(f"  {label} ({seconds:.0f} s)")
        describe(pupil.compose_many(options.count, seed=0), taught, target)


def describe(composed: list[rt.Piece], taught: list[rt.Piece], target: list[rt.Piece]) -> None:
    likeness, known = measure_likeness(composed, target, taught), PassageIndex.of(taught)
    distances = ", ".join(f"{name} {value:.3f}" for name, value in likeness.distances.items())
    value = "no scale" if likeness.value is None else f"{likeness.value:.2f}"
    shared = (str(max(known.longest(p).onsets for p in pieces)) for pieces in (composed, target))
    print_rows(
        ("Likeness", value, f"distances: {distances}"),
        ("Least alike", ", ".join(likeness.least_alike[:3])),
        ("", "composed", "target"),
        *measure_craft(composed, target).rows(),
        ("Most onsets shared with a taught piece", *shared),
    )


if __name__ == "__main__":
    parser = command_line(__doc__, count=TAUGHT)
    parser.add_argument("--minutes", type=float, default=1, help="of training; 0 leaves it out")
    parser.add_argument("--steps", type=int, help="in place of minutes, for a repeatable run")
    run({name: partial(teach, name) for name in FOLDERS}, parser)
