"""The biaxial model on the four public polyphonic benchmarks, in test nats per frame.

    python -m benchmarks.polyphonic jsb_chorales [--minutes 20] [--preset no-recall]

Each model learns from scratch on its benchmark's training split and is chosen on the validation
split. Every test piece is scored whole, from an empty memory, on all 88 keys.
"""

import argparse
import gzip
import json

import numpy as np
import torch

from benchmarks.common import DATA
from ritornello.models.biaxial.frames import Frames
from ritornello.models.biaxial.settings import PRESETS, Settings
from ritornello.models.biaxial.training import cell_nats, fit, rebuild
from ritornello.models.options import Lesson
from ritornello.models.training.hardware import choose_device
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY

# The minutes and changes to the default preset. A small set is soon learned by heart.
RUNS = {
    "jsb_chorales": (1, {"dropout": 0.2, "weight_decay": 0.2}),
    "piano_midi": (15, {"dropout": 0.1, "weight_decay": 0.1}),
    "nottingham": (2, {}),
    "musedata": (20, {}),
}
VALID_STEPS = 5000


def read_splits(name: str) -> dict[str, list[Frames]]:
    with gzip.open(DATA / "benchmarks" / f"{name}.json.gz") as file:
        return {split: list(map(_frames, pieces)) for split, pieces in json.load(file).items()}


def _frames(chords: list[list[int]]) -> Frames:
    played = np.zeros((len(chords), KEY_COUNT), bool)
    for step, pitches in enumerate(chords):
        played[step, [pitch - LOWEST_KEY for pitch in pitches]] = True
    return Frames.of_played(played)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=RUNS)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument("--device", default="cpu")
    asked = parser.parse_args()
    minutes, changes = RUNS[asked.benchmark]
    changes = changes if PRESETS[asked.preset].context else {}
    settings = Settings.of(asked.preset, changes | {"valid_steps": VALID_STEPS})
    splits = read_splits(asked.benchmark)
    lesson = Lesson((), minutes=asked.minutes or minutes, device=asked.device)
    outcome = fit(settings, splits["train"], splits["valid"], lesson, lambda outcome: outcome)

    network = rebuild(settings, outcome.weights).to(choose_device(asked.device))
    nats = np.array([cell_nats(network, frames).sum() for frames in splits["test"]])
    frames = np.array([len(frames) for frames in splits["test"]])
    figures = {
        "test_nats_per_frame": round(nats.sum() / frames.sum(), 3),
        "test_mean_over_pieces": round((nats / frames).mean(), 3),
        "threads": torch.get_num_threads(),
    }
    print(json.dumps(vars(asked) | {"minutes": lesson.minutes} | figures | outcome.figures))


if __name__ == "__main__":
    main()
