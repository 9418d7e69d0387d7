"""What `ritornello inspect` says of a model."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import ritornello as rt
from ritornello.cli.console import clock, count_of, print_json, print_table, say
from ritornello.extras import NotInstalledError
lazy from ritornello.models.storage import Card, read_model
lazy from ritornello.render.charts import save_losses

_TOLD_IN_WORDS = {
    *("pieces", "notes", "styles", "took", "after", "reversed"),
    *("steps", "seconds", "best_step", "of_steps", "core_hours", "stopped", "errors"),
}
_STOPS = {
    "interrupted": "The training was interrupted",
    "no longer improving": "The training stopped when it no longer helped",
}


def inspect_model(path: Path, chart: Path | None, as_json: bool) -> None:
    try:
        model = rt.load(path)
        card, offers = model.card, {"styles": model.styles, "honours": sorted(model.honours)}
    except NotInstalledError:  # the card can be read, though the network cannot run
        card, offers = read_model(path)[0], {}
    if chart:
        if not card.training.get("history"):
            raise rt.RitornelloError("This model has no losses to draw. Leave out --chart.")
        save_losses(card.training["history"], chart)
    story = [*_music_in_words(card), *_training_in_words(card.training)]
    if as_json:
        print_json({**asdict(card), **offers, "summary": story, "took": _table(card, "took")})
        return
    say("\n".join([f"Family: {card.family}, in format {card.format}", *story]))
    print_taken(card)
    if offers:
        say(f"\nStyles: {', '.join(offers['styles']) or 'none'}")
        say(f"Honours: {', '.join(offers['honours'])}")
    record = {**card.trained_on, **card.training}
    details = {name: value for name, value in record.items() if name not in _TOLD_IN_WORDS}
    _print_section("Settings", {name: _brief(value) for name, value in card.settings.items()})
    _print_section("Details", {name: _brief(value) for name, value in details.items()})
    print_errors(card.training)


def print_taken(card: Card) -> None:
    taken = {name.capitalize(): words for name, words in _table(card, "took").items()}
    _print_section("What it took from the music", taken)


def print_errors(training: Mapping[str, Any]) -> None:
    """The thesis presets' errors beside their baselines; other models have none."""
    errors = training.get("errors")
    if isinstance(errors, dict) and errors and all(isinstance(e, dict) for e in errors.values()):
        rows = [
            (name.replace("_", " "), _brief(found.get("rmse")), _brief(found.get("absolute")))
            for name, found in errors.items()
        ]
        print_table(rows, ["Held-out error", "RMSE", "Absolute"])


def _music_in_words(card: Card) -> Iterator[str]:
    known, before = _numbers(card.trained_on), _numbers(_table(card, "after"))
    if "pieces" in known:
        notes = f" with {count_of(known['notes'], 'note')}" if "notes" in known else ""
        backward = ", played backward" * bool(card.trained_on.get("reversed"))
        yield f"It learned from {count_of(known['pieces'], 'piece')}{notes}{backward}."
    if "pieces" in before:
        yield f"It went on from a model that had learned {count_of(before['pieces'], 'piece')}."


def _training_in_words(training: Mapping[str, Any]) -> Iterator[str]:
    run, stopped = _numbers(training), str(training.get("stopped"))
    if run.get("steps") == 0 and "history" not in training:
        yield "It took the style at once, and no weights were trained."
    elif "seconds" in run:
        steps = count_of(run["steps"], "step") if "steps" in run else ""
        steps += f" of the {run['of_steps']:,} planned" if "of_steps" in run else ""
        is_long = "core_hours" in run
        time = f"{run['core_hours']:.3g} core-hours" if is_long else clock(run["seconds"])
        yield f"Its training took {time}{f', for {steps}' * bool(steps)}."
    if stopped in _STOPS:
        yield f"{_STOPS[stopped]}."
    elif stopped == "not yet" or run.get("steps", 0) < run.get("of_steps", 0):
        yield "The training is unfinished."
    if run.get("best_step") == 0:
        yield "No step did better on the held-out music, so it keeps the weights it began with."
    elif "best_step" in run:
        yield f"It has the weights of step {run['best_step']:,}, the best on the held-out music."


def _numbers(facts: Mapping[str, Any]) -> dict[str, Any]:
    """A card can come from a stranger, and hold anything."""
    return {name: v for name, v in facts.items() if isinstance(v, int | float) and 0 <= v < 1e15}


def _table(card: Card, name: str) -> dict[str, Any]:
    table = card.trained_on.get(name)
    return table if isinstance(table, dict) else {}


def _print_section(heading: str, facts: Mapping[str, object]) -> None:
    if facts:
        say(f"\n{heading}")
        print_table((f"  {name}", value) for name, value in facts.items())


def _brief(value: object) -> str:
    text = f"{value:.5g}" if isinstance(value, float) else str(value)
    if isinstance(value, list | tuple | dict) and len(text) > 80:
        return f"{len(value):,} entries (--json lists them)"
    return text
