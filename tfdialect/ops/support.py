"""What the kernels of several families need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..ir import dims
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require


def ints(value: Array) -> list[int]:
    return [int(item) for item in value.ravel().tolist()]


def scalar(value: Array) -> Any:
    require(value.size == 1, f"expected a scalar, got shape {list(value.shape)}")
    return value.item()


def axis_of(axis: Array | int, rank: int) -> int:
    index = int(axis if isinstance(axis, int) else scalar(axis))
    return dims.axis(index, rank)


def indices_below(count: int) -> Array:
    return np.arange(count)


def is_integer(value: Array) -> bool:
    return value.dtype.kind in "iu"


def widened(value: Array) -> Array:
    """Floats under 32 bits as float32, which is what TensorFlow accumulates them in."""
    return value.astype(np.float32) if value.dtype.kind in "fV" and value.itemsize < 4 else value


def is_long_sum(value: Array, terms: int) -> bool:
    """Some kernels accumulate 16-bit floats in 16 bits and some in 32, and over many terms that shows."""
    return value.dtype.kind in "fV" and value.itemsize < 4 and terms > 8


def sums_all(value: Array, *_: Array) -> bool:
    """`ambiguous`, for an op that may sum all of its first operand."""
    return is_long_sum(value, value.size)


def check_indices(indices: Array, limit: Any) -> None:
    require(((indices >= 0) & (indices < limit)).all(), f"an index is not in [0, {limit})")


def zeros(shape: Sequence[int], dtype: NumpyType) -> Array:
    return np.full(shape, b"", dtype) if dtype.hasobject else np.zeros(shape, dtype)
