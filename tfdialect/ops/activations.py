"""Activation functions and their gradients."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import Array, np
from ..ir.diagnostics import warn
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..rewrite.values import is_all, never_broadcasts
from .elementwise import (
    binary,
    lowered_binary,
    lowered_unary,
    rewritten_binary,
    unary,
)
from .support import widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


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


def _lower_relu(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.maximum(x, 0)


def _lower_relu6(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.clamp(0, x, 6)


def _lower_leaky_relu(hlo: Hlo, x: Tensor, *, alpha: float) -> Tensor:
    return _lower_leaky_relu_grad(hlo, x, x, alpha=alpha)


def _lower_leaky_relu_grad(hlo: Hlo, dy: Tensor, x: Tensor, *, alpha: float) -> Tensor:
    return hlo.select(x > 0, dy, dy * alpha)


def _lower_elu(hlo: Hlo, x: Tensor, alpha: float = 1) -> Tensor:
    below = hlo.exponential_minus_one(x)
    return hlo.select(x < 0, below if alpha == 1 else below * alpha, x)


def _decompose_selu(rw: Rewriter, x: SSAValue) -> Outcome:
    is_above, above = rw.Greater(x, 0), rw.Mul(x, _SELU_SCALE)
    return rw.SelectV2(is_above, above, rw.Mul(rw.Sub(rw.Exp(x), 1), _SELU_SCALE * _SELU_ALPHA))


def _decompose_selu_grad(rw: Rewriter, dy: SSAValue, y: SSAValue) -> Outcome:
    warn("SeluGrad became ops that take the slope on the left where the output is 0", rw.op)
    is_above, above = rw.Greater(y, 0), rw.Mul(dy, _SELU_SCALE)
    return rw.SelectV2(is_above, above, rw.Mul(dy, rw.AddV2(y, _SELU_SCALE * _SELU_ALPHA)))


def _lower_selu_grad(hlo: Hlo, dy: Tensor, y: Tensor) -> Tensor:
    return dy * hlo.select(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)


def _lower_softplus(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.maximum(x, 0) + hlo.log_plus_one(hlo.exponential(-abs(x)))


define(
    "Relu",
    compute=unary(lambda x: np.maximum(x, 0)),
    patterns=[relu_of_minimum6_to_relu6],
    layout=ELEMENTWISE,
    lower=_lower_relu,
)
define(
    "ReluGrad",
    compute=binary(lambda dy, x: dy * (x > 0)),
    layout=ELEMENTWISE,
    lower=lowered_binary(lambda _, dy, x: dy * (x > 0).astype(dy.dtype)),
)
define(
    "Relu6", compute=unary(lambda x: np.minimum(np.maximum(x, 0), 6)), layout=ELEMENTWISE, lower=_lower_relu6
)
define(
    "Relu6Grad",
    compute=binary(lambda dy, x: dy * ((x > 0) & (x < 6))),
    layout=ELEMENTWISE,
    lower=lowered_binary(lambda _, dy, x: dy * ((x > 0) & (x < 6)).astype(dy.dtype)),
)
define(
    "LeakyRelu",
    compute=leaky_relu,
    folds=[leaky_relu_of_slope_one],
    layout=ELEMENTWISE,
    lower=_lower_leaky_relu,
)
define("LeakyReluGrad", compute=leaky_relu_grad, lower=_lower_leaky_relu_grad)
define(
    "Elu",
    compute=unary(lambda x: np.where(x < 0, np.expm1(x), x)),
    layout=ELEMENTWISE,
    lower=lowered_unary(_lower_elu),
)
define(
    "EluGrad",
    compute=binary(lambda dy, y: np.where(y < 0, dy * (y + 1), dy)),
    lower=lowered_binary(lambda hlo, dy, y: hlo.select(y < 0, dy * (y + 1), dy)),
)
define(
    "Selu",
    compute=unary(lambda x: _SELU_SCALE * np.where(x < 0, _SELU_ALPHA * np.expm1(x), x)),
    layout=ELEMENTWISE,
    decompose=_decompose_selu,
    lower=lowered_unary(lambda hlo, x: _SELU_SCALE * _lower_elu(hlo, x, _SELU_ALPHA)),
)
define(
    "SeluGrad",
    compute=binary(lambda dy, y: dy * np.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)),
    decompose=_decompose_selu_grad,
    lower=lowered_binary(_lower_selu_grad),
)
define("Sigmoid", compute=sigmoid, layout=ELEMENTWISE, lower="logistic")
define(
    "SigmoidGrad",
    compute=binary(lambda y, dy: dy * y * (1 - y)),
    lower=lowered_binary(lambda _, y, dy: dy * y * (1 - y)),
)
define("Tanh", compute=unary("tanh"), layout=ELEMENTWISE, lower="tanh")
define(
    "TanhGrad",
    compute=binary(lambda y, dy: dy * (1 - y * y)),
    decompose=rewritten_binary(lambda rw, y, dy: rw.Mul(dy, rw.Sub(1, rw.Mul(y, y)))),
)
define(
    "Softplus",
    compute=unary(lambda x: np.logaddexp(x, 0)),
    layout=ELEMENTWISE,
    lower=lowered_unary(_lower_softplus),
)
define(
    "SoftplusGrad",
    compute=binary(lambda dy, x: dy * sigmoid(x)),
    lower=lowered_binary(lambda hlo, dy, x: dy * hlo.logistic(x)),
)
define(
    "Softsign",
    compute=unary(lambda x: x / (1 + np.abs(x))),
    layout=ELEMENTWISE,
    lower=lowered_unary(lambda _, x: x / (1 + abs(x))),
)
define(
    "SoftsignGrad",
    compute=binary(lambda dy, x: dy / np.square(1 + np.abs(x))),
    lower=lowered_binary(lambda _, dy, x: dy / (1 + abs(x)) / (1 + abs(x))),
)
