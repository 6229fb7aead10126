"""The StableHLO ops that we emit, in the generic form, which every consumer reads.

Only our own context loads this dialect. It is not offered through `xdsl.universe`, where a second dialect of
the same name, such as that of xdsl-jax, would stop every xDSL tool from starting.
"""

from xdsl.ir import Dialect

from .attributes import *  # noqa: F403
from .attributes import ATTRIBUTES
from .elementwise import *  # noqa: F403
from .linear import *  # noqa: F403
from .movement import *  # noqa: F403
from .op import OPS
from .op import HloOp as HloOp
from .regions import *  # noqa: F403

DIALECT = Dialect("stablehlo", list(OPS.values()), ATTRIBUTES)
