"""`ritornello tune`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import (
    INTERRUPTED,
    count_of,
    print_json,
    print_table,
    say,
    showing_progress,
    tell,
)
from ritornello.cli.outputs import check_target
lazy from ritornello.models.esn.tuning import Trial, Tuning
lazy from ritornello.models.esn.tuning_report import REPORT_FILES, save_report

TABLE_ROWS = 10
MILD_RIDGE = 10

Values = Annotated[
    str | None, Option(metavar="LIST", help="The values to try, such as 0.01,0.1,1.")
]


def tune(
    music: options.Music,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Write the whole table and plots here."),
    ] = None,
    preset: Annotated[
        str, Option(metavar="NAME", help="thesis, thesis-logistic or thesis-hands.")
    ] = "thesis",
    leak_rate: Values = None,
    input_scaling: Values = None,
    spectral_radius: Values = None,
    ridge: Values = None,
    changes: options.Changes = None,
    valid: options.Valid = None,
    tracks: options.Tracks = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Processes to use. [default: one per core]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Draws the reservoir.")] = 0,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Search for the echo state network's best settings.

    Each result is kept in the cache, so a search that was stopped takes up where it was.
    """
    lists = {
        "leak_rate": leak_rate,
        "input_scaling": input_scaling,
        "spectral_radius": spectral_radius,
        "ridge": ridge,
    }
    grid = {name: _numbers(text) for name, text in lists.items() if text is not None}
    settings = dict(map(options.parse_setting, changes or []))
    paths = [output / name for name in REPORT_FILES] if output else []
    for path in paths:
        check_target(path, force=force)
    try:
        with showing_progress() as progress:
            tuning = rt.tune(
                music,
                valid=valid or None,
                tracks=tracks,
                preset=preset,
                settings=settings,
                grid=grid,
                seed=seed,
                jobs=jobs,
                progress=progress,
            )
    except KeyboardInterrupt:
        tell("Stopped. The finished trials are kept: run the same command to go on.")
        raise Exit(INTERRUPTED) from None
    if as_json:
        print_json(tuning.to_dict())
    else:
        _print_tables(tuning)
        chosen = (f"--set {name}={value}" for name, value in (settings | tuning.best).items())
        say("\nTo train the best, give `train` the same music and:")
        say(f"--family esn --preset {preset} --seed {seed} {' '.join(chosen)}")
    if output:
        save_report(tuning, output)
        for path in paths:
            (tell if as_json else say)(f"Wrote {path}")


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise rt.RitornelloError(f'"{text}" is no list of numbers. Write 0.01,0.1,1.') from None


def _print_tables(tuning: Tuning) -> None:
    trials = tuning.trials
    mild = [trial for trial in trials if trial.ridge <= MILD_RIDGE]
    reused = f"; {count_of(tuning.reused, 'reservoir')} from the cache" * bool(tuning.reused)
    say(f"{count_of(len(trials), 'trial')}, ranked by RMSE on held-out music{reused}")
    _print_trials("Best", trials[:TABLE_ROWS])
    _print_trials("Worst", trials[TABLE_ROWS:][-TABLE_ROWS:])
    if len(mild) < len(trials):
        _print_trials(f"Worst with a ridge up to {MILD_RIDGE}", mild[TABLE_ROWS:][-TABLE_ROWS:])
    say()
    print_table(
        [
            (name.replace("_", " "), f"{errors.rmse:.6f}", f"{errors.absolute:.6f}")
            for name, errors in tuning.baselines.items()
        ],
        ["Baseline", "RMSE", "Absolute"],
    )


def _print_trials(title: str, trials: Sequence[Trial]) -> None:
    if trials:
        say(f"\n{title}")
        print_table(
            [[*(f"{v:g}" for v in t[:4]), *(f"{v:.6f}" for v in t[4:])] for t in trials],
            ["Leak rate", "Input scaling", "Radius", "Ridge", "RMSE", "Absolute", "Mean", "Std"],
        )
