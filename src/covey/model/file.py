"""The saved model: a zip of `model.json` and the `.npy` arrays that it refers to."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from covey.errors import CoveyError
from covey.model.codec import decode, encode
from covey.table.sources.urls import hide_password

FORMAT = 1
MOST_UNPACKED_BYTES = 2**30
MOST_JSON_BYTES = 2**27
MOST_JSON_VALUES = 5_000_000
"""Parsed, a value takes up to 100 bytes, however few it takes in the file."""

# Python unpacks the other kinds in one piece, whatever size the zip's directory states.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def pack(model: Any) -> bytes:
    """The file's bytes, which are the same for the same model."""
    arrays: list[np.ndarray] = []
    document = {"covey_format": FORMAT, "model": encode(model, arrays)}
    members = {"model.json": json.dumps(document, indent=1, allow_nan=False).encode()}
    for number, array in enumerate(arrays):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"{number}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(path: str | Path, hint: Any) -> Any:
    """Read a file that `pack` made from a value of type `hint`."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            return _unpack(archive, path, hint)
    except CoveyError:
        raise
    except OSError as error:
        raise CoveyError(
            f"Cannot read the model {hide_password(str(path))}: {error.strerror or error}. "
            "Give the model.covey that `covey cluster --out` wrote."
        ) from error
    except _DAMAGE as error:
        raise CoveyError(
            f"{path} is damaged, or is not a Covey model. "
            "Give the model.covey that `covey cluster --out` wrote."
        ) from error


def too_large(path: str | Path, fault: str) -> CoveyError:
    """The refusal of a file that is past one of the limits."""
    return CoveyError(
        f"{path} {fault}, the limit for a model. Fit it again, with fewer groups or columns."
    )


def _unpack(archive: zipfile.ZipFile, path: str | Path, hint: Any) -> Any:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise too_large(path, "unpacks to more than 1 GiB")
    if any(member.compress_type not in _COMPRESSIONS for member in archive.infolist()):
        _refuse("compression")
    document = _read_document(archive, path)
    if document["covey_format"] > FORMAT:
        raise CoveyError(
            f"{path} has model format {document['covey_format']}, and this Covey reads up to "
            f"{FORMAT}. Upgrade Covey."
        )
    if document["covey_format"] != FORMAT:
        _refuse("format")
    unread = set(archive.namelist())

    def array(number: int) -> np.ndarray:
        unread.remove(f"{number}.npy")  # Once each, or a small file could fill the memory.
        return _read_array(archive, f"{number}.npy")

    return decode(document["model"], hint, array)


def _read_document(archive: zipfile.ZipFile, path: str | Path) -> Any:
    if (size := archive.getinfo("model.json").file_size) > MOST_JSON_BYTES:
        raise too_large(path, "holds more than 128 MiB of JSON")
    with archive.open("model.json") as member:
        text = member.read(size + 1)  # Without a size, it unpacks far past the stated one.
    if sum(map(text.count, b",[{")) > MOST_JSON_VALUES:
        raise too_large(path, f"holds more than {MOST_JSON_VALUES:,} values of JSON")
    return json.loads(text, parse_constant=_refuse)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """NumPy allocates whatever a header asks for, so the header is checked first."""
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) != (1, 0):  # Later ones allow a header of 4 GiB.
            _refuse("version of array")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            _refuse("size of array")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _refuse(what: str) -> NoReturn:
    raise ValueError(f"No model holds this {what}.")
