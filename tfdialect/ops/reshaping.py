"""Ops that give the same elements another shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .shapes import static_sizes
from .support import axis_of, ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _with_inferred_size(source: Sequence[int], sizes: list[int]) -> list[int]:
    """`sizes` without its -1. Beside a 0, TensorFlow infers that from the sizes that are not zero."""
    count, known = math.prod(filter(None, source) if 0 in sizes else source), -math.prod(filter(None, sizes))
    require(
        count % known == 0, f"requires 'tensor' number of elements be a multiple of {known}, but got {count}"
    )
    return [count // known if size == -1 else size for size in sizes]


def _asked_shape(x: SSAValue, shape: SSAValue) -> Shape:
    require_in_mlir(
        values.may_have_rank(shape, 1), f"requires 'shape' to be rank 1, but got {values.rank(shape)}"
    )
    if (sizes := values.ints(shape)) is None:
        return dims.unknown(types.element_count(shape.type))
    for index, size in enumerate(sizes):
        if size < -1:
            raise Contradiction(
                f"requires 'shape' to have dimensions greater than -1, but got {size} at index {index}"
            )
        if size == -1 and sizes.index(-1) != index:
            raise Contradiction(
                "requires 'shape' to have at most one dynamic dimension, "
                f"but got multiple dynamic dimensions at indices {sizes.index(-1)} and {index}"
            )
    if -1 in sizes and (source := values.static_shape(x)) is not None:
        sizes = _with_inferred_size(source, sizes)
    return tuple(None if size == -1 else size for size in sizes)


def _verify_reshape(x: SSAValue, shape: SSAValue, *, op: tf.ReshapeOp) -> None:
    asked, stated = _asked_shape(x, shape), op.output.type
    after, before = types.element_count(stated), types.element_count(x.type)
    if None not in (after, before) and after != before:
        wanted = "requires 'output' number of elements to match 'tensor' number of elements"
        raise Contradiction(f"{wanted}, but got {after} and {before}")
    if not types.cast_compatible(stated, expected := types.with_shape(x.type, asked)):
        raise Contradiction(
            f"requires 'output' type '{stated}' to be cast compatible with expected type '{expected}'"
        )


def _infer_reshape(x: Fact, shape: Fact) -> Inferred:
    count, wanted = dims.product(x.shape), shape.as_shape
    if wanted is None or count is None:
        return wanted
    known = math.prod(size for size in wanted if size is not None)
    if (known != count) if None not in wanted else (count % known if known else count):
        raise Contradiction(f"cannot reshape {dims.text(x.shape)} to {dims.text(wanted)}")
    if known and (wanted.count(None) == 1 or count == known):
        return tuple(count // known if size is None else size for size in wanted)
    return wanted


def _reshape(x: Array, shape: Array) -> Array:
    sizes = ints(shape)
    require(shape.ndim <= 1 and min(sizes, default=0) >= -1, f"{sizes} is not a shape")
    return x.reshape(_with_inferred_size(x.shape, sizes) if sizes.count(-1) == 1 else sizes)


@pattern
def reshape_to_same_shape(op: tf.ReshapeOp | tf.BroadcastToOp, rw: Rewriter) -> Outcome:
    if values.static_shape(x := op.operands[0]) is not None:
        return rw.forward(x)


def _may_infer_from_nothing(op: tf.ReshapeOp) -> bool:
    """Beside a 0, a -1 depends on the operand's other sizes, and not on its number of elements."""
    sizes = values.ints(op.shape)
    return not types.element_count(op.tensor.type) and (sizes is None or {0, -1} <= set(sizes))


@pattern
def redundant_reshape(op: tf.ReshapeOp, rw: Rewriter) -> Outcome:
    if inner := rw.producer(op.tensor, tf.ReshapeOp):
        is_sized = types.element_count(inner.tensor.type) or types.element_count(rw.type)
        require(is_sized or not _may_infer_from_nothing(op), "the first shape matters for an empty tensor")
        return rw.Reshape(inner.tensor, op.shape)


@pattern
def reshape_to_self_shape(op: tf.ReshapeOp, rw: Rewriter) -> Outcome:
    if (source := rw.producer(op.shape, tf.ShapeOp)) and source.input is op.tensor:
        return rw.forward(op.tensor)


def _lower_to_result_shape(hlo: Hlo, x: Tensor, *deciding: Tensor, result_shapes: list[Shape]) -> Tensor:
    return x.reshape(static_sizes(result_shapes[0], *deciding))


def _lower_reshape(hlo: Hlo, x: Tensor, shape: Tensor, *, result_shapes: list[Shape]) -> Tensor:
    if not x.size and shape.constant is not None and -1 in shape.ints:
        return hlo.full(_with_inferred_size(x.shape, shape.ints), 0, x.dtype)
    return _lower_to_result_shape(hlo, x, shape, result_shapes=result_shapes)


define(
    "Reshape",
    verify=_verify_reshape,
    infer=_infer_reshape,
    compute=_reshape,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[reshape_to_same_shape],
    patterns=[redundant_reshape, reshape_to_self_shape],
    lower=_lower_reshape,
    lower_bounded=bounded.reshape,
)


def _infer_expand_dims(x: Fact, axis: Fact) -> Inferred:
    if axis.scalar is None:
        return None if x.shape is None else dims.unknown(len(x.shape) + 1)
    return dims.inserted(x.shape, axis.scalar, 1)


def _expand_dims(x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis_of(axis, x.ndim + 1))


define(
    "ExpandDims",
    infer=_infer_expand_dims,
    compute=_expand_dims,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    lower=_lower_to_result_shape,
)


def _verify_squeeze(x: SSAValue, *, squeeze_dims: list[int]) -> None:
    if (rank := values.rank(x)) is not None:
        for axis in squeeze_dims:
            require(-rank <= axis < rank, f"squeeze dimension {axis} not in [{-rank}, {rank})")


def _infer_squeeze(x: Fact, *, squeeze_dims: list[int]) -> Inferred:
    if (shape := x.shape) is None or not squeeze_dims:
        return None if shape is None or None in shape else tuple(size for size in shape if size != 1)
    axes = {dims.axis(index, len(shape)) for index in squeeze_dims}
    if any(shape[index] not in (1, None) for index in axes):
        raise Contradiction(f"cannot squeeze dimensions {squeeze_dims} of shape {dims.text(shape)}")
    return tuple(size for index, size in enumerate(shape) if index not in axes)


def _squeeze(x: Array, *, squeeze_dims: list[int]) -> Array:
    return x.squeeze(tuple({axis_of(axis, x.ndim) for axis in squeeze_dims}) or None)


define(
    "Squeeze",
    verify=_verify_squeeze,
    infer=_infer_squeeze,
    compute=_squeeze,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    lower=_lower_to_result_shape,
)
