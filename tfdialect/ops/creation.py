"""Ops that make a tensor from a few numbers."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import DISTINCT
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import dims, facts, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.limits import MAX_EXPANDED_SPLAT_BYTES
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .shapes import static_sizes
from .support import indices_below, ints, is_integer, scalar, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _const(*, value: Array) -> Array:
    require(type(value) is np.ndarray, "its values are elided, or in a form that cannot be read")
    limit = MAX_EXPANDED_SPLAT_BYTES
    fits = any(value.strides) or value.nbytes <= limit
    require(fits, f"its one value would expand to {value.nbytes} bytes; the limit is {limit}")
    return value


define("Const HostConst", compute=_const)
define("ImmutableConst", infer="-> *@shape")


def _fill(shape: Array, value: Array) -> Array:
    return np.broadcast_to(value.reshape(()), ints(shape))


@pattern
def fill_with_constant(op: tf.FillOp, rw: Rewriter) -> Outcome:
    shape = types.static_shape(rw.type)
    return values.spread(op.value, values.ints(op.dims) if shape is None else shape)


def _verify_fill(shape: SSAValue, value: SSAValue) -> None:
    require_in_mlir(values.may_have_rank(shape, 1), "requires dims to be a 1D tensor")
    require_in_mlir(values.may_have_rank(value, 0), "requires value to be a scalar")


def _decompose_fill(rw: Rewriter, shape: SSAValue, value: SSAValue) -> Outcome:
    return rw.BroadcastTo(value, shape)


def _lower_fill(hlo: Hlo, shape: Tensor, value: Tensor, *, result_shapes: list[Shape]) -> Tensor:
    return hlo.broadcast_to(value.reshape(()), static_sizes(result_shapes[0], shape))


define(
    "Fill",
    verify=_verify_fill,
    infer="{*s} -> *s",
    compute=_fill,
    moves=slice(1, 2),
    computes_sizes=True,
    folds=[fill_with_constant],
    decompose=_decompose_fill,
    lower=_lower_fill,
    lower_bounded=bounded.fill,
)


def _infer_zeros_like(x: Fact) -> Inferred:
    return x.without_items()


def _zeros_like(x: Array) -> Array:
    return np.broadcast_to(zeros((), x.dtype), x.shape)


def _ones_like(x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


def _decompose_like(number: int, rw: Rewriter, x: SSAValue) -> Outcome:
    require(values.is_number(x.type), "its elements are not numbers")
    return rw.BroadcastTo(rw.constant(number, x.type), rw.Shape(x, out_type=i64))


define("ZerosLike", infer=_infer_zeros_like, compute=_zeros_like, decompose=partial(_decompose_like, 0))
define("OnesLike", compute=_ones_like, decompose=partial(_decompose_like, 1))


def _empty(shape: Array, *, result_dtype: NumpyType) -> Array:
    return np.broadcast_to(zeros((), result_dtype), ints(shape))


@pattern
def empty_as_zeros(op: tf.EmptyOp, rw: Rewriter) -> Outcome:
    shape = types.static_shape(rw.type)
    if shape is not None and tf.constant_value(op.shape) is not None and values.is_number(rw.type):
        require(not rw.buffers.may_be_overwritten(op.output), "an in-place op may write into it")
        return values.filled(0, shape, rw.type)


def _decompose_empty(rw: Rewriter, shape: SSAValue, *, init: bool, op: tf.EmptyOp) -> Outcome:
    require(init and values.is_number(rw.type), "its elements are not zeros")
    require(not rw.buffers.may_be_overwritten(op.output), "an in-place op may write into it")
    return rw.BroadcastTo(rw.constant(0, rw.type), shape)


def _lower_empty(hlo: Hlo, shape: Tensor, *, result_shapes: list[Shape], result_dtype: NumpyType) -> Tensor:
    return hlo.full(static_sizes(result_shapes[0], shape), 0, result_dtype)


define(
    "Empty",
    infer="{*s} -> *s",
    compute=_empty,
    effects=DISTINCT,
    folds=[empty_as_zeros],
    decompose=_decompose_empty,
    lower=_lower_empty,
)


def _infer_range(first: Fact, last: Fact, step: Fact) -> Inferred:
    start, limit, delta = ((facts.known_items(fact) or (None,))[0] for fact in (first, last, step))
    if start is None or limit is None or not delta or (limit - start) * delta < 0:
        return (None,)
    if isinstance(start, int) and isinstance(limit, int) and isinstance(delta, int):
        return (dims.ceil_divide(limit - start, delta),)
    # How a float32 quotient rounds decides the length, unless every number is whole and small.
    is_exact = all(float(number).is_integer() and abs(number) < 2**11 for number in (start, limit, delta))
    return (dims.ceil_divide(int(limit - start), int(delta)) if is_exact else None,)


def range_length(start: Array, limit: Array, delta: Array) -> int:
    first, last, step = scalar(start), scalar(limit), scalar(delta)
    require(step != 0 and (last - first) * step >= 0, f"cannot go from {first} to {last} in steps of {step}")
    return -((first - last) // step) if is_integer(start) else math.ceil(scalar(abs((limit - start) / delta)))


def _range(start: Array, limit: Array, delta: Array) -> Array:
    return start + indices_below(range_length(start, limit, delta)).astype(start.dtype) * delta


def _lower_range(
    hlo: Hlo, start: Tensor, limit: Tensor, delta: Tensor, *, result_shapes: list[Shape]
) -> Tensor:
    count = dims.size_at(result_shapes[0], 0)
    count = range_length(start.array, limit.array, delta.array) if count is None else count
    return start + hlo.iota([count], 0, start.dtype) * delta


define(
    "Range",
    infer=_infer_range,
    compute=_range,
    computes_sizes=True,
    cost=range_length,
    lower=_lower_range,
    lower_bounded=bounded.range_,
)


def _lin_space(start: Array, stop: Array, count: Array) -> Array:
    require(start.ndim == stop.ndim == count.ndim == 0, "the bounds and the count must be scalars")
    require(count > 0, "the number of values must be positive")
    return np.linspace(float(scalar(start)), float(scalar(stop)), int(count))


def _lower_lin_space(hlo: Hlo, start: Tensor, stop: Tensor, count: Tensor) -> Tensor:
    steps = hlo.iota(count.ints, 0, hlo.widened(start).dtype)
    first, last = hlo.widened(start), hlo.widened(stop)
    return hlo.concatenate(
        [
            first + steps[:-1] * ((last - first) / max(count.scalar - 1, 1)),
            (last if count.scalar > 1 else first)[None],
        ]
    )


define("LinSpace", infer="_ _ {n} -> [n]", compute=_lin_space, lower=_lower_lin_space)


def _verify_one_hot(indices: SSAValue, depth: SSAValue, on: SSAValue, off: SSAValue, *, axis: int) -> None:
    if (rank := values.rank(indices)) is not None:
        require(-1 <= axis <= rank, f"expected axis ({axis}) to be -1 or between [0, {rank}]")
    require(axis >= -1, f"expected axis ({axis}) to be -1 or between [0, rank(indices()))")
    for name, value in ("depth", depth), ("on_value", on), ("off_value", off):
        require(values.may_have_rank(value, 0), f"requires {name} to be a scalar")
    count = values.one_int(depth) or 0
    require(count >= 0, f"depth must be non-negative, got: {count}")


def _infer_one_hot(indices: Fact, depth: Fact, on: Fact, off: Fact, *, axis: int) -> Inferred:
    return dims.inserted(indices.shape, axis, depth.as_size)


def _one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int) -> Array:
    require(scalar(depth) >= 0, "the depth must not be negative")
    result = np.full((*indices.shape, scalar(depth)), off.reshape(()))
    hits = (indices >= 0) & (indices.astype(np.int64) < depth)
    result[hits, indices[hits]] = on.reshape(())
    return np.moveaxis(result, -1, axis)


def _lower_one_hot(hlo: Hlo, indices: Tensor, depth: Tensor, on: Tensor, off: Tensor, *, axis: int) -> Tensor:
    wide = hlo.expand_dims(indices if indices.dtype.itemsize >= 4 else indices.astype(np.int32), axis)
    places = hlo.iota(static_sizes(dims.inserted(indices.shape, axis, depth.scalar)), axis, wide.dtype)
    return hlo.select(wide == places, on, off)


define(
    "OneHot",
    verify=_verify_one_hot,
    infer=_infer_one_hot,
    compute=_one_hot,
    moves=slice(2, None),
    lower=_lower_one_hot,
)
