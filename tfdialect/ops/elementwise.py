"""What the definitions of elementwise ops share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..dialects.definitions import Hook
from ..ir.arrays import Array, np
from .support import widened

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
