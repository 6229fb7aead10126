"""Ops that write the parts of a tensor that indices name."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import Effects
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.diagnostics import advise
from ..ir.dims import require
from ..ir.traversal import users
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from . import bounded
from .gathering import are_inside, flat_rows
from .shapes import static_sizes
from .support import check_indices, ints, is_long_sum, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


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


def _decompose_update(
    rw: Rewriter, x: SSAValue, indices: SSAValue, updates: SSAValue, *, bad_indices_policy: str
) -> Outcome:
    """Clears the places by a product, and adds the updates."""
    require(values.is_number(x.type), "its elements are not numbers")
    if is_bool := types.element_type(x.type) == i1:
        x, updates = (rw.Cast(each, DstT=i32, Truncate=False) for each in (x, updates))
    add = partial(rw.TensorScatterAdd, bad_indices_policy=bad_indices_policy)
    ones, blank = rw.OnesLike(updates), rw.ZerosLike(x)
    kept = rw.Mul(rw.Sub(1, add(blank, indices, ones)), x)
    result = rw.AddV2(kept, add(blank, indices, updates))
    advise(
        "an update became a sum, which differs for repeated indices and where it replaces inf or NaN", rw.op
    )
    return rw.Cast(result, DstT=i1, Truncate=False) if is_bool else result


def _lower_scatter(combine: str, hlo: Hlo, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """An index out of range is ignored, as on a GPU."""
    return hlo.scatter_nd(getattr(hlo, combine, None), x, indices, updates)


define(
    "TensorScatterUpdate",
    verify=_verify_update,
    infer="*s -> *s",
    compute=partial(_tensor_scatter, ""),
    moves=slice(0, None, 2),
    ambiguous=_writes_twice,
    decompose=_decompose_update,
    lower=partial(_lower_scatter, ""),
    lower_bounded=bounded.scatter(1, 2),
)
define(
    "TensorScatterAdd ScatterNdNonAliasingAdd",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, "add"),
    ambiguous=_adds_often,
    lower=partial(_lower_scatter, "add"),
    lower_bounded=bounded.scatter(1, 2),
)


def _lower_subtract(hlo: Hlo, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A consumer may combine in any order, and a sum allows that."""
    return hlo.scatter_nd(hlo.add, x, indices, -updates)


define(
    "TensorScatterSub",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, "subtract"),
    ambiguous=_adds_often,
    lower=_lower_subtract,
    lower_bounded=bounded.scatter(1, 2),
)
define(
    "TensorScatterMin",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, "minimum"),
    lower=partial(_lower_scatter, "minimum"),
    lower_bounded=bounded.scatter(1, 2),
)
define(
    "TensorScatterMax",
    infer="*s -> *s",
    compute=partial(_tensor_scatter, "maximum"),
    lower=partial(_lower_scatter, "maximum"),
    lower_bounded=bounded.scatter(1, 2),
)


def _scatter_into_zeros(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str) -> Array:
    blank = zeros(ints(shape), updates.dtype)
    return _tensor_scatter("add", blank, indices, updates, bad_indices_policy=bad_indices_policy)


def _adds_often_into_zeros(indices: Array, updates: Array, shape: Array) -> bool:
    return _adds_often(updates, indices, updates)


def _decompose_scatter_nd(
    rw: Rewriter, indices: SSAValue, updates: SSAValue, shape: SSAValue, *, bad_indices_policy: str
) -> Outcome:
    require(values.is_number(rw.type) and types.element_type(rw.type) != i1, "its elements are not numbers")
    blank = rw.Fill(shape, rw.constant(0, rw.type), result_type=rw.type)
    return rw.TensorScatterAdd(blank, indices, updates, bad_indices_policy=bad_indices_policy)


def _lower_scatter_nd(
    hlo: Hlo, indices: Tensor, updates: Tensor, shape: Tensor, *, result_shapes: list[Shape]
) -> Tensor:
    blank = hlo.full(static_sizes(result_shapes[0], shape), 0, updates.dtype)
    return hlo.scatter_nd(hlo.or_ if updates.kind == "b" else hlo.add, blank, indices, updates)


define(
    "ScatterNd",
    infer="_ _ {*s} -> *s",
    compute=_scatter_into_zeros,
    ambiguous=_adds_often_into_zeros,
    decompose=_decompose_scatter_nd,
    lower=_lower_scatter_nd,
    lower_bounded=bounded.scatter(0, 1),
)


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


def _lower_in_place(hlo: Hlo, x: Tensor, rows: Tensor, updates: Tensor, *, op: tf.TFOp) -> Tensor:
    others = (user for user in users(op.operands[0]) if user is not op)
    is_last = all(user.parent is op.parent and user.is_before_in_block(op) for user in others)
    require(is_last, "a later op reads the operand that it overwrites")
    places = hlo.remainder(hlo.remainder(rows, x.shape[0]) + x.shape[0], x.shape[0])[:, None]
    combine = None if isinstance(op, tf.InplaceUpdateOp) else hlo.add
    return hlo.scatter_nd(combine, x, places, -updates if isinstance(op, tf.InplaceSubOp) else updates)


_WRITES_BUFFER = Effects(writes=("buffer",))

define(
    "InplaceAdd InplaceSub InplaceUpdate",
    infer="*s -> *s",
    compute=_in_place,
    effects=_WRITES_BUFFER,
    views=True,
    overwrites=True,
    lower=_lower_in_place,
)
define("_ParallelConcatUpdate", infer="*s -> *s", effects=_WRITES_BUFFER, views=True, overwrites=True)
