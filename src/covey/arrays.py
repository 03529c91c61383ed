"""Array type aliases, and a few helpers for arrays.

Each alias carries its NumPy dtype kinds, by which a model file's arrays are checked. To the type
checker they are all arrays, because NumPy's stubs misjudge too many dtypes.
"""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Floats = Annotated[NDArray[Any], "f"]
Ints = Annotated[NDArray[Any], "iu"]
Bools = Annotated[NDArray[Any], "b"]


def join_fields(parts: Iterable[Iterable[NDArray[Any]]]) -> list[NDArray[Any]]:
    """From a record of arrays for each block, one array for each field, in block order."""
    return [np.concatenate(field) for field in zip(*parts, strict=True)]


def all_whole(values: Floats) -> bool:
    """Whether all are whole numbers. Taking remainders would be many times slower."""
    return not (values - np.floor(values)).any()


def read_only(points: Floats) -> Floats:
    """A view that cannot be written to. Numba would compile again for each kind of view."""
    view = points.view()
    view.flags.writeable = False
    return view


def without_repeats(matrix: Any) -> Any:
    """A CSR matrix that stores each cell once, as kernels and scikit-learn's distances assume."""
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def detached(array: Any) -> Any:
    """A tensor without its gradient, which PyTorch needs to export it; else `array` itself."""
    return array.detach() if getattr(type(array), "requires_grad", None) else array
