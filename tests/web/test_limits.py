"""An upload past the limit is refused by a real server, in little time and memory."""

import http.client
import re
import subprocess
import sys

import pytest
from caps import caps

pytest.importorskip("resource")

MEGABYTE = 2**20
SERVE = f"""
from covey.web.app import serve

{caps(1024)}
serve(0, 8, open_browser=False)
"""


@pytest.fixture(scope="module")
def port():
    with subprocess.Popen([sys.executable, "-c", SERVE], stdout=subprocess.PIPE) as server:
        try:
            yield int(re.search(rb":(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("header", "sent"),
    [(("Content-Length", str(2**40)), 0), (("Transfer-Encoding", "chunked"), 9)],
)
def test_the_refusal_comes_before_the_upload_ends(port, header, sent):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.putrequest("POST", "/api/tables")
    connection.putheader(*header)
    connection.endheaders()
    for _ in range(sent):
        connection.send(b"%x\r\n%b\r\n" % (MEGABYTE, b"1" * MEGABYTE))
    reply = connection.getresponse()
    assert reply.status == 413 and b"limit of 8 MB" in reply.read()
    connection.close()
