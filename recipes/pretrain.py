"""Pre-train the bundled theme network, or carry on where that was left.

    python -m recipes.pretrain

The run keeps a checkpoint, its best weights and a log in the work folder. Without a checkpoint it
takes up the bundled weights, if they come from an unfinished run. `recipes.bundle` makes the
bundled model of the best weights. A trial with other `--settings` needs a `--name` of its own.
"""

import argparse
import ctypes
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import WORK
from recipes.collection import entries_of, shares_of, style_names, training_entries, with_styles
from recipes.feeding import in_processes
from ritornello.models.loading import BUNDLED
from ritornello.models.options import Lesson
from ritornello.models.storage import Card, read_model, write_model
from ritornello.models.theme.features.inputs import READ_BY
from ritornello.models.theme.network.answers import CHOICE
from ritornello.models.theme.network.likelihood import event_bits
from ritornello.models.theme.network.torch_backend import TorchNetwork
from ritornello.models.theme.settings import PRESETS
from ritornello.models.theme.training.course import course_of
from ritornello.models.theme.training.examples import Examples
from ritornello.models.training import Outcome
from ritornello.models.training.engine import train
from ritornello.models.training.hardware import choose_device
from ritornello.models.training.learner import Course, to_tensors
from ritornello.models.training.record import Record, identify, write_checkpoint

STEPS, BATCHES = 18_000, 4
KINDS = {
    "piano": ("piano-midi-de", "mutopia"),
    "songs": ("openscore-lieder",),
    "tunes": ("tunebooks",),
    "hymns": ("hymns", "part-songs"),
    "quartets": ("quartets",),
    "bands": ("freedoom", "easyrpg"),
}
_OPENING = 600  # events of each valid piano piece, for bits per note


def validation(styles: list[str], log: Path, on_gpu: bool) -> Callable[[TorchNetwork], float]:
    """Bits per step on fixed tasks of each kind, and per note on bare piano music: their mean."""
    batches = {}
    for kind, sources in KINDS.items():
        entries = [entry for source in sources for entry in entries_of("valid", source)]
        examples = Examples(with_styles(entries, styles), np.ones(len(entries)))
        batches[kind] = [examples.batch(16, 128, np.random.default_rng(n)) for n in range(3)]
    bare = [entry.example.bare for entry in entries_of("valid", "piano-midi-de")]
    bare = [stream._replace(events=stream.events[:, :_OPENING]) for stream in bare]
    clock, unit = (time.monotonic, "gpu_seconds") if on_gpu else (time.process_time, "core_seconds")
    logged = clock()

    def validate(network: TorchNetwork) -> float:
        nonlocal logged
        device, bits = next(network.parameters()).device, np.concatenate(event_bits(network, bare))
        figures = {"bare": bits.sum() / np.count_nonzero(bits[:, CHOICE.key])}
        for kind, group in batches.items():
            nats = sum(network(to_tensors(b, device))[..., : CHOICE.hand].sum() for b in group)
            steps = sum((batch["answers"][..., CHOICE.gap] >= 0).sum() for batch in group)
            figures[kind] = float(nats) / steps / np.log(2)
        line = {name: round(float(value), 4) for name, value in figures.items()}
        line[unit], logged = round(clock() - logged), clock()
        with log.open("a") as lines:
            print(json.dumps(line), file=lines)
        return float(np.mean(list(figures.values())))

    return validate


def effort(log: Path) -> dict[str, float]:
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    cores, gpu = (sum(line.get(f"{unit}_seconds", 0) for line in lines) for unit in ("core", "gpu"))
    return {"core_hours": round(cores / 3600, 2), "gpu_minutes": round(gpu / 60, 1)}


def take_up_bundled(course: Course[TorchNetwork], lesson: Lesson, log: Path) -> bool:
    """Make a checkpoint of the bundled weights, if their run is unfinished."""
    card, arrays = read_model(BUNDLED)
    if card.training.get("stopped") not in ("not yet", "interrupted") or not lesson.checkpoint:
        return False
    record = Record(lesson.seed, None, lesson.steps, card.training["best_step"])
    weights = {name: a.astype(np.float32) for name, a in arrays.items() if "network/" in name}
    write_checkpoint(lesson.checkpoint, identify(course, lesson), record, weights)
    cores, gpu = 3600 * card.training["core_hours"], 60 * card.training.get("gpu_minutes", 0)
    log.write_text(json.dumps({"core_seconds": round(cores), "gpu_seconds": round(gpu)}) + "\n")
    return True


def keep_freed_memory() -> None:
    """Or glibc hands every large tensor back, and a fifth of the time goes on page faults."""
    with suppress(OSError, AttributeError):
        for trim_or_map_threshold in (-1, -3):
            ctypes.CDLL("libc.so.6").mallopt(trim_or_map_threshold, 2**30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", default="pretrain")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--batches", type=int, default=BATCHES, help="in each step")
    parser.add_argument("--settings", type=json.loads, default={}, help="changes, as JSON")
    parser.add_argument("--device")
    options = parser.parse_args()
    keep_freed_memory()
    folder, settings = WORK / options.name, PRESETS["large"].changed(options.settings)
    folder.mkdir(parents=True, exist_ok=True)
    log, checkpoint, named = folder / "log.jsonl", folder / "checkpoint", folder / "styles.json"

    entries = training_entries()
    if not named.is_file():
        bundled = read_model(BUNDLED)[0]
        goes_on = options.name == "pretrain" and "core_hours" in bundled.training
        named.write_text(
            json.dumps(bundled.trained_on["styles"] if goes_on else style_names(entries))
        )
    styles = json.loads(named.read_text())
    examples = Examples(with_styles(entries, styles), shares_of(entries))
    on_gpu = choose_device(options.device).type == "cuda"
    validate = validation(styles, log, on_gpu)
    course = course_of(settings, {}, examples, validate, seed=0, device=options.device)
    recipe = replace(
        course.recipe,
        batches_per_step=1 if on_gpu else options.batches,
        warm_up_share=min(200 / options.steps, 0.1),
        averaging=0.997,
        checks=max(options.steps // 500, 1),
    )
    course = replace(course, recipe=recipe)
    if on_gpu:
        sizes = options.batches * settings.windows, settings.window_notes
        course = replace(course, batch=in_processes(examples, *sizes, recipe.prefetch_threads))
    lesson = Lesson((), steps=options.steps, device=options.device, checkpoint=checkpoint)
    resume = checkpoint.is_file() or (
        options.name == "pretrain" and take_up_bundled(course, lesson, log)
    )

    def keep(outcome: Outcome) -> None:
        notes = options.batches * settings.windows * settings.window_notes
        figures = {**effort(log), "of_steps": options.steps}
        card = Card(
            "theme weights",
            asdict(settings),
            {"styles": styles},
            {"preset": "large", **outcome.figures, **figures, "notes_per_step": notes},
            {name: table.layout for name, table in READ_BY.items()},
        )
        write_model(folder / "best.safetensors", card, outcome.weights)
        print(
            f"step {outcome.figures['best_step']}: {outcome.figures['valid_loss']:.4f}", flush=True
        )

    torch.set_flush_denormal(True)
    train(course, replace(lesson, resume=resume, on_best=lambda _: None), keep)


if __name__ == "__main__":
    main()
