"""The thesis's grid search over leak rate, input scaling, spectral radius and ridge.

Each reservoir makes one pass for all ridge values. Its results go to the cache as soon as they
are known, so the same search, or a wider one, takes up where it stopped.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from warnings import warn

from joblib import Parallel, delayed

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import cache_folder, write_whole
from ritornello.models.esn import ridge
from ritornello.models.esn.joined import JoinedRoll
from ritornello.models.esn.ridge import Errors
from ritornello.models.esn.settings import DEFAULT_GRID, ThesisSettings, choose_settings
from ritornello.models.esn.thesis import ThesisNetwork
from ritornello.models.options import check_limits
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

MOST_RESERVOIRS, MOST_RIDGES = 10_000, 32
_CACHE_VERSION = 1

_Results = list[dict[str, Errors]]
"""One reservoir's `Fit.errors` per ridge value."""


class Trial(NamedTuple):
    """One point of the grid, and its `Errors`."""

    leak_rate: float
    input_scaling: float
    spectral_radius: float
    ridge: float
    rmse: float
    absolute: float
    mean: float
    std: float


@dataclass(frozen=True)
class Tuning:
    """`trials` are in order of true RMSE. `reused` reservoirs came from an earlier search."""

    trials: tuple[Trial, ...]
    baselines: Mapping[str, Errors]
    reused: int

    @property
    def best(self) -> dict[str, float]:
        """The best four values, as `train` takes them in `settings`."""
        return {name: getattr(self.trials[0], name) for name in DEFAULT_GRID}

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "baselines": {name: errors._asdict() for name, errors in self.baselines.items()},
            "trials": [trial._asdict() for trial in self.trials],
        }


def tune(
    pieces: Sequence[Piece],
    *,
    valid: Sequence[Piece] = (),
    preset: str = "thesis",
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[float]] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Tuning:
    """Try every combination in `grid` on `valid`, or else on the last fifth of `pieces`.

    A value that `grid` leaves out is held if `settings` has it, and otherwise goes through
    `DEFAULT_GRID`. `jobs` is the number of processes: by default, one per core.
    """
    check_limits(seed=seed)
    if jobs is not None and not 1 <= jobs <= 1024:
        raise RitornelloError(f"jobs is {jobs}. Give a value from 1 to 1,024.")
    base = choose_settings(preset, settings or {})
    if not isinstance(base, ThesisSettings):
        raise RitornelloError(
            "The grid search is for the thesis's ridge regression. "
            "Choose the preset thesis, thesis-logistic or thesis-hands."
        )
    points, ridges = _expand(base, settings or {}, grid or {})
    roll, split = ridge.split_roll(pieces, valid, base)
    music = hashlib.sha256(roll.cells.tobytes()).hexdigest()
    shared = (_CACHE_VERSION, music, len(roll), split, seed, ridges)
    paths = {point: _cache_path(*shared, point) for point in points}
    found = {point: results for point, path in paths.items() if (results := _recall(path))}
    reused = len(found)
    work = [delayed(_try)(p, ridges, roll, split, seed) for p in points if p not in found]
    progress(Update("Tuning", reused, len(points)))
    workers = 1 if len(work) < 2 else jobs or -1
    for point, results in Parallel(workers, return_as="generator_unordered", batch_size=1)(work):
        _keep(paths[point], results)
        found[point] = results
        least = min(errors["network"].rmse for errors in results)
        progress(Update("Tuning", len(found), len(points), f"latest RMSE {least:.5f}"))
    trials = [
        Trial(p.leak_rate, p.input_scaling, p.spectral_radius, value, *errors["network"])
        for p in points
        for value, errors in zip(ridges, found[p], strict=True)
    ]
    baselines = {
        name: min(errors[name] for errors in found[points[0]])
        for name in ("no_reservoir", "last_frame")
    }
    return Tuning(tuple(sorted(trials, key=lambda trial: trial.rmse)), baselines, reused)


def _expand(
    base: ThesisSettings, held: Mapping[str, Any], grid: Mapping[str, Sequence[float]]
) -> tuple[list[ThesisSettings], list[float]]:
    """The settings of each reservoir, and the ridge values."""
    for name, values in grid.items():
        if name not in DEFAULT_GRID or name in held or not len(values):
            raise RitornelloError(
                f'Cannot search over "{name}". Give one or more values, in one place only, '
                f"for any of {', '.join(DEFAULT_GRID)}."
            )
    axes = {}
    for name, default in DEFAULT_GRID.items():
        values = grid.get(name, [held[name]] if name in held else default)
        axes[name] = sorted({getattr(base.changed({name: float(v)}), name) for v in values})
    leaks, scalings, radii, ridges = axes.values()
    if len(leaks) * len(scalings) * len(radii) > MOST_RESERVOIRS or len(ridges) > MOST_RIDGES:
        raise RitornelloError(
            f"The grid is too large. Keep to {MOST_RESERVOIRS:,} reservoirs "
            f"and {MOST_RIDGES} ridge values."
        )
    points = [
        replace(base, leak_rate=leak, input_scaling=scaling, spectral_radius=radius)
        for leak, scaling, radius in product(leaks, scalings, radii)
    ]
    return points, ridges


def _try(
    point: ThesisSettings, ridges: Sequence[float], roll: JoinedRoll, split: int, seed: int
) -> tuple[ThesisSettings, _Results]:
    fits = ridge.fit(ThesisNetwork.untrained(point, roll.pitches, seed), roll, split, ridges)
    if not fits[0].errors:
        raise KeyboardInterrupt
    return point, [fit.errors for fit in fits]


def _cache_path(*identity: object) -> Path:
    return cache_folder() / "tuning" / f"{hashlib.sha256(repr(identity).encode()).hexdigest()}.json"


def _keep(path: Path, results: _Results) -> None:
    try:
        write_whole(path, json.dumps(results).encode())
    except RitornelloError:
        warn(
            f"Cannot write to {path.parent}, so a search that is stopped would begin again. "
            "Set RITORNELLO_CACHE to a folder.",
            RitornelloWarning,
            stacklevel=2,
        )


def _recall(path: Path) -> _Results | None:
    """A result that is missing or damaged is worked out again."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return [
            {name: Errors(*errors[name]) for name in ("network", "no_reservoir", "last_frame")}
            for errors in json.loads(path.read_bytes())
        ]
    return None
