"""The optimizer updates, on resources and on refs. Each formula gives the new values of its variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Operation

from ..dialects import tf
from ..dialects.definitions import Hook, define
from ..ir import attrs
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite.terms import in_terms
from ..runtime.kernels import keyword_values
from ..runtime.state import Context, Value
from . import optimizer_steps as steps
from .variables import read, variable_in, write

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

Formula = Callable[..., Sequence[Array]]


def _applying(formula: Formula, slots: int, gradient: int = -1) -> Hook:
    """The op's first `slots` inputs are variables, and `gradient` is where the gradient is among all."""

    def execute(context: Context, *inputs: Value, op: Operation) -> Value:
        require(len(set(map(variable_in, inputs[:slots]))) == slots, "two of its variables are the same")
        grad = inputs[gradient]
        old = [read(context, op, handle, grad) for handle in inputs[:slots]]
        require(all(each.shape == grad.shape for each in old), "the gradient's shape is not the variable's")
        new = formula(*old, *inputs[slots:], **keyword_values(op, formula))
        for handle, value in zip(inputs[:slots], new, strict=True):
            write(context, op, handle, value)
        return inputs[: len(op.results)]

    return execute


def _lower_on_refs(hlo: Hlo, *inputs: Tensor, op: tf.TFOp) -> Tensor:
    flags = {name: value for name, value in attrs.all_of(op).items() if attrs.is_bool(value)}
    hlo.op(f"Resource{op.kind}", *map(hlo.as_resource, inputs), **flags)
    return inputs[0]


def _lowering(step: Callable[..., None]) -> Hook:
    """For an update that the bridge leaves whole, as upstream does, and that so has no `decompose`."""

    def lower(hlo: Hlo, *inputs: Tensor, op: tf.TFOp) -> list[Tensor]:
        return hlo.decompose(op, inputs, (), in_terms(step))

    return lower


def gradient_descent(var: Array, rate: Array, grad: Array) -> Sequence[Array]:
    return [var - rate * grad]


def momentum(
    var: Array, accum: Array, rate: Array, grad: Array, mass: Array, *, use_nesterov: bool
) -> Sequence[Array]:
    accum = accum * mass + grad
    return var - rate * (grad + accum * mass if use_nesterov else accum), accum


def keras_momentum(
    var: Array, accum: Array, rate: Array, grad: Array, mass: Array, *, use_nesterov: bool
) -> Sequence[Array]:
    accum = accum * mass - rate * grad
    return var + (accum * mass - rate * grad if use_nesterov else accum), accum


def adam(var: Array, m: Array, v: Array, *inputs: Array, use_nesterov: bool) -> Sequence[Array]:
    power1, power2, rate, beta1, beta2, epsilon, grad = inputs
    m, v = m + (grad - m) * (1 - beta1), v + (grad * grad - v) * (1 - beta2)
    direction = m * beta1 + grad * (1 - beta1) if use_nesterov else m
    return var - direction * (rate * np.sqrt(1 - power2) / (1 - power1)) / (np.sqrt(v) + epsilon), m, v


def ada_max(var: Array, m: Array, v: Array, *inputs: Array) -> Sequence[Array]:
    power1, rate, beta1, beta2, epsilon, grad = inputs
    m, v = m + (grad - m) * (1 - beta1), np.maximum(beta2 * v, np.abs(grad))
    return var - rate / (1 - power1) * m / (v + epsilon), m, v


def adagrad_v2(
    var: Array, accum: Array, rate: Array, epsilon: Array, grad: Array, *, update_slots: bool
) -> Sequence[Array]:
    accum = accum + grad * grad if update_slots else accum
    return var - rate * grad / (np.sqrt(accum) + epsilon), accum


def adagrad(var: Array, accum: Array, rate: Array, grad: Array, *, update_slots: bool) -> Sequence[Array]:
    return adagrad_v2(var, accum, rate, np.zeros_like(rate), grad, update_slots=update_slots)


def adadelta(var: Array, accum: Array, updates: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, epsilon, grad = inputs
    accum = accum * rho + grad * grad * (1 - rho)
    update = np.sqrt(updates + epsilon) / np.sqrt(accum + epsilon) * grad
    return var - update * rate, accum, updates * rho + update * update * (1 - rho)


def rms_prop(var: Array, ms: Array, mom: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, mass, epsilon, grad = inputs
    ms = ms + (grad * grad - ms) * (1 - rho)
    mom = mom * mass + rate * grad / np.sqrt(ms + epsilon)
    return var - mom, ms, mom


def centered_rms_prop(var: Array, mg: Array, ms: Array, mom: Array, *inputs: Array) -> Sequence[Array]:
    rate, rho, mass, epsilon, grad = inputs
    mg, ms = mg + (grad - mg) * (1 - rho), ms + (grad * grad - ms) * (1 - rho)
    mom = mom * mass + rate * grad / np.sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


def _shrunk(value: Array, rate: Array, l1: Array, l2: Array) -> Array:
    return np.sign(value) * np.maximum(np.abs(value) - rate * np.maximum(l1, 0), 0) / (1 + l2 * rate)


def proximal_descent(var: Array, rate: Array, l1: Array, l2: Array, grad: Array) -> Sequence[Array]:
    return [_shrunk(var - rate * grad, rate, l1, l2)]


def proximal_adagrad(
    var: Array, accum: Array, rate: Array, l1: Array, l2: Array, grad: Array
) -> Sequence[Array]:
    accum = accum + grad * grad
    return *proximal_descent(var, rate / np.sqrt(accum), l1, l2, grad), accum


def ftrl_v2(
    var: Array, accum: Array, linear: Array, *inputs: Array, multiply_linear_by_lr: bool
) -> Sequence[Array]:
    grad, rate, l1, l2, shrinkage, power = inputs
    total, scale = accum + grad * grad, rate if multiply_linear_by_lr else np.ones_like(rate)
    linear = linear + scale * (grad + 2 * shrinkage * var - (total**-power - accum**-power) / rate * var)
    quadratic = scale * (total**-power / rate + 2 * l2)
    return (np.clip(linear, -l1 * scale, l1 * scale) - linear) / quadratic, total, linear


def ftrl(*inputs: Array, multiply_linear_by_lr: bool) -> Sequence[Array]:
    no_shrinkage = np.zeros_like(inputs[-1])
    return ftrl_v2(*inputs[:-1], no_shrinkage, inputs[-1], multiply_linear_by_lr=multiply_linear_by_lr)


define(
    "ApplyGradientDescent",
    infer="*s _ *s -> *s",
    execute=_applying(gradient_descent, 1),
    lower=_lower_on_refs,
)
define(
    "ResourceApplyGradientDescent",
    execute=_applying(gradient_descent, 1),
    decompose=in_terms(steps.gradient_descent),
)
define(
    "ApplyMomentum",
    infer="*s *s _ *s -> *s",
    execute=_applying(momentum, 2, gradient=3),
    lower=_lower_on_refs,
)
define(
    "ResourceApplyMomentum", execute=_applying(momentum, 2, gradient=3), decompose=in_terms(steps.momentum)
)
define(
    "ResourceApplyKerasMomentum",
    execute=_applying(keras_momentum, 2, gradient=3),
    decompose=in_terms(steps.keras_momentum),
)
define("ApplyAdam", infer="*s *s *s _ _ _ _ _ _ *s -> *s", execute=_applying(adam, 3), lower=_lower_on_refs)
define("ResourceApplyAdam", execute=_applying(adam, 3), decompose=in_terms(steps.adam))
define("ApplyAdaMax", execute=_applying(ada_max, 3), lower=_lower_on_refs)
define("ResourceApplyAdaMax", execute=_applying(ada_max, 3), lower=_lowering(steps.ada_max))
define("ApplyAdagradV2", execute=_applying(adagrad_v2, 2), lower=_lower_on_refs)
define("ResourceApplyAdagradV2", execute=_applying(adagrad_v2, 2), decompose=in_terms(steps.adagrad_v2))
define("ApplyAdagrad", execute=_applying(adagrad, 2), lower=_lower_on_refs)
define("ResourceApplyAdagrad", execute=_applying(adagrad, 2), decompose=in_terms(steps.adagrad))
define("ApplyAdadelta", execute=_applying(adadelta, 3), lower=_lower_on_refs)
define("ResourceApplyAdadelta", execute=_applying(adadelta, 3), lower=_lowering(steps.adadelta))
define("ApplyRMSProp", execute=_applying(rms_prop, 3), lower=_lower_on_refs)
define("ResourceApplyRMSProp", execute=_applying(rms_prop, 3), decompose=in_terms(steps.rms_prop))
define("ApplyCenteredRMSProp", execute=_applying(centered_rms_prop, 4), lower=_lower_on_refs)
define(
    "ResourceApplyCenteredRMSProp",
    execute=_applying(centered_rms_prop, 4),
    decompose=in_terms(steps.centered_rms_prop),
)
define("ApplyProximalGradientDescent", execute=_applying(proximal_descent, 1), lower=_lower_on_refs)
define(
    "ResourceApplyProximalGradientDescent",
    execute=_applying(proximal_descent, 1),
    lower=_lowering(steps.proximal_descent),
)
define("ApplyProximalAdagrad", execute=_applying(proximal_adagrad, 2), lower=_lower_on_refs)
define(
    "ResourceApplyProximalAdagrad",
    execute=_applying(proximal_adagrad, 2),
    decompose=in_terms(steps.proximal_adagrad),
)
define("ApplyFtrlV2", execute=_applying(ftrl_v2, 3, gradient=3), lower=_lower_on_refs)
define("ResourceApplyFtrlV2", execute=_applying(ftrl_v2, 3, gradient=3), decompose=in_terms(steps.ftrl_v2))
define("ApplyFtrl", execute=_applying(ftrl, 3, gradient=3), lower=_lower_on_refs)
define("ResourceApplyFtrl", execute=_applying(ftrl, 3, gradient=3), decompose=in_terms(steps.ftrl))
