"""Starting and stopping the server."""

import queue
import re
import socket
import subprocess
import sys
import webbrowser

import pytest
import uvicorn

from covey import CoveyError
from covey.web.app import serve


def test_it_listens_on_loopback_opens_the_browser_and_ends_quietly(monkeypatch, capsys):
    addresses, opened = [], queue.Queue()

    def run(server, sockets):
        addresses.extend(each.getsockname() for each in sockets)
        raise KeyboardInterrupt

    monkeypatch.setattr(uvicorn.Server, "run", run)
    monkeypatch.setattr(webbrowser, "open", opened.put)
    serve(0, 10, open_browser=True)
    [(host, port)] = addresses
    assert host == "127.0.0.1"
    assert opened.get(timeout=10) == f"http://127.0.0.1:{port}/"
    assert f"http://127.0.0.1:{port}/" in capsys.readouterr().out


def test_a_busy_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CoveyError, match="--port"):
        serve(taken.getsockname()[1], 10, open_browser=False)


@pytest.mark.parametrize(("port", "size", "flag"), [(70000, 10, "--port"), (0, 0, "--max-upload")])
def test_impossible_numbers_are_refused(port, size, flag):
    with pytest.raises(CoveyError, match=flag):
        serve(port, size, open_browser=False)


@pytest.mark.parametrize("library", ["fastapi", "uvicorn"])
def test_a_missing_extra_is_named(library):
    script = f"""
import subprocess
import sys
sys.modules[{library!r}] = None
from covey.web.app import serve
serve(0, 10, open_browser=False)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert re.search(r"CoveyError: .*\[web\]", done.stderr)
