"""`ritornello inspect`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import (
    print_json,
    print_table,
    say,
    tell,
)
from ritornello.cli.inspect_music import MOST_LISTED, inspect_music
from ritornello.cli.outputs import CHART_ENDINGS, check_target


def inspect(
    things: Annotated[
        list[Path],
        Argument(metavar="MUSIC|MODEL", help='Music files and folders, a model, or "bundled".'),
    ],
    tracks: options.Tracks = None,
    chart: Annotated[
        Path | None,
        Option("--chart", "-o", metavar="PNG", help="Draw pitches and lengths, or the losses."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help=f"Print lists in full, beyond {MOST_LISTED} rows.")
    ] = False,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Describe some music, or a model.

    For music: its parts, key, meter, phrases and chords, and what was skipped and why.
    For a model: its card.
    """
    if chart:
        check_target(chart, force=force, inputs=things, endings=CHART_ENDINGS)
    if len(things) == 1 and _is_model(things[0]):
        if tracks is not None:
            raise rt.RitornelloError("A model has no tracks. Leave out --tracks.")
        _inspect_model(rt.load(things[0]), chart, as_json)
    else:
        inspect_music(things, tracks, chart, everything, as_json)
    if chart:
        tell(f"Wrote {chart}")


def _is_model(path: Path) -> bool:
    if str(path) == "bundled" or path.suffix.lower() == ".safetensors":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(10)[8:] == b'{"'  # a model's JSON header follows its length


def _inspect_model(model: "rt.Model", chart: Path | None, as_json: bool) -> None:
    if chart:
        from ritornello.render.charts import save_losses

        if not model.card.training.get("history"):
            raise rt.RitornelloError("This model has no losses to draw. Leave out --chart.")
        save_losses(model.card.training["history"], chart)
    card = asdict(model.card)
    if as_json:
        print_json({**card, "styles": model.styles, "honours": sorted(model.honours)})
        return
    say(f"Family: {card.pop('family')}, in format {card.pop('format')}")
    del card["fields"]  # for loading, not for reading
    say(f"Honours: {', '.join(sorted(model.honours))}")
    say(f"Styles: {', '.join(model.styles) or 'none'}")
    for heading, facts in card.items():
        say(f"\n{heading.replace('_', ' ').capitalize()}")
        print_table((f"  {name}", _brief(v)) for name, v in facts.items() if name != "errors")
    print_errors(model.card.training)


def print_errors(training: Mapping[str, Any]) -> None:
    """The thesis presets' errors beside their baselines; other models have none."""
    errors = training.get("errors")
    if isinstance(errors, dict) and errors and all(isinstance(e, dict) for e in errors.values()):
        rows = [
            (name.replace("_", " "), _brief(found.get("rmse")), _brief(found.get("absolute")))
            for name, found in errors.items()
        ]
        print_table(rows, ["Held-out error", "RMSE", "Absolute"])


def _brief(value: object) -> str:
    text = f"{value:.5g}" if isinstance(value, float) else str(value)
    if isinstance(value, list | tuple | dict) and len(text) > 80:
        return f"{len(value):,} entries (--json lists them)"
    return text
