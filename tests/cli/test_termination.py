"""What a run leaves on disk when a signal ends it, and what the next run does about it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import pytest

from covey.engines.scratch import Scratch
from covey.io.atomic import staging_folder, write_whole

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals.")

# The command, with a job that stops halfway through its files until it is given a line.
HALFWAY = """
import signal, sys
from pathlib import Path
from covey import api
from covey.cli.main import main
from covey.io.atomic import all_or_none, atomic_path, staging_folder, write_whole

def job(source, out):
    with all_or_none(), staging_folder(Path(out)) as parts:
        (parts / "0").write_text("rows")
        write_whole(Path(out, "summary.json"), b"{}")
        with atomic_path(Path(out, "labels.csv")) as temporary:
            temporary.write_text("rows")
            print("halfway", flush=True)
            input()
    sys.exit(0)

api.cluster = job
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@contextmanager
def halfway(folder, setup=""):
    script = f"{HALFWAY}\n{setup}\nmain()"
    command = [sys.executable, "-c", script, "cluster", "table.csv", "--out", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"halfway\n"
        yield process


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_leaves_only_the_earlier_files(name, tmp_path):
    (tmp_path / "labels.csv").write_text("earlier")
    with halfway(tmp_path) as process:
        time.sleep(0.3)  # The hard case is a job that is already blocked in a system call.
        process.send_signal(signal.Signals[name])
        assert process.wait(30) == 128 + signal.Signals[name]
    assert names(tmp_path) == {"labels.csv"}
    assert (tmp_path / "labels.csv").read_text() == "earlier"


@pytest.mark.parametrize("words", ["cluster -", "cluster - --engine disk", "inspect -"])
def test_ctrl_c_ends_a_wait_for_standard_input(words):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "from covey.cli.main import main; main()"
    command = [sys.executable, "-c", script, *words.split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"a,b\n" + b"1,2\n" * 50_000)  # More than a pipe holds: it is reading.
        process.stdin.flush()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


# The command, with a job that gets a signal while C calls back into Python, as LLVM does.
IN_A_CALLBACK = """
import ctypes, time

def job(source):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.{}))()
    for _ in range(1000):
        time.sleep(0.01)
    sys.exit(0)

api.cluster = job
main()
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_during_compilation_is_not_lost(name):
    command = [sys.executable, "-c", HALFWAY + IN_A_CALLBACK.format(name), "cluster", "table.csv"]
    ended = subprocess.run(command, capture_output=True)
    assert (ended.returncode, ended.stderr) == (128 + signal.Signals[name], b"")


def test_a_run_under_nohup_survives_a_hangup(tmp_path):
    with halfway(tmp_path, "signal.signal(signal.SIGHUP, signal.SIG_IGN)") as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(b"\n")
    assert names(tmp_path) == {"labels.csv", "summary.json"}


def test_a_later_run_removes_what_a_killed_one_left(tmp_path):
    with halfway(tmp_path) as process:
        process.kill()
        process.wait()
    assert list(tmp_path.glob(".covey-*/*.csv"))
    write_whole(tmp_path / "other.csv", b"")
    assert names(tmp_path) == {"other.csv"}


def test_a_live_run_keeps_its_files(tmp_path):
    with halfway(tmp_path) as process, staging_folder(tmp_path) as own:
        write_whole(tmp_path / "other.csv", b"")
        assert own.is_dir()
        process.communicate(b"\n")
    assert names(tmp_path) == {"labels.csv", "summary.json", "other.csv"}
    assert (tmp_path / "labels.csv").read_text() == "rows"


def test_what_only_looks_like_a_leftover_stays(tmp_path, write_file):
    (tmp_path / "elsewhere").mkdir()
    with halfway(tmp_path / "elsewhere") as process:
        process.kill()
        process.wait()
    (tmp_path / ".covey-link").symlink_to(next((tmp_path / "elsewhere").iterdir()))
    for name in (".covey-notes.csv", ".covey-0123456789abcdef/notes", ".covey-old/covey.lock"):
        write_file("mine", name)
    before = set(tmp_path.rglob("*"))
    write_whole(tmp_path / "other.csv", b"")
    assert set(tmp_path.rglob("*")) == before | {tmp_path / "other.csv"}


def test_another_users_leftovers_stay(tmp_path, monkeypatch):
    with halfway(tmp_path) as process:
        process.kill()
        process.wait()
    before = names(tmp_path)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    write_whole(tmp_path / "other.csv", b"")
    assert names(tmp_path) == before | {"other.csv"}


def test_a_killed_runs_scratch_files_go_too(tmp_path, monkeypatch):
    script = "from covey.engines.scratch import Scratch; import os\n"
    script += "scratch = Scratch(); kept = scratch.store('rows'); os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert list(tmp_path.glob("covey-*/0"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    Scratch().remove()
    assert not names(tmp_path)


def test_a_programs_own_handler_stays(tmp_path):
    earlier = signal.signal(signal.SIGTERM, print)
    try:
        write_whole(tmp_path / "labels.csv", b"")
        Scratch().remove()
        assert signal.getsignal(signal.SIGTERM) is print
    finally:
        signal.signal(signal.SIGTERM, earlier)
