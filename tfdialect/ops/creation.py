"""Ops that make a tensor from a few numbers."""

from __future__ import annotations

import math

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import DISTINCT
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..ir import dims, facts, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.limits import MAX_EXPANDED_SPLAT_BYTES
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import indices_below, ints, is_integer, scalar, zeros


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


define(
    "Fill",
    verify=_verify_fill,
    infer="{*s} -> *s",
    compute=_fill,
    moves=slice(1, 2),
    computes_sizes=True,
    folds=[fill_with_constant],
)


def _infer_zeros_like(x: Fact) -> Inferred:
    return x.without_items()


def _zeros_like(x: Array) -> Array:
    return np.broadcast_to(zeros((), x.dtype), x.shape)


def _ones_like(x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


define("ZerosLike", infer=_infer_zeros_like, compute=_zeros_like)
define("OnesLike", compute=_ones_like)


def _empty(shape: Array, *, result_dtype: NumpyType) -> Array:
    return np.broadcast_to(zeros((), result_dtype), ints(shape))


@pattern
def empty_as_zeros(op: tf.EmptyOp, rw: Rewriter) -> Outcome:
    shape = types.static_shape(rw.type)
    if shape is not None and tf.constant_value(op.shape) is not None and values.is_number(rw.type):
        require(not rw.buffers.may_be_overwritten(op.output), "an in-place op may write into it")
        return values.filled(0, shape, rw.type)


define("Empty", infer="{*s} -> *s", compute=_empty, effects=DISTINCT, folds=[empty_as_zeros])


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


define("Range", infer=_infer_range, compute=_range, computes_sizes=True, cost=range_length)


def _lin_space(start: Array, stop: Array, count: Array) -> Array:
    require(start.ndim == stop.ndim == count.ndim == 0, "the bounds and the count must be scalars")
    require(count > 0, "the number of values must be positive")
    return np.linspace(float(scalar(start)), float(scalar(stop)), int(count))


define("LinSpace", infer="_ _ {n} -> [n]", compute=_lin_space)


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


define("OneHot", verify=_verify_one_hot, infer=_infer_one_hot, compute=_one_hot, moves=slice(2, None))
