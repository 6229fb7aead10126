"""Between a tensor and the items that a TensorArray or a TensorList holds of it."""

from typing import Any

import numpy as np

from ..dialects.tf_type import Shape
from ..ir.arrays import Array
from ..kernels.shapes import zeros
from ..kernels.table import require

NumpyType = np.dtype[Any]


def unwritten_shape(*shapes: Shape) -> list[int]:
    """The shape of an element that was never written, from all that is known of it."""
    ranked = [shape for shape in shapes if shape is not None]
    dims = [next((n for n in sizes if n is not None), -1) for sizes in zip(*ranked, strict=True)]
    require(ranked and -1 not in dims, "an element was never written, and its shape is not known")
    return dims


def stacked(items: list[Array | None], dtype: NumpyType, *shapes: Shape) -> Array:
    written = next((item.shape for item in items if item is not None), None)
    blank = zeros(unwritten_shape(*shapes) if written is None else written, dtype)
    return np.stack([blank if item is None else item for item in items]) if items else blank[None][:0]


def rows(value: Array) -> list[Array]:
    return [value[index, ...] for index in range(len(value))]


def pieces(value: Array, lengths: Array) -> list[Array]:
    require(lengths.sum() == len(value), "the lengths do not add up to that of the tensor")
    return np.split(value, np.cumsum(lengths))[:-1]
