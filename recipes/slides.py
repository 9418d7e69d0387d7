"""The trend in Vuong and Evans's slides: a larger model, trained longer, has a lower error.

    python -m recipes.slides FOLDER [--device cuda] [--minutes 15] [--windows 10]

Trains their three sizes for their numbers of iterations on Mozart's piano sonatas, and writes the
models and a piano roll of each to FOLDER. `--minutes` caps each run; fewer `--windows` than their
ten make an iteration cheaper.
"""

import argparse
import math
from pathlib import Path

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
    parser.add_argument("--windows", type=int, default=10)
    asked = parser.parse_args()
    files = corpus_files("train", "piano-midi-de/Mozart")
    music = [Frames.of_piece(for_scoring(rt.read(path))) for path in files]
    notes_per_batch = BATCH_STEPS * sum(frames.notes for frames in music) / sum(map(len, music))
    # A CPU takes the windows best one at a time, a GPU all at once.
    settings = {"windows": 1, "batches": 1}
    settings["batches" if asked.device == "cpu" else "windows"] = asked.windows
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
        model.save(asked.folder / f"{preset}.safetensors", force=True)
        training = model.card.training
        error = training["history"][-1][2] * math.log(2) * notes_per_batch
        print(
            f"{preset}: {training['steps']} iterations in {training['seconds']:.0f} s, "
            f"training error {error:,.0f} nats per 10 windows, "
            f"{training['valid_loss']:.2f} bits per note on held-out music",
            flush=True,
        )
        sizes = [*model.card.settings["time_sizes"], *model.card.settings["pitch_sizes"]]
        pieces.append(model.compose(bars=16, meter="4/4", seed=0, temperature=1))
        titles.append(f"{', '.join(map(str, sizes))} after {training['steps']:,} iterations")
    save_rolls(pieces, asked.folder / "slides.png", titles)


if __name__ == "__main__":
    main()
