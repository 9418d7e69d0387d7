"""Study 1: is music harder to learn backward, and does what is learned carry over?"""

from argparse import Namespace
from pathlib import Path

import numpy as np

from recipes import lab
from ritornello.music.reverse import reverse
from ritornello.render.figures import HAND_COLOURS, figure_in

DIRECTIONS = ("forward", "backward")
SEEDS = (0, 1)


def measure(asked: Namespace) -> lab.Results:
    with lab.workers(asked.jobs) as pool:
        runs = {way: [pool.submit(_run, way, seed, asked) for seed in SEEDS] for way in DIRECTIONS}
        return {way: [run.result() for run in runs[way]] for way in DIRECTIONS}


def _run(direction: str, seed: int, asked: Namespace) -> lab.Results:
    train, valid, test = (
        lab.read(lab.files_of(split, "piano-midi-de")) for split in ("train", "valid", "test")
    )
    model = lab.train_small(train, valid, asked, seed=seed, reverse=direction == "backward")
    return lab.effort(model) | {
        "curve": [(step, loss) for step, _, _, loss in model.card.training["history"]],
        "on forward": lab.bits(model, test),
        "on backward": lab.bits(model, [reverse(piece) for piece in test]),
    }


def draw(results: lab.Results, path: Path) -> None:
    with figure_in(path, 9, 3) as figure:
        curves, bars = figure.subplots(1, 2)
        for way, colour, offset in zip(DIRECTIONS, HAND_COLOURS, (-0.2, 0.2), strict=True):
            for run in results[way]:
                curves.plot(*zip(*run["curve"][2:], strict=True), color=colour)
            bits = [np.mean([run[f"on {on}"]["bits"] for run in results[way]]) for on in DIRECTIONS]
            drawn = bars.bar(np.arange(2) + offset, bits, 0.4, color=colour, label=f"learned {way}")
            bars.bar_label(drawn, fmt="%.2f")
        curves.set(xlabel="step", ylabel="validation bits per note")
        bars.set_xticks([0, 1], [f"test pieces {way}" for way in DIRECTIONS])
        bars.set(ylabel="bits per note")
        figure.legend(loc="outside upper center", ncols=2, frameon=False)


if __name__ == "__main__":
    lab.run_study("reversed-songs", lab.study_options(__doc__).parse_args(), measure, draw)
