"""The sorted table of keys and values, LevelDB's, that both checkpoint formats are built on."""

import mmap
import os
import stat
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from tfdialect.ir.diagnostics import CompileError

MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
LFS_POINTER = b"version https://git-lfs"
Buffer = bytes | mmap.mmap

_FOOTER_BYTES = 48
_TRAILER_BYTES = 5
_CHUNK = 1 << 20
_MOST_GROWTH = 32
"""Snappy expands data at most 22 times, and keys that share prefixes do so at most 16 times."""


class Damaged(Exception):
    """Says what is wrong with a file's bytes. The reader adds the file and the tensor."""


def name_of(key: bytes) -> str:
    return key.decode(errors="surrogateescape")


def key_of(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def map_file(path: Path) -> Buffer:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise CompileError(f"{path} is not a regular file")
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if status.st_size else b""


def problem_with(path: Path, data: Buffer, damage: Damaged) -> str:
    if data[: len(LFS_POINTER)] == LFS_POINTER:
        return f"{path} is a Git LFS pointer, not the checkpoint itself; fetch that with 'git lfs pull'"
    return f"{path} is truncated or damaged: {damage}"


def extend_checksum(checksum: int, data: Buffer, start: int = 0, end: int | None = None) -> int:
    from google_crc32c import extend  # pyright: ignore[reportMissingTypeStubs, reportUnknownVariableType]

    end = len(data) if end is None else end
    for position in range(start, end, _CHUNK):  # The library takes only bytes, which are a copy.
        checksum = int(extend(checksum, data[position : min(position + _CHUNK, end)]))  # pyright: ignore[reportUnknownArgumentType]
    return checksum


def masked(checksum: int) -> int:
    """The form in which a checksum is stored."""
    return ((checksum >> 15 | checksum << 17) + 0xA282EAD8) & 0xFFFFFFFF


def varint(data: Buffer, position: int, end: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    value = 0
    for count, at in enumerate(range(position, min(position + 10, end))):
        value |= (data[at] & 0x7F) << 7 * count
        if data[at] < 0x80:
            return value, at + 1
    raise Damaged("a number does not end")


def _handle(data: bytes, position: int) -> tuple[range, int]:
    offset, position = varint(data, position, len(data))
    size, position = varint(data, position, len(data))
    return range(offset, offset + size), position


def _decompressed(data: bytes) -> bytes:
    import cramjam

    if varint(data, 0, len(data))[0] > len(data) * _MOST_GROWTH:
        raise Damaged("a compressed block states an impossible size")
    try:
        return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError:
        raise Damaged("a block does not decompress") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")  # The restart points follow.
    if end < 0:
        raise Damaged("a block is too short")
    key, position, allowance = b"", 0, len(block) * _MOST_GROWTH
    while position < end:
        shared, position = varint(block, position, end)
        own, position = varint(block, position, end)
        size, position = varint(block, position, end)
        allowance -= shared
        if shared > len(key) or position + own + size > end or allowance < 0:
            raise Damaged("an entry does not fit its block")
        key = key[:shared] + block[position : position + own]
        position += own + size
        yield key, block[position - size : position]


class Table:
    """Reads and verifies a block only when a key in it is asked for."""

    def __init__(self, data: Buffer):
        if len(data) < _FOOTER_BYTES or data[-len(MAGIC) :] != MAGIC:
            raise Damaged("it does not end as a checkpoint does")
        self._data = data
        footer = data[-_FOOTER_BYTES:]
        index, _ = _handle(footer, _handle(footer, 0)[1])
        self._last_keys: list[bytes] = []
        self._blocks: list[range] = []
        for key, value in _entries(self._read(index)):
            block, _ = _handle(value, 0)
            if self._blocks and block.start < self._blocks[-1].stop:
                raise Damaged("its blocks overlap")
            self._last_keys.append(key)
            self._blocks.append(block)
        self._latest: tuple[int, dict[bytes, bytes]] = -1, {}

    def _read(self, block: range) -> bytes:
        data, end = self._data, block.stop
        if end + _TRAILER_BYTES > len(data):
            raise Damaged("a block lies past its end")
        stated = int.from_bytes(data[end + 1 : end + _TRAILER_BYTES], "little")
        if masked(extend_checksum(0, data, block.start, end + 1)) != stated:
            raise Damaged("the checksum of a block is wrong")
        if data[end] > 1:
            raise Damaged("a block has an unknown compression")
        return _decompressed(data[block.start : end]) if data[end] else data[block.start : end]

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        for block in self._blocks:
            yield from _entries(self._read(block))

    def get(self, key: bytes) -> bytes | None:
        if (number := bisect_left(self._last_keys, key)) == len(self._blocks):
            return None
        if self._latest[0] != number:
            self._latest = number, dict(_entries(self._read(self._blocks[number])))
        return self._latest[1].get(key)
