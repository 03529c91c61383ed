"""Headless Firefox as the system has it, driven over Marionette. Import the fixture `firefox`.

Playwright drives only its own build of Firefox. Marionette is built into every one, and is small:
each message is its length, a colon and JSON.
"""

import json
import shutil
import socket
import subprocess
import time

import pytest
from browser import PATIENCE

_STARTING_SECONDS = 60
_PREFERENCES = {
    "marionette.port": 0,
    # No name is looked up, and no service is asked, so only the test's own server is reached.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


class Firefox:
    """One window. Elements are named by CSS selectors, and waited for."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.send("NewSession")
        self.send("SetTimeouts", implicit=PATIENCE * 1000, pageLoad=PATIENCE * 1000)

    def send(self, command, **parameters):
        """The value of a WebDriver command."""
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, reply = self._receive()
        assert error is None, error["message"]
        return reply.get("value") if isinstance(reply, dict) else reply

    def find(self, selector):
        [element] = self.send("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=text)

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def wait_until(self, expression):
        until(lambda: self.evaluate(expression), PATIENCE, expression)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))


def until(find, seconds, what):
    """What `find` gives, once that is something."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.05)
    return found


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Firefox from the PATH. Tests that need it are skipped where there is none."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("Firefox is not on the PATH")
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [executable, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = until(lambda: file.exists() and file.read_text(), _STARTING_SECONDS, "Firefox")
            with socket.create_connection(("127.0.0.1", int(port)), _STARTING_SECONDS) as link:
                yield Firefox(link)
        finally:
            process.terminate()
