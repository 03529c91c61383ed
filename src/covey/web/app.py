"""The web application, and its server, which listens on this computer only."""

import asyncio
import mimetypes
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from covey.errors import CoveyError, import_extra
from covey.web.guard import Guard
from covey.web.routes import UPLOAD_PATHS, router
from covey.web.runs import Forgotten, message_for
from covey.web.uploads import IDLE_SECONDS, Uploads
from covey.web.wording import worded

_STATIC = Path(__file__).with_name("static")
_SWEEP_SECONDS = 60
# The Windows registry may hold other types for these, under which browsers refuse the files.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_LOOPBACK = "127.0.0.1"


def create_app(max_upload: int) -> FastAPI:
    """An application that takes files of up to `max_upload` MB."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.uploads, app.state.max_upload = Uploads(), max_upload
    app.include_router(router)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(CoveyError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    app.add_exception_handler(ClientDisconnect, _refuse_malformed)
    app.add_exception_handler(Exception, _refuse)
    app.add_middleware(Guard, upload_paths=UPLOAD_PATHS, max_upload=max_upload)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Drop idle uploads while the server runs, and all of them when it stops."""

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            app.state.uploads.forget_idle(IDLE_SECONDS)

    sweeper = asyncio.create_task(sweep())
    yield
    sweeper.cancel()
    app.state.uploads.forget_idle(0)


def _refuse(request: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, Forgotten) else 400 if isinstance(error, CoveyError) else 500
    message = message_for(error)
    return JSONResponse({"detail": message, "fault": worded(message)}, status)


def _refuse_malformed(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "The request is malformed. Reload the page."}, 400)


def serve(port: int, max_upload: int, open_browser: bool) -> None:
    """Serve the page until interrupted. Port 0 takes any free one; `max_upload` is in MB."""
    if not 0 <= port <= 65535:
        raise CoveyError(f"--port cannot be {port}. Give a number up to 65535, or 0 for any.")
    if max_upload < 1:
        raise CoveyError(f"--max-upload cannot be {max_upload}. Give megabytes, from 1.")
    uvicorn = import_extra("uvicorn", "web", "covey serve")

    config = uvicorn.Config(
        create_app(max_upload),
        log_level="warning",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Covey is at {address}\nKeep this window open. Ctrl+C stops it.", flush=True)
        if open_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise CoveyError(
            f"Port {port} is in use or not allowed. If Covey is running already, open "
            f"http://{_LOOPBACK}:{port}/. Otherwise choose another --port."
        ) from error
