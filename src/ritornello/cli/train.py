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
from ritornello.cli.inspect import print_errors
from ritornello.cli.outputs import CHART_ENDINGS, check_target
from ritornello.progress import silent

SAMPLE_BARS = 16


def train(
    music: options.Music,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The .safetensors file to write.")
    ],
    family: Annotated[str, Option(metavar="NAME", help="theme, biaxial or esn.")] = "theme",
    preset: options.Preset = None,
    changes: options.Changes = None,
    minutes: options.Minutes = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Stop after this many steps, which is repeatable.")
    ] = None,
    valid: Annotated[
        list[Path] | None,
        Option(metavar="MUSIC", help="Held-out music; may be repeated. [default: some of MUSIC]"),
    ] = None,
    tracks: options.Tracks = None,
    tempo: options.TempoHint = None,
    meter: options.MeterHint = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Do not start from the bundled model.")
    ] = False,
    reverse: Annotated[bool, Option("--reverse", help="Learn the music played backward.")] = False,
    rounds: Annotated[
        int, Option(metavar="N", help="Then let the model and a judge train each other.")
    ] = 0,
    resume: Annotated[
        bool, Option("--resume", help="Carry on from MODEL's checkpoint; budgets are totals.")
    ] = False,
    seed: options.Seed = 0,
    device: Annotated[
        str | None, Option(metavar="NAME", help="cpu, cuda or mps. [default: the fastest]")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the losses here.")] = None,
    samples: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write a short piece here at each improvement.")
    ] = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Learn a style and save it as a model.

    The best model so far is always on disk, so Ctrl-C loses nothing.
    """
    from ritornello.corpus import source_paths
    from ritornello.models.training import is_first_process

    settings = dict(map(options.parse_setting, changes or []))
    checkpoint = output.parent / f"{output.name}.checkpoint"
    speaks = is_first_process()
    if not speaks:
        warnings.simplefilter("ignore", rt.RitornelloWarning)
    else:
        inputs = source_paths([*music, *(valid or [])])
        _check_targets(output, checkpoint, plot, samples, family, inputs, force, resume)

    def keep(model: rt.Model) -> None:
        model.save(output)
        if samples:
            piece = model.compose(bars=SAMPLE_BARS, seed=seed)
            rt.write(piece, samples / f"step-{model.card.training.get('steps', 0):06}.mid")

    with showing_progress() if speaks else nullcontext(silent) as progress:
        model = rt.train(
            music,
            family=family,
            preset=preset,
            settings=settings,
            minutes=minutes,
            steps=steps,
            seed=seed or 0,
            valid=valid or None,
            tracks=tracks,
            tempo=tempo,
            meter=meter,
            reverse=reverse,
            rounds=rounds,
            from_scratch=from_scratch,
            device=device,
            checkpoint=checkpoint,
            resume=resume,
            on_best=keep if speaks else None,
            progress=progress,
        )
    if speaks:
        model.save(output)
        _report(model, output, checkpoint, plot, as_json)
    if model.card.training.get("stopped") == "interrupted":
        raise Exit(INTERRUPTED)


def _check_targets(
    output: Path,
    checkpoint: Path,
    plot: Path | None,
    samples: Path | None,
    family: str,
    inputs: list[Path],
    force: bool,
    resume: bool,
) -> None:
    from ritornello.render import ENDINGS

    if output.suffix.lower() in ENDINGS:
        raise rt.RitornelloError(f"{output} would be a model, not music. End it with .safetensors.")
    if checkpoint.exists() and not (force or resume):
        raise rt.RitornelloError(
            f"{checkpoint} exists from an earlier run. Add --resume, or --force to start again."
        )
    check_target(output, force=force or resume, inputs=inputs)
    if plot:
        if family == "esn":
            raise rt.RitornelloError("The esn family has no losses to plot. Leave out --plot.")
        check_target(plot, force=force or resume, endings=CHART_ENDINGS)
    if samples:
        for path in (samples / "step-0.mid", *samples.glob("step-*.mid")):
            check_target(path, force=force or resume, inputs=inputs)


def _report(
    model: "rt.Model", output: Path, checkpoint: Path, plot: Path | None, as_json: bool
) -> None:
    card, training = model.card, model.card.training
    show = tell if as_json else say
    pieces = count_of(card.trained_on["pieces"], "piece")
    facts = [f"Learned {pieces} in {clock(training['seconds'])}", f"seed {training['seed']}"]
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
        from ritornello.render.charts import save_losses

        save_losses(training["history"], plot)
        show(f"Wrote {plot}")
    if as_json:
        print_json({"model": output, **asdict(card)})
