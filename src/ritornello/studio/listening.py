"""The blind listening test. A listener learns who wrote the clips once, with their last answer."""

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
        test = opened(id)
        test.check_unfinished(listener)
        return _sitting(test, listener)

    @router.post("/{id}/answers")
    def answer(id: str, guess: Guess) -> dict[str, Any]:
        test = opened(id)
        test.check_unfinished(guess.listener)
        test.answer(guess.listener, guess.clip, says_human=guess.says_human)
        shelf.change(id, {})  # so that an open page of results follows
        return _sitting(test, guess.listener)

    @router.get("/{id}/results")
    def results(id: str) -> dict[str, Any]:
        """Only those who have finished are scored, or a listener could check each guess here."""
        test = opened(id)
        answered = {name: len(test.answers(name)) for name in test.listeners()}
        finished = [name for name, count in answered.items() if count == len(test.clips)]
        return {
            "everyone": test.results(finished).to_dict(),
            "listeners": [
                {
                    "name": name,
                    "answered": count,
                    "results": test.results(name).to_dict() if name in finished else None,
                }
                for name, count in answered.items()
            ],
        }

    @router.get("/{id}/key")
    def key(id: str) -> dict[str, Any]:
        """For the teacher, who asks for it by name: who wrote each clip, and what was thought."""
        test = opened(id)
        given = [test.answers(name) for name in test.listeners()]
        return {
            name: truth
            | {
                "says_human": sum(answers.get(name, False) for answers in given),
                "answers": sum(name in answers for answers in given),
            }
            for name, truth in _truth(test).items()
        }

    @router.get("/{id}/clips/{clip}")
    def audio(id: str, clip: str) -> Response:
        return Response(opened(id).audio(clip), media_type="audio/wav")

    return router


def _sitting(test: ListeningTest, listener: str) -> dict[str, Any]:
    order, answers = test.order(listener), test.answers(listener)
    sitting: dict[str, Any] = {"order": order, "answers": answers}
    if len(answers) == len(order):
        sitting |= {"truth": _truth(test), "yours": test.results(listener).to_dict()}
    return sitting


def _truth(test: ListeningTest) -> dict[str, dict[str, Any]]:
    clips = test.clips.items()
    return {name: {"is_composed": clip.is_composed, "source": clip.source} for name, clip in clips}
