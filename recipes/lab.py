"""What the judge's recipes and the studies share: options, workers, music and results."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import ritornello as rt
from benchmarks.common import DATA, corpus_index
from ritornello.evaluation.excerpts import draw_meters
from ritornello.evaluation.likelihood import measure_likelihood
from ritornello.files import write_whole
from ritornello.midi import read_midi
from ritornello.models.base import Model
from ritornello.music.piece import Piece

Results = dict[str, Any]


def options(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=Path("results"), help="folder for the results")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    return parser


def workers(jobs: int) -> ProcessPoolExecutor:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(jobs, mp_context=get_context("spawn"))


def files_of(split: str, source: str | None = None, **wanted: str) -> list[str]:
    """Files of the corpus, by any columns of its index."""
    rows = corpus_index(split, source)
    return [row["file"] for row in rows if wanted.items() <= row.items()]


def shuffled(files: Sequence[str]) -> list[str]:
    return [files[i] for i in np.random.default_rng(0).permutation(len(files))]


def read(files: Sequence[str]) -> list[Piece]:
    return [_read(file) for file in files]


@cache
def _read(file: str) -> Piece:
    return read_midi(DATA / "corpus" / file)


def bits(model: Model, pieces: Sequence[Piece]) -> Results:
    """Bits per note, with the interval over pieces and each piece's own figure."""
    found = measure_likelihood(model, pieces, [piece.title for piece in pieces])
    return {
        "bits": found.bits_per_note,
        "interval": found.interval,
        "first_time": found.bits_per_note_first_time,
        "pieces": [round(piece.bits_per_note, 4) for piece in found.pieces],
    }


def start_composing(
    pool: Executor,
    model: Path | None,
    real: Sequence[Piece],
    count: int,
    *,
    bars: int,
    seed: int,
    at_once: int = 16,
    device: str | None = None,
    **wishes: Any,
) -> Callable[[], list[Piece]]:
    """Set the workers to write what `compose_like` would. The result waits for the pieces."""
    tasks: list[Future[list[Piece]]] = []
    for meter, takes in draw_meters(real, count, seed).items():
        for done in range(0, takes, at_once):
            size, asked = min(at_once, takes - done), {"bars": bars, "seed": seed + done, **wishes}
            tasks.append(pool.submit(_compose, model, device, size, meter, asked))
        seed += takes
    return lambda: [piece for task in tasks for piece in task.result()]


def _compose(
    path: Path | None, device: str | None, count: int, meter: str, asked: dict[str, Any]
) -> list[Piece]:
    model: Model = _load(path, device)
    return model.compose_many(count, meter=meter if "meter" in model.honours else None, **asked)


@cache
def _load(path: Path | None, device: str | None) -> Any:
    model: Any = rt.load(path)
    return model.to(device) if device else model


def save_results(folder: Path, name: str, results: Results) -> None:
    write_whole(folder / f"{name}.json", json.dumps(results, indent=1).encode())


def study_options(description: str | None) -> ArgumentParser:
    parser = options(description)
    parser.add_argument("--steps", type=int, default=400, help="training steps for each model")
    parser.add_argument("--windows", type=int, default=2, help="windows of music in a batch")
    parser.add_argument("--minutes", type=float, help="stop each model after this long")
    parser.add_argument("--samples", type=int, default=24, help="pieces that each model composes")
    parser.add_argument("--redraw", action="store_true", help="only draw the saved results again")
    return parser


def train_small(
    pieces: Sequence[Piece], valid: Sequence[Piece], asked: Namespace, **more: Any
) -> Model:
    """A small theme model from nothing, so that it knows no music but `pieces`."""
    return rt.train(
        pieces,
        valid=valid or None,
        from_scratch=True,
        preset="small",
        settings={"windows": asked.windows},
        steps=asked.steps,
        minutes=asked.minutes,
        device=asked.device,
        **more,
    )


def effort(model: Model) -> Results:
    figures = {name: model.card.training[name] for name in ("steps", "best_step", "seconds")}
    return figures | {name: model.card.trained_on[name] for name in ("pieces", "notes")}


def plain_numbers(axis: Any) -> None:
    """Label a logarithmic axis without formulas, which our figures do not typeset."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def run_study(
    name: str,
    asked: Namespace,
    measure: Callable[[Namespace], Results],
    draw: Callable[[Results, Path], None],
) -> None:
    """Write NAME.json and NAME.png."""
    if not asked.redraw:
        sizes = {key: getattr(asked, key) for key in ("steps", "windows", "samples", "device")}
        save_results(asked.out, name, sizes | measure(asked))
    draw(json.loads((asked.out / f"{name}.json").read_bytes()), asked.out / f"{name}.png")
    print(f"Wrote {name}.json and {name}.png in {asked.out}")
