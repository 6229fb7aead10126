"""Ops that write the parts of a tensor that indices name."""

from __future__ import annotations

import math
from functools import partial

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import Effects
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from .gathering import are_inside, flat_rows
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


def _tensor_scatter(
    ufunc: str, x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = ""
) -> Array:
    fits = indices.ndim > 1 and updates.shape == (*indices.shape[:-1], *x.shape[indices.shape[-1] :])
    require(fits or not (indices.size or updates.size), "the updates do not fit the indices and the tensor")
    if bad_indices_policy == "IGNORE":
        inside = are_inside(x.shape, indices)
        indices, updates = indices[inside], updates[inside]
    return scatter_nd(getattr(np, ufunc, None), x, indices, updates) if fits else x


def _verify_update(x: SSAValue, indices: SSAValue, updates: SSAValue) -> None:
    for name, value in ("tensor", x), ("indices", indices):
        require(values.rank(value) != 0, f"requires {name} operand to have at least 1 dimension")
    rank, depth = values.rank(x), dims.size_at(values.shape(indices), -1)
    message = (
        "requires tensor operand with rank greater than or equal to the indices operand's last dimensions"
    )
    require(rank is None or (depth or 0) <= rank, message)


define(
    "TensorScatterUpdate",
    verify=_verify_update,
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


def _scatter_into_zeros(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str) -> Array:
    blank = zeros(ints(shape), updates.dtype)
    return _tensor_scatter("add", blank, indices, updates, bad_indices_policy=bad_indices_policy)


def _adds_often_into_zeros(indices: Array, updates: Array, shape: Array) -> bool:
    return _adds_often(updates, indices, updates)


define("ScatterNd", infer="_ _ {*s} -> *s", compute=_scatter_into_zeros, ambiguous=_adds_often_into_zeros)


def _in_place(x: Array, rows: Array, updates: Array, *, op: tf.TFOp) -> Array:
    """It gives a copy, so only the users of its result see the change. Rows wrap around."""
    fits = rows.ndim == 1 and x.ndim and updates.shape == (len(rows), *x.shape[1:])
    require(fits, "the updates do not fit the rows and the tensor")
    combine = (
        np.add
        if isinstance(op, tf.InplaceAddOp)
        else np.subtract
        if isinstance(op, tf.InplaceSubOp)
        else None
    )
    return scatter(combine, x, rows % len(x), updates) if x.size else x


_WRITES_BUFFER = Effects(writes=("buffer",))

define(
    "InplaceAdd InplaceSub InplaceUpdate",
    infer="*s -> *s",
    compute=_in_place,
    effects=_WRITES_BUFFER,
    views=True,
    overwrites=True,
)
define("_ParallelConcatUpdate", infer="*s -> *s", effects=_WRITES_BUFFER, views=True, overwrites=True)
