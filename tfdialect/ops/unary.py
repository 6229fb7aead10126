"""Functions of one number: signs, rounding, roots, exponentials, angles, and the parts of a complex."""

from __future__ import annotations

from collections.abc import Callable

from ..dialects import tf
from ..dialects.definitions import Hook, define, definition
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import SAME_SHAPE, binary, unary
from .support import is_integer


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


def _compose(x: Array, *, op_names: list[str]) -> Array:
    for kind in op_names:
        compute = definition(kind).compute
        require(compute is not None and tf.op_class(kind).is_declared("same_type"), f"cannot apply '{kind}'")
        assert compute is not None
        x = np.asarray(compute(x)).astype(x.dtype)
    return x


def make_complex(real: Array, imag: Array) -> Array:
    return np.stack(np.broadcast_arrays(real, imag), -1).view(f"c{2 * real.itemsize}")[..., 0]


define("Abs", compute=unary("abs"), computes_sizes=True, layout=ELEMENTWISE)
define("Neg", compute=unary("negative"), computes_sizes=True, layout=ELEMENTWISE)
define("Sign", compute=unary("sign"), layout=ELEMENTWISE)
define("Ceil", compute=unary("ceil"), computes_sizes=True, layout=ELEMENTWISE)
define("Floor", compute=unary("floor"), computes_sizes=True, layout=ELEMENTWISE)
define(
    "Round Rint",
    compute=unary(lambda x: x if is_integer(x) else np.rint(x)),
    ambiguous=is_integer,  # TensorFlow's CPU kernel gives zeros.
    computes_sizes=True,
    layout=ELEMENTWISE,
)
define("IsFinite", compute=unary("isfinite"), layout=ELEMENTWISE)
define("IsInf", compute=unary("isinf"), layout=ELEMENTWISE)
define("IsNan", compute=unary("isnan"), layout=ELEMENTWISE)

define("Square", compute=unary("square"), computes_sizes=True, patterns=[square_of_sub], layout=ELEMENTWISE)
define("Sqrt", compute=unary("sqrt"), layout=ELEMENTWISE)
define("Rsqrt", compute=unary(lambda x: 1 / np.sqrt(x)), layout=ELEMENTWISE)
define("Inv Reciprocal", compute=reciprocal, layout=ELEMENTWISE)
define("SqrtGrad", compute=_gradient(lambda y, dy: 0.5 * dy / y))
define("RsqrtGrad", compute=_gradient(lambda y, dy: -0.5 * (dy * y) * (y * y)))
define("InvGrad ReciprocalGrad", infer=SAME_SHAPE, compute=_gradient(lambda y, dy: -y * y * dy))

define("Exp", compute=unary("exp"), layout=ELEMENTWISE)
define("Expm1", compute=unary("expm1"), layout=ELEMENTWISE)
define("Log", compute=unary("log"), patterns=[log_of_softmax, log_to_log1p], layout=ELEMENTWISE)
define("Log1p", compute=unary("log1p"), layout=ELEMENTWISE)

define("Sin", compute=unary("sin"), layout=ELEMENTWISE)
define("Cos", compute=unary("cos"), layout=ELEMENTWISE)
define("Tan", compute=unary("tan"))
define("Asin", compute=unary("arcsin"))
define("Acos", compute=unary("arccos"))
define("Atan", compute=unary("arctan"))
define("Atan2", compute=binary("arctan2"))
define("Sinh", compute=unary("sinh"))
define("Cosh", compute=unary("cosh"))
define("Asinh", compute=unary("arcsinh"))
define("Acosh", compute=unary("arccosh"))
define("Atanh", compute=unary("arctanh"))

define("_UnaryOpsComposition", compute=_compose)

define("Complex", compute=make_complex)
define("Real", compute=unary("real"))
define("Imag", compute=unary("imag"))
define("Angle", compute=unary("angle"))
define("Conj", compute=unary("conjugate"))
define("ComplexAbs", compute=unary("abs"))
