"""Middleware that checks every request, since any site in the browser can address this server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEGABYTE = 2**20
_MAX_OPTION_MEGABYTES = 4
# Any port will do, so that the page works through a forwarded one.
_OWN_HOST = re.compile(r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses other hosts, other sites and oversized bodies, and marks each reply as private."""

    def __init__(self, app: ASGIApp, upload_paths: str, max_upload: int) -> None:
        self._app = app
        self._upload_paths = upload_paths
        self._max_upload = max_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if _is_own(scope):
            await self._app(scope, self._capped(scope, receive), send_marked)
        else:
            detail = "Covey answers only its own page. Open the address that `covey serve` printed."
            await JSONResponse({"detail": detail}, 403)(scope, receive, send_marked)

    def _capped(self, scope: Scope, receive: Receive) -> Receive:
        """`receive` with a limit on both the stated length and the bytes that arrive."""
        is_upload = re.fullmatch(self._upload_paths, scope["path"])
        megabytes = self._max_upload if is_upload else _MAX_OPTION_MEGABYTES
        refusal = too_large(megabytes) if is_upload else "The request is too long. Shorten it."
        stated = Headers(scope=scope).get("content-length", "")
        most, received = megabytes * MEGABYTE, 0

        async def receive_capped() -> Message:
            nonlocal received
            if stated.isdecimal() and float(stated) > most:
                raise HTTPException(413, refusal)
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, refusal)
            return message

        return receive_capped


def too_large(max_upload: int) -> str:
    """The message for an upload that is over the limit."""
    return (
        f"The file is larger than the limit of {max_upload:,} MB. "
        "Zip it, or start Covey with a higher --max-upload."
    )


def _is_own(scope: Scope) -> bool:
    """Whether a request is from Covey's page. Host stops DNS rebinding; the rest, other sites."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
    return (
        _OWN_HOST.fullmatch(host) is not None
        and headers.get("origin") in (None, f"http://{host}")
        and (is_link or not from_elsewhere)
    )
