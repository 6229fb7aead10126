"""The `fused_ops` that Grappler attaches to a product or a convolution: a bias, a sum and an activation."""

from __future__ import annotations

from collections.abc import Sequence

from ..dialects.definitions import definition
from ..ir.arrays import Array, np
from ..ir.dims import require
from .activations import leaky_relu
from .support import widened

_ADDITIONS = ("BiasAdd", "Add")
_ACTIVATIONS = ("Relu", "Relu6", "Elu", "Tanh", "Sigmoid", "LeakyRelu", "GeluExact", "GeluApproximate")


def _check(fused_ops: Sequence[str], argument_count: int) -> None:
    for kind in fused_ops:
        require(kind in _ADDITIONS + _ACTIVATIONS, f"cannot apply the fused op '{kind}'")
    wanted = sum(kind in _ADDITIONS for kind in fused_ops)
    require(wanted == argument_count, f"needs {wanted} arguments for its fused ops, but has {argument_count}")


def _apply(kind: str, x: Array) -> Array:
    compute = definition(kind).compute
    assert compute is not None
    return compute(x)


def apply_fused(x: Array, arguments: Sequence[Array], fused_ops: Sequence[str], alpha: float) -> Array:
    """`x` has its channels last."""
    _check(fused_ops, len(arguments))
    addends = map(widened, arguments)
    for kind in fused_ops:
        if kind in _ADDITIONS:
            x = x + next(addends)
        elif kind == "LeakyRelu":
            x = leaky_relu(x, alpha=alpha)
        elif kind == "GeluExact":
            x = 0.5 * x * (1 + _apply("Erf", x * 0.5**0.5))
        elif kind == "GeluApproximate":
            x = 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
        else:
            x = _apply(kind, x)
    return x
