"""The gamma function and its kin. SciPy computes them, with TensorFlow's answers at and past the edges."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial, inf, log, nan, pi
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import f32, f64
from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import broadcast
from ..ir import types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite.pattern import Outcome, Rewriter
from .elementwise import binary, equals, lowered_binary, lowered_unary, unary
from .special import has_infinity, scipy_special

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}
_FAR = 10
"""From here on, the asymptotic series in those numbers are exact to double precision."""
_MAX_TERMS = 2000
"""Of a series or a continued fraction, as in TensorFlow."""


def _is_pole(x: Array) -> Array:
    return (x <= 0) & (x == np.floor(x))


def _digamma(x: Array) -> Array:
    return np.where(_is_pole(x), np.nan, scipy_special.psi(x))


def _zeta(x: Array, q: Array) -> Array:
    # At a pole the sum has a term 1 / 0 ** x, whose sign is known only for an even x.
    value = np.where(_is_pole(q), np.where(x % 2 == 0, np.inf, np.nan), scipy_special.zeta(x, q))
    return np.where(x == 1, np.inf, np.where(x < 1, np.nan, value))


def _starts_below_zero(x: Array, q: Array) -> bool:
    """In single precision, TensorFlow then stops the sum too soon."""
    return has_infinity(x, q) or bool((q < 0).any())


def _polygamma(n: Array, x: Array) -> Array:
    value = (-1) ** (n + 1) * scipy_special.gamma(n + 1) * _zeta(n + 1, x)
    return np.where((n < 0) | (n != np.floor(n)), np.nan, np.where(n == 0, _digamma(x), value))


def _igamma(a: Array, x: Array) -> Array:
    return np.where(x == 0, 0, np.where(a <= 0, np.nan, scipy_special.gammainc(a, x)))


def _betainc(a: Array, b: Array, x: Array) -> Array:
    require(
        len({a.shape, b.shape, x.shape} - {()}) <= 1, "the inputs that are not scalars must have one shape"
    )
    return np.where((a <= 0) | (b <= 0), np.nan, scipy_special.betainc(a, b, x))


def _log_gamma_of_positive(rw: Rewriter, x: SSAValue) -> SSAValue:
    """Stirling's series. A small x is first moved out by gamma(x + 1) = x * gamma(x)."""
    is_near, rising = rw.Less(x, _FAR), x
    for step in range(1, _FAR):
        rising = rw.Mul(rising, rw.AddV2(x, step))
    z = rw.SelectV2(is_near, rw.AddV2(x, _FAR), x)
    square, series = rw.Mul(z, z), rw.constant(0, x.type)
    for n, number in reversed(_BERNOULLI.items()):
        series = rw.AddV2(rw.Div(series, square), number / (n * (n - 1)))
    leading = rw.Mul(rw.Sub(z, 0.5), rw.Sub(rw.Log(z), 1))
    whole = rw.AddV2(leading, rw.AddV2(rw.Div(series, z), (log(2 * pi) - 1) / 2))
    return rw.Sub(whole, rw.SelectV2(is_near, rw.Log(rising), 0))


def _decompose_lgamma(rw: Rewriter, x: SSAValue) -> Outcome:
    if (element := types.plain_element(x.type)) not in (f32, f64):
        return rw.Cast(rw.Lgamma(rw.Cast(x, DstT=f32, Truncate=False)), DstT=element, Truncate=False)
    size, is_negative = rw.Abs(x), rw.Less(x, 0)
    direct = _log_gamma_of_positive(rw, rw.SelectV2(is_negative, rw.AddV2(size, 1), size))
    fraction = rw.Sub(size, rw.Floor(size))
    sine = rw.Sin(rw.Mul(rw.Minimum(fraction, rw.Sub(1, fraction)), pi))
    reflected = rw.Sub(rw.Sub(log(pi), rw.Log(sine)), direct)
    return rw.SelectV2(equals(rw, size, inf), inf, rw.SelectV2(is_negative, reflected, direct))


def _at_pole(hlo: Hlo, x: Tensor) -> Tensor:
    return (x <= 0) & (x == hlo.floor(x))


def _lower_digamma(hlo: Hlo, x: Tensor) -> Tensor:
    start = hlo.select(x < 0, 1 - x, x)
    z, series = start + _FAR, hlo.full_like(x, 0)
    for n, number in reversed(_BERNOULLI.items()):
        series = (series + number / n) / (z * z)
    value = hlo.log(z) - 0.5 / z - series
    for step in reversed(range(_FAR)):
        value -= 1 / (start + step)
    reflected = value - pi / hlo.tan(pi * (x - hlo.round_nearest_even(x)))
    return hlo.select(_at_pole(hlo, x), nan, hlo.select(x < 0, reflected, value))


def _lower_zeta(hlo: Hlo, x: Tensor, q: Tensor) -> Tensor:
    """The first terms are added up, and the Euler-Maclaurin formula gives the rest."""
    is_pole = _at_pole(hlo, q)

    def goes_on(count: Tensor, _: Tensor) -> Tensor:
        return (count < _FAR) | hlo.any(~is_pole & (q + count < _FAR))

    def step(count: Tensor, total: Tensor) -> list[Tensor]:
        return [count + 1, total + hlo.power(q + count, -x)]

    count, total = hlo.while_loop(goes_on, step, hlo.constant(0, x.dtype), hlo.full_like(x, 0))
    z = q + count
    term = hlo.power(z, -x)
    total += hlo.power(z, 1 - x) / (x - 1) + term / 2
    term *= x / z
    for n, number in _BERNOULLI.items():
        total += term * (number / factorial(n))
        term *= (x + (n - 1)) * (x + n) / (z * z)
    total = hlo.select(is_pole, hlo.select(hlo.remainder(x, 2) == 0, hlo.full_like(x, inf), nan), total)
    return hlo.select(x == 1, inf, hlo.select(x < 1, nan, total))


def _lower_polygamma(hlo: Hlo, n: Tensor, x: Tensor) -> Tensor:
    size = hlo.exponential(hlo.op("Lgamma", n + 1)) * _lower_zeta(hlo, n + 1, x)
    value = hlo.select(n == 0, _lower_digamma(hlo, x), hlo.select(hlo.remainder(n, 2) == 0, -size, size))
    return hlo.select((n < 0) | (n != hlo.floor(n)), nan, value)


def _continued_fraction(hlo: Hlo, first: Tensor, terms: Callable[[Tensor], tuple[Tensor, Tensor]]) -> Tensor:
    """first + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. `terms(n)` gives an and bn."""
    limits = np.finfo(first.dtype)

    def nonzero(x: Tensor) -> Tensor:
        return hlo.select(x == 0, limits.eps**2, x)

    def goes_on(n: Tensor, is_moving: Tensor, *_: Tensor) -> Tensor:
        return (n < _MAX_TERMS) & hlo.any(is_moving)

    def step(n: Tensor, is_moving: Tensor, value: Tensor, c: Tensor, d: Tensor) -> list[Tensor]:
        a, b = terms(n)
        c, d = nonzero(b + a / c), 1 / nonzero(b + a * d)
        value = hlo.select(is_moving, value * (c * d), value)
        return [n + 1, is_moving & (abs(c * d - 1) > limits.eps), value, c, d]

    start, is_moving = nonzero(first), hlo.full(first.shape, True)
    return hlo.while_loop(
        goes_on, step, hlo.constant(1, first.dtype), is_moving, start, start, hlo.full_like(first, 0)
    )[2]


def _is_odd(hlo: Hlo, n: Tensor) -> Tensor:
    return hlo.remainder(n, 2) == 1


def _incomplete_gammas(hlo: Hlo, a: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """The lower and the upper one. The smaller is found directly, each by its own continued fraction."""
    is_upper = x > a + 1

    def terms(n: Tensor) -> tuple[Tensor, Tensor]:
        half = hlo.floor(n / 2)
        lower = hlo.select(_is_odd(hlo, n), -(a + half), half) * x
        return hlo.select(is_upper, n * (a - n), lower), hlo.select(is_upper, x - a + 2 * n + 1, a + n)

    fraction = _continued_fraction(hlo, hlo.select(is_upper, x - a + 1, a), terms)
    part = hlo.select(x == inf, 0, hlo.exponential(a * hlo.log(x) - x - hlo.op("Lgamma", a)) / fraction)
    part = hlo.select(a <= 0, nan, part)
    return hlo.select(x == 0, 0, hlo.select(is_upper, 1 - part, part)), hlo.select(is_upper, part, 1 - part)


def _lower_betainc(hlo: Hlo, *operands: Tensor) -> Tensor:
    p, q, given = hlo.broadcast(*map(hlo.widened, operands))
    is_mirrored = given > (p + 1) / (p + q + 2)  # The fraction converges only on one side of this.
    a, b, x = (hlo.select(is_mirrored, *pair) for pair in ((q, p), (p, q), (1 - given, given)))
    one = hlo.full_like(x, 1)

    def terms(n: Tensor) -> tuple[Tensor, Tensor]:
        m = hlo.floor(n / 2)
        return hlo.select(_is_odd(hlo, n), -(a + m) * (a + b + m), m * (b - m)) * x / (
            (a + n - 1) * (a + n)
        ), one

    first, second, both = hlo.op("Lgamma", hlo.stack([a, b, a + b]))
    factor = hlo.exponential(a * hlo.log(x) + b * hlo.log_plus_one(-x) + both - first - second)
    part = factor / a / _continued_fraction(hlo, one, terms)
    return hlo.select((a <= 0) | (b <= 0), nan, hlo.select(is_mirrored, 1 - part, part))


define(
    "Lgamma",
    compute=unary(lambda x: np.where(np.isinf(x), np.inf, scipy_special.gammaln(x))),
    ambiguous=has_infinity,
    decompose=_decompose_lgamma,
)
define("Digamma", compute=unary(_digamma), ambiguous=has_infinity, lower=lowered_unary(_lower_digamma))
define("Zeta", compute=binary(_zeta), ambiguous=_starts_below_zero, lower=lowered_binary(_lower_zeta))
define(
    "Polygamma",
    compute=binary(_polygamma),
    ambiguous=_starts_below_zero,
    lower=lowered_binary(_lower_polygamma),
)
define(
    "Igamma",
    compute=binary(_igamma),
    ambiguous=has_infinity,
    lower=lowered_binary(lambda hlo, a, x: _incomplete_gammas(hlo, a, x)[0]),
)
define(
    "Igammac",
    compute=binary(lambda a, x: np.where(a <= 0, np.nan, scipy_special.gammaincc(a, x))),
    ambiguous=has_infinity,
    lower=lowered_binary(lambda hlo, a, x: _incomplete_gammas(hlo, a, x)[1]),
)
define("Betainc", infer=broadcast, compute=_betainc, ambiguous=has_infinity, lower=_lower_betainc)
