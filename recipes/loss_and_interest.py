"""Study 4: does the lowest error give the pieces that the judge and the report like best?

Checkpoints are kept as the training error falls, on a few pieces and on many. The copy guard is
off, so that each checkpoint is seen as it is.
"""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import ritornello as rt
from recipes import lab
from ritornello.evaluation.judge import load_judge
from ritornello.evaluation.report import measure_report, opening
from ritornello.models.base import Model
from ritornello.render.figures import HAND_COLOURS, figure_in

SIZES = (10, 250)
CHECKPOINTS = 6
BARS = 32
PANELS = {
    "training_bits": "training bits per note",
    "held_out_bits": "held-out bits per note",
    "judge": "judge's log-odds per bar",
    "overlap": "overlap with real music",
}


def measure(asked: Namespace) -> lab.Results:
    with lab.workers(asked.jobs) as pool, TemporaryDirectory() as folder:
        runs = [pool.submit(_train, size, Path(folder), asked) for size in SIZES]
        tasks = [[pool.submit(_assess, path, asked) for path in run.result()] for run in runs]
        return {"runs": [[task.result() for task in run] for run in tasks]}


def _train(size: int, folder: Path, asked: Namespace) -> list[Path]:
    pieces = lab.read(lab.shuffled(lab.files_of("train", "piano-midi-de"))[:size])
    kept: dict[int, Path] = {}

    def keep(model: Model) -> None:
        step = model.card.training["best_step"]
        kept[step] = folder / f"{size}-{step}.safetensors"
        model.save(kept[step], force=True)

    lab.train_small(pieces, pieces[:12], asked, on_best=keep)
    wanted = np.geomspace(max(kept) / 24, max(kept), CHECKPOINTS)
    nearest = {min(kept, key=lambda step: abs(np.log(step / aim))) for aim in wanted}
    return [kept[step] for step in sorted(nearest)]


def _assess(path: Path, asked: Namespace) -> lab.Results:
    model: Any = rt.load(path)
    model.guarded = False
    real = [opening(piece, BARS) for piece in lab.read(lab.files_of("test", "piano-midi-de"))]
    composed = model.compose_many(asked.samples, bars=BARS, seed=0)
    report = measure_report(composed, real, bars=BARS, training=model.passages)
    judge = load_judge()
    evidence = [np.nanmean(rating.evidence) for rating in map(judge.rate, composed) if rating]
    return lab.effort(model) | {
        "training_bits": model.card.training["valid_loss"],
        "held_out_bits": lab.bits(model, real)["bits"],
        "judge": float(np.mean(evidence)),
        "judge_error": float(np.std(evidence, ddof=1) / np.sqrt(len(evidence))),
        "overlap": report.overlap and report.overlap.composed,
        "report": report.to_dict(),
    }


def draw(results: lab.Results, path: Path) -> None:
    with figure_in(path, 11, 3) as figure:
        for axes, (name, label) in zip(
            figure.subplots(1, len(PANELS)), PANELS.items(), strict=True
        ):
            for run, colour in zip(results["runs"], HAND_COLOURS, strict=True):
                axes.errorbar(
                    [point["best_step"] for point in run],
                    [point[name] for point in run],
                    [point.get(f"{name}_error", 0) for point in run],
                    marker="o",
                    color=colour,
                    label=f"{run[0]['pieces']} pieces",
                )
            axes.set(xscale="log", xlabel="step", ylabel=label)
            lab.plain_numbers(axes.xaxis)
        figure.legend(
            *axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
        )


if __name__ == "__main__":
    lab.run_study("loss-and-interest", lab.study_options(__doc__).parse_args(), measure, draw)
