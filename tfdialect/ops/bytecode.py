"""Reads result shapes from the table of types in a StableHLO portable artifact, which is MLIR bytecode."""

from io import BytesIO

from ..dialects.tf_type import Shape

_MAGIC = b"ML\xefR"
_ENTRIES_SECTION, _SIZES_SECTION = 2, 3
_ALIGNED = 0x80
_FUNCTION_TYPE, _RANKED_TENSOR_TYPE = 8, 20


def _number(stream: BytesIO) -> int:
    """The trailing zeros of the first byte count the bytes that follow. An IndexError past the end."""
    first = stream.read(1)
    if not first[0]:
        return int.from_bytes(stream.read(8), "little")
    length = (first[0] & -first[0]).bit_length()
    return int.from_bytes(first + stream.read(length - 1), "little") >> length


def _numbers(stream: BytesIO) -> list[int]:
    return [_number(stream) for _ in range(_number(stream))]


def _sections(data: bytes) -> dict[int, BytesIO]:
    stream = BytesIO(data)
    stream.seek(data.index(0, len(_MAGIC)) + 1)  # Past the version and the producer's name.
    sections: dict[int, BytesIO] = {}
    while header := stream.read(1):
        length = _number(stream)
        if header[0] & _ALIGNED:
            alignment = _number(stream)
            stream.read(-stream.tell() % alignment)
        sections[header[0] & ~_ALIGNED] = BytesIO(stream.read(length))
    return sections


def _type_entries(data: bytes) -> list[bytes]:
    sections = _sections(data)
    sizes, contents = sections[_SIZES_SECTION], sections[_ENTRIES_SECTION]
    attribute_count, type_count = _number(sizes), _number(sizes)
    entries: list[bytes] = []
    while len(entries) < attribute_count + type_count:
        _number(sizes)  # The dialect of the next run of entries.
        entries += [contents.read(size >> 1) for size in _numbers(sizes)]
    return entries[attribute_count:]


def _shape(entry: BytesIO) -> Shape:
    if _number(entry) != _RANKED_TENSOR_TYPE:
        return None
    return tuple(None if size & 1 else size >> 1 for size in _numbers(entry))  # The low bit is the sign.


def result_shapes(data: bytes) -> list[Shape] | None:
    """Those of the entry function, if all functions have one type. Otherwise the table cannot say which."""
    if not data.startswith(_MAGIC) or b"vhlo\0" not in data:
        return None
    try:
        entries = _type_entries(data)
        (function,) = (entry for entry in map(BytesIO, entries) if _number(entry) == _FUNCTION_TYPE)
        _numbers(function)  # The inputs.
        return [_shape(BytesIO(entries[index])) for index in _numbers(function)]
    except (LookupError, ValueError, ArithmeticError):
        return None
