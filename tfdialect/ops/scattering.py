"""Ops that write the parts of a tensor that indices name."""

from __future__ import annotations

import math
from functools import partial

from ..dialects.definitions import define
from ..dialects.effects import Effects
from ..ir.arrays import Array, np
from .gathering import flat_rows
from .support import check_indices, ints, is_long_sum, zeros


def scatter(combine: np.ufunc | None, x: Array, rows: Array, updates: Array) -> Array:
    """A copy of `x` with `updates` put into its rows, or combined with them."""
    check_indices(rows, len(x))
    result = x.copy()
    if combine is None:
        result[rows] = updates
    else:
        combine.at(result, rows, updates)
    return result


def scatter_nd(combine: np.ufunc | None, x: Array, indices: Array, updates: Array) -> Array:
    rows, flat = flat_rows(x.shape, indices if indices.ndim > 1 else indices[:, None])
    return scatter(combine, x.reshape(flat), rows, updates).reshape(x.shape)


def most_repeats(rows: Array) -> int:
    """How often the commonest of these numbers, or of these rows of a matrix, comes."""
    return int(np.unique(rows, axis=0, return_counts=True)[1].max()) if rows.size else len(rows)


def _writes_per_place(indices: Array) -> int:
    return most_repeats(
        indices.reshape(math.prod(indices.shape[:-1]), -1) if indices.size else indices.ravel()
    )


def _writes_twice(x: Array, indices: Array, updates: Array) -> bool:
    return _writes_per_place(indices) > 1


def _adds_often(x: Array, indices: Array, updates: Array) -> bool:
    return is_long_sum(updates, _writes_per_place(indices))


def _tensor_scatter(ufunc: str, x: Array, indices: Array, updates: Array) -> Array:
    return scatter_nd(getattr(np, ufunc, None), x, indices, updates)


define(
    "TensorScatterUpdate",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, ""),
    moves=slice(0, None, 2),
    ambiguous=_writes_twice,
)
define(
    "TensorScatterAdd ScatterNdNonAliasingAdd",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, "add"),
    ambiguous=_adds_often,
)
define(
    "TensorScatterSub", infer="*s -> *s", compute=partial(_tensor_scatter, "subtract"), ambiguous=_adds_often
)
define("TensorScatterMin", infer="*s -> *s", compute=partial(_tensor_scatter, "minimum"))
define("TensorScatterMax", infer="*s -> *s", compute=partial(_tensor_scatter, "maximum"))


def _scatter_into_zeros(indices: Array, updates: Array, shape: Array) -> Array:
    return scatter_nd(np.add, zeros(ints(shape), updates.dtype), indices, updates)


def _adds_often_into_zeros(indices: Array, updates: Array, shape: Array) -> bool:
    return _adds_often(updates, indices, updates)


define("ScatterNd", infer="_ _ {*s} -> *s", compute=_scatter_into_zeros, ambiguous=_adds_often_into_zeros)
define(
    "InplaceAdd InplaceSub InplaceUpdate _ParallelConcatUpdate",
    infer="*s -> *s",
    views=True,
    overwrites=True,
    effects=Effects(writes=("buffer",)),
)
