"""Charts of a corpus, of a training run and of an evaluation."""

from collections.abc import Mapping, Sequence

import numpy as np

from ritornello.files import PathLike
from ritornello.music.census import LENGTH_NAMES, Census
from ritornello.music.notes import HAND_NAMES
from ritornello.music.pitches import pitch_name
from ritornello.render.figures import HAND_COLOURS, figure_in


def save_census(census: Census, path: PathLike) -> None:
    """How often each pitch and each length occurs, by hand."""
    used = np.flatnonzero(census.pitches.sum(axis=0))
    with figure_in(path, 12, 7) as figure:
        pitches, lengths = figure.subplots(2)
        for axes, counts in ((pitches, census.pitches), (lengths, census.lengths)):
            below = np.cumsum(counts, axis=0) - counts
            for row, bottom, colour, name in zip(
                counts, below, HAND_COLOURS, HAND_NAMES, strict=True
            ):
                axes.bar(range(len(row)), row, bottom=bottom, color=colour, label=f"{name} hand")
            axes.set_ylabel("Notes")
        pitches.set_xticks(range(0, 128, 12), [f"{pitch_name(p)} ({p})" for p in range(0, 128, 12)])
        pitches.set(xlabel="Pitch", xlim=(used[0] - 2, used[-1] + 2))
        pitches.legend(frameon=False)
        lengths.set_xticks(range(len(LENGTH_NAMES)), LENGTH_NAMES)
        lengths.set_xlabel("Nearest length, in whole notes")


def save_losses(history: Sequence[Sequence[float | None]], path: PathLike) -> None:
    """`history` has rows of step, seconds, training loss and validation loss."""
    _, seconds, training, validation = np.array(history, dtype=float).reshape(-1, 4).T
    curves: Mapping[str, np.ndarray] = {"training": training, "held-out": validation}
    with figure_in(path, 8, 4.5) as figure:
        axes = figure.subplots()
        for (label, losses), colour in zip(curves.items(), HAND_COLOURS, strict=True):
            axes.plot(seconds, losses, ".-", color=colour, label=label)
        # An untrained network's loss would flatten all the rest.
        later = np.append(training[1:], validation[1:])
        later = later[np.isfinite(later)]
        if len(later) > 2 and validation[0] > 2 * later.max() > 0:
            axes.set_ylim(0.9 * later.min(), 1.3 * later.max())
        axes.set(xlabel="Seconds", ylabel="Loss")
        axes.legend(frameon=False)
