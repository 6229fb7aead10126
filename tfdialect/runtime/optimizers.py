"""The optimizer updates, on resources and on refs. Each formula gives the new values of its variables."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ..ir.arrays import Array
from ..kernels.table import require
from .program import stateful
from .state import Context, Value
from .variables import read, variable_in, write

Formula = Callable[..., Sequence[Array]]


def _optimizer(name: str, slots: int, gradient: int = -1) -> Callable[[Formula], Formula]:
    """The op's first `slots` inputs are variables, and `gradient` is where the gradient is among all."""

    def register(formula: Formula) -> Formula:
        @stateful(f"ResourceApply{name}", f"Apply{name}")
        @wraps(formula)  # The attributes to pass are read from the formula's signature.
        def _(context: Context, op: Operation, *inputs: Value, **attributes: Any) -> Value:
            require(len(set(map(variable_in, inputs[:slots]))) == slots, "two of its variables are the same")
            grad = context.tensor(inputs[gradient])
            old = [read(context, op, handle, grad) for handle in inputs[:slots]]
            require(
                all(each.shape == grad.shape for each in old), "the gradient's shape is not the variable's"
            )
            new = formula(*old, *map(context.tensor, inputs[slots:]), **attributes)
            for handle, value in zip(inputs[:slots], new, strict=True):
                write(context, op, handle, value)
            return inputs[: len(op.results)]

        return formula

    return register


@_optimizer("GradientDescent", 1)
def gradient_descent(var: Array, rate: Array, grad: Array) -> Sequence[Array]:
    return [var - rate * grad]


@_optimizer("Momentum", 2, gradient=3)
def momentum(
    var: Array, accum: Array, rate: Array, grad: Array, mass: Array, *, use_nesterov: bool
) -> Sequence[Array]:
    accum = accum * mass + grad
    return var - rate * (grad + accum * mass if use_nesterov else accum), accum


@_optimizer("KerasMomentum", 2, gradient=3)
def keras_momentum(
    var: Array, accum: Array, rate: Array, grad: Array, mass: Array, *, use_nesterov: bool
) -> Sequence[Array]:
    accum = accum * mass - rate * grad
    return var + (accum * mass - rate * grad if use_nesterov else accum), accum


@_optimizer("Adam", 3)
def adam(var: Array, m: Array, v: Array, *inputs: Array, use_nesterov: bool) -> Sequence[Array]:
    power1, power2, rate, beta1, beta2, epsilon, grad = inputs
    m, v = m + (grad - m) * (1 - beta1), v + (grad * grad - v) * (1 - beta2)
    direction = m * beta1 + grad * (1 - beta1) if use_nesterov else m
    return var - direction * (rate * np.sqrt(1 - power2) / (1 - power1)) / (np.sqrt(v) + epsilon), m, v


@_optimizer("AdaMax", 3)
def ada_max(var: Array, m: Array, v: Array, *inputs: Array) -> Sequence[Array]:
    power1, rate, beta1, beta2, epsilon, grad = inputs
    m, v = m + (grad - m) * (1 - beta1), np.maximum(beta2 * v, np.abs(grad))
    return var - rate / (1 - power1) * m / (v + epsilon), m, v


@_optimizer("AdagradV2", 2)
def adagrad_v2(
    var: Array, accum: Array, rate: Array, epsilon: Array, grad: Array, *, update_slots: bool
) -> Sequence[Array]:
    accum = accum + grad * grad if update_slots else accum
    return var - rate * grad / (np.sqrt(accum) + epsilon), accum


@_optimizer("Adagrad", 2)
def adagrad(var: Array, accum: Array, rate: Array, grad: Array, *, update_slots: bool) -> Sequence[Array]:
    return adagrad_v2(var, accum, rate, np.zeros_like(rate), grad, update_slots=update_slots)


@_optimizer("Adadelta", 3)
def adadelta(var: Array, accum: Array, updates: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, epsilon, grad = inputs
    accum = accum * rho + grad * grad * (1 - rho)
    update = np.sqrt(updates + epsilon) / np.sqrt(accum + epsilon) * grad
    return var - update * rate, accum, updates * rho + update * update * (1 - rho)


@_optimizer("RMSProp", 3)
def rms_prop(var: Array, ms: Array, mom: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, mass, epsilon, grad = inputs
    ms = ms + (grad * grad - ms) * (1 - rho)
    mom = mom * mass + rate * grad / np.sqrt(ms + epsilon)
    return var - mom, ms, mom


@_optimizer("CenteredRMSProp", 4)
def centered_rms_prop(var: Array, mg: Array, ms: Array, mom: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, mass, epsilon, grad = inputs
    mg, ms = mg + (grad - mg) * (1 - rho), ms + (grad * grad - ms) * (1 - rho)
    mom = mom * mass + rate * grad / np.sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


def _shrunk(value: Array, rate: Array, l1: Array, l2: Array) -> Array:
    return np.sign(value) * np.maximum(np.abs(value) - rate * np.maximum(l1, 0), 0) / (1 + l2 * rate)


@_optimizer("ProximalGradientDescent", 1)
def proximal_descent(var: Array, rate: Array, l1: Array, l2: Array, grad: Array) -> Sequence[Array]:
    return [_shrunk(var - rate * grad, rate, l1, l2)]


@_optimizer("ProximalAdagrad", 2)
def proximal_adagrad(
    var: Array, accum: Array, rate: Array, l1: Array, l2: Array, grad: Array
) -> Sequence[Array]:
    accum = accum + grad * grad
    return *proximal_descent(var, rate / np.sqrt(accum), l1, l2, grad), accum


@_optimizer("FtrlV2", 3, gradient=3)
def ftrl_v2(
    var: Array, accum: Array, linear: Array, *inputs: Array, multiply_linear_by_lr: bool
) -> Sequence[Array]:
    grad, rate, l1, l2, shrinkage, power = inputs
    total, scale = accum + grad * grad, rate if multiply_linear_by_lr else np.ones_like(rate)
    linear = linear + scale * (grad + 2 * shrinkage * var - (total**-power - accum**-power) / rate * var)
    quadratic = scale * (total**-power / rate + 2 * l2)
    return (np.clip(linear, -l1 * scale, l1 * scale) - linear) / quadratic, total, linear


@_optimizer("Ftrl", 3, gradient=3)
def ftrl(*inputs: Array, multiply_linear_by_lr: bool) -> Sequence[Array]:
    no_shrinkage = np.zeros_like(inputs[-1])
    return ftrl_v2(*inputs[:-1], no_shrinkage, inputs[-1], multiply_linear_by_lr=multiply_linear_by_lr)
