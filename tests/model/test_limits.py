"""Files past the limits, or that lie about their size, are refused in little time and memory."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from caps import caps

pytest.importorskip("resource")

MEGABYTE = 2**20
OPEN_EACH = f"""
import json, pathlib, sys, tracemalloc
import covey, covey.model.model

{caps(2048)}
found = dict()
for path in pathlib.Path(sys.argv[1]).iterdir():
    tracemalloc.start()
    try:
        covey.load(path)
    except covey.CoveyError as error:
        found[path.name] = str(error), repr(error.__cause__), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
print(json.dumps(found))
"""

with zipfile.ZipFile(Path(__file__).with_name("format_1") / "buddy.covey") as saved:
    BUDDY = {name: saved.read(name) for name in saved.namelist()}


def zipped(members, compression=zipfile.ZIP_DEFLATED, stated=None):
    """The buddy model with other members, whose size in the directory may be `stated`."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", compression, compresslevel=1) as archive:
        for name, content in (BUDDY | members).items():
            archive.writestr(name, content)
        for name in members if stated else ():
            archive.getinfo(name).file_size = stated
    return packed.getvalue()


def header(text, version=b"\1\0"):
    return b"\x93NUMPY" + version + len(text).to_bytes(2, "little") + text.encode()


def tree(levels, width):
    """A model that is whole, with `2 ** levels` groups and `width` features."""
    document, members, k = json.loads(BUDDY["model.json"]), {}, 2**levels

    def array(values):
        np.save(buffer := io.BytesIO(), values)
        members[f"{100 + len(members)}.npy"] = buffer.getvalue()
        return {"array": 99 + len(members)}

    model = document["model"]
    step = {"class": "SphereStep", "column": "x", "centre": array(np.zeros(width)), "scale": 1}
    model["space"] = {"class": "Space", "numbers": [], "categories": [], "texts": [step]}
    model["placer"] |= {"branches": 2, "levels": levels, "width": width}
    model["placer"] |= {"sizes": array(np.ones(k, int))}
    model["placer"] |= {end: array(np.zeros(k)) for end in ("lowest", "highest")}
    model["fences"] |= {"distance": array(np.ones(k)), "features": array(np.zeros(0, int))}
    model["fences"] |= {end: array(np.zeros((k, 0))) for end in ("low", "high")}
    model |= {"numbers": array(np.arange(k)), "names": [""] * k, "shares": array(np.ones(k))}
    model["weights"] = None
    return zipped(members | {"model.json": json.dumps(document)})


def claiming(**fields):
    document = json.loads(BUDDY["model.json"])
    document["model"]["placer"] |= fields
    return zipped({"model.json": json.dumps(document)})


def blanks():
    return b" " * (80 * MEGABYTE)


HUGE = "{'descr': '<f8', 'fortran_order': False, 'shape': (100000000,)}"
CASES = {
    "past the size": (lambda: zipped({"0.npy": b""}, stated=2**30 + 1), "more than 1 GiB"),
    "long JSON": (lambda: zipped({"model.json": b""}, stated=2**28), "128 MiB of JSON"),
    "dense JSON": (lambda: zipped({"model.json": b"[" + b"[]," * 3_000_000}), "values of JSON"),
    "deep JSON": (lambda: zipped({"model.json": b"[" * 500_000 + b"]" * 500_000}), "damaged"),
    "understated JSON": (lambda: zipped({"model.json": blanks()}, stated=100), "damaged"),
    "understated array": (lambda: zipped({"0.npy": header(HUGE) + blanks()}, stated=99), "damaged"),
    "understated bzip2": (lambda: zipped({"0.npy": blanks()}, zipfile.ZIP_BZIP2, 100), "damaged"),
    "overstated shape": (lambda: zipped({"0.npy": header(HUGE)}), "damaged"),
    "unclosed header": (lambda: zipped({"0.npy": header("{'shape': (")}), "damaged"),
    "endless header": (lambda: zipped({"0.npy": header("", b"\2\0") + blanks()}), "damaged"),
    "claims a huge k": (lambda: claiming(branches=10**4000, levels=63), "damaged"),
    "claims a huge width": (lambda: claiming(width=10**12), "damaged"),
    "has a huge width": (lambda: tree(1, 1_000_001), "1,000,000 features"),
    "has a huge k for its width": (lambda: tree(14, 100_000), "groups times features"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, (make, _) in CASES.items():
        (folder / name).write_bytes(make())
    command = [sys.executable, "-c", OPEN_EACH, folder]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=120).stdout)


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_clearly_and_cheaply(name, refusals):
    message, cause, peak = refusals[name]
    assert CASES[name][1] in message
    assert "MemoryError" not in cause and peak < 48 * MEGABYTE
