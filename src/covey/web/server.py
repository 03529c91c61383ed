"""Start the page's server, on this computer only."""

import socket
import threading
import webbrowser
from contextlib import suppress

from covey.errors import CoveyError, import_extra

_LOOPBACK = "127.0.0.1"


def serve(port: int, max_upload: int, open_browser: bool) -> None:
    """Serve the page until interrupted. Port 0 takes any free one; `max_upload` is in MB."""
    if not 0 <= port <= 65535:
        raise CoveyError(f"--port cannot be {port}. Give a number up to 65535, or 0 for any.")
    if max_upload < 1:
        raise CoveyError(f"--max-upload cannot be {max_upload}. Give megabytes, from 1.")
    import_extra("fastapi", "web", "covey serve")
    uvicorn = import_extra("uvicorn", "web", "covey serve")

    from covey.web.app import create_app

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
