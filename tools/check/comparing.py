"""When two values count as the same in a check."""

from typing import cast

import numpy as np

from tfdialect.ir.arrays import Array
from tfdialect.ops.list_values import Optional, TensorList
from tfdialect.ops.support import widened
from tfdialect.runtime.state import Value, Variable


def contents(value: Value) -> object:
    """What a value is compared by: arrays of numbers, in tuples with plain data."""
    if isinstance(value, Variable):
        return "variable", value.name
    if isinstance(value, bytes):
        return bytes(memoryview(value))  # A program key is of a subclass.
    if isinstance(value, TensorList | Optional):
        return "list", *map(contents, value.items() if isinstance(value, TensorList) else value.values or ())
    if not isinstance(value, np.ndarray):
        return value if value is None or isinstance(value, str) else type(value).__name__
    array = cast(Array, value)
    if not array.dtype.hasobject:
        return array
    items = tuple(map(contents, array.ravel().tolist()))
    return (array.shape, *items) if all(isinstance(item, bytes) for item in items) else items[0]


def agree(a: object, b: object) -> bool:
    """Whether two `contents` are the same, but for rounding."""
    match a, b:
        case tuple(), tuple():
            first, second = cast(tuple[object, ...], a), cast(tuple[object, ...], b)
            return len(first) == len(second) and all(map(agree, first, second))
        case np.ndarray(), np.ndarray():
            x, y = cast(Array, a), cast(Array, b)
            if x.shape != y.shape or x.dtype != y.dtype:
                return False
            if x.dtype.kind in "biu":
                return np.array_equal(x, y)
            tolerance = 1e-4 if x.itemsize > 2 else 3e-2
            if x.size and abs(x.item(0) - y.item(0)) > 2 * tolerance * (1 + abs(y.item(0))):
                return False  # Most pairs differ at once, and `allclose` is slow.
            return np.allclose(widened(x), widened(y), tolerance, tolerance / 10, equal_nan=True)
        case _:
            return type(a) is type(b) and a == b
