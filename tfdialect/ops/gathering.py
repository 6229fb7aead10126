"""Ops that read the parts of a tensor that indices name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .support import axis_of, check_indices, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _verify_gather(x: SSAValue, indices: SSAValue, axis: SSAValue, *, batch_dims: int) -> None:
    if (rank := values.rank(indices)) is not None:
        require(
            -rank <= batch_dims <= rank, f"batch_dims ({batch_dims}) must be in range [{-rank}, {rank + 1})"
        )
        batch_dims += rank * (batch_dims < 0)
    require(values.may_have_rank(axis, 0, 1), "requires axis to have rank at most 1")
    if (index := values.one_int(axis)) is None:
        return
    if (rank := values.rank(x)) is not None:
        require(-rank <= index < rank, f"axis ({index}) must be in range [{-rank}, {rank})")
        index %= rank
    message = f"requires axis ({index}) to be greater than or equal to batch_dims ({batch_dims})"
    require(not 0 <= index < batch_dims, message)


def gathered_shape(shape: Shape, indices: Shape, axis: int | None = 0, batch_dims: int = 0) -> Shape:
    if shape is None or indices is None:
        return None
    batch = batch_dims + len(indices) * (batch_dims < 0)
    if axis is None:
        return dims.unknown(len(shape) + len(indices) - batch - 1)
    if batch:
        shape = (*(dims.merge(shape[:batch], indices[:batch]) or ()), *shape[batch:])
        axis = axis or batch  # An axis of zero means the first after the batch.
    return dims.replaced(shape, axis, *indices[batch:])


def _infer_gather(x: Fact, indices: Fact, axis: Fact | None = None, *, batch_dims: int = 0) -> Inferred:
    return gathered_shape(x.shape, indices.shape, 0 if axis is None else axis.scalar, batch_dims)


def gather(x: Array, indices: Array, axis: Array | int = 0, *, batch_dims: int = 0) -> Array:
    along, batch = axis_of(axis, x.ndim), batch_dims + indices.ndim * (batch_dims < 0)
    fits = 0 <= batch <= along and x.shape[:batch] == indices.shape[:batch]
    require(fits, "the batch dimensions do not match")
    shape = x.shape[:along] + indices.shape[batch:] + x.shape[along + 1 :]
    if 0 in shape:
        return zeros(shape, x.dtype)
    check_indices(indices, x.shape[along])
    if batch == 0:
        return np.take(x, indices, along)
    count = math.prod(x.shape[:batch])
    blocks = x.reshape(count, math.prod(x.shape[batch:along]), x.shape[along], -1)
    return np.take_along_axis(blocks, indices.reshape(count, 1, -1, 1), 2).reshape(shape)


@pattern
def gather_to_v2(op: tf.GatherOp, rw: Rewriter) -> Outcome:
    return rw.become("GatherV2", [op.params, op.indices, rw.constant(0)], batch_dims=0)


def _wide(indices: Tensor) -> Tensor:
    return indices if indices.dtype.itemsize >= 4 else indices.astype(np.int32)


def _lower_gather(
    hlo: Hlo, x: Tensor, indices: Tensor, axis: Tensor | None = None, *, batch_dims: int = 0
) -> Tensor:
    """An index out of range gives zeros, as on a GPU."""
    at, batch = (
        dims.axis(0 if axis is None else axis.scalar, x.rank),
        batch_dims + indices.rank * (batch_dims < 0),
    )
    rows = _wide(indices)
    taken = hlo.take(x, rows, at, batch)
    if rows.constant is not None and are_inside(x.shape[at:], rows.constant[..., None]).all():
        return taken
    axes = [*range(batch), *range(at, at + rows.rank - batch)]
    return hlo.select(hlo.broadcast_in_dim((rows >= 0) & (rows < x.shape[at]), taken.shape, axes), taken, 0)


define(
    "Gather",
    infer=_infer_gather,
    compute=gather,
    moves=slice(1),
    computes_sizes=True,
    patterns=[gather_to_v2],
    lower=_lower_gather,
    lower_bounded=bounded.gather,
)
define(
    "GatherV2",
    verify=_verify_gather,
    infer=_infer_gather,
    compute=gather,
    moves=slice(1),
    computes_sizes=True,
    lower=_lower_gather,
    lower_bounded=bounded.gather,
)


def gathered_nd_shape(shape: Shape, indices: Shape) -> Shape:
    if not indices or indices[-1] is None:
        return None
    return dims.concat(indices[:-1], dims.tail(shape, indices[-1]))


def _infer_gather_nd(x: Fact, indices: Fact) -> Inferred:
    return gathered_nd_shape(x.shape, indices.shape)


def row_steps(shape: Sequence[int]) -> Array:
    """How many elements apart the neighbours along each axis are."""
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.int64)


def flat_rows(shape: tuple[int, ...], indices: Array) -> tuple[Array, tuple[int, ...]]:
    """The row that each coordinate in `indices` is, and the shape that has the indexed axes as one."""
    require(indices.ndim and indices.shape[-1] <= len(shape), "the indices do not fit the tensor's rank")
    depth = indices.shape[-1]
    check_indices(indices, shape[:depth])
    return (indices * row_steps(shape[:depth])).sum(-1), (math.prod(shape[:depth]), *shape[depth:])


def are_inside(shape: tuple[int, ...], indices: Array) -> Array:
    return np.asarray(((indices >= 0) & (indices < shape[: indices.shape[-1]])).all(-1))


def gather_nd(x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    if bad_indices_policy == "IGNORE":
        result, inside = (
            zeros((*indices.shape[:-1], *x.shape[indices.shape[-1] :]), x.dtype),
            are_inside(x.shape, indices),
        )
        result[inside] = gather_nd(x, indices[inside])
        return result
    rows, flat = flat_rows(x.shape, indices)
    return np.take(x.reshape(flat), rows, 0)


def _lower_gather_nd(hlo: Hlo, x: Tensor, indices: Tensor) -> Tensor:
    taken = hlo.gather_nd(x, places := _wide(indices))
    if not places.size or (places.constant is not None and are_inside(x.shape, places.constant).all()):
        return taken
    inside = hlo.all((places >= 0) & (places < x.shape[: places.shape[-1]]), -1)
    return hlo.select(hlo.broadcast_in_dim(inside, taken.shape, range(inside.rank)), taken, 0)


define(
    "GatherNd",
    infer=_infer_gather_nd,
    compute=gather_nd,
    moves=slice(1),
    computes_sizes=True,
    lower=_lower_gather_nd,
    lower_bounded=bounded.gather,
)
