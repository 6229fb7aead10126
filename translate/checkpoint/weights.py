"""The value of each variable of a graph, from the checkpoint that goes with it."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.ir import Attribute

from tfdialect.ir import arrays, dtypes, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.runtime.saved_state import NotSaved

from .restorers import Source
from .slices import Slice, parse_slice
from .table import Damaged

if TYPE_CHECKING:
    from .reader import Checkpoint

_PARTITION = re.compile(r"(.+)/part_(\d{1,6})(/.+)?", re.S)


class Weights:
    """Nothing is looked for on the disk until a value is asked for."""

    def __init__(
        self,
        locate: Callable[[], Path | None],
        variables: Mapping[str, tuple[str, Attribute | None]],
        sources: Mapping[str, Sequence[Source]],
    ):
        """`variables` has the node and the declared type of each, by resource name."""
        self._locate = locate
        self._variables = variables
        self._sources = sources
        self._has_warned = False

    @cached_property
    def _checkpoint(self) -> "Checkpoint | None":
        from .opening import open_prefix  # It imports NumPy.

        prefix = self._locate()
        return prefix and open_prefix(prefix)

    def __call__(self, name: str) -> Array:
        if name not in self._variables:
            raise NotSaved("")
        node, type_ = self._variables[name]
        try:
            if self._checkpoint is None:
                raise NotSaved("no checkpoint is beside the graph; name one with --checkpoint")
            return self._read(self._checkpoint, self._source(self._checkpoint, name, node), type_)
        except CompileError as error:
            raise CompileError(
                f"cannot restore this variable: {error.diagnostics[0].message}", node
            ) from None

    def _source(self, checkpoint: "Checkpoint", name: str, node: str) -> Source:
        stated = self._sources.get(name, ())
        present = list(dict.fromkeys(source for source in stated if source.key in checkpoint.entries))
        if len({source.key for source in present}) > 1 and not self._has_warned:
            self._has_warned = True
            keys = f"'{present[0].key}' and '{present[1].key}'"
            warn(f"two savers restore this variable, from {keys}; the first is used", node)
        if present:
            return present[0]
        key = stated[0].key if stated else node
        if not stated and (guessed := self._by_name(checkpoint, name, node)):
            return guessed
        if key in self._object_keys:  # A graph with a Saver, whose weights a tf.train.Checkpoint wrote.
            return Source(self._object_keys[key], stated[0].part)
        problem = f"{checkpoint.path} has no tensor '{key}'"
        if checkpoint.missing_shard:
            raise CompileError(f"{problem}, and the shard {checkpoint.missing_shard} is missing")
        if not stated:
            raise NotSaved(problem)
        close = get_close_matches(key, list(checkpoint.entries)[:5000], 1)
        raise CompileError(problem + (f" (it has '{close[0]}')" if close else ""))

    def _by_name(self, checkpoint: "Checkpoint", name: str, node: str) -> Source | None:
        """What a default saver would take, where the graph has none."""
        for key in node, name:
            if key in checkpoint.entries:
                return Source(key)
            if key in self._object_keys:
                return Source(self._object_keys[key])
        match = _PARTITION.fullmatch(node)
        entry = match and checkpoint.entries.get(match[1] + (match[3] or ""))
        if not match or not entry or int(match[2]) >= len(entry.slices):
            return None
        extents = sorted(entry.slices)[int(match[2])].extents
        part = ":".join("-" if length < 0 else f"{start},{length}" for start, length in extents)
        return Source(match[1] + (match[3] or ""), " ".join([*map(str, entry.shape), part]))

    @cached_property
    def _object_keys(self) -> dict[str, str]:
        """For a TensorFlow 2 checkpoint, the key of each variable whose name no other one has."""
        from .objects import saved_objects  # It imports NumPy.

        if (checkpoint := self._checkpoint) is None:
            return {}
        keys: dict[str, set[str]] = {}
        for saved in (attribute for each in saved_objects(checkpoint) for attribute in each.attributes):
            if saved.checkpoint_key in checkpoint.entries:
                keys.setdefault(saved.full_name, set()).add(saved.checkpoint_key)
        return {name: each.pop() for name, each in keys.items() if len(each) == 1}

    def _read(self, checkpoint: "Checkpoint", source: Source, type_: Attribute | None) -> Array:
        entry, what = checkpoint.entries[source.key], f"'{source.key}' in {checkpoint.path}"
        if others := source.adapters - {"Cast", "Reshape"}:
            raise CompileError(f"its saver passes {what} through {min(others)}, which only TensorFlow runs")
        whole, part, shape = entry.shape, Slice.whole(len(entry.shape)), entry.shape
        try:
            if source.part:
                whole, part = parse_slice(source.part)
                shape = tuple(map(len, part.ranges(whole)))
        except (ValueError, OverflowError, Damaged):
            raise CompileError(
                f"its saver asks for '{source.part}', which is not a shape and a slice"
            ) from None
        if whole != entry.shape:
            raise CompileError(f"{what} has the shape {list(entry.shape)}, but the graph needs {list(whole)}")
        if type_ is None:
            return checkpoint.read(source.key, part)
        declared = types.static_shape(type_)
        if "Reshape" in source.adapters and declared is not None and prod(declared) == prod(shape):
            shape = declared
        is_cast = "Cast" in source.adapters and "object" not in (
            entry.dtype.numpy_name,
            arrays.numpy_type(type_).name,
        )
        if not types.shapes_compatible(shape, types.shape_of(type_)) or not (
            is_cast or entry.dtype is dtypes.dtype_of(type_)
        ):
            found = types.tensor_type(shape, entry.dtype.element)
            raise CompileError(f"{what} is a '{found}', but the graph needs a '{type_}'")
        return checkpoint.read(source.key, part).reshape(shape).astype(arrays.numpy_type(type_), copy=False)
