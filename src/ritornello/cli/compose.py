"""`ritornello compose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import count_of, showing_progress, tell
from ritornello.cli.outputs import Destination
from ritornello.progress import Progress, Update

if TYPE_CHECKING:
    from ritornello.models.options import Composing


def compose(
    music: Annotated[
        list[Path] | None,
        Argument(metavar="MUSIC", help="MIDI files and folders whose style is learned first."),
    ] = None,
    output: options.Outputs = None,
    model: options.ModelFile = None,
    bars: Annotated[int | None, Option(metavar="N", help="The length. [default: 32]")] = None,
    key: Annotated[str | None, Option(metavar="NAME", help='Such as "G minor".')] = None,
    meter: Annotated[str | None, Option(metavar="N/D", help="Such as 3/4.")] = None,
    tempo: Annotated[float | None, Option(metavar="BPM", help="Quarter notes a minute.")] = None,
    style: options.Style = None,
    form: Annotated[str | None, Option(metavar="LETTERS", help="Such as AABA.")] = None,
    difficulty: options.Difficulty = None,
    seed: options.Seed = None,
    temperature: options.Temperature = None,
    count: options.Count = 1,
    best_of: Annotated[
        int | None, Option(metavar="N", help="Keep the judge's favourite of this many takes.")
    ] = None,
    family: Annotated[
        str | None, Option(metavar="NAME", help="With MUSIC: theme (the default), biaxial or esn.")
    ] = None,
    preset: options.Preset = None,
    minutes: options.Minutes = None,
    tracks: options.Tracks = None,
    soundfont: options.Soundfont = None,
    play: options.Play = False,
    force: options.Force = False,
) -> None:
    """Write a new piece.

    With MUSIC, its style is learned first, and remembered for the next call.
    """
    from ritornello.corpus import source_paths
    from ritornello.models import DEFAULT_FAMILY, family_class

    if music and model:
        raise rt.RitornelloError("MUSIC and --model each give a style. Leave one out.")
    learning = {"family": family, "preset": preset, "minutes": minutes, "tracks": tracks}
    for name, value in learning.items():
        if value is not None and not music:
            raise rt.RitornelloError(f"--{name} is for learning. Give MUSIC, or leave it out.")
    asked: Composing = {
        "bars": bars,
        "key": key,
        "meter": meter,
        "tempo": tempo,
        "style": style,
        "form": form,
        "difficulty": difficulty,
        "seed": seed,
        "temperature": temperature,
    }
    destination = Destination.checked(
        output,
        stem="piece",
        count=count,
        force=force,
        soundfont=soundfont,
        play=play,
        inputs=[model, *source_paths(music or [])],
    )
    with showing_progress() as progress:
        corpus = None
        if music:
            family = family or DEFAULT_FAMILY
            family_class(family).request(count, asked)  # a minute is long to wait for a refusal
            corpus = rt.read_music(music, tracks=tracks, progress=progress)
            composer = _learn(corpus, family, preset, minutes, progress)
        else:
            composer = rt.load(model)
        asked["progress"] = progress
        if best_of is None:
            takes = composer.compose_many(count, **asked)
        else:
            from ritornello.evaluation.judge import compose_best
            from ritornello.music.passages import PassageIndex

            against = PassageIndex.of(corpus.pieces, corpus.names) if corpus else None
            takes = compose_best(composer, count, best_of, against=against, **asked)
    destination.deliver(takes)


def _learn(
    corpus: "rt.Corpus", family: str, preset: str | None, minutes: float | None, progress: Progress
) -> "rt.Model":
    stages = set()

    def watch(update: Update) -> None:
        stages.add(update.stage)
        progress(update)

    if own := sum(bool(piece.origin) for piece in corpus.pieces):
        tell(f"Note: this music includes {count_of(own, 'piece')} that Ritornello wrote.")
    model = rt.train(
        corpus, family=family, preset=preset, minutes=minutes, remember=True, progress=watch
    )
    pieces = count_of(len(corpus), "piece")
    if model.card.training.get("stopped") == "interrupted":
        tell("Stopped early: composing with what was learned, which will not be remembered.")
    else:
        tell(f"{'Learned' if 'Learning' in stages else 'Remembered'} the style of {pieces}.")
    return model
