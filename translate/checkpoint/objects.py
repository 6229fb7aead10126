"""The objects of a TensorFlow 2 checkpoint, which say under which key each variable is saved."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from xdsl.ir import Attribute

from tfdialect.ir import types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError

from ..protos import Message
from .opening import open_prefix
from .reader import Checkpoint, parse
from .table import Damaged

_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"


def saved_objects(checkpoint: Checkpoint) -> Sequence[Message]:
    """None for a checkpoint that a Saver wrote."""
    if _OBJECT_GRAPH not in checkpoint.entries:
        return ()
    data = checkpoint.read(_OBJECT_GRAPH)
    try:
        return parse(
            "TrackableObjectGraph", data.item() if data.shape == () and data.dtype.hasobject else b""
        ).nodes
    except Damaged as damage:
        raise CompileError(f"{checkpoint.path} is damaged: {damage}") from None


class ObjectValues:
    """The values of a SavedModel's variables. It numbers its objects as its checkpoint does."""

    def __init__(self, prefix: Path):
        self._prefix = prefix

    @cached_property
    def _opened(self) -> tuple[Checkpoint, Sequence[Message]]:
        checkpoint = open_prefix(self._prefix)
        return checkpoint, saved_objects(checkpoint)

    def read(self, number: int, name: str, type_: Attribute) -> Array:
        checkpoint, objects = self._opened
        saved = objects[number].attributes if number < len(objects) else ()
        key = next((each.checkpoint_key for each in saved if each.name == "VARIABLE_VALUE"), None)
        if key is None or (entry := checkpoint.entries.get(key)) is None:
            raise CompileError(f"{checkpoint.path} has no value for the variable '{name}'")
        if not types.cast_compatible(found := types.tensor_type(entry.shape, entry.dtype.element), type_):
            raise CompileError(
                f"'{key}' in {checkpoint.path} is a '{found}', but the variable '{name}' is a '{type_}'"
            )
        return checkpoint.read(key)
