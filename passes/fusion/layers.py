"""Finds a layer with constant weights, and builds it again with each channel scaled and shifted."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Attribute, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import Array, np
from tfdialect.ir.dims import require
from tfdialect.ops.windows import channel_axis
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Rewriter

_Weighted = (
    tf.Conv2DOp, tf.Conv3DOp, tf.DepthwiseConv2dNativeOp, tf.Conv2DBackpropInputOp,
    tf.MatMulOp, tf.BatchMatMulV2Op,
)  # fmt: skip


def floats(value: SSAValue) -> Array | None:
    """The elements of a constant, in double precision so that a product is rounded only once."""
    constant = values.numbers(value)
    if constant is None or not values.is_float(value.type):
        return None
    return arrays.to_array(constant).astype(np.float64)


def finite_constant(rw: Rewriter, array: Array, like: Attribute) -> SSAValue:
    with np.errstate(all="ignore"):
        rounded = array.astype(arrays.numpy_type(like))
    require(np.isfinite(rounded).all(), "the new weights would not be finite")
    return rw.constant(arrays.from_array(rounded, types.element_type(like)))


def with_constant(op: tf.TFOp) -> tuple[SSAValue, SSAValue] | None:
    """The other operand of a binary op, and its constant one."""
    x, y = op.operands
    if values.numbers(y) is not None:
        return x, y
    commutes = isinstance(op, tf.AddOp | tf.AddV2Op | tf.MulOp)
    return (y, x) if commutes and values.numbers(x) is not None else None


@dataclass
class Layer:
    """A convolution or a matrix product, and any BatchToSpaceND of a dilation and bias that follow it."""

    op: tf.TFOp
    weights: SSAValue
    depth_axes: tuple[int, ...]
    """Those of the weights that make up the channels of the result."""
    rank: int
    channel: int
    interleaving: tf.BatchToSpaceNDOp | None = None
    bias: Array | None = None

    @property
    def depth(self) -> int:
        shape = values.static_shape(self.weights) or ()
        return int(np.prod([shape[at] for at in self.depth_axes]))

    def per_channel(self, value: SSAValue, data_format: str | None = None) -> Array:
        """A constant that varies by channel only: a vector in `data_format`, or else as it broadcasts."""
        found = floats(value)
        require(found is not None and found.size in (1, self.depth), "it is no constant for each channel")
        assert found is not None
        if data_format is not None:
            fits = found.shape == (self.depth,) and channel_axis(data_format, self.rank) == self.channel
        else:
            shape = (1,) * (self.rank - found.ndim) + found.shape
            fits = len(shape) == self.rank and shape[self.channel] == found.size
        require(fits, "the constant does not go along the channels")
        return np.broadcast_to(found.ravel(), self.depth)

    def addend(self, op: tf.TFOp, constant: SSAValue) -> Array:
        """What a BiasAdd, a sum or a difference adds to each channel."""
        found = self.per_channel(constant, op.data_format if isinstance(op, tf.BiasAddOp) else None)
        return -found if isinstance(op, tf.SubOp) else found

    def scaled(self, rw: Rewriter, scale: Array | None) -> SSAValue:
        """The result without the bias."""
        last = (self.interleaving or self.op).results[0]
        if scale is None:
            return last
        weights = floats(self.weights)
        assert weights is not None
        shape = [size if at in self.depth_axes else 1 for at, size in enumerate(weights.shape)]
        operands = list(self.op.operands)
        operands[1] = finite_constant(rw, weights * scale.reshape(shape), self.weights.type)
        result = _again(rw, self.op, operands)
        return (
            result
            if self.interleaving is None
            else _again(rw, self.interleaving, [result, *self.interleaving.operands[1:]])
        )


def _again(rw: Rewriter, op: tf.TFOp, operands: list[SSAValue]) -> SSAValue:
    declared = () if op.declaration is None else op.declaration.properties
    defaults = {name: found for name in declared if (found := op.attribute_or_default(name)) is not None}
    return rw.add(tf.create(op.kind, operands, op.result_types, defaults | attrs.all_of(op))).results[0]


def _weighted(op: tf.TFOp) -> Layer | None:
    weights = op.operands[1]
    rank = values.rank(weights)
    if values.numbers(weights) is None or not values.is_float(weights.type) or rank is None or rank < 2:
        return None
    if isinstance(op, tf.MatMulOp):
        return Layer(op, weights, (0 if op.transpose_b else 1,), 2, 1)
    if isinstance(op, tf.BatchMatMulV2Op):
        whole = values.rank(op.output)
        return None if whole is None else Layer(op, weights, (rank - 1 - op.adj_y,), whole, whole - 1)
    axes = (
        (2, 3)
        if isinstance(op, tf.DepthwiseConv2dNativeOp)
        else (2,)
        if isinstance(op, tf.Conv2DBackpropInputOp)
        else (rank - 1,)
    )
    return Layer(op, weights, axes, rank, channel_axis(attrs.get_str(op, "data_format") or "", rank))


def find_layer(rw: Rewriter, value: SSAValue) -> Layer | None:
    """The one that gives `value`, if nothing else needs any of its results."""
    added = None
    addition = (
        rw.producer(value, (tf.BiasAddOp, tf.AddOp, tf.AddV2Op, tf.SubOp)) if value.has_one_use() else None
    )
    if addition is not None and (pair := with_constant(addition)):
        value, added = pair
    if value.has_one_use() and (interleaving := rw.producer(value, tf.BatchToSpaceNDOp)):
        value = interleaving.input
    else:
        interleaving = None
    op = rw.producer(value, _Weighted) if value.has_one_use() else None
    if op is None or (layer := _weighted(op)) is None:
        return None
    if interleaving is not None:
        blocked = values.static_shape(interleaving.block_shape)
        require(blocked and blocked[0] < layer.channel, "the channels are interleaved too")
        layer.interleaving = interleaving
    if addition is not None and added is not None:
        layer.bias = layer.addend(addition, added)
    return layer
