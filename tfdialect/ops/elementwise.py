"""What the definitions of elementwise ops share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from xdsl.ir import SSAValue

from ..dialects.definitions import Hook, definition
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .support import widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


SAME_SHAPE = "*s -> *s"


def unary(function: str | Callable[[Array], Any]) -> Hook:
    """A kernel of one operand: the name of NumPy's function, or a formula, which gets no 16-bit floats."""

    def compute(x: Array) -> Any:
        return getattr(np, function)(x) if isinstance(function, str) else function(widened(x))

    return compute


def binary(function: str | Callable[[Array, Array], Any]) -> Hook:
    def compute(x: Array, y: Array) -> Any:
        return getattr(np, function)(x, y) if isinstance(function, str) else function(widened(x), widened(y))

    return compute


def lowered_unary(formula: Callable[[Hlo, Tensor], Tensor]) -> Hook:
    """A `lower` hook of one operand. As in a kernel, the formula gets no 16-bit floats."""

    def lower(hlo: Hlo, x: Tensor) -> Tensor:
        return formula(hlo, hlo.widened(x))

    return lower


def lowered_binary(formula: Callable[[Hlo, Tensor, Tensor], Tensor]) -> Hook:
    def lower(hlo: Hlo, x: Tensor, y: Tensor) -> Tensor:
        return formula(hlo, *hlo.broadcast(hlo.widened(x), hlo.widened(y)))

    return lower


def rewritten_unary(formula: Callable[[Rewriter, SSAValue], Outcome]) -> Hook:
    """A `decompose` hook of one operand. This only tells the type checker what a lambda gets."""
    return formula


def rewritten_binary(formula: Callable[[Rewriter, SSAValue, SSAValue], Outcome]) -> Hook:
    return formula


def equals(rw: Rewriter, x: SSAValue, y: SSAValue | float) -> SSAValue:
    return rw.Equal(x, y, incompatible_shape_error=True)


def conjugated(rw: Rewriter, x: SSAValue) -> SSAValue:
    return rw.Conj(x) if values.is_complex(x.type) else x


def apply_kernel(kind: str, x: Array) -> Array:
    """That of an op with one operand and no attributes."""
    if (compute := definition(kind).compute) is None:
        raise Contradiction(f"has no kernel for '{kind}'")
    return np.asarray(compute(x))
