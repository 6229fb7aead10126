"""The kinds of file that hold a graph, and their bytes."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from google.protobuf.message import DecodeError, EncodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import StringAttr

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.limits import MAX_GRAPHDEF_BYTES, TOO_LARGE_ADVICE
from tfdialect.ir.locations import file_location

from . import protos
from .protos import Message

Container = Literal["GraphDef", "MetaGraphDef", "SavedModel"]
_USUAL_NAMES: dict[Container, tuple[str, str]] = {
    "GraphDef": ("*.pb", "*.pbtxt"),
    "MetaGraphDef": ("*.meta", "*.meta.pbtxt"),
    "SavedModel": ("saved_model.pb", "saved_model.pbtxt"),
}
_OTHER_FILES = {
    b"version https://git-lfs": "a Git LFS pointer, not the model itself; fetch that with 'git lfs pull'",
    b"\x1f\x8b": "compressed with gzip; add .gz to its name",
    b"\x89HDF": "an HDF5 file, such as Keras writes, not a TensorFlow graph",
    b"PK\x03\x04": "a zip archive, not a TensorFlow graph",
    b"module ": "MLIR text; name it *.mlir",
    b"func.func ": "MLIR text; name it *.mlir",
}
_NODE_TAG = b"\x0a"
"""What starts each node of a GraphDef: field 1, with a length."""
_CHUNK = 1 << 16
_BEST_COMPRESSION = 1032


@dataclass(frozen=True)
class FileKind:
    container: Container = "GraphDef"
    is_text: bool = True
    is_compressed: bool = False


def kind_of_name(name: str) -> FileKind | None:
    name = name.lower()
    plain = name.removesuffix(".gz")
    if not plain.endswith((".pb", ".pbtxt", ".meta")):
        return None
    stem = plain.removesuffix(".pb").removesuffix(".pbtxt")
    container = (
        "SavedModel" if stem == "saved_model" else "MetaGraphDef" if stem.endswith(".meta") else "GraphDef"
    )
    return FileKind(container, plain.endswith(".pbtxt"), plain != name)


def _too_large(name: str) -> CompileError:
    return CompileError(f"{name} is larger than 2 GB, the limit for a GraphDef")


def _output_too_large() -> CompileError:
    return _too_large("the output").note(TOO_LARGE_ADVICE)


def read_bytes(path: Path, kind: FileKind) -> bytes:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_GRAPHDEF_BYTES:
            raise _too_large(str(path))
        is_gzip = kind.is_compressed and file.peek(2).startswith(b"\x1f\x8b")
        return _decompress(file, str(path)) if is_gzip else file.read()


def _decompress(file: IO[bytes], name: str) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 4, 0))
    stated = int.from_bytes(file.read(), "little")  # The last member's size, modulo 4 GB.
    if MAX_GRAPHDEF_BYTES < stated <= size * _BEST_COMPRESSION:
        raise _too_large(f"{name} is truncated or, once decompressed,")
    file.seek(0)
    try:
        with gzip.open(file) as stream:
            while stream.read(_CHUNK):  # Measured first, so that a small file cannot fill the memory.
                if stream.tell() > MAX_GRAPHDEF_BYTES:
                    raise _too_large(f"{name}, once decompressed,")
            stream.seek(0)
            return stream.read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise CompileError(f"{name} is truncated or damaged: {error}") from None


def _is_plausible(message: Message) -> bool:
    """Bytes of one message often parse as another, into unknown or empty fields."""
    match message.DESCRIPTOR.name:
        case "SavedModel":
            return len(message.meta_graphs) > 0 and _is_plausible(message.meta_graphs[0])
        case "MetaGraphDef":
            return _is_plausible(message.graph_def)
        case _:
            if message.node:
                return all(field.field_number > 7 for field in UnknownFieldSet(message.node[0])) and all(
                    field.field_number > 5 for field in UnknownFieldSet(message)
                )
            return not UnknownFieldSet(message) and bool(message.ListFields())


def _parse_binary(data: bytes, container: Container) -> Message | None:
    try:
        message = protos.message_class(container).FromString(data)
    except DecodeError:
        return None
    return message if _is_plausible(message) else None


def _what_it_is(data: bytes, expected: FileKind) -> str | None:
    """What a file is that is not of the kind that its name says."""
    for start, description in _OTHER_FILES.items():
        if data.startswith(start):
            return description
    first_field = re.match(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*\n)*+(\w+)\s*[:{<]", data[:65536])
    for container, (_, text_name) in _USUAL_NAMES.items():
        if first_field and first_field[1].decode() in protos.new(container).DESCRIPTOR.fields_by_name:
            same = expected.is_text and expected.container == container
            return None if same else f"a {container} as text; name it {text_name}"
    for container, (binary_name, _) in reversed(_USUAL_NAMES.items()):
        if _parse_binary(data, container) is not None:
            return f"a binary {container}; name it {binary_name}"
    return None


def decode(data: bytes, kind: FileKind, name: str) -> Message:
    if not data or data.isspace():
        raise CompileError(f"{name} is empty")
    try:
        message = _parse_text(data, kind, name) if kind.is_text else _parse_binary(data, kind.container)
    except CompileError:
        if _what_it_is(data, kind) is None:
            raise
        message = None
    if message is None:
        other = _what_it_is(data, kind) or f"truncated or damaged, or is not a {kind.container}"
        raise CompileError(f"{name} is {other}")
    return message


def _parse_text(data: bytes, kind: FileKind, name: str) -> Message:
    from google.protobuf import text_format  # Slow to import, and binary files do without it.

    position = None
    try:
        return text_format.Parse(
            data.decode("utf-8-sig"), protos.new(kind.container), descriptor_pool=protos.pool()
        )
    except text_format.ParseError as error:
        line = error.GetLine() or data.count(b"\n") + 1
        position = file_location(StringAttr(name), line, error.GetColumn() or 1)
        cause = re.sub(r"^\d+(:\d+)? : ('.*': )?", "", str(error))[:300]
    except UnicodeDecodeError as error:
        position = file_location(StringAttr(name), data.count(b"\n", 0, error.start) + 1, 1)
        cause = "the text is not UTF-8"
    except (RecursionError, ValueError, TypeError) as error:
        cause = f"{name}: {error}"
    raise CompileError(f"Error parsing Protobuf: {cause}", position).note(
        f"Could not parse input proto as the text of a {kind.container}"
    )


def _text_of(message: Message, indent: int = 0) -> str:
    from google.protobuf import text_format

    return text_format.MessageToString(
        message,
        descriptor_pool=protos.pool(),
        as_utf8=False,
        indent=indent,
        message_formatter=_numbered_entry,
    )


def _numbered_entry(entry: Message, indent: int, as_one_line: bool) -> str | None:
    """The text of an entry in a map from numbers. Python's printer leaves out a zero; C++'s does not."""
    if entry.DESCRIPTOR.name not in ("ArgAttrEntry", "ResourceArgUniqueIdEntry"):
        return None
    margin = " " * indent
    value = (
        f": {entry.value}"
        if isinstance(entry.value, int)
        else f" {{\n{_text_of(entry.value, indent + 2)}{margin}}}"
    )
    return f"key: {entry.key}\n{margin}value{value}"


def _binary_parts(message: Message) -> Iterator[bytes]:
    """Messages in a row read as one. All at once, the encoder would copy the weights twice."""
    if message.DESCRIPTOR.name == "GraphDef":
        for node in message.node:
            data = node.SerializeToString(deterministic=True)
            yield _NODE_TAG + _varint(len(data))
            yield data
            del data
        rest = {field.name: value for field, value in message.ListFields() if field.name != "node"}
        message = type(message)(**rest)
    yield message.SerializeToString(deterministic=True)


def _varint(number: int) -> bytes:
    *low, high = (number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7))
    return bytes([*(group | 0x80 for group in low), high])


def _plain_parts(message: Message, is_text: bool) -> Iterator[bytes]:
    size = 0
    try:
        for part in [_text_of(message).encode()] if is_text else _binary_parts(message):
            if (size := size + len(part)) > MAX_GRAPHDEF_BYTES:
                raise _output_too_large()
            yield part
            del part  # It may be a layer's weights, and so may the next.
    except EncodeError:
        raise _output_too_large() from None


def encode_in_parts(message: Message, kind: FileKind) -> Iterable[bytes]:
    """The bytes of a file, each part made when it is asked for."""
    parts = _plain_parts(message, kind.is_text)
    return [gzip.compress(b"".join(parts), compresslevel=6, mtime=0)] if kind.is_compressed else parts


def encode(message: Message, kind: FileKind) -> bytes:
    return b"".join(encode_in_parts(message, kind))
