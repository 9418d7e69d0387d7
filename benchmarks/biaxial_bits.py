"""Bits per note of a biaxial model on the test pieces, and how stuck its own pieces get.

python -m benchmarks.biaxial_bits [--preset no-recall] [--minutes 5] [--save MODEL]
"""

import argparse
import json

import torch

import ritornello as rt
from benchmarks.common import corpus_files
from ritornello.music.measures import returning_share, stuck_run

SOURCE = "piano-midi-de"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="default")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--save", metavar="MODEL")
    asked = parser.parse_args()
    model = rt.train(
        corpus_files("train", SOURCE),
        valid=corpus_files("valid", SOURCE),
        family="biaxial",
        preset=asked.preset,
        minutes=asked.minutes,
        device=asked.device,
    )
    if asked.save:
        model.save(asked.save, force=True)
    found = rt.evaluate(model, corpus_files("test", SOURCE), samples=0).likelihood
    pieces = model.compose_many(20, bars=64, meter="4/4", seed=0)
    figures = {
        "bits_per_note": [found.bits_per_note, found.interval],
        "first_time": [found.bits_per_note_first_time, found.interval_first_time],
        "stuck_runs": [stuck_run(piece) for piece in pieces],
        "returning_shares": [round(returning_share(piece), 2) for piece in pieces],
        "threads": torch.get_num_threads(),
    }
    print(json.dumps(figures | dict(model.card.training)))


if __name__ == "__main__":
    main()
