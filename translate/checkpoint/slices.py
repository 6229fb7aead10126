"""The parts of a partitioned tensor, and the keys under which they are stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..protos import Message
from .table import Damaged

_WHOLE = (0, -1)


@dataclass(frozen=True, order=True)
class Slice:
    extents: tuple[tuple[int, int], ...]
    """A start and a length for each dimension. A length of -1 is all of it."""

    @classmethod
    def whole(cls, rank: int) -> Self:
        return cls((_WHOLE,) * rank)

    @classmethod
    def of(cls, proto: Message) -> Self:
        return cls(tuple((e.start, e.length) if e.HasField("length") else _WHOLE for e in proto.extent))

    def ranges(self, shape: tuple[int, ...]) -> tuple[range, ...]:
        found = tuple(
            range(size) if length == -1 else range(start, start + length)
            for (start, length), size in zip(self.extents, shape, strict=False)
        )
        fits = (0 <= each.start <= each.stop <= size for each, size in zip(found, shape, strict=False))
        if len(self.extents) != len(shape) or not all(fits):
            raise Damaged(f"a slice lies outside the shape {list(shape)}")
        return found

    def key(self, name: bytes) -> bytes:
        """In TensorFlow's OrderedCode, which sorts as the values do."""
        escaped = b"\xff\x00".join(part.replace(b"\x00", b"\x00\xff") for part in name.split(b"\xff"))
        numbers = (_signed(number) for extent in self.extents for number in extent)
        return b"".join([_unsigned(0), escaped, b"\x00\x01", _unsigned(len(self.extents)), *numbers])


def _unsigned(number: int) -> bytes:
    size = (number.bit_length() + 7) // 8
    return bytes([size]) + number.to_bytes(size)


def _signed(number: int) -> bytes:
    """Two's complement, with as many of the leading bits flipped as there are bytes."""
    size = number.bit_length() // 7 + 1 if number >= 0 else (~number).bit_length() // 7 + 1
    return (number % 256**size ^ (2**size - 1) << 7 * size).to_bytes(size)


def parse_slice(text: str) -> tuple[tuple[int, ...], Slice]:
    """A restore op's `4 5 0,2:-`: the whole shape, and the part of it. Raises ValueError."""
    *sizes, part = text.split()
    return tuple(map(int, sizes)), Slice(tuple(_extents(part.split(":"))))


def _extents(words: Iterable[str]) -> Iterable[tuple[int, int]]:
    for word in words:
        start, length = _WHOLE if word == "-" else map(int, word.split(","))
        yield start, length
