"""The public functions. Music is a path, a `Piece`, a `Corpus`, or several paths and pieces."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ritornello.cache import remembered
from ritornello.corpus import Corpus, Music, TrackChoice, read_corpus, select_tracks
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import PathLike
from ritornello.midi import read_midi
from ritornello.models import DEFAULT_FAMILY, family_class
from ritornello.models.base import Model
from ritornello.models.loading import BUNDLED, load_model
from ritornello.models.options import Lesson, check_limits
from ritornello.music.bars import Meter
from ritornello.music.keys import Key
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.music.reverse import reverse as reversed_piece
from ritornello.progress import Progress, Update, silent
from ritornello.render import write

if TYPE_CHECKING:
    from ritornello.evaluation import Evaluation
    from ritornello.evaluation.judge import Verdict
    from ritornello.models.esn.tuning import Tuning

__all__ = [
    "Corpus",
    "Key",
    "Meter",
    "Model",
    "Notes",
    "Piece",
    "evaluate",
    "judge",
    "load",
    "read",
    "read_music",
    "train",
    "tune",
    "write",
]

_WARNINGS_OF_A_KIND = 20


def read(path: PathLike, *, tracks: TrackChoice | None = None) -> Piece:
    """The piece in one MIDI file, or only some of its `tracks`. Warns of anything left out."""
    piece = read_midi(path)
    if tracks is not None:
        try:
            piece = select_tracks(piece, tracks)
        except RitornelloError as error:
            raise RitornelloError(f"Cannot use {path}. {error}") from error
    _warn([f"{path}: {remark}" for remark in piece.remarks])
    return piece


def read_music(
    music: Music | Corpus, *, tracks: TrackChoice | None = None, progress: Progress = silent
) -> Corpus:
    """Every usable piece in files and folders. Warns of each file that is skipped."""
    if isinstance(music, Corpus):
        if tracks is not None:
            raise RitornelloError("A corpus has its tracks already. Choose them when you read it.")
        return music
    corpus = read_corpus(music, tracks=tracks, progress=progress)
    _warn([f"Skipped {name}. {cause}" for name, cause in corpus.skipped])
    named = zip(corpus.names, corpus.pieces, strict=True)
    _warn([f"{name}: {remark}" for name, piece in named for remark in piece.remarks])
    return corpus


def load(path: PathLike | None = None) -> Model:
    """The model in a file; with no path, or "bundled", the one that comes with Ritornello."""
    return load_model(BUNDLED if path is None or str(path) == "bundled" else path)


def train(
    music: Music | Corpus,
    *,
    family: str = DEFAULT_FAMILY,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    valid: Music | Corpus | None = None,
    tracks: TrackChoice | None = None,
    tempo: float | None = None,
    meter: str | None = None,
    reverse: bool = False,
    rounds: int = 0,
    from_scratch: bool = False,
    device: str | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    remember: bool = False,
    on_best: Callable[[Model], None] | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn a style. Ctrl-C ends the learning early, with the best model so far.

    `tempo` and `meter` help to find the beat of music played with no click. `resume` carries on
    from `checkpoint`. With `remember`, the model is kept in the cache, and the same music and
    options get it back at once.
    """
    learner = family_class(family)
    check_limits(minutes=minutes, steps=steps, seed=seed, tempo=tempo)
    if meter is not None:
        Meter.parse(meter)
    if remember and resume:
        raise RitornelloError("A resumed run cannot be remembered. Save its model instead.")
    corpus = read_music(music, tracks=tracks, progress=progress)
    held_out = None if valid is None else read_music(valid, tracks=tracks, progress=progress)
    options: dict[str, Any] = {
        "preset": preset,
        "settings": dict(settings or {}),
        "minutes": minutes,
        "steps": steps,
        "seed": seed,
        "device": device,
        "from_scratch": from_scratch,
    }

    def prepared(given: Corpus) -> Corpus:
        found = _on_beat(given, progress, tempo, meter)
        return replace(found, pieces=tuple(map(reversed_piece, found.pieces))) if reverse else found

    def labelled(model: Model) -> Model:
        if reverse:
            model.card = replace(model.card, trained_on={**model.card.trained_on, "reversed": True})
        return model

    def learn() -> Model:
        taught = prepared(corpus)
        lesson = Lesson(
            taught.pieces,
            taught.styles,
            prepared(held_out).pieces if held_out else (),
            checkpoint=None if checkpoint is None else Path(checkpoint),
            resume=resume,
            on_best=None if on_best is None else lambda model: on_best(labelled(model)),
            progress=progress,
            **options,
        )
        progress(Update("Learning", 0, 1, "preparing; a first run also compiles"))
        if not rounds:
            return labelled(learner.learn(lesson))
        from ritornello.evaluation.reciprocal import check_rounds, train_reciprocally

        check_rounds(learner, lesson, rounds)
        return labelled(train_reciprocally(learner.learn(lesson), lesson, rounds))

    if not remember:
        return learn()
    heard = corpus.fingerprint, held_out and held_out.fingerprint
    return remembered([family, heard, options, tempo, meter, reverse, rounds], learn, progress)


def evaluate(
    model: Model,
    music: Music | Corpus,
    *,
    samples: int | None = None,
    bars: int | None = None,
    seed: int = 0,
    against: Music | Corpus | None = None,
    tracks: TrackChoice | None = None,
    reverse: bool = False,
    progress: Progress = silent,
) -> "Evaluation":
    """How well the model predicts the music, and how `samples` pieces of its own compare with it.

    Shared passages are sought in `against`, or else in the training music that the model carries.
    """
    from ritornello import evaluation

    corpus = _on_beat(read_music(music, tracks=tracks, progress=progress), progress)
    if reverse:
        corpus = replace(corpus, pieces=tuple(map(reversed_piece, corpus.pieces)))
    sizes = {"samples": samples, "bars": bars}
    return evaluation.evaluate(
        model,
        corpus,
        seed=seed,
        against=None if against is None else read_music(against, progress=progress),
        progress=progress,
        **{name: size for name, size in sizes.items() if size is not None},
    )


def judge(
    music: Music | Corpus,
    *,
    against: Music | Corpus | None = None,
    judge: PathLike | None = None,
    progress: Progress = silent,
) -> list["Verdict"]:
    """How human each piece seems, and the longest passage that it shares with `against`."""
    from ritornello.evaluation.judge import judge_pieces, load_judge
    from ritornello.music.passages import PassageIndex

    corpus = _on_beat(read_music(music, progress=progress), progress)
    known = None if against is None else _on_beat(read_music(against, progress=progress), progress)
    return judge_pieces(
        corpus.pieces,
        corpus.names,
        against=None if known is None else PassageIndex.of(known.pieces, known.names),
        judge=load_judge(judge),
        progress=progress,
    )


def tune(
    music: Music | Corpus,
    *,
    valid: Music | Corpus | None = None,
    tracks: TrackChoice | None = None,
    progress: Progress = silent,
    **search: Any,
) -> "Tuning":
    """The echo state network's grid search, by `preset`, `settings`, `grid`, `seed` and `jobs`."""
    from ritornello.models.esn import tuning

    def pieces(given: Music | Corpus) -> Sequence[Piece]:
        return _on_beat(read_music(given, tracks=tracks, progress=progress), progress).pieces

    return tuning.tune(
        pieces(music), valid=() if valid is None else pieces(valid), progress=progress, **search
    )


def _on_beat(
    corpus: Corpus, progress: Progress, tempo: float | None = None, meter: str | None = None
) -> Corpus:
    """Rounded to its file's grid, playing with no click would teach noise."""
    from ritornello.analysis.beat import has_no_click, on_beat

    free = [index for index, piece in enumerate(corpus.pieces) if has_no_click(piece)]
    if not free and (tempo or meter):
        _warn(["All of this music keeps to its own beat, so the tempo and meter are not used."])
    pieces, notices = list(corpus.pieces), []
    for done, index in enumerate(free, 1):
        try:
            pieces[index] = on_beat(pieces[index], tempo=tempo, meter=meter)
            notices.append(f"{corpus.names[index]} was played with no click; its beat was found.")
        except RitornelloError as error:
            notices.append(f"{corpus.names[index]} is used as it stands. {error}")
        progress(Update("Finding the beat", done, len(free)))
    _warn(notices)
    return replace(corpus, pieces=tuple(pieces))


def _warn(messages: Sequence[str]) -> None:
    more = len(messages) - _WARNINGS_OF_A_KIND
    rest = [f"And {more:,} more like these; `ritornello inspect` lists them all."] * (more > 0)
    for message in [*messages[:_WARNINGS_OF_A_KIND], *rest]:
        warnings.warn(message, RitornelloWarning, stacklevel=3)
