"""Ops that give the same elements another shape, or repeat them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..ir.traversal import users
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import axis_of, ints, zeros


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
    if 0 in sizes and sizes.count(-1) == 1:  # TensorFlow infers the size from the sizes that are not zero.
        sizes[sizes.index(-1)] = math.prod(filter(None, x.shape)) // -math.prod(filter(None, sizes))
    return x.reshape(sizes)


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


define(
    "Reshape",
    infer=_infer_reshape,
    compute=_reshape,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[reshape_to_same_shape],
    patterns=[redundant_reshape, reshape_to_self_shape],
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
)


def _infer_squeeze(x: Fact, *, squeeze_dims: list[int]) -> Inferred:
    if (shape := x.shape) is None or not squeeze_dims:
        return None if shape is None or None in shape else tuple(size for size in shape if size != 1)
    axes = {dims.axis(index, len(shape)) for index in squeeze_dims}
    if any(shape[index] not in (1, None) for index in axes):
        raise Contradiction(f"cannot squeeze dimensions {squeeze_dims} of shape {dims.text(shape)}")
    return tuple(size for index, size in enumerate(shape) if index not in axes)


def _squeeze(x: Array, *, squeeze_dims: list[int]) -> Array:
    return x.squeeze(tuple({axis_of(axis, x.ndim) for axis in squeeze_dims}) or None)


define("Squeeze", infer=_infer_squeeze, compute=_squeeze, moves=slice(1), views=True, computes_sizes=True)


def _infer_broadcast_to(x: Fact, shape: Fact) -> Inferred:
    source, wanted = x.shape, shape.as_shape
    if source is None or wanted is None or len(source) > len(wanted):
        return wanted
    required = (None,) * (len(wanted) - len(source)) + tuple(None if size == 1 else size for size in source)
    return dims.merge(wanted, required)


def _broadcast_to(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, ints(shape))


@pattern
def broadcast_of_splat(op: tf.BroadcastToOp, rw: Rewriter) -> Outcome:
    return values.spread(op.input, types.static_shape(rw.type))


define(
    "BroadcastTo",
    infer=_infer_broadcast_to,
    compute=_broadcast_to,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[reshape_to_same_shape, broadcast_of_splat],
)


def _infer_tile(x: Fact, multiples: Fact) -> Inferred:
    if (counts := multiples.as_shape) is None:
        return dims.same_rank(x.shape)
    return tuple(map(dims.product, zip(dims.with_rank(x.shape, len(counts)), counts, strict=True)))


def _tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    shape = [size * count for size, count in zip(x.shape, ints(multiples), strict=True)]
    require((multiples >= 0).all(), "the multiples must not be negative")
    return zeros(shape, x.dtype) if 0 in shape else np.tile(x, ints(multiples))


@pattern
def tile_once(op: tf.TileOp, rw: Rewriter) -> Outcome:
    if values.is_all(op.multiples, 1):
        return rw.forward(op.input)


def _broadcast_shape(operands: Sequence[SSAValue]) -> Shape:
    result: Shape = ()
    for shape in map(values.static_shape, operands):
        result = None if result is None or shape is None else types.broadcast_dims(result, shape)
    return result


@pattern
def tile_into_broadcast(op: tf.TileOp, rw: Rewriter) -> Outcome:
    """An elementwise op repeats a dimension of size 1 by itself."""
    shape = values.static_shape(op.output)
    if tf.constant_value(op.multiples) is None or shape is None or rw.reads_variable(op):
        return None
    for user in users(op.output) if _broadcast_shape([op.input, op.output]) == shape else ():
        if isinstance(user, tf.TFOp) and (user.is_declared("broadcasts") or isinstance(user, tf.SelectV2Op)):
            operands = list(user.operands)
            operands[operands.index(op.output)] = op.input
            whole, shapes = _broadcast_shape(operands), (values.shape(each) or () for each in operands)
            if (
                whole is not None
                and whole == _broadcast_shape(user.operands)
                and dims.kernel_can_broadcast(*shapes)
            ):
                user.operands = operands
                rw.modified(user)
                rw.modified()


define(
    "Tile",
    infer=_infer_tile,
    compute=_tile,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[tile_once],
    patterns=[tile_into_broadcast],
    layout=Layout(per_dimension=("multiples",)),
)
