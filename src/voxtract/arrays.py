"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Complexes: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[np.object_]  # text, or values that may be None


def doubles(values: Any) -> Floats:
    """Writable, contiguous float64: any other layout would make a kernel compile again."""
    return _plain(values, np.float64)


def singles(values: Any) -> Floats:
    """Writable, contiguous float32."""
    return _plain(values, np.float32)


def _plain(values: Any, dtype: type) -> Floats:
    """As `numpy.require`, at a tenth of its cost for each call."""
    array: Floats = np.asarray(values, dtype, order="C")
    return array if array.flags.writeable else array.copy()


def padded(values: Any, before: int, after: int, dtype: Any = np.float64) -> Floats:
    """With zeros each side, in one copy. `numpy.pad` takes ten times as long on a short clip."""
    out = np.empty(before + len(values) + after, dtype)
    out[:before], out[before : before + len(values)], out[before + len(values) :] = 0, values, 0
    return out
