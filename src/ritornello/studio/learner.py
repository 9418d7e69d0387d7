"""Learning one style, in a process of its own. The best model so far is always in the library."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

import ritornello as rt
from ritornello.checking import checked
from ritornello.corpus import Corpus
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.models.base import Model
from ritornello.models.options import DEFAULT_MINUTES
from ritornello.models.theme.styles import style_name
from ritornello.options import FAMILIES, Training
from ritornello.progress import Update
from ritornello.studio.entries import Asked, Name, Point, StyleEntry
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library
from ritornello.studio.models import MODEL_FILE

MOST_MINUTES = 600


class Teaching(Asked):
    folder: str
    name: Name
    minutes: Annotated[float, Field(ge=0.01, le=MOST_MINUTES)] = DEFAULT_MINUTES
    family: str = FAMILIES[0]
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    def options(self) -> dict[str, Any]:
        return checked(Training, self.model_dump(exclude={"folder", "name"}))


def learn(
    root: Path, id: str, asked: Teaching, start: Path | None, studio: "Connection[Any, Any]"
) -> None:
    """Send `studio` each `Update`, and the words of a failure.

    Any message from it ends the learning early, and so does its death.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the studio hears Ctrl-C, and passes it on
    if sys.platform != "win32":
        os.nice(5)  # composing and playing come first
    warnings.simplefilter("ignore", RitornelloWarning)  # the page has listed what was left out
    is_stopping = False

    def report(update: Update) -> None:
        nonlocal is_stopping
        try:
            studio.send(update)
            must_stop = studio.poll()
        except OSError:
            must_stop = True
        if must_stop and not is_stopping:
            is_stopping = True
            raise KeyboardInterrupt

    def keep(model: Model) -> None:
        model.save(library.styles.folder(id) / MODEL_FILE, force=True)
        library.styles.put(_entry(id, asked, corpus, model))

    try:
        library = Library(root)
        corpus = folder_corpus(library.folders, asked.folder, report)
        keep(rt.train(corpus, model=start, on_best=keep, progress=report, **asked.options()))
    except KeyboardInterrupt:
        pass
    except RitornelloError as error:
        with suppress(OSError):
            studio.send(str(error))


def _entry(id: str, asked: Teaching, corpus: Corpus, model: Model) -> StyleEntry:
    training = model.card.training
    named = {style_name(name) for names in corpus.styles for name in names}
    return StyleEntry(
        id=id,
        pieces=len(corpus),
        notes=corpus.note_count,
        parts=sorted(named.intersection(model.styles)),
        stopped=training.get("stopped", "budget"),
        curve=[
            Point(seconds=seconds, train_loss=train_loss, valid_loss=valid_loss)
            for _, seconds, train_loss, valid_loss in training.get("history", ())
        ],
        **asked.model_dump(),
    )
