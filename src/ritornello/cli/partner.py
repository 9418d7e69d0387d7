"""`ritornello extend`, `infill` and `harmonize`: new notes for the user's own piece."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import showing_progress
from ritornello.cli.outputs import Destination


def extend(
    song: options.Song,
    output: options.Outputs = None,
    model: options.ModelFile = None,
    bars: Annotated[int | None, Option(metavar="N", help="Bars to add. [default: 16]")] = None,
    close: Annotated[
        bool | None,
        Option("--close/--open", help="End with a cadence, or leave the piece to go on."),
    ] = None,
    only_new: Annotated[bool, Option("--only-new", help="Leave the opening out.")] = False,
    style: options.Style = None,
    difficulty: options.Difficulty = None,
    tempo: options.TempoHint = None,
    meter: options.MeterHint = None,
    seed: options.Seed = None,
    temperature: options.Temperature = None,
    count: options.Count = 1,
    soundfont: options.Soundfont = None,
    play: options.Play = False,
    force: options.Force = False,
) -> None:
    """Continue a piece."""
    destination = _destination(song, "extended", output, model, count, soundfont, play, force)
    piece = rt.read(song)
    with showing_progress() as progress:
        takes = rt.load(model).extend_many(
            piece,
            count,
            bars=bars,
            close=close,
            only_new=only_new,
            style=style,
            difficulty=difficulty,
            tempo=tempo,
            meter=meter,
            seed=seed,
            temperature=temperature,
            progress=progress,
        )
    destination.deliver(takes)


def infill(
    song: options.Song,
    from_bar: Annotated[int, Option(metavar="N", help="The first bar to rewrite, from 1.")],
    to_bar: Annotated[int, Option(metavar="N", help="The last bar to rewrite.")],
    hand: Annotated[
        str | None, Option(metavar="SIDE", help="Rewrite only the left or the right hand.")
    ] = None,
    output: options.Outputs = None,
    model: options.ModelFile = None,
    style: options.Style = None,
    difficulty: options.Difficulty = None,
    tempo: options.TempoHint = None,
    meter: options.MeterHint = None,
    seed: options.Seed = None,
    temperature: options.Temperature = None,
    count: options.Count = 1,
    soundfont: options.Soundfont = None,
    play: options.Play = False,
    force: options.Force = False,
) -> None:
    """Rewrite some bars of a piece, or one hand in them."""
    destination = _destination(song, "infilled", output, model, count, soundfont, play, force)
    piece = rt.read(song)
    with showing_progress() as progress:
        takes = rt.load(model).infill_many(
            piece,
            count,
            from_bar=from_bar,
            to_bar=to_bar,
            hand=hand,
            style=style,
            difficulty=difficulty,
            tempo=tempo,
            meter=meter,
            seed=seed,
            temperature=temperature,
            progress=progress,
        )
    destination.deliver(takes)


def harmonize(
    song: options.Song,
    output: options.Outputs = None,
    model: options.ModelFile = None,
    tracks: options.Tracks = None,
    style: options.Style = None,
    difficulty: options.Difficulty = None,
    tempo: options.TempoHint = None,
    meter: options.MeterHint = None,
    seed: options.Seed = None,
    temperature: options.Temperature = None,
    count: options.Count = 1,
    soundfont: options.Soundfont = None,
    play: options.Play = False,
    force: options.Force = False,
) -> None:
    """Write a piano accompaniment under a melody."""
    destination = _destination(song, "harmonized", output, model, count, soundfont, play, force)
    piece = rt.read(song, tracks=tracks)
    with showing_progress() as progress:
        takes = rt.load(model).harmonize_many(
            piece,
            count,
            style=style,
            difficulty=difficulty,
            tempo=tempo,
            meter=meter,
            seed=seed,
            temperature=temperature,
            progress=progress,
        )
    destination.deliver(takes)


def _destination(
    song: Path,
    done: str,
    output: list[Path] | None,
    model: Path | None,
    count: int,
    soundfont: Path | None,
    play: bool,
    force: bool,
) -> Destination:
    return Destination.checked(
        output,
        stem=f"{song.stem}-{done}",
        count=count,
        force=force,
        soundfont=soundfont,
        play=play,
        inputs=[song, model],
    )
