"""Ops that read the parts of a tensor that indices name."""

from __future__ import annotations

import math

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import axis_of, check_indices, zeros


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
    batch = batch_dims + indices.ndim * (batch_dims < 0)
    along = axis_of(axis, x.ndim) or batch
    shape = x.shape[:along] + indices.shape[batch:] + x.shape[along + 1 :]
    if 0 in shape:
        return zeros(shape, x.dtype)
    check_indices(indices, x.shape[along])
    if batch == 0:
        return np.take(x, indices, along)
    require(batch <= along and x.shape[:batch] == indices.shape[:batch], "the batch dimensions do not match")
    result = zeros(shape, x.dtype)
    for place in np.ndindex(*x.shape[:batch]):
        result[place] = np.take(x[place], indices[place], along - batch)
    return result


@pattern
def gather_to_v2(op: tf.GatherOp, rw: Rewriter) -> Outcome:
    return rw.become("GatherV2", [op.params, op.indices, rw.constant(0)], batch_dims=0)


define(
    "Gather",
    infer=_infer_gather,
    compute=gather,
    moves=slice(1),
    computes_sizes=True,
    patterns=[gather_to_v2],
)
define("GatherV2", infer=_infer_gather, compute=gather, moves=slice(1), computes_sizes=True)


def gathered_nd_shape(shape: Shape, indices: Shape) -> Shape:
    if not indices or indices[-1] is None:
        return None
    return dims.concat(indices[:-1], dims.tail(shape, indices[-1]))


def _infer_gather_nd(x: Fact, indices: Fact) -> Inferred:
    return gathered_nd_shape(x.shape, indices.shape)


def flat_rows(shape: tuple[int, ...], indices: Array) -> tuple[Array, tuple[int, ...]]:
    """The row that each coordinate in `indices` is, and the shape that has the indexed axes as one."""
    depth = indices.shape[-1]
    check_indices(indices, shape[:depth])
    steps = np.array([math.prod(shape[axis + 1 : depth]) for axis in range(depth)], np.int64)
    return (indices * steps).sum(-1), (math.prod(shape[:depth]), *shape[depth:])


def gather_nd(x: Array, indices: Array) -> Array:
    rows, flat = flat_rows(x.shape, indices)
    return x.reshape(flat)[rows]


define("GatherNd", infer=_infer_gather_nd, compute=gather_nd, moves=slice(1), computes_sizes=True)
