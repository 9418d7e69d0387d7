"""Learning one style. In a lesson, the best model so far is always in the library."""

from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

import ritornello as rt
from ritornello.checking import checked
from ritornello.corpus import Corpus
from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.models.options import DEFAULT_MINUTES
from ritornello.models.theme.styles import style_name
from ritornello.options import FAMILIES, Training
from ritornello.progress import Progress, Update
from ritornello.studio.entries import Asked, Name, Point, StyleEntry
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library
from ritornello.studio.models import MODEL_FILE
from ritornello.studio.shelf import MissingError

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
    root: Path, id: str, asked: Teaching, start: Path | None, studio: Connection[Any, Any]
) -> None:
    """Send `studio` each `Update`, and the words of a failure.

    Any message from it ends the learning early, and so does its death.
    """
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
        _keep(library, id, asked, corpus, model)

    try:
        library = Library(root)
        corpus = folder_corpus(library.folders, asked.folder, report)
        keep(rt.train(corpus, model=start, on_best=keep, progress=report, **asked.options()))
    except KeyboardInterrupt:
        pass
    except RitornelloError as error:
        with suppress(OSError):
            studio.send(str(error))


def take_style(library: Library, folder: str, start: Path | None, progress: Progress) -> StyleEntry:
    """A folder's style with no training, which takes seconds."""
    asked = Teaching(folder=folder, name=library.folders.get(folder).name)
    corpus = folder_corpus(library.folders, folder, progress)
    model = rt.train(corpus, model=start, steps=0, progress=progress)
    with library.styles.adding() as id:
        return _keep(library, id, asked.model_copy(update={"minutes": 0}), corpus, model)


def _keep(library: Library, id: str, asked: Teaching, corpus: Corpus, model: Model) -> StyleEntry:
    """Once the style is in the library, its name and its star are the user's."""
    model.save(library.styles.folder(id) / MODEL_FILE, force=True)
    training = model.card.training
    named = {style_name(name) for names in corpus.styles for name in names}
    learned: dict[str, Any] = {
        "pieces": len(corpus),
        "notes": corpus.note_count,
        "parts": sorted(named.intersection(model.styles)),
        "took": model.card.trained_on.get("took", {}),
        "stopped": training.get("stopped", "budget"),
        "curve": [
            Point(seconds=seconds, train_loss=train_loss, valid_loss=valid_loss)
            for _, seconds, train_loss, valid_loss in training.get("history", ())
        ],
    }
    try:
        return library.styles.change(id, learned)
    except MissingError:
        return library.styles.put(StyleEntry(id=id, **learned, **asked.model_dump()))
