"""Activation functions and their gradients."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import Array, np
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..rewrite.values import is_all, never_broadcasts
from .elementwise import binary, unary
from .support import widened

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@pattern(changes_gradient=True)
def relu_of_minimum6_to_relu6(op: tf.ReluOp, rw: Rewriter) -> Outcome:
    least = rw.producer(op.features, tf.MinimumOp)
    if least and is_all(least.y, 6) and never_broadcasts(least.x, least.y):
        return rw.Relu6(least.x)


@pattern
def leaky_relu_of_slope_one(op: tf.LeakyReluOp, rw: Rewriter) -> Outcome:
    if op.alpha == 1:
        return rw.forward(op.features)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-widened(x)))


def leaky_relu(x: Array, *, alpha: float) -> Array:
    return leaky_relu_grad(x, x, alpha=alpha)


def leaky_relu_grad(dy: Array, x: Array, *, alpha: float) -> Array:
    return np.where(x > 0, dy, dy * alpha)


define(
    "Relu",
    compute=unary(lambda x: np.maximum(x, 0)),
    patterns=[relu_of_minimum6_to_relu6],
    layout=ELEMENTWISE,
)
define("ReluGrad", compute=binary(lambda dy, x: dy * (x > 0)), layout=ELEMENTWISE)
define("Relu6", compute=unary(lambda x: np.minimum(np.maximum(x, 0), 6)), layout=ELEMENTWISE)
define("Relu6Grad", compute=binary(lambda dy, x: dy * ((x > 0) & (x < 6))), layout=ELEMENTWISE)
define("LeakyRelu", compute=leaky_relu, folds=[leaky_relu_of_slope_one], layout=ELEMENTWISE)
define("LeakyReluGrad", compute=leaky_relu_grad)
define("Elu", compute=unary(lambda x: np.where(x < 0, np.expm1(x), x)), layout=ELEMENTWISE)
define("EluGrad", compute=binary(lambda dy, y: np.where(y < 0, dy * (y + 1), dy)))
define(
    "Selu",
    compute=unary(lambda x: _SELU_SCALE * np.where(x < 0, _SELU_ALPHA * np.expm1(x), x)),
    layout=ELEMENTWISE,
)
define(
    "SeluGrad", compute=binary(lambda dy, y: dy * np.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE))
)
define("Sigmoid", compute=sigmoid, layout=ELEMENTWISE)
define("SigmoidGrad", compute=binary(lambda y, dy: dy * y * (1 - y)))
define("Tanh", compute=unary("tanh"), layout=ELEMENTWISE)
define("TanhGrad", compute=binary(lambda y, dy: dy * (1 - y * y)))
define("Softplus", compute=unary(lambda x: np.logaddexp(x, 0)), layout=ELEMENTWISE)
define("SoftplusGrad", compute=binary(lambda dy, x: dy * sigmoid(x)))
define("Softsign", compute=unary(lambda x: x / (1 + np.abs(x))), layout=ELEMENTWISE)
define("SoftsignGrad", compute=binary(lambda dy, x: dy / np.square(1 + np.abs(x))))
