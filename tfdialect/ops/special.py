"""Special functions. SciPy computes them, with TensorFlow's answers at the poles and outside the domains."""

from __future__ import annotations

from ..dialects.definitions import Hook, define
from ..dialects.inference import broadcast
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import Array, LazyModule, np
from ..ir.dims import require
from .elementwise import SAME_SHAPE, binary, unary

_special = LazyModule("scipy.special")


def _scipy(name: str) -> Hook:
    return unary(lambda x: getattr(_special, name)(x))


def _has_infinity(*inputs: Array) -> bool:
    """TensorFlow's approximations give the limit there, or NaN, by type and by device."""
    return any(np.isinf(x).any() for x in inputs)


def _is_pole(x: Array) -> Array:
    return (x <= 0) & (x == np.floor(x))


def _digamma(x: Array) -> Array:
    return np.where(_is_pole(x), np.nan, _special.psi(x))


def _zeta(x: Array, q: Array) -> Array:
    # At a pole the sum has a term 1 / 0 ** x, whose sign is known only for an even x.
    value = np.where(_is_pole(q), np.where(x % 2 == 0, np.inf, np.nan), _special.zeta(x, q))
    return np.where(x == 1, np.inf, np.where(x < 1, np.nan, value))


def _polygamma(n: Array, x: Array) -> Array:
    value = (-1) ** (n + 1) * _special.gamma(n + 1) * _zeta(n + 1, x)
    return np.where((n < 0) | (n != np.floor(n)), np.nan, np.where(n == 0, _digamma(x), value))


def _igamma(a: Array, x: Array) -> Array:
    return np.where(x == 0, 0, np.where(a <= 0, np.nan, _special.gammainc(a, x)))


def _betainc(a: Array, b: Array, x: Array) -> Array:
    require(
        len({a.shape, b.shape, x.shape} - {()}) <= 1, "the inputs that are not scalars must have one shape"
    )
    return np.where((a <= 0) | (b <= 0), np.nan, _special.betainc(a, b, x))


define("Erf", compute=_scipy("erf"), layout=ELEMENTWISE, ambiguous=_has_infinity)
define("Erfc", compute=_scipy("erfc"), layout=ELEMENTWISE, ambiguous=_has_infinity)
define("Erfinv", infer=SAME_SHAPE, compute=_scipy("erfinv"), ambiguous=_has_infinity)
define("Ndtri", infer=SAME_SHAPE, compute=_scipy("ndtri"), ambiguous=_has_infinity)
define(
    "Lgamma",
    compute=unary(lambda x: np.where(np.isinf(x), np.inf, _special.gammaln(x))),
    ambiguous=_has_infinity,
)
define("Digamma", compute=unary(_digamma), ambiguous=_has_infinity)
define("Zeta", compute=binary(_zeta), ambiguous=_has_infinity)
define("Polygamma", compute=binary(_polygamma), ambiguous=_has_infinity)
define("Igamma", compute=binary(_igamma), ambiguous=_has_infinity)
define(
    "Igammac",
    compute=binary(lambda a, x: np.where(a <= 0, np.nan, _special.gammaincc(a, x))),
    ambiguous=_has_infinity,
)
define("Betainc", infer=broadcast, compute=_betainc, ambiguous=_has_infinity)
define("Dawsn", infer=SAME_SHAPE, compute=_scipy("dawsn"), ambiguous=_has_infinity)
define(
    "Expint",
    infer=SAME_SHAPE,
    compute=unary(lambda x: np.where(x < 0, np.nan, _special.expi(x))),
    ambiguous=_has_infinity,
)
define(
    "FresnelSin", infer=SAME_SHAPE, compute=unary(lambda x: _special.fresnel(x)[0]), ambiguous=_has_infinity
)
define(
    "FresnelCos", infer=SAME_SHAPE, compute=unary(lambda x: _special.fresnel(x)[1]), ambiguous=_has_infinity
)
define("Spence", infer=SAME_SHAPE, compute=_scipy("spence"), ambiguous=_has_infinity)
define("BesselI0", infer=SAME_SHAPE, compute=_scipy("i0"), ambiguous=_has_infinity)
define("BesselI1", infer=SAME_SHAPE, compute=_scipy("i1"), ambiguous=_has_infinity)
define("BesselI0e", compute=_scipy("i0e"), ambiguous=_has_infinity)
define("BesselI1e", compute=_scipy("i1e"), ambiguous=_has_infinity)
define("BesselJ0", infer=SAME_SHAPE, compute=_scipy("j0"), ambiguous=_has_infinity)
define("BesselJ1", infer=SAME_SHAPE, compute=_scipy("j1"), ambiguous=_has_infinity)
define("BesselK0", infer=SAME_SHAPE, compute=_scipy("k0"), ambiguous=_has_infinity)
define("BesselK1", infer=SAME_SHAPE, compute=_scipy("k1"), ambiguous=_has_infinity)
define("BesselK0e", infer=SAME_SHAPE, compute=_scipy("k0e"), ambiguous=_has_infinity)
define("BesselK1e", infer=SAME_SHAPE, compute=_scipy("k1e"), ambiguous=_has_infinity)
define("BesselY0", infer=SAME_SHAPE, compute=_scipy("y0"), ambiguous=_has_infinity)
define("BesselY1", infer=SAME_SHAPE, compute=_scipy("y1"), ambiguous=_has_infinity)
