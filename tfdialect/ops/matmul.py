"""Products of matrices."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Dims
from ..ir import dims, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .fused import apply_fused, build_fused
from .support import is_long_sum, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _product_shape(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    message = f"cannot multiply matrices of shapes {dims.text(a)} and {dims.text(b)}"
    require(min(len(a), len(b)) >= 2, message)
    rows, inner = a[-2:][:: -1 if transpose_a else 1]
    other, columns = b[-2:][:: -1 if transpose_b else 1]
    require(None in (inner, other) or inner == other, message)
    return rows, columns


def infer_mat_mul(a: Fact, b: Fact, *_: Fact, transpose_a: bool, transpose_b: bool) -> Inferred:
    return _product_shape(dims.with_rank(a.shape, 2), dims.with_rank(b.shape, 2), transpose_a, transpose_b)


def mat_mul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    require(a.ndim == b.ndim == 2, "both inputs must be matrices")
    return widened(a.T if transpose_a else a) @ widened(b.T if transpose_b else b)


def _cost(a: Array, b: Array, *_: Array, transpose_b: bool = False, adj_y: bool = False) -> int:
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return prod((*batch, *a.shape[-2:], b.shape[-2 if transpose_b or adj_y else -1]))


def _is_long(a: Array, *_: Array, transpose_a: bool = False, adj_x: bool = False) -> bool:
    return is_long_sum(a, a.shape[-2 if transpose_a or adj_x else -1])


def _fused_mat_mul(
    a: Array,
    b: Array,
    *args: Array,
    transpose_a: bool,
    transpose_b: bool,
    fused_ops: list[str],
    leakyrelu_alpha: float,
) -> Array:
    product = mat_mul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    return apply_fused(product, args, fused_ops, leakyrelu_alpha)


def _lower(hlo: Hlo, a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    return hlo.matmul(a, b, transpose_a, transpose_b)


def _decompose_sparse(
    rw: Rewriter, a: SSAValue, b: SSAValue, *, transpose_a: bool, transpose_b: bool
) -> Outcome:
    """That the matrices are sparse is only a hint."""
    a, b = (x if types.plain_element(x.type) == f32 else rw.Cast(x, DstT=f32, Truncate=False) for x in (a, b))
    return rw.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b, grad_a=False, grad_b=False)


def _decompose_fused(
    rw: Rewriter,
    a: SSAValue,
    b: SSAValue,
    *args: SSAValue,
    transpose_a: bool,
    transpose_b: bool,
    fused_ops: list[str],
    leakyrelu_alpha: float,
) -> Outcome:
    product = rw.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    return build_fused(rw, product, args, fused_ops, leakyrelu_alpha)


define("MatMul", infer=infer_mat_mul, compute=mat_mul, cost=_cost, ambiguous=_is_long, lower=_lower)
define("SparseMatMul", infer=infer_mat_mul, compute=mat_mul, cost=_cost, decompose=_decompose_sparse)
define(
    "_FusedMatMul",
    infer=infer_mat_mul,
    compute=_fused_mat_mul,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_decompose_fused,
)


@pattern
def batch_mat_mul_to_mat_mul(op: tf.BatchMatMulOp | tf.BatchMatMulV2Op, rw: Rewriter) -> Outcome:
    # An adjoint also conjugates, and MatMul takes no integers under 32 bits.
    is_plain = values.is_float(rw.type) or values.is_index(rw.type)
    is_plain = is_plain or (values.is_complex(rw.type) and not op.adj_x and not op.adj_y)
    if is_plain and values.rank(op.x) == values.rank(op.y) == 2:
        return rw.MatMul(
            op.x, op.y, transpose_a=op.adj_x, transpose_b=op.adj_y, grad_a=op.grad_x, grad_b=op.grad_y
        )


@pattern
def batch_mat_mul_to_v2(op: tf.BatchMatMulOp, rw: Rewriter) -> Outcome:
    """V2 would broadcast where V1 fails, so the shapes must be known."""
    if None not in (values.static_shape(op.x), values.static_shape(op.y)):
        return rw.BatchMatMulV2(
            op.x, op.y, adj_x=op.adj_x, adj_y=op.adj_y, grad_x=op.grad_x, grad_y=op.grad_y
        )


def _verify_batch(x: SSAValue, y: SSAValue, *, adj_x: bool, adj_y: bool, op: tf.TFOp) -> None:
    for side, value in ("lhs", x), ("rhs", y):
        require(values.rank(value) not in (0, 1), f"requires {side} operand to have rank at least two")
    a, b, stated = values.shape(x), values.shape(y), values.shape(op.results[0])
    if a is None or b is None:
        return
    shapes = f"batch dimensions for lhs shape '{x.type}' and rhs shape '{y.type}'"
    if isinstance(op, tf.BatchMatMulOp):
        shared = min(len(a), len(b)) - 2
        require(types.shapes_compatible(a[:shared], b[:shared]), f"found mismatching {shapes}")
    batch = types.broadcast_dims(a[:-2], b[:-2])
    require(batch is not None, f"found incompatible broadcast {shapes}")
    if stated is None:
        return
    expected = (*(batch or ()), a[-1 if adj_x else -2], b[-2 if adj_y else -1])
    require(
        len(stated) == len(expected),
        f"found invalid output rank, expected {len(expected)} but got {len(stated)}",
    )
    messages = ["has mismatching input batch dimension {} and output batch dimension {}"] * (len(stated) - 2)
    messages += [
        f"found invalid output dimension on {side}, expected {{}} but got {{}}" for side in ("row", "col")
    ]
    for message, wanted, found in zip(messages, expected, stated, strict=True):
        require(None in (wanted, found) or wanted == found, message.format(wanted, found))


def _infer_batch(x: Fact, y: Fact, *, adj_x: bool, adj_y: bool, op: tf.TFOp) -> Inferred:
    combine = dims.merge if isinstance(op, tf.BatchMatMulOp) else dims.broadcast
    matrix = _product_shape(x.shape or (None, None), y.shape or (None, None), adj_x, adj_y)
    return dims.concat(combine(x.shape and x.shape[:-2], y.shape and y.shape[:-2]), matrix)


def batch_mat_mul(x: Array, y: Array, *, adj_x: bool, adj_y: bool, result_dtype: NumpyType) -> Array:
    require(min(x.ndim, y.ndim) >= 2, "both inputs must have two dimensions or more")
    x, y = widened(x.astype(result_dtype, copy=False)), widened(y.astype(result_dtype, copy=False))
    return (x.mT.conj() if adj_x else x) @ (y.mT.conj() if adj_y else y)


def _lower_batch(
    hlo: Hlo, x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool, result_dtype: NumpyType
) -> Tensor:
    x, y = x.astype(result_dtype), y.astype(result_dtype)
    return hlo.matmul(hlo.conjugate(x) if adj_x else x, hlo.conjugate(y) if adj_y else y, adj_x, adj_y)


define(
    "BatchMatMul",
    verify=_verify_batch,
    infer=_infer_batch,
    compute=batch_mat_mul,
    cost=_cost,
    ambiguous=_is_long,
    patterns=[batch_mat_mul_to_mat_mul, batch_mat_mul_to_v2],
    lower=_lower_batch,
)
define(
    "BatchMatMulV2",
    verify=_verify_batch,
    infer=_infer_batch,
    compute=batch_mat_mul,
    cost=_cost,
    ambiguous=_is_long,
    patterns=[batch_mat_mul_to_mat_mul],
    lower=_lower_batch,
)
define(
    "BatchMatMulV3",
    infer=_infer_batch,
    compute=batch_mat_mul,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_batch,
)
