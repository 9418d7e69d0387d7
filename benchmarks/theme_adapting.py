"""What a minute on a user's folder gains: the newcomer pieces, and then one of them alone.

python -m benchmarks.theme_adapting [--model FILE] [--minutes 1]
"""

import argparse

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files, print_report
from ritornello.evaluation.report import measure_report
from ritornello.models.options import Lesson
from ritornello.music.passages import PassageIndex

SAMPLES = 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--minutes", type=float, default=1)
    options = parser.parse_args()
    folder = [rt.read(path) for path in corpus_files("newcomer")]
    unseen, taught = folder[1::4], [piece for n, piece in enumerate(folder) if n % 4 != 1]
    before = rt.load(options.model)
    after = before.adapt(Lesson(taught, minutes=options.minutes))
    print(f"learned from {len(taught)} pieces in {after.card.training['steps']} steps")
    for name, model in (("before", before), ("after", after)):
        bits = rt.evaluate(model, unseen, samples=0).bits_per_note
        print(f"\n{name}: {bits:.3f} bits per note on the {len(unseen)} others")
        print_report(measure_report(model.compose_many(SAMPLES, bars=64, seed=0), folder))

    alone = before.adapt(Lesson(folder[:1], minutes=options.minutes))
    song = PassageIndex.of(folder[:1])
    shared = [song.longest(piece).onsets for piece in alone.compose_many(SAMPLES, seed=0)]
    print(f"\none song: onsets shared with it, median {np.median(shared):g}, most {max(shared)}")


if __name__ == "__main__":
    main()
