"""The saved model: a zip of `model.json` and the `.npy` arrays that it refers to.

Frozen dataclasses become JSON and arrays, and come back guided by their type hints. Only those
hints and `saved_names` decide what gets built: a file names no code.
"""

import dataclasses
import functools
import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NoReturn, Union, get_args, get_origin, get_type_hints

import numpy as np

from covey.algorithms.base import Predictor
from covey.errors import CoveyError
from covey.io.sources.connection import hide_password
from covey.model.saved_names import MODEL, SAVED, Saved

_DTYPES = (np.float64, np.float32, np.int64, np.int32, np.bool_)
_hints = functools.cache(functools.partial(get_type_hints, include_extras=True))

FORMAT = 1
MAX_UNPACKED_BYTES = 2**30
MAX_JSON_BYTES = 2**27
MAX_JSON_VALUES = 5_000_000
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


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON. Its arrays are appended to `arrays`, and stand as their numbers there."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    kind: type = type(value)
    if dataclasses.is_dataclass(value):
        saved = _saved(kind)
        fields = {key: encode(getattr(value, own), arrays) for key, own in saved.attributes.items()}
        return {"class": saved.name, **fields}
    if isinstance(value, list | tuple):
        return [encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {key: encode(item, arrays) for key, item in value.items()}
    if isinstance(value, float) and math.isinf(value):
        return str(float(value))
    return value.item() if isinstance(value, np.generic) else value


def decode(data: Any, hint: Any, array: Callable[[int], np.ndarray]) -> Any:
    """Build a value of type `hint`. Raises ValueError or TypeError where `data` does not fit."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _checked_array(array(_checked(_checked(data, dict).get("array"), int)), parts[1])
    if origin in (Union, UnionType):
        return _decode_either(data, parts, array)
    if origin is Literal:
        if data not in parts:
            raise ValueError(f"Expected one of {parts}.")
        return data
    if origin is dict:
        return {key: decode(item, parts[1], array) for key, item in _checked(data, dict).items()}
    if origin is tuple and Ellipsis not in parts:
        items = zip(_checked(data, list), parts, strict=True)
        return tuple(decode(item, part, array) for item, part in items)
    if origin in (list, tuple):
        return origin(decode(item, parts[0], array) for item in _checked(data, list))
    if hint is Predictor or dataclasses.is_dataclass(hint):
        return _decode_record(_checked(data, dict), hint, array)
    if hint is float and (type(data) is int or data in ("inf", "-inf")):
        return float(data)
    return _checked(data, hint)


def _decode_either(data: Any, hints: tuple[Any, ...], array: Callable[[int], np.ndarray]) -> Any:
    *first, last = sorted(hints, key=lambda hint: hint is not NoneType)
    for hint in first:
        try:
            return decode(data, hint, array)
        except TypeError:
            continue
    return decode(data, last, array)


@functools.cache
def _saved(kind: type) -> Saved:
    """The saved names of a dataclass, checked against its fields.

    `Model` is recognised by its module, because that module imports this one.
    """
    saved = MODEL if kind.__module__ == "covey.model.model" else SAVED.get(kind)
    own = {field.name for field in dataclasses.fields(kind)}
    if saved is None or set(saved.attributes.values()) != own:
        raise NotImplementedError(f"List {kind.__name__} and its fields in model/saved_names.py.")
    return saved


def _decode_record(data: dict[str, Any], hint: Any, array: Callable[[int], np.ndarray]) -> Any:
    kinds = [kind for kind in SAVED if issubclass(kind, hint)] if hint is Predictor else [hint]
    kind = next((kind for kind in kinds if _saved(kind).name == data.get("class")), None)
    if kind is None:
        raise TypeError(f"Expected a {hint.__name__}.")
    attributes, hints = _saved(kind).attributes, _hints(kind)
    if unknown := data.keys() - attributes.keys() - {"class"}:
        raise ValueError(f"A {data['class']} has no {min(unknown)!r}.")
    given = ((own, data[key]) for key, own in attributes.items() if key in data)
    return kind(**{own: decode(value, hints[own], array) for own, value in given})


def _checked_array(values: np.ndarray, kinds: str) -> np.ndarray:
    dtype = values.dtype.newbyteorder("=")
    if dtype.kind not in kinds or dtype not in _DTYPES or np.isnan(values).any():
        raise ValueError("An array holds the wrong kind of value.")
    return values.astype(dtype, copy=False)


def _checked(data: Any, kind: type) -> Any:
    if type(data) is not kind:
        raise TypeError(f"Expected {kind.__name__}, found {type(data).__name__}.")
    return data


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
    """The error for a file that is past one of the limits."""
    return CoveyError(
        f"{path} {fault}, the limit for a model. Fit it again, with fewer groups or columns."
    )


def _unpack(archive: zipfile.ZipFile, path: str | Path, hint: Any) -> Any:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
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
    if (size := archive.getinfo("model.json").file_size) > MAX_JSON_BYTES:
        raise too_large(path, "holds more than 128 MiB of JSON")
    with archive.open("model.json") as member:
        text = member.read(size + 1)  # Without a size, it unpacks far past the stated one.
    if sum(map(text.count, b",[{")) > MAX_JSON_VALUES:
        raise too_large(path, f"holds more than {MAX_JSON_VALUES:,} values of JSON")
    return json.loads(text, parse_constant=_refuse)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Read one array. Its header is checked first, since NumPy allocates whatever that asks for."""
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
