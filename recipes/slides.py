"""The trend in Vuong and Evans's slides: a larger model, trained longer, has a lower error.

    python -m recipes.slides FOLDER [--device cuda] [--minutes 15]

Trains their three sizes for their numbers of iterations on Mozart's piano sonatas, and writes the
models and a piano roll of each to FOLDER. `--minutes` caps each run.
"""

import argparse
from pathlib import Path

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files
from ritornello.models.biaxial.frames import Frames
from ritornello.music.grid import for_scoring
from ritornello.render.roll import save_rolls

ITERATIONS = {"slides-small": 5, "slides-medium": 500, "slides-large": 1900}
BATCH_STEPS = 10 * 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--minutes", type=float)
    asked = parser.parse_args()
    files = corpus_files("train", "piano-midi-de/Mozart")
    scored = [for_scoring(rt.read(path)) for path in files]
    steps = sum(len(Frames.of_piece(piece)) for piece in scored)
    # The same ten windows an iteration; a GPU takes them best in one batch.
    settings = {} if asked.device == "cpu" else {"windows": 10, "batches": 1}
    pieces, titles = [], []
    for preset, iterations in ITERATIONS.items():
        model = rt.train(
            files,
            family="biaxial",
            preset=preset,
            settings=settings,
            steps=iterations,
            minutes=asked.minutes,
            device=asked.device,
        )
        model.save(asked.folder / f"{preset}.safetensors")
        bits, training = np.hstack(model.to(asked.device).note_bits(scored)), model.card.training
        print(
            f"{preset}: {training['steps']} iterations in {training['seconds']:.0f} s, "
            f"{bits.sum() * np.log(2) * BATCH_STEPS / steps:,.0f} nats a batch and "
            f"{bits.mean():.2f} bits per note on all {len(files)} pieces, "
            f"{training['valid_loss']:.2f} on those held out",
            flush=True,
        )
        sizes = [*model.card.settings["time_sizes"], *model.card.settings["pitch_sizes"]]
        pieces.append(model.compose(bars=16, meter="4/4", seed=0, temperature=1))
        titles.append(f"{', '.join(map(str, sizes))} after {training['steps']:,} iterations")
    save_rolls(pieces, asked.folder / "slides.png", titles)


if __name__ == "__main__":
    main()
