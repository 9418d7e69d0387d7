"""`ritornello compose`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import count_of, showing_progress, tell
from ritornello.cli.outputs import Destination
from ritornello.options import Choosing, Count, Learning
from ritornello.progress import Progress, Update
lazy from ritornello.corpus import source_paths
lazy from ritornello.models import check_can_learn, family_class
lazy from ritornello.models.options import keys_in_turn


def compose(
    music: Annotated[
        list[Path] | None,
        Argument(
            metavar="MUSIC",
            help="MIDI, MusicXML or ABC files and folders whose style is learned first.",
        ),
    ] = None,
    *,
    destination: Destination,
    model: options.ModelFile = None,
    count: Count = 1,
    asked: Choosing,
    learning: Learning,
) -> None:
    """Write a new piece.

    With MUSIC, it takes that music's style. With --minutes it also trains on the notes, and
    remembers the result for the next call.
    """
    if learning and not music:
        raise rt.RitornelloError(f"--{min(learning)} is for learning. Give MUSIC, or leave it out.")
    options.read_chords(asked)
    destination.check([model, *source_paths(music or [])], "piece", count)
    with showing_progress() as progress:
        corpus = None
        if music:
            # A minute is long to wait for a refusal.
            first_key = keys_in_turn(asked.get("key"), count)[0]
            family_class(learning.get("family")).request(
                count, asked | {"key": first_key}, Choosing
            )
            check_can_learn(_training(learning))
            corpus = rt.read_music(music, tracks=learning.pop("tracks", None), progress=progress)
        composer = _learn(corpus, model, learning, progress) if corpus else rt.load(model)
        asked["progress"] = progress
        takes = rt.compose(composer, count, against=corpus, **asked)
    destination.deliver(takes)


def _training(learning: Learning) -> dict[str, Any]:
    """A theme model takes the style at once, unless an option asks for training."""
    trains = learning.keys() - {"family", "tracks"} or learning.get("family", "theme") != "theme"
    return {**learning} if trains else {**learning, "steps": 0}


def _learn(
    corpus: rt.Corpus, start: Path | None, learning: Learning, progress: Progress
) -> rt.Model:
    stages = set()

    def watch(update: Update) -> None:
        stages.add(update.stage)
        progress(update)

    if own := sum(bool(piece.origin) for piece in corpus.pieces):
        tell(f"Note: this music includes {count_of(own, 'piece')} that Ritornello wrote.")
    asked = _training(learning)
    model = rt.train(corpus, model=start, remember="steps" not in asked, **asked, progress=watch)
    pieces = count_of(len(corpus), "piece")
    if model.card.training.get("stopped") == "interrupted":
        tell("Stopped early: composing with what was learned, which will not be remembered.")
    elif "steps" in asked:
        tell(f"Took the style of {pieces}.")
    else:
        tell(f"{'Learned' if 'Learning' in stages else 'Remembered'} the style of {pieces}.")
    return model
