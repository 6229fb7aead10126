"""Error functions, Bessel functions and other special functions of one number. SciPy computes them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import inf, sqrt
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ..dialects.definitions import Hook, define
from ..dialects.layouts import ELEMENTWISE
from ..ir import types
from ..ir.arrays import Array, LazyModule, NumpyType, np
from ..ir.dims import require
from ..rewrite.pattern import Outcome, Rewriter
from .elementwise import SAME_SHAPE, lowered_unary, unary

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


scipy_special, _chebyshev_series = LazyModule("scipy.special"), LazyModule("numpy.polynomial.chebyshev")


def _scipy(name: str) -> Hook:
    return unary(lambda x: getattr(scipy_special, name)(x))


def has_infinity(*inputs: Array) -> bool:
    """TensorFlow's approximations give the limit there, or NaN, by type and by device."""
    return any(np.isinf(x).any() for x in inputs)


# StableHLO has none of these. Each is written with a smooth factor, for which a polynomial then stands.
_Smooth = Callable[[Array], Array]
_KNEE = 3
"""x / (x + _KNEE) maps a half line to an interval, with as much room for x below this as above."""


@cache
def _chebyshev(function: _Smooth, limit: float, dtype: NumpyType) -> list[float]:
    def mapped(t: Array) -> Array:
        share = (t + 1) / (2 + 2 * _KNEE / limit)
        return function(_KNEE * share / (1 - share))

    terms: Array = _chebyshev_series.chebinterpolate(mapped, 63)
    noise = abs(terms[0]) * max(float(np.finfo(dtype).eps) / 8, 5e-15)
    return terms[: np.flatnonzero(abs(terms) > noise)[-1] + 1].tolist()


def _approximate(hlo: Hlo, function: _Smooth, x: Tensor, limit: float = inf) -> Tensor:
    """`function(min(x, limit))` for x >= 0, by Clenshaw's recurrence."""
    x = hlo.minimum(x, min(limit, 1e30))
    twice = x / (x + _KNEE) * (4 + 4 * _KNEE / limit) - 2
    first, *terms, last = _chebyshev(function, limit, x.dtype)
    near, far = hlo.full_like(x, last), hlo.full_like(x, 0)
    for term in reversed(terms):
        near, far = twice * near - far + term, near
    return twice * near / 2 - far + first


def _erf_factor(x: Array) -> Array:
    near: Array = np.log1p(-scipy_special.erf(np.minimum(x, 1)))
    far: Array = np.log(scipy_special.erfc(x))
    tail = np.where(x < 1, near, far)
    return -tail / x / (1 + x)


def _lower_erf(hlo: Hlo, x: Tensor) -> Tensor:
    size = abs(x)
    factor = _approximate(hlo, _erf_factor, size, 4 if x.dtype == np.float32 else 6)
    return hlo.sign(x) * -hlo.exponential_minus_one(-size * (1 + size) * factor)


_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def _decompose_erfc(rw: Rewriter, x: SSAValue) -> Outcome:
    """Far out on the right, it keeps no significant digit."""
    return rw.Sub(1, rw.Erf(x))


def _decompose_erf(rw: Rewriter, x: SSAValue) -> Outcome:
    """Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7."""
    require(types.element_type(x.type) == f32, "the formula is for float32")
    t = rw.RealDiv(1.0, rw.AddV2(rw.Mul(rw.Abs(x), 0.3275911), 1.0))
    series = rw.Mul(t, _ERF_TERMS[0])
    for term in _ERF_TERMS[1:]:
        series = rw.Mul(rw.AddV2(series, term), t)
    return rw.Mul(rw.Sign(x), rw.Sub(1.0, rw.Mul(series, rw.Exp(rw.Neg(rw.Mul(x, x))))))


def _erfc_factor(x: Array) -> Array:
    return scipy_special.erfcx(x) * (1 + 2 * x)


def _lower_erfc(hlo: Hlo, x: Tensor) -> Tensor:
    tail = hlo.exponential(-x * x) * _approximate(hlo, _erfc_factor, abs(x), 28) / (1 + 2 * abs(x))
    return hlo.select(x < 0, 2 - tail, tail)


def _erfinv_factor(w: Array) -> Array:
    x = np.sqrt(-np.expm1(-w * w))
    near: Array = scipy_special.erfinv(x)
    far: Array = scipy_special.erfcinv(np.exp(-w * w) / (1 + x))
    return np.where(w < 1, near, far) / w


def _inverse_erf(hlo: Hlo, x: Tensor, complement: Tensor) -> Tensor:
    """`complement` is 1 - x * x, found without cancellation."""
    w = hlo.sqrt(-hlo.select(abs(x) < 0.5, hlo.log_plus_one(-x * x), hlo.log(complement)))
    w = hlo.select(abs(x) < 1e-9, abs(x), w)  # Its square may have underflowed.
    return hlo.sign(x) * w * _approximate(hlo, _erfinv_factor, w, 26.6)


def _dawsn_factor(x: Array) -> Array:
    return scipy_special.dawsn(x) * (x + 1 / x)


def _i0_factor(x: Array) -> Array:
    return scipy_special.i0e(x) * np.sqrt(1 + x)


def _i1_factor(x: Array) -> Array:
    return scipy_special.i1e(x) * np.sqrt(1 + x) * (1 + 1 / x)


def _lower_i0e(hlo: Hlo, x: Tensor) -> Tensor:
    return _approximate(hlo, _i0_factor, abs(x)) * hlo.rsqrt(1 + abs(x))


def _lower_i1e(hlo: Hlo, x: Tensor) -> Tensor:
    return _approximate(hlo, _i1_factor, abs(x)) * hlo.rsqrt(1 + abs(x)) * hlo.sign(x) / (1 + 1 / abs(x))


def _times_exp(hlo: Hlo, scaled: Tensor, x: Tensor) -> Tensor:
    return scaled * hlo.exponential(abs(x))


define(
    "Erf",
    compute=_scipy("erf"),
    layout=ELEMENTWISE,
    ambiguous=has_infinity,
    decompose=_decompose_erf,
    lower=lowered_unary(_lower_erf),
)
define(
    "Erfc",
    compute=_scipy("erfc"),
    layout=ELEMENTWISE,
    ambiguous=has_infinity,
    decompose=_decompose_erfc,
    lower=lowered_unary(_lower_erfc),
)
define(
    "Erfinv",
    infer=SAME_SHAPE,
    compute=_scipy("erfinv"),
    ambiguous=has_infinity,
    lower=lowered_unary(lambda hlo, x: _inverse_erf(hlo, x, (1 - x) * (1 + x))),
)
define(
    "Ndtri",
    infer=SAME_SHAPE,
    compute=_scipy("ndtri"),
    ambiguous=has_infinity,
    lower=lowered_unary(lambda hlo, p: sqrt(2) * _inverse_erf(hlo, 2 * p - 1, 4 * p * (1 - p))),
)
define(
    "Dawsn",
    infer=SAME_SHAPE,
    compute=_scipy("dawsn"),
    ambiguous=has_infinity,
    lower=lowered_unary(lambda hlo, x: _approximate(hlo, _dawsn_factor, abs(x)) / (x + 1 / x)),
)
define(
    "Expint",
    infer=SAME_SHAPE,
    compute=unary(lambda x: np.where(x < 0, np.nan, scipy_special.expi(x))),
    ambiguous=has_infinity,
)
define(
    "FresnelSin",
    infer=SAME_SHAPE,
    compute=unary(lambda x: scipy_special.fresnel(x)[0]),
    ambiguous=has_infinity,
)
define(
    "FresnelCos",
    infer=SAME_SHAPE,
    compute=unary(lambda x: scipy_special.fresnel(x)[1]),
    ambiguous=has_infinity,
)
define("Spence", infer=SAME_SHAPE, compute=_scipy("spence"), ambiguous=has_infinity)
define(
    "BesselI0",
    infer=SAME_SHAPE,
    compute=_scipy("i0"),
    ambiguous=has_infinity,
    lower=lowered_unary(lambda hlo, x: _times_exp(hlo, _lower_i0e(hlo, x), x)),
)
define(
    "BesselI1",
    infer=SAME_SHAPE,
    compute=_scipy("i1"),
    ambiguous=has_infinity,
    lower=lowered_unary(lambda hlo, x: _times_exp(hlo, _lower_i1e(hlo, x), x)),
)
define("BesselI0e", compute=_scipy("i0e"), ambiguous=has_infinity, lower=lowered_unary(_lower_i0e))
define("BesselI1e", compute=_scipy("i1e"), ambiguous=has_infinity, lower=lowered_unary(_lower_i1e))
define("BesselJ0", infer=SAME_SHAPE, compute=_scipy("j0"), ambiguous=has_infinity)
define("BesselJ1", infer=SAME_SHAPE, compute=_scipy("j1"), ambiguous=has_infinity)
define("BesselK0", infer=SAME_SHAPE, compute=_scipy("k0"), ambiguous=has_infinity)
define("BesselK1", infer=SAME_SHAPE, compute=_scipy("k1"), ambiguous=has_infinity)
define("BesselK0e", infer=SAME_SHAPE, compute=_scipy("k0e"), ambiguous=has_infinity)
define("BesselK1e", infer=SAME_SHAPE, compute=_scipy("k1e"), ambiguous=has_infinity)
define("BesselY0", infer=SAME_SHAPE, compute=_scipy("y0"), ambiguous=has_infinity)
define("BesselY1", infer=SAME_SHAPE, compute=_scipy("y1"), ambiguous=has_infinity)
