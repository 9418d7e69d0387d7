"""The public functions. Music is a path, a `Piece`, a `Corpus`, or several paths and pieces."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ritornello.checking import checked
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import PathLike, check_free
from ritornello.models import check_can_learn, family_class
from ritornello.models.base import Model
from ritornello.models.loading import BUNDLED, load_model
from ritornello.models.options import Lesson, fresh_seed, keys_in_turn, sample_of
from ritornello.music.bars import Meter
from ritornello.music.keys import Key
from ritornello.music.loops import as_loop
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.options import Choosing, Evaluating, Training
from ritornello.progress import Progress, Update, silent
from ritornello.render import write
lazy from ritornello import evaluation
lazy from ritornello.analysis.barring import in_true_bars, keeps_its_spacing
lazy from ritornello.cache import remembered
lazy from ritornello.corpus import (
    Corpus,
    Music,
    TrackChoice,
    read_corpus,
    read_piece,
    select_tracks,
)
lazy from ritornello.evaluation import Evaluation
lazy from ritornello.evaluation.judge import Verdict, compose_best, judge_pieces, load_judge
lazy from ritornello.evaluation.sources import likeliest_sources
lazy from ritornello.models.esn import tuning
lazy from ritornello.models.esn.tuning import Tuning
lazy from ritornello.music.packing import PackedPieces, changed
lazy from ritornello.music.passages import PassageIndex
lazy from ritornello.music.reverse import reverse as reversed_piece
lazy from ritornello.reciprocal.rounds import check_rounds, train_reciprocally

__all__ = [
    "Corpus",
    "Key",
    "Meter",
    "Model",
    "Notes",
    "Piece",
    "as_loop",
    "compose",
    "evaluate",
    "in_true_bars",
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
    """The piece in one file, or only some of its `tracks`. Warns of anything left out."""
    piece = read_piece(path)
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


def compose(
    model: Model, count: int = 1, *, against: Corpus | None = None, **options: Unpack[Choosing]
) -> list[Piece]:
    """`count` new pieces; with `best_of`, each is the judge's favourite of that many takes.

    A take loses if it copies from `against`, or else from the model's training music. Several
    keys, with commas between them, are taken in turn.
    """
    asked = checked(Choosing, options)
    asked = {name: value for name, value in asked.items() if name in options}
    if len(keys := keys_in_turn(asked.get("key"), count)) > 1:
        first, takes = asked.get("seed", fresh_seed()), asked.get("best_of", 1)
        each: list[dict[str, Any]] = [
            {**asked, "key": key, "seed": first + n * takes} for n, key in enumerate(keys)
        ]
        return [compose(model, against=against, **own)[0] for own in each]
    if (best_of := asked.pop("best_of", None)) is None:
        return model.compose_many(count, **asked)
    known = PassageIndex.of(against.pieces) if against else None
    return compose_best(model, count, best_of, against=known, **asked)


def train(
    music: Music | Corpus,
    *,
    model: Model | PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    valid: Music | Corpus | None = None,
    checkpoint: PathLike | None = None,
    force: bool = False,
    remember: bool = False,
    on_best: Callable[[Model], None] | None = None,
    **options: Unpack[Training],
) -> Model:
    """Learn a style, going on from `model` if one is given. Ctrl-C keeps the best model so far.

    `resume` carries on from `checkpoint`, which is otherwise replaced only with `force`. With
    `remember`, the model is kept in the cache, and the same music and options get it back at once.
    """
    asked: dict[str, Any] = checked(Training, options) | {"settings": dict(settings or {})}
    progress = asked.pop("progress", silent)
    recipe = dict(asked)
    family, rounds = family_class(asked.pop("family")), asked.pop("rounds", 0)
    tracks, tempo, meter, reverse = (
        asked.pop(name, None) for name in ("tracks", "tempo", "meter", "reverse")
    )
    if meter is not None:
        Meter.parse(meter)
    if remember and asked.get("resume"):
        raise RitornelloError("A resumed run cannot be remembered. Save its model instead.")
    if checkpoint is not None:
        check_free(checkpoint, force or asked.get("resume", False))
    start = model if model is None or isinstance(model, Model) else load(model)
    is_afresh = asked.get("from_scratch") or asked.get("preset") not in (None, "default")
    if start and (is_afresh or options.get("family") not in (None, start.family)):
        raise RitornelloError(
            "A model to go on from settles the family and the preset, and rules out starting "
            "from scratch. Leave out one or the other."
        )
    check_can_learn(recipe | ({"family": start.family} if start else {}))
    corpus = read_music(music, tracks=tracks, progress=progress)
    if "parts" not in (start or family).honours and any(len(p.drums) for p in corpus.pieces):
        _warn([f"The {(start or family).family} family learns no drums, so they are left out."])
    held_out = None if valid is None else read_music(valid, tracks=tracks, progress=progress)

    def labelled(model: Model) -> Model:
        if reverse:
            model.card = replace(model.card, trained_on={**model.card.trained_on, "reversed": True})
        return model

    def learn() -> Model:
        # Of a very large folder, the theme model draws on some, and finds their bars as it does.
        is_huge = isinstance(corpus.pieces, PackedPieces) and (start or family).family == "theme"
        is_sampled = asked.get("steps") == 0 or (
            is_huge and not (tempo or meter or reverse or rounds)
        )
        studied = sample_of(corpus.styles) if is_sampled else None
        taught = _barred(corpus, progress, tempo, meter, reverse, studied)
        lesson = Lesson(
            taught.pieces,
            taught.styles,
            _barred(held_out, progress, tempo, meter, reverse).pieces if held_out else (),
            barred=studied,
            checkpoint=None if checkpoint is None else Path(checkpoint),
            on_best=None if on_best is None else lambda model: on_best(labelled(model)),
            progress=progress,
            **asked,
        )
        if lesson.steps != 0:
            progress(Update("Learning", 0, 1, "preparing; a first run also compiles"))
        study = start.adapt if start else family.learn
        if not rounds:
            return labelled(study(lesson))
        check_rounds(family, lesson, rounds)
        return labelled(train_reciprocally(study(lesson), lesson, rounds))

    if not remember:
        return learn()
    heard = corpus.fingerprint, held_out and held_out.fingerprint
    return remembered([recipe, heard, start], learn, progress)


def evaluate(
    model: Model,
    music: Music | Corpus,
    *,
    against: Music | Corpus | None = None,
    **options: Unpack[Evaluating],
) -> Evaluation:
    """How well the model predicts the music, and how `samples` pieces of its own compare with it.

    Shared passages are sought in `against`, or else in the training music that the model carries.
    """
    asked = checked(Evaluating, options)
    progress = asked.get("progress", silent)
    corpus = read_music(music, tracks=asked.pop("tracks", None), progress=progress)
    corpus = _barred(corpus, progress, reverse=asked.pop("reverse", False))
    known = None if against is None else read_music(against, progress=progress)
    return evaluation.evaluate(model, corpus, against=known, **asked)


def judge(
    music: Music | Corpus,
    *,
    against: Music | Corpus | None = None,
    judge: PathLike | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    """How human each piece seems, and the longest passage that it shares with `against`."""
    corpus, index = _barred(read_music(music, progress=progress), progress), None
    if against is not None:
        index = likeliest_sources(corpus.pieces, read_music(against, progress=progress), progress)
    return judge_pieces(
        corpus.pieces, corpus.names, against=index, judge=load_judge(judge), progress=progress
    )


def tune(
    music: Music | Corpus,
    *,
    valid: Music | Corpus | None = None,
    tracks: TrackChoice | None = None,
    progress: Progress = silent,
    **search: Any,
) -> Tuning:
    """The echo state network's grid search, by `preset`, `settings`, `grid`, `seed` and `jobs`."""

    def pieces(given: Music | Corpus) -> Sequence[Piece]:
        return _barred(read_music(given, tracks=tracks, progress=progress), progress).pieces

    return tuning.tune(
        pieces(music), valid=() if valid is None else pieces(valid), progress=progress, **search
    )


def _barred(
    corpus: Corpus,
    progress: Progress,
    tempo: float | None = None,
    meter: str | None = None,
    reverse: bool = False,
    studied: set[int] | None = None,
) -> Corpus:
    """Under wrong bar lines, music would teach noise. The hints are only for such pieces.

    Pieces that are not `studied` at once go into the copy guard, which needs no bar lines.
    """
    notices, found = [], []

    def in_its_bars(index: int, piece: Piece) -> Piece:
        name = corpus.names[index]
        progress(Update("Finding the bar lines", index, len(corpus), name))
        try:
            is_spared = studied and index not in studied and keeps_its_spacing(piece)
            barred = piece if is_spared else in_true_bars(piece)
            if (tempo or meter) and barred is not piece:
                barred = in_true_bars(piece, tempo=tempo, meter=meter)
            if barred is not piece:
                found.append(f"{name}: {barred.remarks[-1]}")
                piece = barred
        except RitornelloError as error:
            notices.append(f"{name} is used as it stands. {error}")
        return reversed_piece(piece) if reverse else piece

    pieces = changed(corpus.pieces, in_its_bars)
    if len(found) > 1:
        found = [f"The true bar lines or swing of {len(found):,} pieces were found; see `inspect`."]
    elif not found and (tempo or meter):
        found = ["All of this music keeps to its own bars, so the tempo and meter are not used."]
    _warn(notices + found)
    return replace(corpus, pieces=pieces)


def _warn(messages: Sequence[str]) -> None:
    more = len(messages) - _WARNINGS_OF_A_KIND
    rest = [f"And {more:,} more like these; `ritornello inspect` lists them all."] * (more > 0)
    for message in [*messages[:_WARNINGS_OF_A_KIND], *rest]:
        warnings.warn(message, RitornelloWarning, stacklevel=3)
