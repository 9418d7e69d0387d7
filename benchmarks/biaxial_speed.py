"""Steps of music a second, beside the plain PyTorch version of the slides' largest model.

    python -m benchmarks.biaxial_speed training
    python -m benchmarks.biaxial_speed sampling MODEL...
    python -m benchmarks.biaxial_speed shared

Sampling needs trained models, since the number of passes depends on what a network has learned.
"""

import argparse
import subprocess
import sys
import time

import torch

import ritornello as rt
from benchmarks.common import best_seconds, corpus_files
from benchmarks.plain_biaxial import PlainBiaxial
from ritornello.models.biaxial.frames import Frames
from ritornello.models.biaxial.settings import Settings
from ritornello.models.biaxial.training import fit
from ritornello.models.options import Lesson
from ritornello.models.training.hardware import choose_device, has_bfloat16
from ritornello.music.grid import for_scoring
from ritornello.progress import Update


def training_speed(preset: str, seconds: float, device: str) -> float:
    """Through the engine, batches included, from the first report on."""
    settings = Settings.of(preset, {"valid_steps": 16})
    files = corpus_files("train", "piano-midi-de")[::10]
    pieces = [Frames.of_piece(for_scoring(rt.read(path))) for path in files]
    reports = []

    def progress(update: Update) -> None:
        reports.append((time.perf_counter(), round(update.done * steps)))
        if reports[-1][0] - reports[0][0] > seconds:
            raise KeyboardInterrupt

    steps = 10**8
    fit(settings, pieces, pieces, Lesson((), steps=steps, device=device, progress=progress), id)
    (began, before), (ended, after) = reports[0], reports[-1]
    return (
        (after - before) * settings.batches * settings.windows * settings.window / (ended - began)
    )


def training(device: torch.device) -> None:
    plain = PlainBiaxial().to(device)
    roll = (torch.rand(129, 10, 88, 1, device=device) < 0.04).float().expand(-1, -1, -1, 2)

    def update() -> None:
        plain.learn(roll)
        plain.output.bias.cpu()  # waits for a GPU

    base = 1280 / best_seconds(update)
    print(f"plain: {base:,.0f} (bfloat16 in this hardware: {has_bfloat16(device)})")
    for preset in ("slides-large", "default"):
        speed = training_speed(preset, 6, str(device))
        print(f"{preset}: {speed:,.0f} ({speed / base:.1f}x)")


def sampling(device: torch.device, paths: list[str]) -> None:
    plain = PlainBiaxial().to(device).eval()
    for count, bars in ((1, 16), (16 if device.type == "cpu" else 512, 4)):
        base = 16 * count / best_seconds(lambda count=count: plain.sample(16, count).cpu())
        print(f"{count} at once, plain: {base:,.0f}")
        for path in paths:
            model = rt.load(path).to(str(device))

            def compose(model=model, count=count, bars=bars) -> None:
                model.compose_many(count, bars=bars, meter="4/4", seed=0)

            speed = 16 * bars * count / best_seconds(compose, 2)
            print(f"{count} at once, {path}: {speed:,.0f} ({speed / base:.1f}x)")


def shared() -> None:
    alone = training_speed("default", 6, "cpu")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = training_speed("default", 6, "cpu")
        finally:
            busy.kill()
    print(f"alone: {alone:,.0f}; beside a busy process: {beside:,.0f} ({beside / alone:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["training", "sampling", "shared"])
    parser.add_argument("models", nargs="*")
    parser.add_argument("--device", default="cpu")
    asked = parser.parse_args()
    if asked.part == "training":
        training(choose_device(asked.device))
    elif asked.part == "sampling":
        sampling(choose_device(asked.device), asked.models)
    else:
        shared()


if __name__ == "__main__":
    main()
