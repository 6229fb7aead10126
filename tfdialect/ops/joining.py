"""Ops that join tensors along an axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .subscripts import constant_subscripts
from .support import axis_of

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def movable_unary(op: object) -> tf.NegOp | tf.Log1pOp | None:
    """`op`, if it is one of those that upstream moves across a concatenation or an Unpack."""
    return op if isinstance(op, tf.NegOp | tf.Log1pOp) else None


def _verify_parts(parts: Sequence[SSAValue], *, along_an_axis: bool) -> int | None:
    """Gives their rank. With `along_an_axis`, they may differ in one dimension."""
    common: list[Size] | None = None
    free = None
    for part in parts:
        if (shape := values.shape(part)) is None:
            continue
        common = list(shape) if common is None else common
        expected = f"rank: {len(common)}" if len(shape) != len(common) else None
        for axis, size in enumerate(() if expected else shape):
            if common[axis] is None:
                common[axis] = size
            elif size not in (None, common[axis]):
                free = axis if along_an_axis and free is None else free
                expected = expected or (
                    None if axis == free else f"dimension at index {axis}: {common[axis]}"
                )
        if expected:
            raise Contradiction(
                f"operand type '{part.type}' is not compatible with preceding operands; expected {expected}"
            )
    return None if common is None else len(common)


def _verify_concat_v2(*inputs: SSAValue) -> None:
    message = "requires axis to be of scalar type (or vector type for older versions)"
    require(values.may_have_rank(inputs[-1], 0, 1), message)
    _verify_parts(inputs[:-1], along_an_axis=True)


def _infer_concat_v2(*inputs: Fact) -> Inferred:
    *parts, axis = inputs
    ranked = [part.shape for part in parts if part.shape is not None]
    if not ranked or () in ranked:  # Old graphs concatenate scalars.
        return None
    if (index := axis.scalar) is None:
        return dims.same_rank(ranked[0])
    others = dims.merge_all(dims.replaced(shape, index, None) for shape in ranked) or ()
    return dims.replaced(others, index, dims.total(part.size(index) for part in parts))


def _concat_v2(*inputs: Array) -> Array:
    return np.concatenate(inputs[:-1], axis_of(inputs[-1], inputs[0].ndim))


@pattern
def unary_out_of_concat(op: tf.ConcatV2Op, rw: Rewriter) -> Outcome:
    if op.values and (first := movable_unary(op.values[0].owner)):
        inputs = [unary.x for part in op.values if (unary := rw.producer(part, type(first)))]
        if len(inputs) == len(op.values):
            return rw.build(first.kind, rw.ConcatV2(inputs, op.axis, result_type=rw.type))


_NEUTRAL = {"AddV2": None, "Sub": 0, "Mul": 1, "RealDiv": 1}
"""The binary ops that move across a concatenation, and the right operand that stands in for a missing one."""


@pattern
def binary_out_of_concat(op: tf.ConcatV2Op, rw: Rewriter) -> Outcome:
    """concat(x * a, y * b) is concat(x, y) * [a, b], for columns x and y and scalars a and b."""
    parts, last = op.values, values.one_int(op.axis)
    first = rw.producer(parts[0], tf.TFOp) if parts else None
    if not first or first.kind not in _NEUTRAL or last is None or last < 0 or values.rank(op.output) is None:
        return None
    binaries = [rw.producer(part, type(first)) for part in parts]
    side = int(values.rank(first.operands[1]) == 0)  # Where the scalars are.
    columns = [each.operands[1 - side] if each else part for each, part in zip(binaries, parts, strict=True)]
    scalars = [each.operands[side] for each in binaries if each]
    require(all(values.rank(each) == 0 for each in scalars), "an operand is not a scalar")
    require(all((values.shape(each) or ())[last:] == (1,) for each in columns), "a part is not a column")
    if missing := len(parts) - len(scalars):
        neutral = _NEUTRAL[first.kind]
        if 2 * missing >= len(parts) or neutral is None or not values.is_float(rw.type):
            return None
        require(side == 1 or isinstance(first, tf.MulOp), "no left operand is neutral")
        filler = rw.constant(neutral, rw.type)
        scalars = [each.operands[side] if each else filler for each in binaries]
    joins = [
        lambda: rw.Pack(scalars, axis=0),
        lambda: rw.ConcatV2(columns, values.scalar(last, op.axis.type), result_type=rw.type),
    ]
    return rw.build(first.kind, *(join() for join in (joins[::-1] if side else joins)))


def _lower_concat_v2(hlo: Hlo, *inputs: Tensor) -> Tensor:
    return hlo.concatenate(inputs[:-1], inputs[-1].scalar)


define(
    "ConcatV2",
    verify=_verify_concat_v2,
    infer=_infer_concat_v2,
    compute=_concat_v2,
    moves=slice(-1),
    computes_sizes=True,
    patterns=[unary_out_of_concat, binary_out_of_concat],
    lower=_lower_concat_v2,
    layout=Layout(data=slice(-1), axes="axis"),
    lower_bounded=bounded.concat,
)


def _verify_concat(axis: SSAValue, *parts: SSAValue) -> None:
    _verify_concat_v2(*parts, axis)


def _infer_concat(axis: Fact, *parts: Fact) -> Inferred:
    return _infer_concat_v2(*parts, axis)


def _concat(axis: Array, *parts: Array) -> Array:
    return _concat_v2(*parts, axis)


@pattern
def concat_to_v2(op: tf.ConcatOp, rw: Rewriter) -> Outcome:
    return rw.become("ConcatV2", [*op.values, op.concat_dim])


def _lower_concat(hlo: Hlo, axis: Tensor, *parts: Tensor) -> Tensor:
    return hlo.concatenate(parts, axis.scalar)


define(
    "Concat",
    verify=_verify_concat,
    infer=_infer_concat,
    compute=_concat,
    moves=slice(1, None),
    computes_sizes=True,
    patterns=[concat_to_v2],
    lower=_lower_concat,
    lower_bounded=bounded.concat,
)


def _verify_pack(*parts: SSAValue, axis: int) -> None:
    if (rank := _verify_parts(parts, along_an_axis=False)) is not None:
        message = f"attribute 'axis' should be within range [{-rank - 1}, {rank + 1}); actual value: {axis}"
        require(-rank - 1 <= axis <= rank, message)


def _infer_pack(*parts: Fact, axis: int) -> Inferred:
    return dims.inserted(dims.merge_all(part.shape for part in parts), axis, len(parts))


def _pack(*parts: Array, axis: int) -> Array:
    return np.stack(parts, axis)


@pattern
def pack_of_own_shape(op: tf.PackOp, rw: Rewriter) -> Outcome:
    """[shape(x)[0], 28, 28], where x is ?x28x28."""
    first = rw.producer(op.values[0], tf.StridedSliceOp) if op.values else None
    source = first and rw.producer(first.input, tf.ShapeOp)
    if not first or not source or not (shape := values.shape(source.input)) or None in shape[1:]:
        return None
    if constant_subscripts(first) == [0] and tuple(map(values.one_int, op.values[1:])) == shape[1:]:
        return rw.forward(source.output)


@pattern
def pack_to_reshape(op: tf.PackOp, rw: Rewriter) -> Outcome:
    shape = types.static_shape(rw.type)
    if (
        len(op.values) == 1
        and values.static_shape(op.values[0]) is not None
        and shape
        and values.fit(shape, i32)
    ):
        return rw.Reshape(op.values[0], shape)


def _joined(rw: Rewriter, parts: Sequence[SSAValue], axis: SSAValue) -> SSAValue:
    """TensorFlow does not load a ConcatV2 of one part."""
    return rw.ConcatV2(parts, axis) if len(parts) > 1 else parts[0]


def _decompose_pack(rw: Rewriter, *parts: SSAValue, axis: int) -> Outcome:
    at = rw.constant(axis, i64)
    return _joined(rw, [rw.ExpandDims(part, at) for part in parts], at)


def _lower_pack(hlo: Hlo, *parts: Tensor, axis: int) -> Tensor:
    return hlo.stack(parts, axis)


define(
    "Pack",
    verify=_verify_pack,
    infer=_infer_pack,
    compute=_pack,
    moves=slice(None),
    views=True,
    computes_sizes=True,
    folds=[pack_of_own_shape],
    patterns=[pack_to_reshape],
    decompose=_decompose_pack,
    lower=_lower_pack,
)


def _parallel_concat(*rows: Array) -> Array:
    require(all(row.shape[:1] == (1,) for row in rows), "each part must have one row")
    return np.concatenate(rows)


def _decompose_parallel_concat(rw: Rewriter, *rows: SSAValue) -> Outcome:
    return _joined(rw, rows, rw.constant(0))


define(
    "ParallelConcat",
    infer="-> *@shape",
    compute=_parallel_concat,
    moves=slice(None),
    decompose=_decompose_parallel_concat,
)
define("_ParallelConcatStart", infer="-> *@shape")
