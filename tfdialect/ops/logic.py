"""Comparisons, truth values, choices between elements, and bits."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import SSAValue

from ..dialects import tf, tf_type
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import ELEMENTWISE
from ..dialects.leniency import require_inferred
from ..ir import attrs, dims, elements, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import (
    binary,
    unary,
)

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


@pattern
def equality_of_compatible_shapes(op: tf.EqualOp | tf.NotEqualOp, rw: Rewriter) -> Outcome:
    """Shapes that do not broadcast give a scalar, so a result of any other rank shows that they do."""
    rank = values.rank(op.z)
    if not op.incompatible_shape_error and (rank or rank == values.rank(op.x) == values.rank(op.y) == 0):
        op.incompatible_shape_error = True
        rw.modified()


def _verify_equality(x: SSAValue, y: SSAValue, *, incompatible_shape_error: bool, op: tf.TFOp) -> None:
    a, b, stated = values.shape(x), values.shape(y), values.shape(op.results[0])
    if incompatible_shape_error and a is not None and b is not None:
        found = types.broadcast_dims(a, b)
        require(found is not None, "operands don't have broadcast-compatible shapes")
        require(
            not found or stated is None or types.shapes_compatible(stated[-len(found) :], found),
            f"result type '{op.results[0].type}' not broadcast compatible with broadcasted operands's shapes",
        )


def _infer_equality(x: Fact, y: Fact, *, op: tf.TFOp) -> Inferred:
    # Unless the op says otherwise, upstream allows for shapes that do not broadcast, which give a scalar.
    if attrs.get_bool(op, "incompatible_shape_error") or () in (x.shape, y.shape):
        return dims.broadcast(x.shape, y.shape)


def equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Any:
    if not incompatible_shape_error and types.broadcast_dims(x.shape, y.shape) is None:
        return False
    return np.equal(x, y)


def not_equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    return np.logical_not(equal(x, y, incompatible_shape_error=incompatible_shape_error))


def approximate_equal(x: Array, y: Array, *, tolerance: float) -> Array:
    require(x.shape == y.shape, "both inputs must have one shape")
    return np.abs(x - y) < tolerance


def _lower_equality(hlo: Hlo, x: Tensor, y: Tensor, *, incompatible_shape_error: bool, op: tf.TFOp) -> Tensor:
    if not incompatible_shape_error and types.broadcast_dims(x.shape, y.shape) is None:
        return hlo.constant(isinstance(op, tf.NotEqualOp))
    return x != y if isinstance(op, tf.NotEqualOp) else x == y


def _lower_approximate_equal(_: Hlo, x: Tensor, y: Tensor, *, tolerance: float) -> Tensor:
    return abs(x - y) < tolerance


define(
    "Equal",
    verify=_verify_equality,
    infer=_infer_equality,
    compute=equal,
    computes_sizes=True,
    patterns=[equality_of_compatible_shapes],
    lower=_lower_equality,
)
define(
    "NotEqual",
    verify=_verify_equality,
    infer=_infer_equality,
    compute=not_equal,
    computes_sizes=True,
    patterns=[equality_of_compatible_shapes],
    lower=_lower_equality,
)
define("ApproximateEqual", infer="*s *s -> *s", compute=approximate_equal, lower=_lower_approximate_equal)
define("Less", compute=binary("less"), computes_sizes=True, lower="less")
define("LessEqual", compute=binary("less_equal"), computes_sizes=True, lower="less_equal")
define("Greater", compute=binary("greater"), computes_sizes=True, lower="greater")
define("GreaterEqual", compute=binary("greater_equal"), computes_sizes=True, lower="greater_equal")


@pattern
def and_with_false(op: tf.LogicalAndOp, rw: Rewriter) -> Outcome:
    for value in op.x, op.y:
        if values.is_all(value, 0) and value.type == rw.type:
            return values.spread(value, values.static_shape(value))


@pattern
def logical_not_of_equality(op: tf.LogicalNotOp, rw: Rewriter) -> Outcome:
    if test := rw.producer(op.x, (tf.EqualOp, tf.NotEqualOp)):
        opposite = rw.NotEqual if isinstance(test, tf.EqualOp) else rw.Equal
        return opposite(test.x, test.y, incompatible_shape_error=test.incompatible_shape_error)


def _opposite_order(op: tf.LogicalNotOp, rw: Rewriter, *, of_integers: bool) -> SSAValue | None:
    for order, opposite in (
        (tf.LessOp, rw.GreaterEqual),
        (tf.LessEqualOp, rw.Greater),
        (tf.GreaterOp, rw.LessEqual),
        (tf.GreaterEqualOp, rw.Less),
    ):
        test = rw.producer(op.x, order)
        if test and isinstance(types.element_type(test.x.type), IntegerType) == of_integers:
            return opposite(test.x, test.y)


@pattern
def logical_not_of_integer_order(op: tf.LogicalNotOp, rw: Rewriter) -> Outcome:
    return _opposite_order(op, rw, of_integers=True)


@pattern(caveat="a negated comparison became the opposite comparison, which differs on NaN")
def logical_not_of_float_order(op: tf.LogicalNotOp, rw: Rewriter) -> Outcome:
    return _opposite_order(op, rw, of_integers=False)


@pattern
def to_bool_of_known_shape(op: tf.ToBoolOp, rw: Rewriter) -> Outcome:
    if (shape := values.shape(op.input)) == ():
        return rw.forward(op.input)
    if (count := dims.product(shape)) is not None:
        return values.filled(int(count > 0), (), i1)


@pattern
def to_bool_of_scalar(op: tf.ToBoolOp, rw: Rewriter) -> Outcome:
    type_ = op.input.type
    is_number = values.is_number(type_)
    if values.rank(op.input) == 0 and (is_number or types.element_type(type_) == tf_type.string):
        zero = values.filled(0, (), type_) if is_number else elements.from_strings(type_, [b""])
        return rw.NotEqual(op.input, rw.constant(zero), incompatible_shape_error=True)


def _verify_to_bool(_: SSAValue, *, op: tf.ToBoolOp) -> None:
    require_inferred(op, types.scalar_type(i1))


def to_bool(x: Array) -> bool:
    """A scalar is true unless it is zero or an empty string; any other tensor, unless it is empty."""
    return bool(x.item()) if x.ndim == 0 else x.size > 0


def _lower_to_bool(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.constant(x.size > 0) if x.rank else x.astype(bool)


define("LogicalAnd", compute=binary("logical_and"), computes_sizes=True, folds=[and_with_false], lower="and_")
define("LogicalOr", compute=binary("logical_or"), computes_sizes=True, lower="or_")
define(
    "LogicalNot",
    compute=unary("logical_not"),
    computes_sizes=True,
    patterns=[logical_not_of_equality, logical_not_of_integer_order, logical_not_of_float_order],
    layout=ELEMENTWISE,
    lower="not_",
)
define(
    "ToBool",
    verify=_verify_to_bool,
    infer="-> []",
    compute=to_bool,
    folds=[to_bool_of_known_shape],
    patterns=[to_bool_of_scalar],
    lower=_lower_to_bool,
)


def _verify_select(condition: SSAValue, x: SSAValue, y: SSAValue) -> None:
    require(
        types.shapes_compatible(values.shape(x), values.shape(y)), "requires t and e have compatible shapes"
    )
    tested, shape = values.shape(condition), dims.merge(values.shape(x), values.shape(y))
    if not tested or shape is None or len(tested) == len(shape):
        return
    require(len(tested) == 1, "requires that pred is a scalar OR has the same rank as t and e OR is a vector")
    require(shape, "requires that t and e are nonscalar when pred is a vector")
    require(
        types.shapes_compatible(tested, shape[:1]),
        "requires that, when pred is a vector, the shape matches the first dimension of t and e",
    )


def _infer_select(condition: Fact, x: Fact, y: Fact) -> Inferred:
    shape = dims.merge(x.shape, y.shape)
    if not condition.shape:
        return shape
    if len(condition.shape) > 1:
        return dims.merge(condition.shape, shape)
    return shape and dims.replaced(shape, 0, dims.same(condition.size(0), shape[0]))


def select(condition: Array, x: Array, y: Array) -> Array:
    require(x.shape == y.shape, "both choices must have one shape")
    require(condition.shape in ((), x.shape[:1], x.shape), "the condition does not fit the choices")
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


def select_v2(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


def _lower_select(hlo: Hlo, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return hlo.select(hlo.broadcast_in_dim(condition, x.shape, range(condition.rank)), x, y)


def _decompose_select(rw: Rewriter, condition: SSAValue, x: SSAValue, y: SSAValue) -> Outcome:
    """A vector chooses rows, and SelectV2 would broadcast it along the last axis."""
    given, rank = values.rank(condition), values.rank(x) or values.rank(y) or values.rank(x)
    if given is None or (given == 1 and rank is None):
        return rw.reject("its ranks are not known")
    rows = rw.Reshape(condition, [-1] + [1] * (rank - 1)) if given == 1 and rank and rank > 1 else condition
    return rw.SelectV2(rows, x, y)


define(
    "Select",
    verify=_verify_select,
    infer=_infer_select,
    compute=select,
    moves=slice(1, None),
    computes_sizes=True,
    decompose=_decompose_select,
    lower=_lower_select,
)
define("SelectV2", compute=select_v2, moves=slice(1, None), computes_sizes=True, lower="select")

define("BitwiseAnd", compute=binary("bitwise_and"), lower="and_")
define("BitwiseOr", compute=binary("bitwise_or"), lower="or_")
define("BitwiseXor", compute=binary("bitwise_xor"), lower="xor")
define("Invert", compute=unary("invert"), lower="not_")
define("PopulationCount", compute=unary(lambda x: np.bitwise_count(x.view(f"u{x.itemsize}"))), lower="popcnt")


def _shift(function: str, x: Array, y: Array) -> Array:
    return getattr(np, function)(x, np.clip(y, 0, 8 * x.itemsize - 1))


def _shifts_too_far(x: Array, y: Array) -> bool:
    return bool(((y < 0) | (y >= 8 * x.itemsize)).any())


def _lower_shift(hlo: Hlo, x: Tensor, y: Tensor, *, op: tf.TFOp) -> Tensor:
    right = hlo.shift_right_logical if x.kind == "u" else hlo.shift_right_arithmetic
    shift = hlo.shift_left if isinstance(op, tf.LeftShiftOp) else right
    return shift(x, hlo.clamp(0, y, 8 * x.dtype.itemsize - 1))


define("LeftShift", compute=partial(_shift, "left_shift"), ambiguous=_shifts_too_far, lower=_lower_shift)
define("RightShift", compute=partial(_shift, "right_shift"), ambiguous=_shifts_too_far, lower=_lower_shift)
