"""Elementwise ops, in the forms that OpenCV reads rightly."""

from __future__ import annotations

from math import prod
from typing import cast

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import np
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from .layouts import as_planes, as_rows, is_image, marked_as_image, reshaped, sizes_of

_LARGEST_FLOAT = 3.4028234e38
_EPSILON = 2**-10


def _negated(rw: Rewriter, constant: SSAValue) -> SSAValue:
    numbers = values.distinct_numbers(constant)
    assert numbers is not None
    return rw.constant(values.like(constant, -numbers))


@pattern
def difference_as_sum(op: tf.SubOp, rw: Rewriter) -> Outcome:
    if values.numbers(op.y) is not None:
        return rw.AddV2(op.x, _negated(rw, op.y))
    if values.numbers(op.x) is not None:
        return rw.AddV2(rw.Mul(op.y, -1), op.x)


def _with_constant(op: tf.TFOp) -> tuple[SSAValue, SSAValue]:
    """The operands of an op that commutes, with the constant last."""
    x, constant = op.operands if values.numbers(op.operands[0]) is None else reversed(op.operands)
    require(values.numbers(constant) is not None and values.numbers(x) is None, "not just one is a constant")
    require(values.is_float(x.type), "it is not on floats")
    return x, constant


def _is_layer(value: SSAValue) -> bool:
    """OpenCV fuses a bias into it."""
    kinds = tf.Conv2DOp | tf.DepthwiseConv2dNativeOp | tf.Conv2DBackpropInputOp | tf.MatMulOp
    return isinstance(value.owner, kinds) and value.has_one_use()


def _shifted(rw: Rewriter, x: SSAValue, bias: SSAValue, data_format: str) -> SSAValue:
    """By a batch norm, since a bias that is not fused takes a batch of one only."""
    (count,) = sizes_of(bias)
    scale, mean, variance = (rw.constant([each] * count, x.type) for each in (1, 0, 1 - _EPSILON))
    given = {"epsilon": _EPSILON, "is_training": False, "data_format": data_format}
    return rw.add(
        tf.create("FusedBatchNorm", [x, scale, bias, mean, variance], [x.type, *[bias.type] * 4], given)
    ).results[0]


@pattern
def with_constant_by_channel(op: tf.AddV2Op | tf.BiasAddOp | tf.MulOp, rw: Rewriter) -> Outcome:
    """A constant may vary along the channels of an image, or along the columns of a matrix."""
    x, constant = _with_constant(op)
    sizes, varied = sizes_of(x), list(values.static_shape(constant) or ())
    require(prod(varied) > 1 and attrs.get_str(op, "data_format") != "NCHW", "OpenCV takes it as it is")
    require(
        values.never_broadcasts(x, constant) or isinstance(op, tf.BiasAddOp), "the constant is the larger"
    )
    while varied[0] == 1:
        del varied[0]
    width, is_product = prod(last := sizes[-len(varied) :]), isinstance(op, tf.MulOp)
    require(width > 0, "its batch size is open")
    is_plain = len(sizes) in (2, 4) and len(varied) == 1
    if is_plain and (is_product or (_is_layer(x) and isinstance(op, tf.BiasAddOp) and is_image(x))):
        return None
    numbers = np.broadcast_to(arrays.to_array(cast(tf.ConstOp, constant.owner).value).reshape(varied), last)
    vector = rw.constant(arrays.from_array(numbers.ravel(), types.element_type(x.type)))
    if is_product:
        return rw.Reshape(rw.Mul(as_rows(rw, x, width), vector), sizes)
    if is_plain and is_image(x):
        return rw.BiasAdd(x, vector) if _is_layer(x) else _shifted(rw, x, vector, "NHWC")
    if is_plain and _is_layer(x):
        return rw.Add(x, vector)  # The `data_format` of a BiasAdd would make images of its neighbours.
    planes = _shifted(rw, as_planes(rw, x, [width, 1, 1]), vector, "NCHW")
    # Unmarked, OpenCV takes all that comes before for NCHW. One pixel is the same in both layouts.
    return reshaped(rw, rw.Reshape(marked_as_image(rw, planes), [-1, width]), sizes)


@pattern
def bias_of_one_number(op: tf.BiasAddOp, rw: Rewriter) -> Outcome:
    if values.static_shape(op.bias) == (1,) and op.data_format == "NHWC" and not is_image(op.value):
        return rw.Add(op.value, op.bias)


@pattern
def spell_out_broadcast(op: tf.MulOp | tf.AddV2Op | tf.SubOp, rw: Rewriter) -> Outcome:
    """Between two tensors, OpenCV broadcasts only a factor for each channel of an image."""
    sizes, operands = sizes_of(op.z), list[SSAValue]()
    if is_image(op.z) and isinstance(op, tf.MulOp) and values.numbers(op.x) is None:
        by_channel = [sizes, [sizes[0], 1, 1, sizes[-1]]]
        require([sizes_of(op.x), sizes_of(op.y)] != by_channel, "OpenCV takes it as it is")
    for each in op.operands:
        if values.numbers(each) is not None:
            operands.append(each)
            continue
        if len(own := sizes_of(each)) < len(sizes):
            each = rw.Reshape(each, own := [1] * (len(sizes) - len(own)) + own)
        for axis, (size, wanted) in enumerate(zip(own, sizes, strict=True)):
            require(size == wanted or wanted > 0, "it broadcasts over an open batch")
            each = each if size == wanted else rw.ConcatV2([each] * wanted, axis)
        operands.append(each)
    return None if operands == list(op.operands) else rw.build(op.kind, *operands)


@pattern
def vectors_as_columns(op: tf.MulOp | tf.AddV2Op | tf.SubOp | tf.RealDivOp, rw: Rewriter) -> Outcome:
    is_computed = all(values.numbers(each) is None for each in op.operands)
    if is_computed and values.rank(op.z) == 1 and op.x.type == op.y.type:
        return rw.Reshape(rw.build(op.kind, *(rw.Reshape(each, [-1, 1]) for each in op.operands)), [-1])


@pattern
def sum_of_tensors(op: tf.AddV2Op, rw: Rewriter) -> Outcome:
    """OpenCV takes an Add after a product with a constant for that layer's bias."""
    is_scaled = any(isinstance(each.owner, tf.MulOp | tf.MatMulOp) for each in op.operands)
    if is_scaled and op.x.type == op.y.type and all(values.numbers(each) is None for each in op.operands):
        return rw.AddN([op.x, op.y])


@pattern
def negation_as_product(op: tf.NegOp, rw: Rewriter) -> Outcome:
    return rw.Mul(op.x, -1)


@pattern
def inverse_root(op: tf.RsqrtOp, rw: Rewriter) -> Outcome:
    return rw.Reciprocal(rw.Sqrt(op.x))


@pattern
def quotient_as_product(op: tf.RealDivOp, rw: Rewriter) -> Outcome:
    if (numbers := values.distinct_numbers(op.y)) is not None and numbers.all():
        return rw.Mul(op.x, rw.constant(values.like(op.y, 1 / numbers)))
    if numbers is None and (values.numbers(op.x) is not None or sizes_of(op.x) != sizes_of(op.y)):
        return rw.Mul(op.x, rw.Reciprocal(op.y))


@pattern
def simple_power(op: tf.PowOp, rw: Rewriter) -> Outcome:
    exponent = values.distinct_numbers(op.y) if values.shape(op.y) == () else None
    if exponent is not None and (kind := {0.5: "Sqrt", 2: "Square"}.get(exponent.item())):
        return rw.build(kind, op.x)


@pattern
def bound_as_clip_or_relu(op: tf.MaximumOp | tf.MinimumOp, rw: Rewriter) -> Outcome:
    x, other = (op.x, op.y) if values.numbers(op.x) is None else (op.y, op.x)
    is_floor = isinstance(op, tf.MaximumOp)
    if values.numbers(other) is not None and values.shape(other) == ():
        return rw.ClipByValue(x, *((other, _LARGEST_FLOAT) if is_floor else (-_LARGEST_FLOAT, other)))
    return rw.AddV2(x, rw.Relu(rw.Sub(other, x))) if is_floor else rw.Sub(x, rw.Relu(rw.Sub(x, other)))


PATTERNS = (
    difference_as_sum,
    with_constant_by_channel,
    bias_of_one_number,
    spell_out_broadcast,
    vectors_as_columns,
    sum_of_tensors,
    negation_as_product,
    inverse_root,
    quotient_as_product,
    simple_power,
    bound_as_clip_or_relu,
)
