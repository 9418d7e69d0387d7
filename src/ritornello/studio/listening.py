"""The blind listening test. Who wrote a clip is sent only to a listener who has finished."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Response

from ritornello.evaluation.listening import DEFAULT_CLIPS, ListeningTest
from ritornello.progress import Progress
from ritornello.studio.entries import BUILT_IN, Asked, TestEntry
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library
from ritornello.studio.models import Models
from ritornello.studio.streaming import streamed


class Building(Asked):
    folder: str
    model: str = BUILT_IN
    clips: int = DEFAULT_CLIPS


class Guess(Asked):
    listener: str
    clip: str
    says_human: bool


def routes(library: Library, models: Models) -> APIRouter:
    router, shelf = APIRouter(prefix="/tests"), library.tests

    def opened(id: str) -> ListeningTest:
        shelf.get(id)
        return ListeningTest.open(shelf.folder(id))

    @router.post("")
    def build(asked: Building) -> Response:
        model, name = models.get(asked.model), library.folders.get(asked.folder).name

        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            real = folder_corpus(library.folders, asked.folder, progress)
            with shelf.adding() as id:
                test = ListeningTest.build(
                    shelf.folder(id),
                    model,
                    real.pieces,
                    real.names,
                    clips=asked.clips,
                    progress=progress,
                )
                entry = shelf.put(
                    TestEntry(
                        id=id, name=name, model=models.name(asked.model), clips=len(test.clips)
                    )
                )
            yield entry.model_dump()

        return streamed(work)

    @router.get("/{id}/sitting")
    def sitting(id: str, listener: str) -> dict[str, Any]:
        return _sitting(opened(id), listener)

    @router.post("/{id}/answers")
    def answer(id: str, guess: Guess) -> dict[str, Any]:
        test = opened(id)
        test.answer(guess.listener, guess.clip, says_human=guess.says_human)
        return _sitting(test, guess.listener)

    @router.get("/{id}/clips/{clip}")
    def audio(id: str, clip: str) -> Response:
        return Response(opened(id).audio(clip), media_type="audio/wav")

    return router


def _sitting(test: ListeningTest, listener: str) -> dict[str, Any]:
    order, answers = test.order(listener), test.answers(listener)
    if len(answers) < len(order):
        return {"order": order, "answers": answers}
    return {
        "order": order,
        "answers": answers,
        "truth": {
            name: {"is_composed": clip.is_composed, "source": clip.source}
            for name, clip in test.clips.items()
        },
        "yours": test.results(listener).to_dict(),
        "everyone": test.results().to_dict(),
    }
