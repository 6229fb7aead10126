"""A TensorList and an Optional at run time, and how a tensor is cut into elements and put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from ..dialects.tf_type import Shape
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..runtime.state import boxed, unboxed
from .support import zeros


class TensorList:
    """A list that never changes. A new version takes over the storage, and the old one keeps the difference.

    So a loop that sets one element in each iteration takes linear time.
    """

    def __init__(self, shape: Shape, length: int, storage: dict[int, Array | None]):
        self.shape, self.length = shape, length
        self._storage = storage
        self._undo: tuple[TensorList, int, Array | None] | None = None

    def _own(self) -> dict[int, Array | None]:
        path: list[TensorList] = [self]
        while (undo := path[-1]._undo) is not None:
            path.append(undo[0])
        for older in reversed(path[:-1]):
            assert older._undo is not None
            newer, index, item = older._undo
            newer._undo, older._undo = (older, index, self._storage.get(index)), None
            self._storage[index] = item
        return self._storage

    def get(self, index: int) -> Array | None:
        require(0 <= index < self.length, f"index {index} is not below {self.length}")
        return self._own().get(index)

    def items(self) -> list[Array | None]:
        return list(map(self._own().get, range(self.length)))

    def with_item(self, index: int, item: Array | None, length: int) -> TensorList:
        storage = self._own()
        newer = TensorList(self.shape, length, storage)
        self._undo, storage[index] = (newer, index, storage.get(index)), item
        return newer


@dataclass(frozen=True)
class Optional:
    values: tuple[Array, ...] | None


def list_of(shape: Shape, items: list[Any]) -> Array:
    return boxed(TensorList(shape, len(items), dict(enumerate(items))))


def unwritten_shape(*shapes: Shape) -> list[int]:
    """The shape of an element that was never written, from all that is known of it."""
    ranked = [shape for shape in shapes if shape is not None]
    dims = [next((n for n in sizes if n is not None), -1) for sizes in zip(*ranked, strict=True)]
    require(ranked and -1 not in dims, "an element was never written, and its shape is not known")
    return dims


def stacked(items: Sequence[Array | None], dtype: NumpyType, *shapes: Shape) -> Array:
    written = next((item.shape for item in items if item is not None), None)
    blank = zeros(unwritten_shape(*shapes) if written is None else written, dtype)
    return np.stack([blank if item is None else item for item in items]) if items else blank[None][:0]


def concatenated(items: Sequence[Array], dtype: NumpyType, *row_shapes: Shape) -> list[Array]:
    """The whole, and the length of each part."""
    whole = np.concatenate(items) if items else zeros([0, *unwritten_shape(*row_shapes)], dtype)
    return [whole, np.array([len(item) for item in items])]


def rows(value: Array) -> list[Array]:
    return [value[index, ...] for index in range(len(value))]


def pieces(value: Array, lengths: Array) -> list[Array]:
    require(lengths.sum() == len(value), "the lengths do not add up to that of the tensor")
    return np.split(value, np.cumsum(lengths))[:-1]


def scaled_sum(values: Sequence[Array | None], scale: int) -> Array | None:
    """`scale` times the sum of tensors, or of the tensors inside variants. One that is missing is zero."""
    present = [value for value in values if value is not None]
    if not present or not present[0].dtype.hasobject:
        return (
            np.asarray(reduce(np.add, present) if scale else np.zeros_like(present[0])) if present else None
        )
    if isinstance(present[0].item(), Optional):
        parts = [each for value in present if (each := unboxed(value, Optional).values) is not None]
        sums = [scaled_sum(group, scale) for group in zip(*parts, strict=True)]
        return boxed(Optional(tuple(each for each in sums if each is not None) if parts else None))
    lists = [unboxed(value, TensorList) for value in present]
    groups = zip(*(each.items() for each in lists), strict=True)
    return list_of(lists[0].shape, [scaled_sum(group, scale) for group in groups])
