"""Lets one formula be both an op's kernel and its lowering.

A formula takes a builder first, which is an `Hlo` or an `Eager`, and then what that builder computes with.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..dialects.definitions import Hook
from ..ir.arrays import Array, np
from .support import is_integer, widened

Xp = Any
"""The builder."""
Value = Any
"""An array for an `Eager`, and a `Tensor` for an `Hlo`."""

_IN_NUMPY = {"select": "where", "exponential": "exp", "round_nearest_even": "rint", "constant": "asarray"}


class Eager:
    """Has the methods of an `Hlo`, and computes at once."""

    def __getattr__(self, name: str) -> Any:
        return getattr(np, _IN_NUMPY.get(name, name))

    widened = staticmethod(widened)

    def rsqrt(self, x: Array) -> Array:
        return 1 / np.sqrt(x)

    def logistic(self, x: Array) -> Array:
        return 1 / (1 + np.exp(-x))

    def clamp(self, low: Value, x: Array, high: Value) -> Array:
        return np.maximum(np.minimum(x, high), low)

    def round_nearest_afz(self, x: Array) -> Array:
        whole = np.trunc(x)
        return whole + np.trunc(2 * (x - whole))

    def lowest(self, like: Array) -> Value:
        return np.iinfo(like.dtype).min if is_integer(like) else -np.inf

    def max(self, x: Array, axes: Sequence[int], keepdims: bool = False) -> Array:
        return x.max(tuple(axes), keepdims=keepdims, initial=-np.inf)

    def min(self, x: Array, axes: Sequence[int], keepdims: bool = False) -> Array:
        return x.min(tuple(axes), keepdims=keepdims, initial=np.inf)

    def sum(self, x: Array, axes: Sequence[int], keepdims: bool = False) -> Array:
        return widened(x).sum(tuple(axes), keepdims=keepdims)

    def iota(self, shape: Sequence[int]) -> Array:
        return np.arange(*shape, dtype=np.int32)

    def pad(self, x: Array, padding: Sequence[Sequence[int]], value: Value = 0) -> Array:
        if not any(map(any, padding)):
            return x
        padded = np.full(
            [low + size + high for (low, high), size in zip(padding, x.shape, strict=True)], value, x.dtype
        )
        padded[tuple(slice(low, low + size) for (low, _), size in zip(padding, x.shape, strict=True))] = x
        return padded


EAGER = Eager()


def eager(formula: Hook) -> Hook:
    """The kernel that a formula is."""
    return partial(formula, EAGER)


def known(value: Value) -> Array:
    """The elements of an operand that a lowering needs to be a constant."""
    return getattr(value, "array", value)


def along(value: Value, axis: int, rank: int) -> Value:
    """A vector, shaped to broadcast along one axis of a tensor."""
    return value.reshape([value.size, *[1] * (rank - 1 - axis)])
