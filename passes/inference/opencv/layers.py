"""Matrix products and reductions, in the forms that OpenCV reads rightly."""

from __future__ import annotations

from math import prod
from typing import Any

from tfdialect.dialects import tf
from tfdialect.ir import arrays, dims, types
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from .layouts import as_rows, reshaped, sizes_of

_Reduction = tf.MeanOp | tf.SumOp | tf.MaxOp | tf.MinOp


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


def _axes(op: _Reduction) -> list[int] | None:
    axes, rank = values.ints(op.reduction_indices), values.rank(op.input)
    return None if axes is None or rank is None else sorted({axis % max(rank, 1) for axis in axes})


def is_global_pool(op: _Reduction) -> bool:
    """The one reduction that OpenCV reads rightly."""
    return isinstance(op, tf.MeanOp | tf.SumOp) and values.rank(op.input) == 4 and _axes(op) == [1, 2]


@pattern
def reduction_as_pool(op: _Reduction, rw: Rewriter) -> Outcome:
    if (axes := _axes(op)) is None or is_global_pool(op):
        return None
    sizes, x = sizes_of(op.input), op.input
    if not axes or not sizes:
        return x
    if axes != list(range(axes[0], axes[-1] + 1)):
        last_reduced = rw.build(op.kind, x, axes[-1:], keep_dims=True)
        return reshaped(rw, rw.build(op.kind, last_reduced, axes[:-1], keep_dims=True), sizes_of(op.output))
    if isinstance(op, tf.MinOp):
        return rw.Neg(rw.Max(rw.Neg(x), axes, keep_dims=op.keep_dims))
    count, inner = prod(sizes[axes[0] : axes[-1] + 1]), prod(sizes[axes[-1] + 1 :])
    require(count > 0, "its batch size is open")
    window: dict[str, Any] = {"ksize": [1, count, 1, 1], "strides": [1] * 4, "padding": "VALID"}
    kind = "MaxPool" if isinstance(op, tf.MaxOp) else "AvgPool"
    pooled = rw.build(kind, rw.Reshape(as_rows(rw, x, count * inner), [-1, count, 1, inner]), **window)
    return reshaped(rw, rw.Mul(pooled, count) if isinstance(op, tf.SumOp) else pooled, sizes_of(op.output))


@pattern
def search_of_lines(op: tf.ArgMaxOp | tf.ArgMinOp, rw: Rewriter) -> Outcome:
    """OpenCV misplaces the axis in an image, and may leave a result of rank 1 unwritten."""
    if values.rank(op.input) in (1, 2, 4) and (axis := values.one_int(op.dimension)) is not None:
        count, *inner = sizes_of(op.input)[axis:]
        require(count > 0, "its batch size is open")
        found = tf.create(
            op.kind,
            [lines := reshaped(rw, op.input, [-1, count, prod(inner)]), rw.constant(values.scalar(1))],
            [
                types.tensor_type(
                    [dims.size_at(values.shape(lines), 0), prod(inner)], types.element_type(rw.type)
                )
            ],
        )
        return reshaped(rw, rw.add(found).results[0], sizes_of(op.output))


PATTERNS = (
    search_of_lines,
    plain_weights,
    batch_product_of_rows,
    softmax_of_rows,
    reduction_as_pool,
)
