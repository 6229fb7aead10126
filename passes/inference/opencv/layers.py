"""Convolutions, matrix products and reductions, in the forms that OpenCV reads rightly."""

from __future__ import annotations

from math import prod
from typing import Any

from tfdialect.dialects import tf
from tfdialect.ir import arrays, types
from tfdialect.ir.arrays import np
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from .layouts import as_rows, is_image, reshaped, sizes_of


@pattern
def dilation_in_filter(op: tf.Conv2DOp | tf.DepthwiseConv2dNativeOp, rw: Rewriter) -> Outcome:
    """OpenCV ignores `dilations`."""
    if (
        max(op.dilations) > 1
        and op.data_format == "NHWC"
        and (found := values.numbers(op.filter)) is not None
    ):
        weights, (rows, columns) = arrays.to_array(found), op.dilations[1:3]
        height, width, *depths = weights.shape
        spread = np.zeros([(height - 1) * rows + 1, (width - 1) * columns + 1, *depths], weights.dtype)
        spread[::rows, ::columns] = weights
        filters = rw.constant(arrays.from_array(spread, types.element_type(op.filter.type)))
        return rw.become(op.kind, [op.input, filters], dilations=[1] * 4)


@pattern
def plain_weights(op: tf.MatMulOp, rw: Rewriter) -> Outcome:
    if op.transpose_a and values.numbers(op.a) is None:
        return rw.MatMul(rw.Transpose(op.a, [1, 0]), op.b, transpose_b=op.transpose_b)
    if op.transpose_b and (found := values.numbers(op.b)) is not None:
        return rw.MatMul(
            op.a, rw.constant(arrays.from_array(arrays.to_array(found).T, types.element_type(rw.type)))
        )
    if values.numbers(op.a) is not None and values.numbers(op.b) is None:
        product = rw.MatMul(op.b, op.a, transpose_a=not op.transpose_b, transpose_b=not op.transpose_a)
        return rw.Transpose(product, [1, 0])


@pattern
def batch_product_of_rows(op: tf.BatchMatMulV2Op, rw: Rewriter) -> Outcome:
    if values.rank(op.y) == 2 and not op.adj_x:
        rows = as_rows(rw, op.x, sizes_of(op.x)[-1])
        return rw.Reshape(rw.MatMul(rows, op.y, transpose_b=op.adj_y), sizes_of(op.output))


@pattern
def softmax_of_rows(op: tf.SoftmaxOp, rw: Rewriter) -> Outcome:
    if values.rank(op.logits) == 4:
        sizes = sizes_of(op.logits)
        return rw.Reshape(rw.Softmax(rw.Reshape(op.logits, [-1, sizes[-1]])), sizes)


@pattern
def reduction_as_pool(op: tf.MeanOp | tf.SumOp | tf.MaxOp | tf.MinOp, rw: Rewriter) -> Outcome:
    sizes, x = sizes_of(op.input), op.input
    axes = sorted({axis % len(sizes) for axis in values.ints(op.reduction_indices) or ()})
    require(
        axes and axes == list(range(axes[0], axes[-1] + 1)), "its axes are not known, or not side by side"
    )
    if is_image(x) and isinstance(op, tf.MeanOp | tf.SumOp) and axes == [1, 2]:
        return None
    if isinstance(op, tf.MinOp):
        return rw.Neg(rw.Max(rw.Neg(x), axes, keep_dims=op.keep_dims))
    count, inner = prod(sizes[axes[0] : axes[-1] + 1]), prod(sizes[axes[-1] + 1 :])
    require(count > 0, "its batch size is open")
    window: dict[str, Any] = {"ksize": [1, count, 1, 1], "strides": [1] * 4, "padding": "VALID"}
    kind = "MaxPool" if isinstance(op, tf.MaxOp) else "AvgPool"
    pooled = rw.build(kind, rw.Reshape(as_rows(rw, x, count * inner), [-1, count, 1, inner]), **window)
    return reshaped(rw, rw.Mul(pooled, count) if isinstance(op, tf.SumOp) else pooled, sizes_of(op.output))


PATTERNS = (
    dilation_in_filter,
    plain_weights,
    batch_product_of_rows,
    softmax_of_rows,
    reduction_as_pool,
)
