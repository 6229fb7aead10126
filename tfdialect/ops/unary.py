"""Functions of one number: signs, rounding, roots, exponentials, and the parts of a complex."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import op_table, tf
from ..dialects.definitions import Hook, define
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import Array, np
from ..ir.diagnostics import warn
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import (
    SAME_SHAPE,
    apply_kernel,
    binary,
    conjugated,
    equals,
    lowered_binary,
    lowered_unary,
    rewritten_unary,
    unary,
)
from .support import is_integer

if TYPE_CHECKING:
    from ..lowering import Tensor


@pattern
def square_of_sub(op: tf.SquareOp, rw: Rewriter) -> Outcome:
    # On complex numbers SquaredDifference is the squared magnitude, and it takes no narrow integers.
    if (sub := rw.producer(op.x, tf.SubOp)) and (values.is_float(rw.type) or values.is_index(rw.type)):
        return rw.SquaredDifference(sub.x, sub.y)


@pattern
def log_of_softmax(op: tf.LogOp, rw: Rewriter) -> Outcome:
    if softmax := rw.producer(op.x, tf.SoftmaxOp):
        return rw.LogSoftmax(softmax.logits)


@pattern
def log_to_log1p(op: tf.LogOp, rw: Rewriter) -> Outcome:
    add = rw.producer(op.x, tf.AddV2Op)
    if add and values.is_float(rw.type) and values.is_all(add.y, 1) and tf.known_fact(add.y).shape == ():
        return rw.Log1p(add.x)


def reciprocal(x: Array) -> Array:
    require(not is_integer(x), "the input must not be an integer")
    return 1 / x


def _gradient(formula: Callable[[Array, Array], Array]) -> Hook:
    """The formula gets the conjugate of y. Where dy is 0, so is the result, even at a pole."""
    return binary(lambda y, dy: np.where(dy == 0, 0, formula(np.conjugate(y), dy)))


def _check_unary(op_names: list[str]) -> None:
    for kind in op_names:
        signature = op_table.signature(kind)
        is_unary = signature and len(signature.inputs) == 1 and tf.op_class(kind).is_declared("same_type")
        require(is_unary, f"cannot apply '{kind}'")


def _compose(x: Array, *, op_names: list[str]) -> Array:
    _check_unary(op_names)
    for kind in op_names:
        x = apply_kernel(kind, x).astype(x.dtype)
    return x


def _decompose_composition(rw: Rewriter, x: SSAValue, *, op_names: list[str]) -> Outcome:
    _check_unary(op_names)
    for kind in op_names:
        x = rw.build(kind, x)
    return x


def make_complex(real: Array, imag: Array) -> Array:
    return np.stack(np.broadcast_arrays(real, imag), -1).view(f"c{2 * real.itemsize}")[..., 0]


def _decompose_round(rw: Rewriter, x: SSAValue) -> Outcome:
    """A half goes to the even neighbour."""
    if not values.is_float(x.type):
        return rw.Identity(x)
    below = rw.Floor(x)
    fraction = rw.Sub(x, below)
    is_past_half, is_half = rw.Greater(fraction, 0.5), equals(rw, fraction, 0.5)
    is_odd = equals(rw, rw.Sub(below, rw.Mul(rw.Floor(rw.Mul(x, 0.5)), 2)), 1)
    rounded = rw.SelectV2(
        rw.LogicalOr(is_past_half, rw.LogicalAnd(is_half, is_odd)), rw.AddV2(below, 1), below
    )
    return rw.SelectV2(equals(rw, rounded, 0), 0, rounded)


def _lower_gradient(formula: Callable[[Tensor, Tensor], Tensor]) -> Hook:
    return lowered_binary(lambda hlo, y, dy: hlo.select(dy == 0, 0, formula(hlo.conjugate(y), dy)))


def _decompose_rsqrt_gradient(rw: Rewriter, y: SSAValue, dy: SSAValue) -> Outcome:
    warn("RsqrtGrad became a product, which is NaN and not 0 where dy is 0 and y is infinite", rw.op)
    y = conjugated(rw, y)
    return rw.Mul(rw.Mul(rw.Mul(y, y), y), rw.Div(dy, -2))


define(
    "Abs",
    compute=unary("abs"),
    computes_sizes=True,
    layout=ELEMENTWISE,
    lower=lowered_unary(lambda _, x: abs(x)),
)
define("Neg", compute=unary("negative"), computes_sizes=True, layout=ELEMENTWISE, lower="negate")
define("Sign", compute=unary("sign"), layout=ELEMENTWISE, lower="sign")
define("Ceil", compute=unary("ceil"), computes_sizes=True, layout=ELEMENTWISE, lower="ceil")
define("Floor", compute=unary("floor"), computes_sizes=True, layout=ELEMENTWISE, lower="floor")
define(
    "Round Rint",
    compute=unary(lambda x: x if is_integer(x) else np.rint(x)),
    ambiguous=is_integer,  # TensorFlow's CPU kernel gives zeros.
    computes_sizes=True,
    layout=ELEMENTWISE,
    decompose=_decompose_round,
    lower=lowered_unary(lambda hlo, x: hlo.round_nearest_even(x) if x.kind == "f" else x),
)
define(
    "IsFinite",
    compute=unary("isfinite"),
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: equals(rw, rw.Sub(x, x), 0)),
    lower="is_finite",
)
define(
    "IsInf",
    compute=unary("isinf"),
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: equals(rw, rw.Abs(x), inf)),
)
define(
    "IsNan",
    compute=unary("isnan"),
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: rw.NotEqual(x, x, incompatible_shape_error=True)),
)

define(
    "Square",
    compute=unary("square"),
    computes_sizes=True,
    patterns=[square_of_sub],
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: rw.Mul(x, x)),
)
define("Sqrt", compute=unary("sqrt"), layout=ELEMENTWISE, lower="sqrt")
define("Rsqrt", compute=unary(lambda x: 1 / np.sqrt(x)), layout=ELEMENTWISE, lower="rsqrt")
define(
    "Inv Reciprocal",
    compute=reciprocal,
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: rw.Div(1, x)),
)
define(
    "SqrtGrad",
    compute=_gradient(lambda y, dy: 0.5 * dy / y),
    lower=_lower_gradient(lambda y, dy: 0.5 * dy / y),
)
define(
    "RsqrtGrad",
    compute=_gradient(lambda y, dy: -0.5 * (dy * y) * (y * y)),
    decompose=_decompose_rsqrt_gradient,
    lower=_lower_gradient(lambda y, dy: -0.5 * (dy * y) * (y * y)),
)
define(
    "InvGrad ReciprocalGrad",
    infer=SAME_SHAPE,
    compute=_gradient(lambda y, dy: -y * y * dy),
    lower=_lower_gradient(lambda y, dy: -y * y * dy),
)

define("Exp", compute=unary("exp"), layout=ELEMENTWISE, lower="exponential")
define(
    "Expm1",
    compute=unary("expm1"),
    layout=ELEMENTWISE,
    decompose=rewritten_unary(lambda rw, x: rw.Sub(rw.Exp(x), 1)),
    lower="exponential_minus_one",
)
define("Log", compute=unary("log"), patterns=[log_of_softmax, log_to_log1p], layout=ELEMENTWISE, lower="log")


def _decompose_log1p(rw: Rewriter, x: SSAValue) -> Outcome:
    """Near 0, the rounding of 1 + x is divided out again."""
    require(values.is_float(x.type), "it is not real")
    rounded = rw.Sub(total := rw.AddV2(x, 1), 1)
    is_lost = rw.Equal(rounded, 0)
    is_near = rw.LogicalAnd(rw.Less(rw.Abs(x), 0.5), rw.LogicalNot(is_lost))
    factor = rw.RealDiv(rw.SelectV2(is_near, x, 1), rw.SelectV2(is_near, rounded, 1))
    return rw.SelectV2(is_lost, x, rw.Mul(rw.Log(total), factor))


define("Log1p", compute=unary("log1p"), layout=ELEMENTWISE, decompose=_decompose_log1p, lower="log_plus_one")

define("_UnaryOpsComposition", compute=_compose, decompose=_decompose_composition)

define("Complex", compute=make_complex, lower="complex")
define("Real", compute=unary("real"), lower="real")
define("Imag", compute=unary("imag"), lower="imag")
define(
    "Angle", compute=unary("angle"), lower=lowered_unary(lambda hlo, x: hlo.atan2(hlo.imag(x), hlo.real(x)))
)
define("Conj", compute=unary("conjugate"), lower="conjugate")
define("ComplexAbs", compute=unary("abs"), lower="abs")
