"""Builds StableHLO from `tf` ops. A definition's `lower` gets an `Hlo`, and a `Tensor` for each operand.

A family of ops needs these names only for annotations, so it imports them under `TYPE_CHECKING`.
"""

from ..dialects.definitions import all_definitions
from .tensor import Operand as Operand
from .tensor import Tensor as Tensor
from .tracer import Hlo as Hlo


def lowered_kinds() -> list[str]:
    """The ops that have some way into StableHLO, for operands that are not constants."""
    return sorted(
        kind
        for kind, each in all_definitions().items()
        if each.lower or each.lower_bounded or each.forwards or (each.decompose and not each.retired)
    )
