"""Special functions."""

from __future__ import annotations

import math

from ..dialects.definitions import define
from ..dialects.inference import broadcast
from ..dialects.layouts import ELEMENTWISE
from ..ir.arrays import np
from .elementwise import SAME_SHAPE, unary

define("Erf", compute=unary(lambda x: np.vectorize(math.erf, "d")(x)), layout=ELEMENTWISE)
define("Erfc", compute=unary(lambda x: np.vectorize(math.erfc, "d")(x)), layout=ELEMENTWISE)
define("Betainc", infer=broadcast)
define(
    """BesselI0 BesselI1 BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Dawsn
    Erfinv Expint FresnelCos FresnelSin Ndtri Spence""",
    infer=SAME_SHAPE,
)
