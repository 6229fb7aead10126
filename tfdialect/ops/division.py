"""Quotients and remainders."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .arithmetic import neutral_operand, no_nan_with_constant, unless_x_is_zero, unless_y_is_zero
from .elementwise import binary
from .support import is_integer

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _inverse_root(divisor: SSAValue, rw: Rewriter) -> SSAValue | None:
    if (root := rw.producer(divisor, tf.SqrtOp)) and values.is_float(divisor.type):
        return rw.Rsqrt(root.x, result_type=divisor.type)


@pattern
def div_with_sqrt_divisor(op: tf.DivOp | tf.RealDivOp, rw: Rewriter) -> Outcome:
    if factor := _inverse_root(op.y, rw):
        return rw.Mul(op.x, factor)


@pattern(caveat="truncate_div(x, sqrt(y)) became x * rsqrt(y), which is not truncated")
def truncate_div_with_sqrt_divisor(op: tf.TruncateDivOp, rw: Rewriter) -> Outcome:
    return div_with_sqrt_divisor.function(op, rw)


@pattern(changes_gradient=True)
def xdivy_with_sqrt_divisor(op: tf.XdivyOp, rw: Rewriter) -> Outcome:
    if factor := _inverse_root(op.y, rw):
        return rw.MulNoNan(factor, op.x)


@pattern
def real_div_with_const_divisor(op: tf.RealDivOp, rw: Rewriter) -> Outcome:
    """Only for powers of two. With any other divisor, 41 / 41 can come out below 1."""
    if not values.is_float(rw.type) or (divisor := values.distinct_numbers(op.y)) is None:
        return None
    fraction, exponent = np.frexp(divisor.astype(np.float64))
    # Further out, a half-precision reciprocal would be subnormal, which TensorFlow may flush to zero.
    if not values.is_float8(rw.type) and (abs(fraction) == 0.5).all() and (abs(exponent - 1) <= 14).all():
        return rw.Mul(op.x, rw.constant(values.like(op.y, 1 / divisor.astype(np.float64))))


def _check_divisor(x: Array, y: Array) -> None:
    require(not (is_integer(y) and x.size and (y == 0).any()), "integer division by zero")


def truncate_mod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return np.fmod(x, y)


def floor_mod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return np.mod(x, y)


def divide(x: Array, y: Array) -> Array:
    return (x - truncate_mod(x, y)) // y if is_integer(x) else x / y


def truncate_div(x: Array, y: Array) -> Array:
    return divide(x, y) if is_integer(x) else np.trunc(x / y)


def floor_div(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return x // y if is_integer(x) else np.floor(x / y)


def _decompose_truncate_div(rw: Rewriter, x: SSAValue, y: SSAValue) -> Outcome:
    quotient = rw.Div(x, y)
    if not values.is_float(x.type):
        return quotient
    return rw.SelectV2(rw.Less(quotient, 0), rw.Ceil(quotient), rw.Floor(quotient))


def _was_rounded_up(remainder: Tensor, y: Tensor) -> Tensor:
    """Whether the truncated quotient that leaves `remainder` is above the true one."""
    return (remainder != 0) & ((remainder < 0) ^ (y < 0))


def _lower_floor_div(hlo: Hlo, x: Tensor, y: Tensor) -> Tensor:
    if x.kind == "f":
        return hlo.floor(x / y)
    return x / y - _was_rounded_up(hlo.remainder(x, y), y).astype(x.dtype)


def _lower_floor_mod(hlo: Hlo, x: Tensor, y: Tensor) -> Tensor:
    remainder = hlo.remainder(x, y)
    return hlo.select(_was_rounded_up(remainder, y), remainder + y, remainder)


define(
    "Div",
    compute=divide,
    computes_sizes=True,
    folds=[neutral_operand],
    patterns=[div_with_sqrt_divisor],
    lower="divide",
)
define(
    "RealDiv",
    compute=divide,
    computes_sizes=True,
    folds=[neutral_operand],
    patterns=[div_with_sqrt_divisor, real_div_with_const_divisor],
    lower="divide",
)
define(
    "TruncateDiv",
    compute=truncate_div,
    computes_sizes=True,
    patterns=[truncate_div_with_sqrt_divisor],
    decompose=_decompose_truncate_div,
)
define("FloorDiv", compute=floor_div, computes_sizes=True, lower=_lower_floor_div)
define("Mod TruncateMod", compute=truncate_mod, computes_sizes=True, lower="remainder")
define("FloorMod", compute=floor_mod, computes_sizes=True, lower=_lower_floor_mod)
define(
    "DivNoNan",
    compute=binary(lambda x, y: np.where(y == 0, 0, x / y)),
    patterns=[no_nan_with_constant],
    decompose=unless_y_is_zero("Div"),
)
define(
    "Xdivy",
    compute=binary(lambda x, y: np.where(x == 0, 0, x / y)),
    patterns=[xdivy_with_sqrt_divisor],
    decompose=unless_x_is_zero(lambda rw, x, y: rw.Div(x, y)),
)
