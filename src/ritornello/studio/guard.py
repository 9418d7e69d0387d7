"""What every request must pass: it is from the studio's own page, and is not too large."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ritornello.midi.container import MOST_BYTES

MOST_FOLDER_BYTES = 256 * 2**20
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        handler = self.app if refusal is None else JSONResponse({"error": refusal[1]}, refusal[0])
        await handler(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A link on another site may open the page, but nothing else.
    is_link = scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
    if (
        not _OWN_HOST.fullmatch(host)
        or headers.get("origin", f"http://{host}") != f"http://{host}"
        or (headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link)
    ):
        return 403, "The studio answers only its own page. Open the address that it printed."
    if "transfer-encoding" in headers:
        return 411, "The request does not state its length. Send a Content-Length."
    limit = MOST_FOLDER_BYTES if scope["path"] == "/api/folders" else MOST_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return 413, f"That is more than the limit of {limit >> 20} MB. Send less at a time."
    return None
