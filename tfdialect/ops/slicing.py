"""Ops that read or write a regular part of a tensor."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import dims, elements, types
from ..ir.arrays import Array
from ..ir.dims import Contradiction, Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .shapes import static_sizes
from .subscripts import (
    Subscript,
    Unknown,
    constant_subscripts,
    decode,
    known_subscripts,
    numpy_index,
    on_axes,
    verify_bounds,
)
from .support import ints, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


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


def _lower_slice(hlo: Hlo, x: Tensor, begin: Tensor, size: Tensor, *, result_shapes: list[Shape]) -> Tensor:
    shape = static_sizes(result_shapes[0], size, begin)
    if begin.constant is None:
        return hlo.dynamic_slice(x, begin, shape)
    return hlo.slice(x, begin.ints, [start + length for start, length in zip(begin.ints, shape, strict=True)])


define(
    "Slice",
    verify=_verify_slice,
    infer=_infer_slice,
    compute=_slice,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    lower=_lower_slice,
    layout=Layout(per_dimension=("begin", "size")),
    lower_bounded=bounded.slice_,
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


class _Window(NamedTuple):
    """A strided slice as a dynamic slice, and then constant subscripts."""

    starts: list[Tensor | int]
    sizes: list[int]
    subscripts: tuple[Any, ...]


def _from_start(index: Tensor, size: int) -> Tensor:
    return index.hlo.select(index < 0, index + size, index)


def _window(
    hlo: Hlo, op: tf.TFOp, shape: tuple[int, ...], begin: Tensor, end: Tensor, strides: Tensor, result: Shape
) -> _Window:
    """Where the bounds are not constant, the shape of the `result` says how long each range is."""
    if begin.constant is not None and end.constant is not None:
        return _Window([], list(shape), numpy_index(op, begin.array, end.array, strides.array))
    starts: list[Tensor | int] = []
    sizes: list[int] = []
    rest: list[Subscript] = []
    places = range(begin.size)  # In place of the bounds, so that each subscript says which are its own.
    for each, size in on_axes(decode(op, places, places, strides.ints), shape):
        if each is None:
            rest.append(None)
            continue
        start, length, whole = 0, size or 0, size or 0
        if isinstance(each, int):
            start, length, each = _from_start(begin[each], whole), 1, 0
        elif isinstance(each, slice) and (each.start, each.stop) != (None, None):
            axis = sum(not isinstance(earlier, int) for earlier in rest)
            (count,) = static_sizes((dims.size_at(result, axis),), begin, end)
            first = whole - 1 if each.step < 0 else 0
            if each.start is not None:
                first = _from_start(begin[each.start], whole)
            # A dynamic slice clamps its start as TensorFlow does.
            length, each = (count - 1) * abs(each.step) + 1, slice(None, None, each.step)
            start = first if each.step > 0 else first - (length - 1)
        starts.append(start)
        sizes.append(length)
        rest.append(each)
    return _Window(starts, sizes, tuple(rest))


def _lower_strided_slice(
    hlo: Hlo,
    x: Tensor,
    begin: Tensor,
    end: Tensor,
    strides: Tensor,
    *,
    op: tf.TFOp,
    result_shapes: list[Shape],
) -> Tensor:
    window = _window(hlo, op, x.shape, begin, end, strides, result_shapes[0])
    return hlo.dynamic_slice(x, window.starts, window.sizes)[window.subscripts]


define(
    "StridedSlice",
    verify=_verify_strided,
    infer=_infer_strided_slice,
    compute=_strided_slice,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[known_part_of_shape],
    lower=_lower_strided_slice,
    lower_bounded=bounded.strided_slice,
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


def _assigned(hlo: Hlo, x: Tensor, window: _Window, value: Tensor) -> Tensor:
    pairs = on_axes(list(window.subscripts), tuple(window.sizes))
    taken = [range(1) if each is None else range(size or 0)[cast(int | slice, each)] for each, size in pairs]
    if not (value := hlo.broadcast_to(value, [len(each) for each in taken if isinstance(each, range)])).size:
        return x
    spans = [
        span if isinstance(span, range) else range(span, span + 1)
        for span, (each, _) in zip(taken, pairs, strict=True)
        if each is not None
    ]
    value = hlo.reverse(
        value.reshape([*map(len, spans)]), [at for at, span in enumerate(spans) if span.step < 0]
    )
    gaps, lows = [abs(span.step) - 1 for span in spans], [min(span[0], span[-1]) for span in spans]
    starts = [start + low for start, low in zip(window.starts or [0] * x.rank, lows, strict=True)]
    if any(gaps):
        spread = partial(hlo.pad, padding=[(0, 0)] * x.rank, interior=gaps)
        is_new = spread(hlo.full(value.shape, True))
        value = hlo.select(is_new, spread(value), hlo.dynamic_slice(x, starts, is_new.shape))
    return hlo.dynamic_update_slice(x, value, starts)


def _lower_assign(
    hlo: Hlo, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor, *, op: tf.TFOp
) -> Tensor:
    return _assigned(hlo, x, _window(hlo, op, x.shape, begin, end, strides, None), value)


def _lower_grad(
    hlo: Hlo, shape: Tensor, begin: Tensor, end: Tensor, strides: Tensor, dy: Tensor, *, op: tf.TFOp
) -> Tensor:
    blank = hlo.full(shape.ints, 0, dy.dtype)
    return (
        _assigned(hlo, blank, _window(hlo, op, blank.shape, begin, end, strides, dy.shape), dy)
        if dy.size
        else blank
    )


define(
    "StridedSliceGrad",
    verify=_verify_strided_slice_grad,
    infer="{*s} -> *s",
    compute=_strided_slice_grad,
    moves=slice(4, 5),
    lower=_lower_grad,
)
define(
    "TensorStridedSliceUpdate",
    verify=_verify_strided,
    infer="*s -> *s",
    compute=assign_strided,
    moves=slice(0, None, 4),
    lower=_lower_assign,
)
