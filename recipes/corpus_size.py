"""Study 3: copying and variety against the size of the corpus, with the guards on and off.

There are two guards. Training keeps the weights that do best on held-out music, and the sampler
refuses long copied passages. Without them, the weights with the lowest training error are kept.
"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from recipes import lab
from ritornello.evaluation.overlap import notes_to_features
from ritornello.evaluation.report import opening
from ritornello.music.passages import USUAL_ONSETS, PassageIndex
from ritornello.music.piece import Piece
from ritornello.render.figures import GREY, HAND_COLOURS, figure_in

SIZES = (1, 10, 100, None)
GUARDS = ("on", "off")
BARS = 32


def measure(asked: Namespace) -> lab.Results:
    with lab.workers(asked.jobs) as pool:
        runs = {g: [pool.submit(_run, size, g == "on", asked) for size in SIZES] for g in GUARDS}
        real = [opening(piece, BARS) for piece in lab.read(lab.files_of("valid"))]
        return {g: [run.result() for run in runs[g]] for g in GUARDS} | {"real": _variety(real)}


def _run(size: int | None, guarded: bool, asked: Namespace) -> lab.Results:
    # Each corpus holds the smaller ones; all but the largest come from one source.
    files = lab.shuffled(lab.files_of("train", "piano-midi-de" if size else None))[:size]
    pieces = lab.read(files)
    model: Any = lab.train_small(pieces, () if guarded else pieces[:12], asked)
    model.guarded = guarded
    composed = model.compose_many(asked.samples, bars=BARS, seed=0)
    index = PassageIndex.of(pieces, files)
    return lab.effort(model) | {
        "first": files[0],
        "shared": [index.longest(piece).onsets for piece in composed],
        "held_out": lab.bits(
            model, [opening(p) for p in lab.read(lab.files_of("test", "piano-midi-de"))]
        ),
        **_variety(composed),
    }


def _variety(pieces: list[Piece]) -> lab.Results:
    """How far the pieces are from each other in rhythm and in intervals, from 0 to 1."""
    shares = [
        np.append(
            notes_to_features(piece.notes)["note length transitions"],
            np.bincount(np.diff(piece.notes.pitch).clip(-24, 24) + 24, minlength=49)
            / len(piece.notes),
        )
        for piece in pieces
    ]
    return {"variety": float(pdist(shares, "cityblock").mean() / 4)}


def draw(results: lab.Results, path: Path) -> None:
    with figure_in(path, 10, 3) as figure:
        copying, variety, bits = panels = figure.subplots(1, 3)
        for guards, colour in zip(GUARDS, HAND_COLOURS, strict=True):
            runs = results[guards]
            sizes = [run["pieces"] for run in runs]
            for size, run in zip(sizes, runs, strict=True):
                copying.plot(
                    [size] * len(run["shared"]), run["shared"], ".", color=colour, alpha=0.3
                )
            copying.plot(
                sizes,
                [np.median(run["shared"]) for run in runs],
                color=colour,
                label=f"guards {guards}",
            )
            variety.plot(sizes, [run["variety"] for run in runs], "o-", color=colour)
            bits.plot(sizes, [run["held_out"]["bits"] for run in runs], "o-", color=colour)
        copying.axhline(USUAL_ONSETS, color=GREY, linestyle="--", label="real music")
        variety.axhline(results["real"]["variety"], color=GREY, linestyle="--")
        copying.set(yscale="log", ylabel="longest shared passage, onsets")
        variety.set(ylabel="variety among pieces", ylim=(0, None))
        bits.set(ylabel="test bits per note", ylim=(0, None))
        for axes in panels:
            axes.set(xscale="log", xlabel="training pieces")
            lab.plain_numbers(axes.xaxis)
        lab.plain_numbers(copying.yaxis)
        figure.legend(loc="outside upper center", ncols=3, frameon=False)


if __name__ == "__main__":
    lab.run_study("corpus-size", lab.study_options(__doc__).parse_args(), measure, draw)
