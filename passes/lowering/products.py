"""Turns one kind of matrix product into another."""

from dataclasses import dataclass
from itertools import product
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, types
from tfdialect.ir.dims import require
from tfdialect.ir.elements import Elements
from tfdialect.ops.einsum import labels_of
from tfdialect.ops.einsum_products import Decomposition
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..greedy import GreedyPass

_MOST_PRODUCTS = 4096
_PLAIN = {"grad_a": False, "grad_b": False}


@pattern
def einsum_to_batch_mat_mul(op: tf.EinsumOp, rw: Rewriter) -> Outcome:
    def constant(value: Elements) -> SSAValue:
        return rw.add(arith.ConstantOp.create(result_types=[value.type], properties={"value": value})).result

    inputs, result = labels_of(op.equation, [values.rank(x) for x in op.inputs])
    is_product = len(inputs) != 2 or {*inputs[0]} ^ {*inputs[1]} <= {*result}
    require(is_product, "it sums over a dimension of one operand alone")
    built = Decomposition(rw, constant).build(op.inputs, inputs, result)
    for made in rw.made:
        if attrs.get_str(made, "device") == "":
            attrs.remove(made, "device")
    return built


@dataclass(frozen=True)
class EinsumToBatchMatMul(GreedyPass):
    """Turn Einsum into BatchMatMulV2, or Sum if it has one operand, with transposes and reshapes.

    As upstream, it writes shapes as `arith.constant`. For a graph that is to be exported, use
    `-tf-decompose-ops=ops=Einsum`, which also takes more equations.
    """

    name = "tf-einsum"
    patterns = (einsum_to_batch_mat_mul,)


def _conjugated(rw: Rewriter, x: SSAValue, is_adjoint: bool) -> SSAValue:
    return rw.Conj(x) if is_adjoint and values.is_complex(x.type) else x


@pattern
def batch_mat_mul_to_einsum(op: tf.BatchMatMulOp | tf.BatchMatMulV2Op, rw: Rewriter) -> Outcome:
    require(min(values.rank(op.x) or 0, values.rank(op.y) or 0) >= 2, "an operand's rank is not known")
    equation = f"...{'km' if op.adj_x else 'mk'},...{'nk' if op.adj_y else 'kn'}->...mn"
    operands = [_conjugated(rw, op.x, op.adj_x), _conjugated(rw, op.y, op.adj_y)]
    return rw.Einsum(operands, equation=equation, result_type=rw.type)


@dataclass(frozen=True)
class BatchMatMulToEinsum(GreedyPass):
    """Turn BatchMatMul and BatchMatMulV2 into Einsum."""

    name = "tf-batch-matmul-to-tf-einsum"
    patterns = (batch_mat_mul_to_einsum,)


def _reshaped(rw: Rewriter, x: SSAValue, shape: tuple[int, ...]) -> SSAValue:
    return x if values.shape(x) == shape else rw.Reshape(x, rw.constant(values.vector(shape, i64)))


def _matrices(rw: Rewriter, x: SSAValue, is_adjoint: bool) -> list[SSAValue]:
    *batch, rows, columns = list(values.static_shape(x) or ())
    if is_adjoint:
        x = rw.Transpose(_conjugated(rw, x, True), [*range(len(batch)), len(batch) + 1, len(batch)])
        rows, columns = columns, rows
    parts = [x]
    if (count := prod(batch)) > 1:
        stacked = _reshaped(rw, x, (count, rows, columns))
        parts = rw.add(tf.SplitOp(rw.constant(0), stacked, num_split=count)).results
    return [_reshaped(rw, part, (rows, columns)) for part in parts]


def _broadcast_indices(own: tuple[int, ...], batch: tuple[int, ...]) -> list[int]:
    """Which of an operand's matrices each product takes."""
    sizes = (1,) * (len(batch) - len(own)) + own
    steps = [0 if size == 1 else prod(sizes[at + 1 :]) for at, size in enumerate(sizes)]
    return [sum(map(int.__mul__, index, steps)) for index in product(*map(range, batch))]


@pattern
def unroll_batch_mat_mul(
    op: tf.BatchMatMulOp | tf.BatchMatMulV2Op | tf.BatchMatMulV3Op, rw: Rewriter
) -> Outcome:
    is_uniform = len({types.element_type(each) for each in (*op.operand_types, rw.type)}) == 1
    is_taken = values.is_float(rw.type) or values.is_index(rw.type) or values.is_complex(rw.type)
    require(is_uniform and is_taken, "MatMul does not take these element types")
    if values.rank(op.x) == values.rank(op.y) == 2:
        x, y = _conjugated(rw, op.x, op.adj_x), _conjugated(rw, op.y, op.adj_y)
        return rw.MatMul(x, y, transpose_a=op.adj_x, transpose_b=op.adj_y, **_PLAIN, result_type=rw.type)
    a, b = values.static_shape(op.x) or (), values.static_shape(op.y) or ()
    require(min(len(a), len(b)) >= 2, "an operand's shape is not static")
    require(a[-2 if op.adj_x else -1] == b[-1 if op.adj_y else -2], "the matrices do not fit")
    found = types.broadcast_dims(a[:-2], b[:-2])
    batch = tuple(size or 0 for size in found or ())
    require(
        found is not None and 0 < prod(batch) <= _MOST_PRODUCTS, f"it is not 1 to {_MOST_PRODUCTS} products"
    )
    left, right = _matrices(rw, op.x, op.adj_x), _matrices(rw, op.y, op.adj_y)
    pairs = zip(_broadcast_indices(a[:-2], batch), _broadcast_indices(b[:-2], batch), strict=True)
    products = [
        rw.MatMul(left[i], right[j], transpose_a=False, transpose_b=False, **_PLAIN) for i, j in pairs
    ]
    return _reshaped(rw, rw.Pack(products, axis=0), (*batch, *(values.static_shape(products[0]) or ())))


@dataclass(frozen=True)
class UnrollBatchMatMul(GreedyPass):
    """Turn a BatchMatMul of static shapes into a MatMul for each of its matrices, up to 4096 of them."""

    name = "tf-unroll-batch-matmul"
    patterns = (unroll_batch_mat_mul,)
