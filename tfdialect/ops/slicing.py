"""Ops that read or write a regular part of a tensor."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.leniency import require_in_mlir
from ..ir import dims, elements, types
from ..ir.arrays import Array
from ..ir.dims import Contradiction, Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .subscripts import Unknown, constant_subscripts, known_subscripts, numpy_index, on_axes, verify_bounds
from .support import ints, zeros


def _verify_slice(x: SSAValue, begin: SSAValue, size: SSAValue, *, op: tf.SliceOp) -> None:
    same = types.elements_compatible(x.type, op.output.type)
    require(same, "failed to verify that input and output must have same element type")
    for name, value in ("begin", begin), ("size", size):
        require_in_mlir(values.may_have_rank(value, 1), f"requires {name} operand to be 1D tensor")
    if (rank := types.element_count(begin.type)) is None or (count := types.element_count(size.type)) is None:
        return
    require(rank == count, "requires begin and size operands to have the same number of elements")
    require(
        values.may_have_rank(x, rank), "requires number of elements in begin and size are equal to input rank"
    )
    shape, stated = values.shape(x), values.shape(op.output)
    if shape is not None and stated is not None:
        given = f"but got input rank {len(shape)} and output rank {len(stated)}"
        require(len(shape) == len(stated), f"requires output to have the same rank as input, {given}")
    known = [
        each or dims.unknown(rank) or () for each in (shape, values.ints(begin), values.ints(size), stated)
    ]
    for whole, start, length, result in zip(*known, strict=False):
        if start is None:
            fits = whole is None or (length or 0) <= whole
            require(fits, "requires size[i] <= Di, even if begin[i] is unknown at compile time")
            continue
        length = dims.total([whole, -start]) if length == -1 else length
        given = f"got slice size {length} and output size {result}"
        require(
            length is None or result in (None, length),
            f"requires output size to have the same size of slice, {given}",
        )
        fits = start >= 0 and (whole is None or start + (length or 0) <= whole)
        require(fits, "requires 0 <= begin[i] <= begin[i] + size[i] <= Di")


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
    verify=_verify_slice,
    infer=_infer_slice,
    compute=_slice,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    layout=Layout(per_dimension=("begin", "size")),
)


def _verify_strided(
    x: SSAValue, begin: SSAValue, end: SSAValue, strides: SSAValue, *_: SSAValue, op: tf.TFOp
) -> None:
    verify_bounds(op, begin, end, strides)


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
    verify=_verify_strided,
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


def _verify_strided_slice_grad(shape: SSAValue, *rest: SSAValue, op: tf.TFOp) -> None:
    rank = values.rank(shape)
    require(rank in (None, 1), f"'shape' operand must be 1D tensor, but got {rank}D tensor")
    verify_bounds(op, *rest[:3])


def _strided_slice_grad(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array, *, op: tf.TFOp
) -> Array:
    blank = zeros(ints(shape), dy.dtype)
    require(
        _strided_slice(blank, begin, end, strides, op=op).shape == dy.shape, "dy has not the slice's shape"
    )
    return assign_strided(blank, begin, end, strides, dy, op=op)


define(
    "StridedSliceGrad",
    verify=_verify_strided_slice_grad,
    infer="{*s} -> *s",
    compute=_strided_slice_grad,
    moves=slice(4, 5),
)
define(
    "TensorStridedSliceUpdate",
    verify=_verify_strided,
    infer="*s -> *s",
    compute=assign_strided,
    moves=slice(0, None, 4),
)
