# ruff: noqa
from ..ops.support import *  # noqa: F403
from ..runtime.kernels import *  # noqa: F403
from ..ir.dims import require as require
