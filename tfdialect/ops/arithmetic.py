"""Sums, products, powers and bounds of elements, with broadcasting."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import Hook, define
from ..dialects.inference import Inferred, broadcast
from ..dialects.layouts import ELEMENTWISE
from ..ir import attrs, dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..rewrite.values import is_all, never_broadcasts
from .elementwise import (
    SAME_SHAPE,
    binary,
    conjugated,
    equals,
    lowered_binary,
    rewritten_binary,
)
from .support import is_long_sum, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


@pattern
def neutral_operand(
    op: tf.AddV2Op | tf.SubOp | tf.MulOp | tf.DivOp | tf.RealDivOp | tf.PowOp, rw: Rewriter
) -> Outcome:
    """x + 0, x - 0, x * 1, x / 1 and x ** 1. A constant on the left of + or * is first moved to the right."""
    if is_all(op.y, 0 if isinstance(op, tf.AddV2Op | tf.SubOp) else 1) and never_broadcasts(op.x, op.y):
        return None if values.is_complex(rw.type) else rw.forward(op.x)


@pattern
def add_to_add_v2(op: tf.AddOp, rw: Rewriter) -> Outcome:
    if values.is_number(rw.type):
        return rw.AddV2(op.x, op.y, result_type=rw.type)


@pattern
def add_of_neg(op: tf.AddV2Op, rw: Rewriter) -> Outcome:
    for x, y in (op.y, op.x), (op.x, op.y):
        if neg := rw.producer(y, tf.NegOp):
            return rw.Sub(x, neg.x)


@pattern
def sub_of_neg(op: tf.SubOp, rw: Rewriter) -> Outcome:
    if neg := rw.producer(op.y, tf.NegOp):
        return rw.AddV2(op.x, neg.x)


@pattern(changes_gradient=True)
def power_of_zero(op: tf.PowOp, rw: Rewriter) -> Outcome:
    if is_all(op.y, 0) and (shape := types.static_shape(rw.type)) is not None:
        return values.filled(1, shape, rw.type)


@pattern
def no_nan_with_constant(op: tf.DivNoNanOp | tf.MulNoNanOp, rw: Rewriter) -> Outcome:
    """These give 0 where y is 0, and so are plain ops where it never is."""
    if (constant := values.distinct_numbers(op.y)) is None:
        return None
    if not constant.any():
        shape = types.static_shape(rw.type)
        return None if shape is None else rw.forward(op.y) or values.filled(0, shape, rw.type)
    # TensorFlow may take a subnormal for 0.
    if (abs(constant).astype(np.float64) >= np.finfo(np.float32).tiny).all():
        return (rw.Div if isinstance(op, tf.DivNoNanOp) else rw.Mul)(op.x, op.y)


@pattern(changes_gradient=True)
def maximum_of_zero_to_relu(op: tf.MaximumOp, rw: Rewriter) -> Outcome:
    if is_all(op.y, 0) and never_broadcasts(op.x, op.y):
        # A GPU has no Relu for int32.
        on_gpu = "GPU" in (attrs.get_str(op, "device") or "").upper().replace("/", ":").split(":")
        return None if on_gpu and types.element_type(rw.type) == i32 else rw.Relu(op.x)


@pattern
def add_n_of_zeros(op: tf.AddNOp, rw: Rewriter) -> Outcome:
    terms = [value for value in op.inputs if not is_all(value, 0)] or op.inputs[:1]
    if len(terms) == 1 and (len(op.inputs) == 1 or values.static_shape(terms[0]) is not None):
        return rw.forward(terms[0])


def _infer_sum(first: Fact, *others: Fact) -> Inferred:
    shape = dims.merge_all(term.shape for term in (first, *others))
    return Fact(shape, reduce(facts.join, others, first).subtypes)


def add_n(*terms: Array) -> Array:
    require(len({term.shape for term in terms}) == 1, "the inputs must have one shape")
    return reduce(np.add, terms)


def _has_crossed_bounds(_: Array, low: Array, high: Array) -> bool:
    return bool((low > high).any())


def _has_many_terms(*terms: Array) -> bool:
    return is_long_sum(terms[0], len(terms))


def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    require(
        {low.shape, high.shape} <= {(), x.shape}, "each bound must be a scalar, or have the input's shape"
    )
    return np.maximum(np.minimum(x, high), low)


def _cross(a: Array, b: Array) -> Array:
    require(a.shape == b.shape and a.shape[-1:] == (3,), "needs two tensors of one shape that ends in 3")
    return np.cross(widened(a), widened(b))


def _decompose_add(rw: Rewriter, x: SSAValue, y: SSAValue) -> Outcome:
    require(values.is_number(x.type), "AddV2 takes only numbers")
    return rw.AddV2(x, y)


def _decompose_sum(rw: Rewriter, *terms: SSAValue) -> Outcome:
    """As a balanced tree."""
    require(
        terms and all(values.is_number(types.plain_element(x.type)) for x in terms),
        "AddV2 takes only numbers",
    )
    level = list(terms)
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        level = [*(rw.AddV2(x, y) for x, y in pairs), *level[len(level) // 2 * 2 :]]
    return level[0]


def _decompose_squared_difference(rw: Rewriter, x: SSAValue, y: SSAValue) -> Outcome:
    difference = rw.Sub(x, y)
    return rw.Mul(difference, conjugated(rw, difference))


def unless_y_is_zero(kind: str) -> Hook:
    """Decomposes to a binary op, but to 0 where y is."""
    return rewritten_binary(lambda rw, x, y: rw.SelectV2(equals(rw, y, 0), 0, rw.build(kind, x, y)))


def unless_x_is_zero(formula: Callable[[Rewriter, SSAValue, SSAValue], SSAValue]) -> Hook:
    return rewritten_binary(lambda rw, x, y: rw.SelectV2(equals(rw, x, 0), x, formula(rw, x, y)))


def _lower_next_after(hlo: Hlo, x: Tensor, y: Tensor) -> Tensor:
    """Floats of one sign are in the order of their bits."""
    bits, goal = (hlo.bitcast(each, f"i{x.dtype.itemsize}") for each in (x, y))
    size, sign = np.iinfo(bits.dtype).max, np.iinfo(bits.dtype).min
    grows = ((bits ^ goal) >= 0) & ((goal & size) > (bits & size))
    following = hlo.select((bits & size) == 0, (goal & sign) | 1, hlo.select(grows, bits + 1, bits - 1))
    has_arrived = (bits == goal) | (((bits | goal) & size) == 0)
    result = hlo.bitcast(hlo.select(has_arrived, goal, following), x.dtype)
    return hlo.select(hlo.is_nan(x) | hlo.is_nan(y), np.nan, result)


def _lower_cross(hlo: Hlo, a: Tensor, b: Tensor) -> Tensor:
    return hlo.stack([a[..., j] * b[..., k] - a[..., k] * b[..., j] for j, k in ((1, 2), (2, 0), (0, 1))], -1)


def _decompose_clip(rw: Rewriter, x: SSAValue, low: SSAValue, high: SSAValue) -> Outcome:
    return rw.Maximum(rw.Minimum(x, high), low)


define(
    "Add",
    compute=binary("add"),
    computes_sizes=True,
    patterns=[add_to_add_v2],
    lower="add",
    decompose=_decompose_add,
)
define(
    "AddV2",
    compute=binary("add"),
    computes_sizes=True,
    folds=[neutral_operand],
    patterns=[add_of_neg],
    lower="add",
)
define(
    "Sub",
    compute=binary("subtract"),
    computes_sizes=True,
    folds=[neutral_operand],
    patterns=[sub_of_neg],
    lower="subtract",
)
define("Mul", compute=binary("multiply"), computes_sizes=True, folds=[neutral_operand], lower="multiply")
define("Pow", compute=binary("power"), folds=[neutral_operand, power_of_zero], lower="power")
define(
    "AddN",
    infer=_infer_sum,
    compute=add_n,
    ambiguous=_has_many_terms,
    views=True,
    computes_sizes=True,
    folds=[add_n_of_zeros],
    layout=ELEMENTWISE,
    decompose=_decompose_sum,
)
define("AccumulateNV2", infer=_infer_sum, compute=add_n, ambiguous=_has_many_terms, decompose=_decompose_sum)
define(
    "SquaredDifference",
    compute=binary(lambda x, y: (x - y) * np.conjugate(x - y)),
    decompose=_decompose_squared_difference,
)
define(
    "MulNoNan",
    compute=binary(lambda x, y: np.where(y == 0, 0, x * y)),
    patterns=[no_nan_with_constant],
    decompose=unless_y_is_zero("Mul"),
)
define(
    "Xlogy",
    compute=binary(lambda x, y: np.where(x == 0, 0, x * np.log(y))),
    decompose=unless_x_is_zero(lambda rw, x, y: rw.Mul(x, rw.Log(y))),
)
define(
    "Xlog1py",
    infer=broadcast,
    compute=binary(lambda x, y: np.where(x == 0, 0, x * np.log1p(y))),
    decompose=unless_x_is_zero(lambda rw, x, y: rw.Mul(x, rw.Log1p(y))),
)
define(
    "Maximum",
    compute=binary("maximum"),
    computes_sizes=True,
    patterns=[maximum_of_zero_to_relu],
    lower="maximum",
)
define("NextAfter", compute=binary("nextafter"), lower=lowered_binary(_lower_next_after))
define("Cross", compute=_cross, lower=lowered_binary(_lower_cross))
define("Minimum", compute=binary("minimum"), computes_sizes=True, lower="minimum")
define(
    "ClipByValue",
    infer=SAME_SHAPE,
    compute=clip_by_value,
    ambiguous=_has_crossed_bounds,
    layout=ELEMENTWISE,
    decompose=_decompose_clip,
)
