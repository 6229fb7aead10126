"""Ops that read or write a regular part of a tensor."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..ir import dims, elements, types
from ..ir.arrays import Array
from ..ir.dims import Contradiction, Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .subscripts import Unknown, constant_subscripts, known_subscripts, numpy_index, on_axes
from .support import ints, zeros


def _infer_slice(x: Fact, begin: Fact, size: Fact) -> Inferred:
    given = [x.shape, begin.entries, size.entries]
    if not (ranks := {len(each) for each in given if each is not None}):
        return None
    require(len(ranks) == 1, "needs a begin and a size for each dimension")
    result: list[Size] = []
    for whole, start, length in zip(*(each or (None,) * min(ranks) for each in given), strict=True):
        if whole is not None and (start or 0) + max(length or 0, 0) > whole:
            raise Contradiction(f"takes a slice that goes past the end of shape {dims.text(x.shape)}")
        result.append(length if length != -1 else None if whole is None or start is None else whole - start)
    return tuple(result)


def _slice(x: Array, begin: Array, size: Array) -> Array:
    index: list[slice] = []
    for start, length, n in zip(ints(begin), ints(size), x.shape, strict=True):
        stop = n if length == -1 else start + length
        require(0 <= start <= stop <= n, f"{length} elements from {start} do not fit in {n}")
        index.append(slice(start, stop))
    return x[(*index, ...)]


define(
    "Slice",
    infer=_infer_slice,
    compute=_slice,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    layout=Layout(per_dimension=("begin", "size")),
)


def _infer_strided_slice(x: Fact, begin: Fact, end: Fact, strides: Fact, *, op: tf.TFOp) -> Inferred:
    if x.shape is None or (subscripts := known_subscripts(op, begin, end, strides)) is None:
        return None
    return tuple(
        len(range(size)[each])
        if size and isinstance(each, slice)
        else size
        if size == 0 or each is None
        else None
        for each, size in on_axes(subscripts, x.shape)
        if not isinstance(each, int) and each is not Unknown.INDEX
    )


def _strided_slice(x: Array, begin: Array, end: Array, strides: Array, *, op: tf.TFOp) -> Array:
    return x[numpy_index(op, begin, end, strides)]


@pattern
def known_part_of_shape(op: tf.StridedSliceOp, rw: Rewriter) -> Outcome:
    source = rw.producer(op.input, tf.ShapeOp)
    if not source or (shape := values.shape(source.input)) is None:
        return None
    match constant_subscripts(op):
        case [slice() as taken]:
            part, result_shape = shape[taken], [len(shape[taken])]
        case [int(index)]:
            part, result_shape = [dims.size_at(shape, index)], list[int]()
        case _:
            return None
    known = [size for size in part if size is not None]
    if len(known) == len(part) and values.fit(known, rw.type):
        return elements.from_numbers(known, result_shape, types.element_type(rw.type))


define(
    "StridedSlice",
    infer=_infer_strided_slice,
    compute=_strided_slice,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[known_part_of_shape],
)


def assign_strided(x: Array, begin: Array, end: Array, strides: Array, value: Array, *, op: tf.TFOp) -> Array:
    """A copy of `x` with `value` in the part that the masks of `op` select."""
    result = x.copy()
    result[numpy_index(op, begin, end, strides)] = value
    return result


def _strided_slice_grad(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array, *, op: tf.TFOp
) -> Array:
    return assign_strided(zeros(ints(shape), dy.dtype), begin, end, strides, dy, op=op)


define("StridedSliceGrad", infer="{*s} -> *s", compute=_strided_slice_grad, moves=slice(4, 5))
define("TensorStridedSliceUpdate", infer="*s -> *s", compute=assign_strided, moves=slice(0, None, 4))
