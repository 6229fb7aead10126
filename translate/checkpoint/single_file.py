"""The V1 format: each file is a table that lists its tensors, and holds their slices as protos."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from tfdialect.ir import arrays
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError

from ..graphdef.tensors import listed_numbers
from .reader import Checkpoint, entry_of, parse
from .slices import Slice
from .table import Buffer, Damaged, Table, key_of, map_file, problem_with


class SingleFiles(Checkpoint):
    """`missing` is a shard that should be there too. It may hold nothing that is needed."""

    def __init__(self, shards: Sequence[Path], missing: Path | None):
        super().__init__(shards[0])
        self.missing_shard = missing
        self._homes: dict[tuple[str, Slice], tuple[Path, Buffer, Table]] = {}
        self._size = 0
        slices: dict[str, list[Slice]] = {}
        for path in shards:
            self._size += len(data := map_file(path))
            try:
                self._list(path, data, slices)
            except Damaged as damage:
                raise CompileError(problem_with(path, data, damage)) from None
        self.entries = {name: replace(entry, slices=slices[name]) for name, entry in self.entries.items()}

    def _list(self, path: Path, data: Buffer, slices: dict[str, list[Slice]]) -> None:
        table = Table(data)
        if (listing := table.get(b"")) is None:
            raise Damaged("it has no list of tensors")
        for tensor in parse("SavedTensorSlices", listing).meta.tensor:
            entry = entry_of(tensor.type, tensor.shape, tensor.slice)
            earlier = self.entries.setdefault(tensor.name, entry)
            if (earlier.dtype, earlier.shape) != (entry.dtype, entry.shape) or not entry.slices:
                raise Damaged(f"what it says of '{tensor.name}' is inconsistent")
            slices.setdefault(tensor.name, []).extend(entry.slices)
            self._homes.update({(tensor.name, part): (path, data, table) for part in entry.slices})

    def mapped_bytes(self) -> int:
        return self._size

    def read_stored(self, name: str, part: Slice | None, shape: tuple[int, ...]) -> Array:
        assert part is not None
        path, data, table = self._homes[name, part]
        dtype = self.entries[name].dtype
        kind = arrays.numpy_type(dtype.element)
        try:
            tensor = parse("SavedTensorSlices", table.get(part.key(key_of(name))) or b"").data.data
            if kind.hasobject:
                values = np.array(list(tensor.string_val), object)
            else:
                content = tensor.tensor_content or listed_numbers(tensor, dtype.name)
                values = np.frombuffer(content, kind, len(content) // kind.itemsize)
            if values.size != prod(shape):
                raise Damaged(f"it has {values.size} values for a slice of shape {list(shape)}")
        except Damaged as damage:
            raise CompileError(f"cannot read '{name}': {problem_with(path, data, damage)}") from None
        return values.reshape(shape)
