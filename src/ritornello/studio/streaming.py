"""Long work as lines of JSON: its progress, then each result. Hanging up cancels it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from fastapi.responses import StreamingResponse

from ritornello.ahead import Ahead
from ritornello.errors import RitornelloError
from ritornello.progress import Progress


def streamed(work: Callable[[Progress], Iterable[Any]]) -> StreamingResponse:
    async def lines() -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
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

        job = Ahead(run, lambda update: send(progress=asdict(update)))
        job.future.add_done_callback(lambda _: put(""))
        try:
            while line := await waiting.get():
                yield line
            job.future.result()
        finally:
            job.drop()

    return StreamingResponse(lines(), media_type="application/x-ndjson")
