"""Regenerate tfdialect/data/graph.desc, the layouts of graphs and checkpoints, from TensorFlow's wheel."""

from importlib import import_module
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

TARGET = Path(__file__).parent.parent / "tfdialect/data/graph.desc"
MODULES = [
    "core.protobuf.saved_model_pb2",
    "core.protobuf.control_flow_pb2",
    "core.protobuf.queue_runner_pb2",
    "core.protobuf.tensor_bundle_pb2",
    "core.protobuf.trackable_object_graph_pb2",
    "core.util.saved_tensor_slice_pb2",
    "python.training.checkpoint_state_pb2",
]


def add_after_dependencies(file, files):
    if file.name not in files:
        for dependency in file.dependencies:
            add_after_dependencies(dependency, files)
        files[file.name] = file.serialized_pb


def main():
    files = {}
    for module in MODULES:
        add_after_dependencies(import_module(f"tensorflow.{module}").DESCRIPTOR, files)
    descriptors = FileDescriptorSet()
    for serialized in files.values():
        descriptors.file.add().MergeFromString(serialized)
    TARGET.write_bytes(descriptors.SerializeToString(deterministic=True))


if __name__ == "__main__":
    main()
