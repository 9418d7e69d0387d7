"""Study 2: train the bundled model on each of five folders, and score each result on each.

The folders are those of `benchmarks.likeness`, in their test halves. The bundled model has met no
piece of theirs, and no pop songs at all.
"""

from argparse import Namespace
from functools import cache
from pathlib import Path

import numpy as np

import ritornello as rt
from benchmarks.likeness import taught_and_target
from benchmarks.music import spaced
from recipes import lab
from ritornello.evaluation.report import opening
from ritornello.render.figures import figure_in

GENRES = ("jigs", "hymns", "lead-sheets", "pop", "band")
ROWS = ("nothing more", *GENRES)
SCORED_PIECES, SCORED_BARS = 12, 16


def measure(asked: Namespace) -> lab.Results:
    with lab.workers(asked.jobs) as pool:
        return dict(zip(ROWS, pool.map(_run, ROWS, [asked] * len(ROWS)), strict=True))


@cache
def _folder(genre: str) -> tuple[list[rt.Piece], list[rt.Piece]]:
    taught, target = taught_and_target(genre, "test")
    return taught, [opening(piece, SCORED_BARS) for piece in spaced(target, SCORED_PIECES)]


def _run(genre: str, asked: Namespace) -> lab.Results:
    model = rt.load()
    if genre in GENRES:
        budget = {"steps": asked.steps, "minutes": asked.minutes, "device": asked.device}
        model = rt.train(_folder(genre)[0], **budget)
    return {f"on {other}": lab.bits(model, _folder(other)[1]) for other in GENRES}


def draw(results: lab.Results, path: Path) -> None:
    bits = np.array([[results[row][f"on {on}"]["bits"] for on in GENRES] for row in ROWS])
    with figure_in(path, 7, 3.4) as figure:
        axes, change = figure.subplots(), 100 * (bits / bits[0] - 1)
        widest = np.abs(change).max()
        image = axes.imshow(change, cmap="PuOr_r", aspect="auto", vmin=-2 * widest, vmax=2 * widest)
        for (row, column), value in np.ndenumerate(bits):
            weight = "bold" if row == bits[:, column].argmin() else "normal"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", weight=weight)
        axes.set_xticks(range(len(GENRES)), GENRES)
        axes.set_yticks(range(len(ROWS)), ROWS)
        axes.set(xlabel="scored on", ylabel="trained on", title="Bits per note")
        figure.colorbar(image, label="change, percent")


if __name__ == "__main__":
    options = lab.study_options(__doc__)
    options.set_defaults(steps=100)
    lab.run_study("genres", options.parse_args(), measure, draw)
