"""Writes tfdialect/data/tpu.desc: the protocol buffers of shardings, topologies and compile metadata.

    python scripts/generate_tpu_descriptors.py      needs the TensorFlow wheel

The wheel has no Python module for compile_metadata.proto, so all descriptors are read from its libraries.
"""

import mmap
from importlib.util import find_spec
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

PACKAGES = {
    "xla/xla_data.proto": "xla",
    "xla/xla.proto": "xla",
    "tensorflow/core/framework/types.proto": "tensorflow",
    "tensorflow/core/framework/tensor_shape.proto": "tensorflow",
    "tensorflow/core/protobuf/tpu/dynamic_padding.proto": "tensorflow.tpu",
    "tensorflow/core/protobuf/tpu/topology.proto": "tensorflow.tpu",
    "tensorflow/core/protobuf/tpu/compile_metadata.proto": "tensorflow.tpu",
}
ROOTS = [".xla.OpSharding", ".tensorflow.tpu.TopologyProto", ".tensorflow.tpu.TPUCompileMetadataProto"]
TARGET = Path(__file__).parent.parent / "tfdialect/data/tpu.desc"


def field_end(data, position):
    """Where the length-delimited field that starts at `position` ends."""
    size = shift = 0
    while True:
        position += 1
        size |= (data[position] & 0x7F) << shift
        shift += 7
        if data[position] < 0x80:
            return position + 1 + size


def embedded_descriptor(libraries, name, package):
    head = FileDescriptorProto(name=name, package=package).SerializeToString()
    data, start = next((data, start) for data in libraries if (start := data.find(head)) >= 0)
    end = start
    while data[end] >> 3 != 12:  # The syntax is the last field.
        end = field_end(data, end)
    return FileDescriptorProto.FromString(data[start : field_end(data, end)])


def nested_fields(message):
    yield from message.field
    for nested in message.nested_type:
        yield from nested_fields(nested)


def keep(items, wanted):
    for index in reversed(range(len(items))):
        if not wanted(items[index]):
            del items[index]


def prune(files):
    """Drop what `ROOTS` do not need. Of DebugOptions, that is all but one enum."""
    messages = {f".{file.package}.{message.name}": message for file in files for message in file.message_type}
    options = messages[".xla.DebugOptions"]
    for part in "field", "nested_type", "oneof_decl", "reserved_range", "reserved_name":
        options.ClearField(part)
    keep(options.enum_type, lambda enum: enum.name == "StepMarkerLocation")
    needed, pending = set(), list(ROOTS)
    while pending:
        if (name := pending.pop()) and name not in needed:
            needed.add(name)
            pending.append(name.rpartition(".")[0])
            if name in messages:
                pending += [field.type_name for field in nested_fields(messages[name])]
    for file in files:
        for items in file.message_type, file.enum_type:
            keep(items, lambda item, file=file: f".{file.package}.{item.name}" in needed)
        keep(file.dependency, lambda name: name in PACKAGES)
        file.ClearField("options")


def main():
    wheel, libraries = Path(find_spec("tensorflow").origin).parent, []
    for name in "libtensorflow_framework.so.2", "libtensorflow_cc.so.2":
        with open(wheel / name, "rb") as file:
            libraries.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    files = [embedded_descriptor(libraries, name, package) for name, package in PACKAGES.items()]
    prune(files)
    TARGET.write_bytes(FileDescriptorSet(file=files).SerializeToString())


if __name__ == "__main__":
    main()
