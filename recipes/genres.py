"""Study 2: train on each of five genres, and score each model on each.

The corpus holds few test pieces of some genres, so a fifth of each genre's train split (at most 20
pieces) is held out here; these models begin from nothing and have heard no other music.
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

from recipes import lab
from ritornello.evaluation.report import opening
from ritornello.render.figures import figure_in

GENRES = ("baroque", "classical", "romantic", "ragtime", "folk")
MOST_HELD_OUT = 20


def measure(asked: Namespace) -> lab.Results:
    with lab.workers(asked.jobs) as pool:
        return dict(zip(GENRES, pool.map(_run, GENRES, [asked] * len(GENRES)), strict=True))


def _split(genre: str) -> tuple[list[str], list[str]]:
    files = lab.shuffled(lab.files_of("train", style=genre))
    held = min(round(len(files) / 5), MOST_HELD_OUT)
    return files[held:], files[:held]


def _run(genre: str, asked: Namespace) -> lab.Results:
    valid = lab.read(lab.files_of("valid", style=genre))
    model = lab.train_small(lab.read(_split(genre)[0]), valid, asked)
    held_out = {other: [opening(p) for p in lab.read(_split(other)[1])] for other in GENRES}
    return lab.effort(model) | {f"on {other}": lab.bits(model, held_out[other]) for other in GENRES}


def draw(results: lab.Results, path: Path) -> None:
    bits = np.array([[results[row][f"on {on}"]["bits"] for on in GENRES] for row in GENRES])
    with figure_in(path, 7, 3.4) as figure:
        axes = figure.subplots()
        excess = bits - bits.min(axis=0)
        image = axes.imshow(excess, cmap="Oranges", aspect="auto", vmax=1.4 * excess.max())
        for (row, column), value in np.ndenumerate(bits):
            weight = "normal" if excess[row, column] else "bold"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", weight=weight)
        axes.set_xticks(range(len(GENRES)), GENRES)
        axes.set_yticks(range(len(GENRES)), GENRES)
        axes.set(xlabel="scored on", ylabel="trained on", title="Bits per note")
        figure.colorbar(image, label="above the column's best")


if __name__ == "__main__":
    lab.run_study("genres", lab.study_options(__doc__).parse_args(), measure, draw)
