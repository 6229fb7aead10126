"""The `fused_ops` that Grappler attaches to a product or a convolution: a bias, a sum and an activation."""

from __future__ import annotations

from collections.abc import Sequence
from math import pi

from xdsl.ir import SSAValue

from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite.pattern import Rewriter
from .activations import leaky_relu
from .elementwise import apply_kernel
from .support import widened

_ADDITIONS = ("BiasAdd", "Add")
_ACTIVATIONS = ("Relu", "Relu6", "Elu", "Tanh", "Sigmoid", "LeakyRelu", "GeluExact", "GeluApproximate")


def _check(fused_ops: Sequence[str], argument_count: int) -> None:
    for kind in fused_ops:
        require(kind in _ADDITIONS + _ACTIVATIONS, f"cannot apply the fused op '{kind}'")
    wanted = sum(kind in _ADDITIONS for kind in fused_ops)
    require(wanted == argument_count, f"needs {wanted} arguments for its fused ops, but has {argument_count}")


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
            x = 0.5 * x * (1 + apply_kernel("Erf", x * 0.5**0.5))
        elif kind == "GeluApproximate":
            x = 0.5 * x * (1 + np.tanh((2 / pi) ** 0.5 * (x + 0.044715 * x**3)))
        else:
            x = apply_kernel(kind, x)
    return x


def build_fused(
    rw: Rewriter, x: SSAValue, arguments: Sequence[SSAValue], fused_ops: Sequence[str], alpha: float
) -> SSAValue:
    """As `apply_fused`, from `tf` ops."""
    _check(fused_ops, len(arguments))
    addends = iter(arguments)
    for kind in fused_ops:
        if kind in _ADDITIONS:
            x = rw.build("AddV2" if kind == "Add" else kind, x, next(addends))
        elif kind == "LeakyRelu":
            x = rw.LeakyRelu(x, alpha=alpha)
        elif kind == "GeluExact":
            x = rw.Mul(rw.Mul(x, 0.5), rw.AddV2(rw.Erf(rw.Mul(x, 0.5**0.5)), 1))
        elif kind == "GeluApproximate":
            cubic = rw.AddV2(x, rw.Mul(rw.Mul(rw.Square(x), x), 0.044715))
            x = rw.Mul(rw.Mul(x, 0.5), rw.AddV2(rw.Tanh(rw.Mul(cubic, (2 / pi) ** 0.5)), 1))
        else:
            x = rw.build(kind, x)
    return x
