"""A grid search as the thesis shows it: a table, the least error per value, and a surface."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ritornello.files import write_whole
from ritornello.models.esn.settings import DEFAULT_GRID
from ritornello.models.esn.tuning import Trial, Tuning
from ritornello.render.figures import GREY, HAND_COLOURS, figure_in

REPORT_FILES = ("trials.csv", "least-error.png", "surface.png")


def save_report(tuning: Tuning, folder: Path) -> None:
    """Write `REPORT_FILES`."""
    table, curves, surface = (folder / name for name in REPORT_FILES)
    rows = [Trial._fields, *tuning.trials]
    write_whole(table, "".join(",".join(map(str, row)) + "\n" for row in rows).encode())
    _save_least_errors(tuning, curves)
    _save_surface(tuning, surface)


def _least(trials: Sequence[Trial], *names: str) -> dict[tuple[float, ...], float]:
    """The least RMSE for each combination of these values. `trials` come best first."""
    return {tuple(getattr(trial, name) for name in names): trial.rmse for trial in trials[::-1]}


def _save_least_errors(tuning: Tuning, path: Path) -> None:
    """The lower row is a close-up of the gap between the best trial and having no reservoir."""
    low, high = sorted((tuning.trials[0].rmse, tuning.baselines["no_reservoir"].rmse))
    margin = 0.15 * (high - low) + 1e-7
    with figure_in(path, 13, 6) as figure:
        for column, name in zip(figure.subplots(2, 4).T, DEFAULT_GRID, strict=True):
            least = sorted(_least(tuning.trials, name).items())
            for axes in column:
                axes.plot([e for _, e in least], "o-", color=HAND_COLOURS[0], label="least RMSE")
                baseline = tuning.baselines["no_reservoir"].rmse
                axes.axhline(baseline, color=GREY, linestyle="--", label="no reservoir")
                axes.set_xticks(range(len(least)), [f"{v:g}" for (v,), _ in least], rotation=45)
                axes.ticklabel_format(axis="y", useOffset=False)
            column[1].set(xlabel=name.replace("_", " "), ylim=(low - margin, high + margin))
        figure.axes[0].legend(frameon=False)


def _save_surface(tuning: Tuning, path: Path) -> None:
    """Seen from above, so that no ridge hides a valley."""
    leak = tuning.trials[0].leak_rate
    views = {
        "Least RMSE at any leak rate": tuning.trials,
        f"At leak rate {leak:g}": [trial for trial in tuning.trials if trial.leak_rate == leak],
    }
    with figure_in(path, 10, 4) as figure:
        for axes, (title, trials) in zip(figure.subplots(1, 2), views.items(), strict=True):
            least = _least(trials, "input_scaling", "spectral_radius")
            scalings, radii = (sorted(set(values)) for values in zip(*least, strict=True))
            errors = np.array([[least[s, r] for s in scalings] for r in radii])
            image = axes.imshow(errors, origin="lower", aspect="auto", cmap="viridis_r")
            figure.colorbar(image, format="{x:.5f}")
            axes.set_xticks(range(len(scalings)), [f"{value:g}" for value in scalings])
            axes.set_yticks(range(len(radii)), [f"{value:g}" for value in radii])
            axes.set(title=title, xlabel="input scaling", ylabel="spectral radius")
