"""Builds StableHLO from `tf` ops. A definition's `lower` gets an `Hlo`, and a `Tensor` for each operand.

A family of ops needs these names only for annotations, so it imports them under `TYPE_CHECKING`.
"""

from .tensor import Operand as Operand
from .tensor import Tensor as Tensor
from .tracer import Hlo as Hlo
