"""`ritornello inspect`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import (
    clock,
    count_of,
    print_json,
    print_table,
    say,
    showing_progress,
    tell,
)
from ritornello.cli.outputs import CHART_ENDINGS, check_target

PIECES_LISTED = 40
_BAR_WIDTH = 40


def inspect(
    things: Annotated[
        list[Path],
        Argument(metavar="MUSIC|MODEL", help='MIDI files and folders, a model, or "bundled".'),
    ],
    tracks: options.Tracks = None,
    chart: Annotated[
        Path | None,
        Option("--chart", "-o", metavar="PNG", help="Draw pitches and lengths, or the losses."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help=f"List the pieces even if there are over {PIECES_LISTED}.")
    ] = False,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Describe some music, or a model.

    What was read, what was skipped and why, and its pitches and lengths; or a model's card.
    """
    if chart:
        check_target(chart, force=force, inputs=things, endings=CHART_ENDINGS)
    if len(things) == 1 and _is_model(things[0]):
        if tracks is not None:
            raise rt.RitornelloError("A model has no tracks. Leave out --tracks.")
        _inspect_model(rt.load(things[0]), chart, as_json)
    else:
        _inspect_music(things, tracks, chart, everything, as_json)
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
    say(f"Family: {card.pop('family')}")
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


def _inspect_music(
    music: list[Path], tracks: str | None, chart: Path | None, everything: bool, as_json: bool
) -> None:
    from ritornello.corpus import read_corpus
    from ritornello.music.census import LENGTH_NAMES, take_census

    with showing_progress() as progress:
        corpus = read_corpus(music, tracks=tracks, progress=progress)
    census = take_census(corpus.pieces)
    report = {
        "pieces": [_facts(*named) for named in zip(corpus.names, corpus.pieces, strict=True)],
        "skipped": [skipped._asdict() for skipped in corpus.skipped],
        "notes": corpus.note_count,
        "seconds": sum(piece.seconds for piece in corpus.pieces),
        "styles": Counter(style for styles in corpus.styles for style in styles),
        "pitches": {pitch: n for pitch, n in enumerate(census.pitches.sum(0).tolist()) if n},
        "lengths": dict(zip(LENGTH_NAMES, census.lengths.sum(0).tolist(), strict=True)),
    }
    if as_json:
        print_json(report)
    else:
        _print_music(report, everything)
    if chart:
        from ritornello.render.charts import save_census

        save_census(census, chart)


def _facts(name: str, piece: "rt.Piece") -> dict[str, Any]:
    from ritornello.analysis.beat import has_no_click
    from ritornello.music.keys import estimate_key

    counts = Counter((piece.notes + piece.drums).track.tolist())
    return {
        "name": name,
        "notes": len(piece.notes),
        "bars": piece.bars.count,
        "pickup": piece.bars.has_pickup,
        "seconds": piece.seconds,
        "meters": list(dict.fromkeys(map(str, piece.bars.meters))),
        "tempo": round(60 * piece.end / piece.seconds, 1),
        "key": str(estimate_key(piece.notes)),
        "no_click": has_no_click(piece),
        "tracks": [
            {
                "number": index + 1,
                "name": track.name,
                "program": track.program,
                "drums": track.is_drum,
                "notes": counts[index],
            }
            for index, track in enumerate(piece.tracks)
        ],
        "remarks": piece.remarks,
        "origin": piece.origin,
    }


def _print_music(report: Mapping[str, Any], everything: bool) -> None:
    from ritornello.music.pitches import pitch_name

    pieces = report["pieces"]
    if everything or len(pieces) <= PIECES_LISTED:
        print_table(map(_row, pieces), ["Piece", "Notes", "Bars", "Time", "Meter", "Tempo", "Key"])
        say()
    if len(pieces) == 1:
        print_table(
            [
                (t["number"], t["name"], "drums" if t["drums"] else t["program"], t["notes"])
                for t in pieces[0]["tracks"]
            ],
            ["Track", "Name", "Program", "Notes"],
        )
        if origin := pieces[0]["origin"]:
            say("Composed with " + ", ".join(f"{name} {value}" for name, value in origin.items()))
        say()

    octaves: Counter[str] = Counter()
    for pitch, count in report["pitches"].items():
        octaves[f"{pitch_name(pitch // 12 * 12)}-{pitch_name(pitch // 12 * 12 + 11)}"] += count
    _print_bars("Pitch", octaves)
    _print_bars("Length", report["lengths"])

    for piece in pieces:
        for remark in piece["remarks"]:
            say(f"{piece['name']}: {remark}")
        if piece["no_click"]:
            say(f"{piece['name']}: Played with no click; its beat is found before it is used.")
    for skipped in report["skipped"]:
        say(f"Skipped {skipped['name']}. {skipped['cause']}")
    if styles := report["styles"].most_common():
        listed = styles if everything else styles[:PIECES_LISTED]
        rest = ", ..." * (len(listed) < len(styles))
        say("Styles: " + ", ".join(f"{style} ({count})" for style, count in listed) + rest)
    say(
        f"Read {count_of(len(pieces), 'piece')}: {count_of(report['notes'], 'note')}, "
        f"{clock(report['seconds'])}. Skipped {len(report['skipped']):,}."
    )


def _row(piece: Mapping[str, Any]) -> list[object]:
    meters = " ".join(piece["meters"][:3])
    sizes = [piece["notes"], piece["bars"], clock(piece["seconds"])]
    return [piece["name"], *sizes, meters, round(piece["tempo"]), piece["key"]]


def _print_bars(heading: str, counts: Mapping[str, int]) -> None:
    most = max(counts.values())
    rows = [(label, n, "#" * round(_BAR_WIDTH * n / most)) for label, n in counts.items() if n]
    print_table(rows, [heading, "Notes", ""])
    say()
