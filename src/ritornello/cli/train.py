"""`ritornello train`."""

import warnings
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import (
    INTERRUPTED,
    clock,
    count_of,
    print_json,
    say,
    showing_progress,
    tell,
)
from ritornello.cli.inspect_model import print_errors, print_taken
from ritornello.cli.outputs import CHART_ENDINGS, check_target
from ritornello.options import Training
from ritornello.progress import silent
lazy from ritornello.corpus import source_paths
lazy from ritornello.models.training import is_first_process
lazy from ritornello.render import ENDINGS
lazy from ritornello.render.charts import save_losses

SAMPLE_BARS = 16


def train(
    music: options.Music,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The .safetensors file to write.")
    ],
    *,
    start: Annotated[
        Path | None,
        Option("--model", "-m", metavar="FILE", help="A model to go on from. [default: bundled]"),
    ] = None,
    asked: Training,
    changes: options.Changes = None,
    valid: options.Valid = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the losses here.")] = None,
    samples: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write a short piece here at each improvement.")
    ] = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Learn a style and save it as a model.

    The best model so far is always on disk, so Ctrl-C loses nothing. Training weights needs the
    train extra; --steps 0 saves the style at once, without it.
    """
    settings = dict(map(options.parse_setting, changes or []))
    checkpoint = output.parent / f"{output.name}.checkpoint"
    speaks = is_first_process()
    if not speaks:
        warnings.simplefilter("ignore", rt.RitornelloWarning)
    else:
        inputs = [start, *source_paths([*music, *(valid or [])])]
        if plot and asked.get("family") == "esn":
            raise rt.RitornelloError("The esn family has no losses to plot. Leave out --plot.")
        if plot and asked.get("steps") == 0:
            raise rt.RitornelloError("With 0 steps there are no losses to plot. Leave out --plot.")
        _check_targets(output, checkpoint, plot, samples, inputs, force or "resume" in asked)

    def keep(model: rt.Model) -> None:
        model.save(output, force=True)
        if samples:
            piece = model.compose(bars=SAMPLE_BARS, seed=asked.get("seed", 0))
            step = model.card.training.get("steps", 0)
            rt.write(piece, samples / f"step-{step:06}.mid", force=True)

    with showing_progress() if speaks else nullcontext(silent) as progress:
        asked["progress"] = progress
        model = rt.train(
            music,
            model=start,
            settings=settings,
            valid=valid or None,
            checkpoint=checkpoint,
            force=True,  # the first process has looked, and may have written since
            on_best=keep if speaks else None,
            **asked,
        )
    if speaks:
        model.save(output, force=True)
        _report(model, output, checkpoint, plot, as_json)
    if model.card.training.get("stopped") == "interrupted":
        raise Exit(INTERRUPTED)


def _check_targets(
    output: Path,
    checkpoint: Path,
    plot: Path | None,
    samples: Path | None,
    inputs: list[Path | None],
    force: bool,
) -> None:
    if output.suffix.lower() in ENDINGS:
        raise rt.RitornelloError(f"{output} would be a model, not music. End it with .safetensors.")
    if checkpoint.exists() and not force:
        raise rt.RitornelloError(
            f"{checkpoint} exists from an earlier run. Add --resume, or --force to start again."
        )
    check_target(output, force=force, inputs=inputs)
    if plot:
        check_target(plot, force=force, endings=CHART_ENDINGS)
    if samples:
        for path in (samples / "step-0.mid", *samples.glob("step-*.mid")):
            check_target(path, force=force, inputs=inputs)


def _report(
    model: rt.Model, output: Path, checkpoint: Path, plot: Path | None, as_json: bool
) -> None:
    card, training = model.card, model.card.training
    show = tell if as_json else say
    pieces = count_of(card.trained_on["pieces"], "piece")
    facts = [f"Learned {pieces} in {clock(training['seconds'])}"]
    facts.append(f"seed {training['seed']}" if "seed" in training else "with no weights trained")
    facts += [
        f"{name.replace('valid_', 'held-out ').replace('_', ' ')} {value:.4g}"
        for name, value in training.items()
        if name.startswith("valid_") and isinstance(value, float)
    ]
    show(", ".join(facts))
    if not as_json:
        print_errors(training)
    if training.get("stopped") in ("interrupted", "no longer improving"):
        show(f"Stopped early ({training['stopped']}); the best model so far is kept.")
    show(f"Wrote {output}")
    if "history" in training and checkpoint.exists():
        show(f"Wrote {checkpoint} (only --resume needs it)")
    if plot:
        save_losses(training["history"], plot)
        show(f"Wrote {plot}")
    if as_json:
        print_json({"model": output, **asdict(card)})
    else:
        print_taken(card)
