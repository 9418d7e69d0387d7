"""Long work as lines of JSON: its id, its progress, and each result.

It goes on if the page is reloaded, and its results reach the library all the same.
"""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from ritornello.ahead import Ahead
from ritornello.errors import RitornelloError
from ritornello.progress import Progress


@dataclass
class _Running:
    work: Ahead[None]
    is_watched: bool = True


_running: dict[str, _Running] = {}


def unwatched() -> list[str]:
    """The ids of the work that goes on though its page has gone."""
    return [id for id, job in list(_running.items()) if not job.is_watched]


def streamed(
    work: Callable[[Progress], Iterable[Any]], *, goes_on: bool = True
) -> StreamingResponse:
    """Unless it `goes_on`, hanging up cancels it."""

    async def lines() -> AsyncIterator[str]:
        loop, id = asyncio.get_running_loop(), secrets.token_hex(8)
        waiting: asyncio.Queue[str] = asyncio.Queue()

        def put(line: str) -> None:
            with suppress(RuntimeError):  # the studio has closed
                loop.call_soon_threadsafe(waiting.put_nowait, line)

        def send(**line: Any) -> None:
            put(json.dumps(line, separators=(",", ":")) + "\n")

        def run(progress: Progress) -> None:
            try:
                for result in work(progress):
                    send(result=result)
            except RitornelloError as error:
                send(error=str(error))

        def finish(_: object) -> None:
            _running.pop(id, None)
            put("")

        send(job=id)
        job = _running[id] = _Running(Ahead(run, lambda update: send(progress=asdict(update))))
        job.work.future.add_done_callback(finish)
        try:
            while line := await waiting.get():
                yield line
            if not job.work.future.cancelled():
                job.work.future.result()
        finally:
            job.is_watched = False
            if not goes_on:
                cancel(id)

    return StreamingResponse(lines(), media_type="application/x-ndjson")


def cancel(id: str) -> None:
    if job := _running.pop(id, None):
        job.work.drop()


def routes() -> APIRouter:
    router = APIRouter()
    router.delete("/jobs/{id}")(cancel)
    return router
