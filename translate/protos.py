"""TensorFlow's protocol buffer messages, from tfdialect/data/graph.desc (see scripts/generate_protos.py).

They live in a pool of their own, so that TensorFlow can share the process.
"""

from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import tfdialect
from tfdialect.ir.diagnostics import CompileError

Message = Any
"""The classes are made at run time, so a type checker knows nothing of their fields."""


@cache
def pool() -> Any:
    files: Any = descriptor_pool.DescriptorPool()
    data = (Path(tfdialect.__file__).parent / "data/graph.desc").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(data).file:
        files.Add(file)
    return files


@cache
def message_class(name: str) -> type[Message]:
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"tensorflow.{name}"))


def new(name: str, /, **fields: object) -> Message:
    return message_class(name)(**fields)


def copy(message: Message) -> Message:
    """A copy that shares no memory with the message that holds the original."""
    duplicate = type(message)()
    duplicate.CopyFrom(message)
    return duplicate


def to_line(message: Message) -> str:
    from google.protobuf import text_format  # Slow to import, and binary files do without it.

    return text_format.MessageToString(message, as_one_line=True, as_utf8=False)


def merge_line(text: str | bytes, message: Message) -> Message:
    """Add to `message` what `to_line` wrote."""
    from google.protobuf import text_format

    try:
        return text_format.Merge(text, message)
    except (text_format.ParseError, UnicodeError) as error:
        raise CompileError(
            f"this is not the text of a {message.DESCRIPTOR.name}: {str(error)[:200]}"
        ) from None
