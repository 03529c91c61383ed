"""Turn frozen dataclasses into JSON and arrays, and back, guided by their type hints.

Only the hints, and the table of placers below, decide what gets built: a file names no code.
"""

import dataclasses
import functools
import importlib
import math
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from covey.methods.placer import Placer

PLACERS = {
    "NearestCentre": "covey.methods.centres",
    "NearestMedoid": "covey.methods.medoids",
    "NearestPrototype": "covey.methods.prototypes",
    "LowestRatio": "covey.methods.ratio",
    "WeightRanges": "covey.methods.buddy",
    "Mixture": "covey.methods.mixture",
    "Projected": "covey.methods.pca",
}
"""The name under which each placer is saved, and the module that holds it. Add each new one."""

_DTYPES = (np.float64, np.float32, np.int64, np.int32, np.bool_)


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON. Its arrays are appended to `arrays`, and stand as their numbers there."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if dataclasses.is_dataclass(value):
        fields = {f.name: encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)}
        return {"class": type(value).__name__, **fields}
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
    if hint is Placer or dataclasses.is_dataclass(hint):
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


def _decode_record(data: dict[str, Any], hint: Any, array: Callable[[int], np.ndarray]) -> Any:
    name = data.get("class")
    if hint is Placer and name in PLACERS:
        hint = getattr(importlib.import_module(PLACERS[name]), name)
    if name != hint.__name__ or hint is Placer:
        raise TypeError(f"Expected a {hint.__name__}.")
    hints = _hints(hint)
    if unknown := data.keys() - hints.keys() - {"class"}:
        raise ValueError(f"A {name} has no {min(unknown)!r}.")
    return hint(**{key: decode(data[key], hints[key], array) for key in hints if key in data})


_hints = functools.cache(functools.partial(get_type_hints, include_extras=True))


def _checked_array(values: np.ndarray, kinds: str) -> np.ndarray:
    dtype = values.dtype.newbyteorder("=")
    if dtype.kind not in kinds or dtype not in _DTYPES or np.isnan(values).any():
        raise ValueError("An array holds the wrong kind of value.")
    return values.astype(dtype, copy=False)


def _checked(data: Any, kind: type) -> Any:
    if type(data) is not kind:
        raise TypeError(f"Expected {kind.__name__}, found {type(data).__name__}.")
    return data
