"""The theme model's bits per note and musical report, on unpicked seeds.

python -m benchmarks.theme_quality [--split valid] [--model FILE] [--rolls rolls.png]
"""

import argparse
from pathlib import Path

import ritornello as rt
from benchmarks.common import corpus_files, print_report
from ritornello.render.roll import save_rolls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", choices=("valid", "test"))
    parser.add_argument("--model")
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--rolls", type=Path, help="draw the first eight pieces")
    options = parser.parse_args()

    real = corpus_files(options.split, "piano-midi-de")
    result = rt.evaluate(rt.load(options.model), real, samples=options.samples, bars=64)
    likelihood = result.likelihood
    print(f"bits per note {result.bits_per_note:.3f}, 95% interval {likelihood.interval}")
    print(f"first-time {result.bits_per_note_first_time:.3f}, {likelihood.interval_first_time}")
    if result.report:
        print_report(result.report)
        print("longest shared passage:", result.report.longest_passage)
        print("most stuck bars:", max(result.report.figures["stuck_run"].composed))
    if options.rolls:
        first = result.samples[:8]
        save_rolls(first, options.rolls, [f"Seed {p.origin['seed']}: {p.title}" for p in first])


if __name__ == "__main__":
    main()
