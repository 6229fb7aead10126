"""The protocol buffers that TPU ops hold in attributes, from data/tpu.desc. protobuf loads on first use."""

from functools import cache
from importlib.resources import files
from typing import Any

SHARDING = "xla.OpSharding"
TOPOLOGY = "tensorflow.tpu.TopologyProto"
COMPILE_METADATA = "tensorflow.tpu.TPUCompileMetadataProto"


@cache
def _classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, message_factory

    data = (files("tfdialect") / "data/tpu.desc").read_bytes()
    # With no pool given, the classes get one of their own, so that TensorFlow can share the process.
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(data).file)


def new(name: str, **fields: object) -> Any:
    return _classes()[name](**fields)


def decode(name: str, data: bytes) -> Any | None:
    """The message that `data` encodes, or None if it encodes none."""
    from google.protobuf.message import DecodeError

    try:
        return _classes()[name].FromString(data)
    except DecodeError:
        return None


def debug_text(message: Any) -> str:
    from google.protobuf import text_format

    return text_format.MessageToString(message)
