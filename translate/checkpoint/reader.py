"""What the two checkpoint formats share: named tensors, each stored whole or in slices."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from tfdialect.ir import arrays, dtypes
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.dtypes import DType

from .. import protos
from ..protos import Message
from .slices import Slice
from .table import Damaged

_MOST_DIMENSIONS = 64
_MOST_ELEMENTS = 2**56
_MOST_ELEMENTS_PER_BYTE = 32
"""A number takes a byte at least, before Snappy compresses it."""


@dataclass(frozen=True)
class Entry:
    dtype: DType
    shape: tuple[int, ...]
    slices: Sequence[Slice] = ()
    """Empty for a tensor that is stored whole."""


def parse(kind: str, data: bytes) -> Message:
    try:
        return protos.message_class(kind).FromString(data)
    except DecodeError:
        raise Damaged(f"an entry is not a {kind}") from None


def entry_of(dtype: int, shape: Message, slices: Sequence[Message]) -> Entry:
    sizes = tuple(dim.size for dim in shape.dim)
    if dtype not in dtypes.by_number or dtype > dtypes.REF_OFFSET:
        raise Damaged(f"{dtype} is not the number of a data type")
    if (
        len(sizes) > _MOST_DIMENSIONS
        or min(sizes, default=0) < 0
        or prod(filter(None, sizes)) > _MOST_ELEMENTS
    ):
        raise Damaged("a tensor has an impossible shape")
    return Entry(dtypes.by_number[dtype], sizes, list(map(Slice.of, slices)))


def _sizes(ranges: Sequence[range]) -> tuple[int, ...]:
    return tuple(map(len, ranges))


def _within(inner: Sequence[range], outer: Sequence[range]) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))


class Checkpoint(ABC):
    """Opening one reads only the names, types and shapes."""

    def __init__(self, path: Path):
        self.path = path
        """The file that lists the tensors."""
        self.entries: dict[str, Entry] = {}
        self.missing_shard: Path | None = None
        """A file without which `entries` may be incomplete."""

    @abstractmethod
    def read_stored(self, name: str, part: Slice | None, shape: tuple[int, ...]) -> Array:
        """One of the `slices` of the tensor's entry, or all of it if it has none."""

    @abstractmethod
    def mapped_bytes(self) -> int:
        """The size of the files that have been opened so far."""

    def read(self, name: str, part: Slice | None = None) -> Array:
        """A tensor, or any part of it, however it was divided when it was saved. It may be read-only."""
        entry = self.entries[name]
        if entry.dtype.name in ("DT_VARIANT", "DT_RESOURCE"):
            raise CompileError(
                f"'{name}' in {self.path} is a {entry.dtype.name}, which only TensorFlow reads"
            )
        try:
            wanted = (part or Slice.whole(len(entry.shape))).ranges(entry.shape)
            if entry.slices:
                return self._assemble(name, entry, wanted)
            whole = self.read_stored(name, None, entry.shape)
            return whole[(*_within(wanted, list(map(range, entry.shape))), ...)]
        except Damaged as damage:
            problem = (
                f"the shard {self.missing_shard} is missing"
                if self.missing_shard
                else f"{self.path} is damaged: {damage}"
            )
            raise CompileError(f"cannot read '{name}': {problem}") from None

    def _assemble(self, name: str, entry: Entry, wanted: Sequence[range]) -> Array:
        pieces: list[tuple[list[range], Array]] = []
        missing = prod(shape := _sizes(wanted))
        for part in dict.fromkeys(entry.slices):
            stored = part.ranges(entry.shape)
            common = [
                range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(stored, wanted, strict=True)
            ]
            if all(common):
                values = self.read_stored(name, part, _sizes(stored))
                pieces.append((common, values[(*_within(common, stored), ...)]))
                missing -= prod(_sizes(common))
                if prod(shape) - missing > self.mapped_bytes() * _MOST_ELEMENTS_PER_BYTE:
                    raise Damaged("its slices hold more than its files can")
        if missing:
            raise Damaged("its slices overlap" if missing < 0 else "some of its slices are not in it")
        if len(pieces) == 1:
            return pieces[0][1]
        result, filled = np.empty(shape, arrays.numpy_type(entry.dtype.element)), np.zeros(shape, bool)
        for common, values in pieces:
            result[_within(common, wanted)], filled[_within(common, wanted)] = values, True
        if not filled.all():
            raise Damaged("its slices overlap")
        return result
