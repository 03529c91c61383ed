"""The saved model: a zip of `model.json` and the `.npy` arrays that it refers to."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from covey.errors import CoveyError
from covey.model.codec import decode, encode

FORMAT = 1
MOST_UNPACKED_BYTES = 2**30

_DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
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
            f"Cannot read the model {path}: {error.strerror or error}. "
            "Give the model.covey that `covey cluster --out` wrote."
        ) from error
    except _DAMAGE as error:
        raise CoveyError(
            f"{path} is damaged, or is not a Covey model. "
            "Give the model.covey that `covey cluster --out` wrote."
        ) from error


def _unpack(archive: zipfile.ZipFile, path: str | Path, hint: Any) -> Any:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise CoveyError(f"{path} unpacks to more than 1 GiB, the limit for a model. Fit it again.")
    document = json.loads(archive.read("model.json"), parse_constant=_refuse)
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
        with archive.open(f"{number}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    return decode(document["model"], hint, array)


def _refuse(what: str) -> NoReturn:
    raise ValueError(f"No model holds this {what}.")
