"""The builder's bounded tensors. One dimension has a size that depends on the data, and is held padded."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from math import inf
from typing import TYPE_CHECKING, cast

import numpy as np
from xdsl.ir import Block, SSAValue

from ..ir import dims, types
from ..ir.arrays import Array
from ..ir.dims import require
from .control import ControlFlow
from .intervals import Interval, interval
from .sizes import Entry, Extent, Size, Unknown, bounds, identity
from .tensor import Bounded, NotConstant, Operand, Tensor

if TYPE_CHECKING:
    from .tracer import Hlo


_LARGEST_BOUND = 1 << 24


class Bounding(ControlFlow):
    def __init__(self, block: Block):
        super().__init__(block)
        self._intervals: dict[SSAValue, Interval] = {}

    def unknown(self, value: Tensor, low: int, high: int) -> Extent:
        """A size that the scalar `value` holds, and that is sure to be from `low` to `high`."""
        if value.constant is not None or low == high:
            return low if low == high else value.scalar
        self._intervals[self.value_of(value)] = low, high
        return Size(0, ((Unknown(value.astype(np.int32), low, high, self.source), 1),))

    def size_value(self, size: Extent) -> Tensor:
        if not isinstance(size, Size):
            return self.constant(size, np.int32)
        terms = [x.value if factor == 1 else x.value * factor for x, factor in size.terms]
        total = sum(terms[1:], terms[0])
        return total + size.offset if size.offset else total

    def least(self, a: Extent, b: Extent) -> Extent:
        low, high = bounds(a - b)
        if low >= 0 or high <= 0:
            return b if low >= 0 else a

        def make() -> Extent:
            value = self.minimum(self.size_value(a), self.size_value(b))
            return self.unknown(value, *map(min, bounds(a), bounds(b)))

        return self._remembered(("least", identity(a), identity(b)), make)

    def greatest(self, a: Extent, b: Extent) -> Extent:
        return -self.least(-a, -b)

    def extents(self, x: Tensor) -> list[Extent]:
        """The shape of any tensor, bounded or not."""
        if x.bounded is None:
            return list(x.shape)
        padded, axis, size = x.bounded
        return [*padded.shape[:axis], size, *padded.shape[axis + 1 :]]

    def upper_bound(self, size: Extent) -> int:
        return max(bounds(size)[1], 0)

    def if_negative(self, index: Extent, added: Extent) -> Extent:
        """`index + added` where `index` is negative, and `index` otherwise."""
        (low, high), value = bounds(index), self.size_value(index)
        if low >= 0 or high < 0:
            return index if low >= 0 else index + added

        def make() -> Extent:
            chosen = self.select(value < 0, self.size_value(index + added), value)
            return self.unknown(chosen, min(low + bounds(added)[0], 0), max(bounds(added)[1] - 1, high))

        return self._remembered(("if negative", identity(index), identity(added)), make)

    def entries(self, x: Tensor, ranges: Sequence[Interval] | None = None) -> list[Extent]:
        """The elements of a small tensor that was computed from constants and the shapes of bounded ones.

        With `ranges`, it may be any tensor, and each element that is not known is clamped to its range.
        A range may be open where the ops that made the element give it a bound.
        """
        if x.constant is not None or (ranges is None and x.sizes is None):
            return list(x.ints)

        def extent(at: int, entry: Extent | Entry) -> Extent:
            if not isinstance(entry, Entry):
                return entry
            ends = [-inf, inf]
            if entry.value is not None and ranges is not None:
                ends = [
                    min(max(end, ranges[at][0]), ranges[at][1])
                    for end in interval(entry.value, self._intervals)
                ]
            if ends[1] - ends[0] > _LARGEST_BOUND:
                raise NotConstant(f"an operand of type '{x.type}' must be a constant")
            low, high = map(int, ends)

            def make() -> Extent:
                return self.unknown(self.clamp(low, x.reshape([-1])[at], high), low, high)

            return self._remembered((entry.value, entry.index, low, high), make)

        listed = [Entry(x.value, at) for at in range(x.size)] if x.sizes is None else x.sizes.ravel().tolist()
        return [extent(at, entry) for at, entry in enumerate(listed)]

    def _remembered(self, key: Hashable, make: Callable[[], Extent]) -> Extent:
        """Tensors that are cut to one size must come out with the same unknown."""
        for scope in self.scopes:
            if key in scope.sizes:
                return scope.sizes[key]
        return self.scopes[-1].sizes.setdefault(key, make())

    def from_entries(self, sizes: Array | Sequence[Extent] | Extent) -> Tensor:
        held: Array = np.asarray(sizes, object)
        if not any(isinstance(size, Size) for size in held.flat):
            return self.constant(held.astype(np.int64))
        x = self.stack([self.size_value(size) for size in held.flat]).reshape(held.shape)
        return Tensor(x.hlo, x.type, x.value, sizes=held)

    def padded(self, x: Tensor, fill: Operand | None = None) -> Tensor:
        """`x` at its bound. The elements past its size are `fill`, or else anything."""
        if x.bounded is None or fill is None:
            return x if x.bounded is None else x.bounded.padded
        padded, axis, size = x.bounded
        return self.select(self.iota(padded.shape, axis) < self.size_value(size), padded, fill)

    def resized(self, x: Tensor, axis: int, size: int, fill: Operand = 0) -> Tensor:
        """Cut or padded at the end of one axis."""
        if size <= x.shape[axis]:
            return self.slice_along(x, axis, 0, size)
        return self.pad(x, [(0, (size - x.shape[axis]) * (at == axis)) for at in range(x.rank)], fill)

    def prefix(self, x: Tensor, axis: int, size: Extent) -> Tensor:
        """The first `size` elements along `axis`. The result is bounded, unless that is a plain int."""
        at = dims.axis(axis, x.rank)
        require(bounds(size)[1] >= 0, "a size is negative")
        if not isinstance(size, Size):
            return self.resized(x, at, size)
        padded = self.resized(x, at, max(bounds(size)[1], 2))  # A dimension of 1 would broadcast.
        type_ = types.with_shape(x.type, dims.replaced(x.shape, at, None))
        return Tensor(cast("Hlo", self), type_, bounded=Bounded(padded, at, size))

    def shaped(self, x: Tensor, extents: Sequence[Extent]) -> Tensor:
        """The start of `x` in every dimension."""
        open_axes = [axis for axis, size in enumerate(extents) if isinstance(size, Size)]
        require(len(open_axes) < 2, "more than one dimension of a tensor depends on the data")
        for axis in sorted(range(len(extents)), key=open_axes.count):
            x = self.prefix(x, axis, extents[axis])
        return x
