"""The web application: the page's files, its routes, and the guard around both."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from covey.errors import CoveyError
from covey.web.faults import message_for
from covey.web.guard import Guard
from covey.web.routes import UPLOAD_PATH, router
from covey.web.uploads import IDLE_SECONDS, Forgotten, Uploads

_STATIC = Path(__file__).with_name("static")
_SWEEP_SECONDS = 60
# The Windows registry may hold other types for these, under which browsers refuse the files.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def create_app(max_upload: int) -> FastAPI:
    """An application that takes files of up to `max_upload` MB."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(lifespan=_tidying, openapi_url=None)
    app.state.uploads, app.state.max_upload = Uploads(), max_upload
    app.include_router(router)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(CoveyError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    app.add_exception_handler(ClientDisconnect, _refuse_malformed)
    app.add_exception_handler(Exception, _refuse)
    app.add_middleware(Guard, upload_path=UPLOAD_PATH, max_upload=max_upload)
    return app


@asynccontextmanager
async def _tidying(app: FastAPI) -> AsyncIterator[None]:
    """Forget idle tables while the server runs, and all of them when it stops."""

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
    return JSONResponse({"detail": message_for(error)}, status)


def _refuse_malformed(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "The request is malformed. Reload the page."}, 400)
