"""The figures of craft, for unpicked pieces of each kind beside real ones.

python -m benchmarks.craft [--model FILE] [--split valid] [--count 48] [ROW ...]

The held-out splits have few pieces of some kinds, so training pieces are measured too.
"""

from functools import partial

import numpy as np

import ritornello as rt
from benchmarks.music import Options, command_line, print_rows, real, run
from benchmarks.styles import STYLES, style_classifier
from ritornello.evaluation.craft import SHARES, Measure, measure_craft
from ritornello.evaluation.likeness import measure_likeness
from ritornello.music.craft.voices import parallels

TRAINING_PIECES = 120
KINDS = {
    "jigs": {"style": "jig"},
    "reels": {"style": "reel"},
    "rags": {"style": "ragtime"},
    "games": {"parts": "band"},
    "piano": {},
    "hymns": {"parts": "choir"},
    "quartets": {"parts": "string-quartet"},
}
PART_WRITING = (
    SHARES["whole_chords"],
    Measure("Parallels in 100 moves, mean", lambda piece: 100 * parallels(piece), ()),
)


def print_means(measures: tuple[Measure, ...], *sets: list[rt.Piece]) -> None:
    for measure in measures:
        means = map(measure.mean, sets)
        print_rows((measure.label, *("" if mean is None else f"{mean:.2f}" for mean in means)))


def compare(name: str, model: rt.Model, options: Options) -> None:
    composed = model.compose_many(options.count, seed=0, **KINDS[name])
    held_out, training = real(name, options.split), real(name, "train", TRAINING_PIECES)
    beside = {label: theirs for label, _, theirs in measure_craft(composed, training).rows()}
    sizes = f"{len(composed)} composed", f"{len(held_out)} held out", f"{len(training)} training"
    print_rows(
        ("Median (15th to 85th percentile)", *sizes),
        *((*row, beside.get(row[0], "")) for row in measure_craft(composed, held_out).rows()),
    )
    if name in ("hymns", "quartets"):
        print_means(PART_WRITING[name == "hymns" :], composed, held_out, training)
    likeness = measure_likeness(composed, training)
    if likeness and likeness.value is not None:
        print_rows(("Likeness", f"{likeness.value:.2f}", ", ".join(likeness.least_alike[:3])))


def styles(model: rt.Model, options: Options) -> None:
    classifier, count = style_classifier(), max(options.count // 4, 1)
    theirs, ours = classifier.held_out_accuracy(), []
    print_rows(("Named rightly", "composed", "real, held out", "taken for"))
    for name, accuracy in zip(STYLES, theirs, strict=True):
        heard = classifier.heard(model.compose_many(count, seed=0, style=name))
        ours.append(heard[name] / count)
        others = ", ".join(f"{n} {other}" for other, n in heard.items() if n and other != name)
        print_rows((name, f"{heard[name]} of {count}", f"{accuracy:.0%}", others))
    share = f"{np.mean(ours) / np.mean(theirs):.0%} of its accuracy"
    print_rows(("All", f"{np.mean(ours):.0%}", f"{np.mean(theirs):.0%}", share))


if __name__ == "__main__":
    rows = {name: partial(compare, name) for name in KINDS}
    run(rows | {"styles": styles}, command_line(__doc__, count=48))
