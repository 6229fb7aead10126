"""Circular and hyperbolic functions, and their inverses. Tanh is among the activations."""

from __future__ import annotations

from collections.abc import Callable
from math import log
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects.definitions import Hook, define
from ..dialects.layouts import ELEMENTWISE
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .elementwise import binary, lowered_unary, unary

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


_LARGE = 1e9
"""From here on, 1 is nothing beside a square, which would soon overflow."""


def _on_reals(formula: Callable[[Hlo, Tensor], Tensor]) -> Hook:
    def checked(hlo: Hlo, x: Tensor) -> Tensor:
        require(x.kind == "f", "it is lowered only for real numbers")
        return formula(hlo, x)

    return lowered_unary(checked)


def _other_leg(hlo: Hlo, x: Tensor) -> Tensor:
    """sqrt(1 - x * x), without its cancellation near 1."""
    return hlo.sqrt((1 - x) * (1 + x))


def _half_exp(hlo: Hlo, x: Tensor) -> Tensor:
    """It overflows no sooner than its result."""
    return hlo.exponential(x - log(2))


def _sinh(hlo: Hlo, x: Tensor) -> Tensor:
    near = hlo.exponential_minus_one(x)
    return hlo.select(abs(x) < 1, (near + near / (near + 1)) / 2, _half_exp(hlo, x) - _half_exp(hlo, -x))


def _asinh(hlo: Hlo, x: Tensor) -> Tensor:
    size = abs(x)
    near = hlo.log_plus_one(size + x * x / (1 + hlo.sqrt(x * x + 1)))
    return hlo.sign(x) * hlo.select(size < _LARGE, near, hlo.log(size) + log(2))


def _acosh(hlo: Hlo, x: Tensor) -> Tensor:
    near = hlo.log_plus_one(x - 1 + hlo.sqrt(x - 1) * hlo.sqrt(x + 1))
    return hlo.select(x < _LARGE, near, hlo.log(x) + log(2))


define("Sin", compute=unary("sin"), layout=ELEMENTWISE, lower="sine")
define("Cos", compute=unary("cos"), layout=ELEMENTWISE, lower="cosine")


def _decompose_tan(rw: Rewriter, x: SSAValue) -> Outcome:
    require(values.is_float(x.type), "it is not real")
    return rw.RealDiv(rw.Sin(x), rw.Cos(x))


def _other_leg_of(rw: Rewriter, x: SSAValue) -> SSAValue:
    require(values.is_float(x.type), "it is not real")
    return rw.Sqrt(rw.Mul(rw.Sub(1, x), rw.AddV2(x, 1)))


def _decompose_asin(rw: Rewriter, x: SSAValue) -> Outcome:
    return rw.Atan2(x, _other_leg_of(rw, x))


def _decompose_acos(rw: Rewriter, x: SSAValue) -> Outcome:
    return rw.Atan2(_other_leg_of(rw, x), x)


def _decompose_atan(rw: Rewriter, x: SSAValue) -> Outcome:
    require(values.is_float(x.type), "it is not real")
    return rw.Atan2(x, rw.OnesLike(x))


def _cosh_of(rw: Rewriter, x: SSAValue) -> SSAValue:
    require(values.is_float(x.type), "it is not real")
    return rw.AddV2(rw.Exp(rw.Sub(x, log(2))), rw.Exp(rw.Sub(-log(2), x)))


def _decompose_sinh(rw: Rewriter, x: SSAValue) -> Outcome:
    """A difference of exponentials would cancel near 0."""
    return rw.Mul(_cosh_of(rw, x), rw.Tanh(x))


define("Tan", compute=unary("tan"), decompose=_decompose_tan, lower="tan")
define(
    "Asin",
    compute=unary("arcsin"),
    decompose=_decompose_asin,
    lower=_on_reals(lambda hlo, x: hlo.atan2(x, _other_leg(hlo, x))),
)
define(
    "Acos",
    compute=unary("arccos"),
    decompose=_decompose_acos,
    lower=_on_reals(lambda hlo, x: hlo.atan2(_other_leg(hlo, x), x)),
)
define(
    "Atan",
    compute=unary("arctan"),
    decompose=_decompose_atan,
    lower=_on_reals(lambda hlo, x: hlo.atan2(x, 1)),
)
define("Atan2", compute=binary("arctan2"), lower="atan2")
define("Sinh", compute=unary("sinh"), decompose=_decompose_sinh, lower=lowered_unary(_sinh))
define(
    "Cosh",
    compute=unary("cosh"),
    decompose=_cosh_of,
    lower=lowered_unary(lambda hlo, x: _half_exp(hlo, x) + _half_exp(hlo, -x)),
)
define("Asinh", compute=unary("arcsinh"), lower=_on_reals(_asinh))
define("Acosh", compute=unary("arccosh"), lower=_on_reals(_acosh))
define(
    "Atanh",
    compute=unary("arctanh"),
    lower=_on_reals(lambda hlo, x: (hlo.log_plus_one(x) - hlo.log_plus_one(-x)) / 2),
)
