"""Sizes that depend on the data, as sums of unknowns with known ranges, so that `n + (10 - n)` is 10."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from xdsl.ir import Operation, SSAValue

from ..ir.dims import Contradiction

if TYPE_CHECKING:
    from .tensor import Tensor


@dataclass(eq=False)
class Unknown:
    value: Tensor
    """An int32 scalar."""
    low: int
    high: int
    source: Operation | None
    """The op that makes it."""


@dataclass(frozen=True, eq=False)
class Size:
    """With no unknowns left, a result is a plain int. A comparison that the ranges do not decide fails."""

    offset: int
    terms: tuple[tuple[Unknown, int], ...]

    def __add__(self, other: Any) -> Extent:
        if not isinstance(other, Size):
            return Size(self.offset + int(other), self.terms)
        factors = dict(self.terms)
        for unknown, factor in other.terms:
            factors[unknown] = factors.get(unknown, 0) + factor
        terms = tuple(term for term in factors.items() if term[1])
        return Size(self.offset + other.offset, terms) if terms else self.offset + other.offset

    def __mul__(self, other: Any) -> Extent:
        factor = int(other)
        return factor and Size(self.offset * factor, tuple((x, n * factor) for x, n in self.terms))

    def __floordiv__(self, other: int) -> Extent:
        if any(number % other for number in (self.offset, *(factor for _, factor in self.terms))):
            raise Contradiction(f"a size that depends on the data need not be a multiple of {other}")
        return Size(self.offset // other, tuple((x, factor // other) for x, factor in self.terms))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Extent:
        return self * -1

    def __sub__(self, other: Any) -> Extent:
        return self + -other

    def __rsub__(self, other: Any) -> Extent:
        return -self + other

    def __ge__(self, other: Any) -> bool:
        low, high = bounds(self - other)
        if low < 0 <= high:
            raise Contradiction("it compares sizes that depend on the data")
        return low >= 0

    def __le__(self, other: Any) -> bool:
        return -self >= -other

    def __eq__(self, other: Any) -> bool:
        low, high = bounds(self - other)
        if low <= 0 <= high and low != high:
            raise Contradiction("it compares sizes that depend on the data")
        return low == high == 0

    def __bool__(self) -> bool:
        return self != 0

    __hash__ = object.__hash__

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def __lt__(self, other: Any) -> bool:
        return not self >= other


Extent = int | Size


@dataclass(frozen=True, eq=False)
class Entry:
    """An element of a short integer tensor, of which nothing is known. It can be moved, and no more."""

    value: SSAValue | None
    index: int

    def _refuse(self, *other: object) -> NoReturn:
        raise TypeError("its value is not known")

    __eq__ = __ne__ = __bool__ = _refuse
    __hash__ = object.__hash__


def identity(size: Extent) -> Hashable:
    """Equal for sizes that are sure to be."""
    return (size.offset, frozenset(size.terms)) if isinstance(size, Size) else size


def bounds(size: Extent) -> tuple[int, int]:
    if not isinstance(size, Size):
        return size, size
    ends = [sorted((x.low * factor, x.high * factor)) for x, factor in size.terms]
    return size.offset + sum(low for low, _ in ends), size.offset + sum(high for _, high in ends)
