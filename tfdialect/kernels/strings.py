"""Kernels on byte strings."""

import numpy as np

from ..arrays import Array
from .table import kernel


@kernel("StringJoin")
def string_join(*inputs: Array, separator: str) -> Array:
    first, *others = np.broadcast_arrays(*inputs)
    rows = zip(first.flat, *(each.flat for each in others), strict=True)
    joint = separator.encode(errors="surrogateescape")
    return np.array([joint.join(row) for row in rows], object).reshape(first.shape)
