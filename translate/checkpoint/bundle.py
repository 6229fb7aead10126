"""The V2 format: `PREFIX.index` says where each tensor lies in the `PREFIX.data-*` shards."""

from math import prod
from pathlib import Path

import numpy as np

from tfdialect.ir import arrays
from tfdialect.ir.arrays import Array, NumpyType
from tfdialect.ir.diagnostics import CompileError

from ..protos import Message
from .paths import beside
from .reader import Checkpoint, entry_of, parse
from .slices import Slice
from .table import (
    Buffer,
    Damaged,
    Table,
    extend_checksum,
    key_of,
    map_file,
    masked,
    name_of,
    problem_with,
    varint,
)

_VERSION = 1


class Bundle(Checkpoint):
    def __init__(self, index: Path):
        super().__init__(index)
        self._shards: dict[int, tuple[Path, Buffer]] = {}
        data = map_file(index)
        try:
            self._records = dict(Table(data).items())
            header = parse("BundleHeaderProto", self._records.pop(b"", b""))
            if header.num_shards < 1:
                raise Damaged("it has no header")
            for key, value in self._records.items():
                if not key.startswith(b"\x00"):  # Those are slices.
                    record = parse("BundleEntryProto", value)
                    self.entries[name_of(key)] = entry_of(record.dtype, record.shape, record.slices)
        except Damaged as damage:
            raise CompileError(problem_with(index, data, damage)) from None
        if header.version.min_consumer > _VERSION:
            raise CompileError(
                f"{index} is in version {header.version.min_consumer} of the format; we read 1"
            )
        self._shard_count: int = header.num_shards
        self._is_big_endian: bool = header.endianness == header.BIG

    def mapped_bytes(self) -> int:
        return sum(len(data) for _, data in self._shards.values())

    def _shard(self, number: int, name: str) -> tuple[Path, Buffer]:
        if not 0 <= number < self._shard_count:
            raise Damaged(f"there is no shard {number}")
        if number not in self._shards:
            expected = self.path.with_suffix(f".data-{number:05}-of-{self._shard_count:05}")
            if (path := beside(expected)) is None:
                raise CompileError(f"cannot read '{name}': the shard {expected} is missing")
            self._shards[number] = path, map_file(path)
        return self._shards[number]

    def read_stored(self, name: str, part: Slice | None, shape: tuple[int, ...]) -> Array:
        key = key_of(name) if part is None else part.key(key_of(name))
        if key not in self._records:
            raise Damaged("some of its slices are not in it")
        record, dtype = parse("BundleEntryProto", self._records[key]), self.entries[name].dtype
        kind = arrays.numpy_type(dtype.element)
        fits = record.size >= prod(shape) if kind.hasobject else record.size == prod(shape) * kind.itemsize
        if not fits or record.offset < 0 or record.dtype != dtype.number:
            raise Damaged(f"{record.size} bytes do not fit its type and shape")
        path, data = self._shard(record.shard_id, name)
        try:
            if record.offset + record.size > len(data):
                raise Damaged(f"it has {len(data)} bytes, and needs {record.offset + record.size}")
            values, checksum = (self._strings if kind.hasobject else self._numbers)(
                data, record, prod(shape), kind
            )
            if masked(checksum) != record.crc32c:
                raise Damaged("the checksum of the tensor is wrong")
        except Damaged as damage:
            raise CompileError(f"cannot read '{name}': {problem_with(path, data, damage)}") from None
        return values.reshape(shape)

    def _numbers(self, data: Buffer, record: Message, count: int, kind: NumpyType) -> tuple[Array, int]:
        values = np.frombuffer(data, kind, count, record.offset)
        checksum = extend_checksum(0, data, record.offset, record.offset + record.size)
        return values.byteswap() if self._is_big_endian else values, checksum

    def _strings(self, data: Buffer, record: Message, count: int, kind: NumpyType) -> tuple[Array, int]:
        """The lengths as varints, a checksum of them, and the text. Checksums take the lengths as words."""
        position, end = record.offset, record.offset + record.size
        lengths: list[int] = []
        for _ in range(count):
            length, position = varint(data, position, end)
            lengths.append(length)
        if record.size and position + 4 + sum(lengths) != end:
            raise Damaged("the lengths of the strings are wrong")
        order = "big" if self._is_big_endian else "little"
        words = b"".join(length.to_bytes(8 if length >> 32 else 4, order) for length in lengths)
        checksum = extend_checksum(extend_checksum(0, words), data, position, end)
        values, position = np.empty(count, kind), position + 4
        for index, length in enumerate(lengths):
            values[index] = data[position : position + length]
            position += length
        return values, checksum
