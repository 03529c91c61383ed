"""Names for the kinds of array that pass between the layers.

Each carries its NumPy dtype kinds, by which a model file's arrays are checked. To the type checker
they are all arrays, because NumPy's stubs misjudge too many dtypes, such as a weighted bincount's.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

Floats = Annotated[NDArray[Any], "f"]
Ints = Annotated[NDArray[Any], "iu"]
Bools = Annotated[NDArray[Any], "b"]
