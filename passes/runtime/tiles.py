"""Distributes a cluster's operands to the cores of a replica, and puts its results together again."""

from collections.abc import Mapping, Sequence
from math import prod

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.shardings import Sharding
from tfdialect.ir.traversal import defining_op
from tfdialect.rewrite.builder import helper_location

_WEIGHT_DISTRIBUTION = "_ici_weight_distribution_mlir_bridge_marker"


def _resized(type_: Attribute, axis: int, size: int | None) -> Attribute:
    shape = types.shape_of(type_)
    return type_ if shape is None else types.with_shape(type_, (*shape[:axis], size, *shape[axis + 1 :]))


def _size(type_: Attribute, axis: int) -> int | None:
    return None if (shape := types.shape_of(type_)) is None else shape[axis]


def _cuts(sharding: Sharding) -> list[tuple[int, int]]:
    """Each dimension that is cut, and into how many parts."""
    return [(axis, parts) for axis, parts in enumerate(sharding.splits) if parts > 1]


def tile_type(type_: Attribute, sharding: Sharding) -> Attribute:
    """What one core holds. A dimension that does not divide evenly is padded."""
    for axis, parts in _cuts(sharding):
        if (size := _size(type_, axis)) is not None:
            type_ = _resized(type_, axis, -(-size // parts))
    return type_


class Tiler:
    """Makes the ops that split and join, and gathers them in `ops` for the caller to place."""

    def __init__(self, cluster: Operation, cores: int):
        self._cluster, self._cores = cluster, cores
        self._ops: list[Operation] = []

    def take_ops(self) -> list[Operation]:
        ops, self._ops = self._ops, []
        return ops

    def distribute(self, index: int, sharding: Sharding) -> dict[int, SSAValue]:
        """What each core that needs it gets of an operand."""
        value = self._cluster.operands[index]
        source = defining_op(value)
        if isinstance(source, tf.TPUPartitionedInputV2Op):
            self._require_kind(sharding, ("REPLICATED", "OTHER"), "input", index)
            parts = list(source.inputs) * (self._cores if source.is_packed else 1)
            self._require_tile_count(index, len(parts))
            if sharding.is_tiled:
                self._require_tile_count(index, len(sharding.cores))
            return dict(zip(self._holders(sharding, "input"), parts, strict=True))
        self._require_kind(sharding, ("REPLICATED", "OTHER", "MAXIMAL"), "input", index)
        if not sharding.is_tiled:
            return dict.fromkeys(self._holders(sharding, "input"), value)
        self._require_fit(value.type, sharding, "input")
        self._require_tile_count(index, prod(sharding.splits) * sharding.copies)
        marked = source is not None and attrs.get_bool(source, _WEIGHT_DISTRIBUTION)
        tiles = [value]
        for axis, parts in _cuts(sharding):
            marks = {_WEIGHT_DISTRIBUTION: True} if marked else {}
            tiles = [part for tile in tiles for part in self._split(tile, axis, parts, marks)]
        return {
            core: tiles[at // sharding.copies] for at, core in enumerate(self._holders(sharding, "input"))
        }

    def producers(self, index: int, sharding: Sharding) -> Sequence[int]:
        """The cores that give a result, in the order of its tiles."""
        if sharding.kind not in ("REPLICATED", "OTHER", "MAXIMAL"):
            raise CompileError(
                f"Attempted to map cluster_func output index {index} to program assigned to core 0. "
                f"A sharding of type {sharding.kind} assigns the tensor to no core.",
                self._cluster,
            )
        if sharding.is_tiled:
            if len(sharding.cores) != self._cores:
                raise CompileError(
                    f"incorrect sharding format for outputs. Number of tiled outputs({len(sharding.cores)}) "
                    f"must match the number of logical devices({self._cores})",
                    self._cluster,
                )
            self._require_fit(self._cluster.results[index].type, sharding, "output")
        return self._holders(sharding, "output")

    def join(self, tiles: Sequence[SSAValue], sharding: Sharding, type_: Attribute) -> SSAValue:
        """The whole of a result, from what its `producers` give."""
        if not sharding.is_tiled:
            return tiles[0]
        tiles = tiles[:: sharding.copies]
        for axis, parts in reversed(_cuts(sharding)):
            tiles = [
                self._concat(tiles[start : start + parts], axis) for start in range(0, len(tiles), parts)
            ]
        (whole,), shape = tiles, types.static_shape(type_)
        if shape is None or types.shape_of(whole.type) == shape:
            return whole
        bounds = [self._constant(numbers, [len(shape)], i64) for numbers in ([0] * len(shape), shape)]
        return self._add("Slice", [whole, *bounds], [type_])[0]

    def check_partitioned_output(self, op: Operation, index: int, sharding: Sharding) -> None:
        self._require_kind(sharding, ("REPLICATED", "OTHER"), "output", index)
        if len(op.results) != self._cores:
            raise OpError(op, f"has {len(op.results)} results for {self._cores} logical devices")

    def _require_kind(self, sharding: Sharding, kinds: Sequence[str], side: str, index: int) -> None:
        if sharding.kind not in kinds:
            raise OpError(
                self._cluster, f"unsupported {side} sharding type {sharding.kind} for {index}-th {side}"
            )

    def _require_tile_count(self, index: int, count: int) -> None:
        if count != self._cores:
            raise CompileError(
                f"incorrect {index}-th tiled input sharding received. Product of tile sharding "
                f"splits({count}) must be equal to number of logical devices : {self._cores}",
                self._cluster,
            )

    def _require_fit(self, type_: Attribute, sharding: Sharding, side: str) -> None:
        shape = types.shape_of(type_)
        problem = "incorrect input sharding configuration" if side == "input" else "incorrect output sharding"
        for axis, parts in _cuts(sharding) if shape is not None else ():
            if axis >= len(shape or ()):
                raise CompileError(f"{problem} received. '{type_}' has no {axis}-th dimension", self._cluster)
            # Padding can be taken off again only where the whole shape is known.
            if (_size(type_, axis) or 0) % parts and types.static_shape(type_) is None:
                rule = f"{axis}-th dimension of the {side} must be evenly divisible by {parts}"
                raise CompileError(f"{problem} received. {rule}", self._cluster)

    def _holders(self, sharding: Sharding, side: str) -> Sequence[int]:
        every = range(self._cores)
        if sharding.is_replicated:
            return every
        problem = f"incorrect sharding format for {side}s."
        if sharding.is_tiled:
            if (
                sorted(sharding.cores) != list(every)
                or prod(sharding.splits) * sharding.copies != self._cores
            ):
                rule = f"Tiled sharding should assign one tile to each device id in range [0, {self._cores})"
                raise CompileError(f"{problem} {rule}", self._cluster)
            return sharding.cores
        if not sharding.cores or sharding.cores[0] not in every:
            rule = f"Maximal sharding should be assigned to device id in range [0, {self._cores})"
            found = sharding.cores[0] if sharding.cores else "none"
            raise CompileError(f"{problem} {rule}. Currently assigned to {found}", self._cluster)
        return sharding.cores[:1]

    def _add(
        self,
        kind: str,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        attributes: Mapping[str, attrs.Value] = {},
    ) -> Sequence[SSAValue]:
        location = helper_location(self._cluster, kind)
        self._ops.append(tf.create(kind, operands, result_types, attributes, location))
        return self._ops[-1].results

    def _constant(
        self, numbers: Sequence[int], dims: Sequence[int], element: Attribute, marks: Mapping[str, bool] = {}
    ) -> SSAValue:
        value = elements.from_numbers(numbers, dims, element)
        return self._add("Const", [], [value.type], {"value": value, **marks})[0]

    def _split(self, value: SSAValue, axis: int, parts: int, marks: Mapping[str, bool]) -> Sequence[SSAValue]:
        size, rank = _size(value.type, axis), len(types.shape_of(value.type) or ())
        if size is not None and (padding := -size % parts):
            size += padding
            amounts = [padding if at == 2 * axis + 1 else 0 for at in range(2 * rank)]
            paddings = self._constant(amounts, [rank, 2], i64)
            (value,) = self._add("Pad", [value, paddings], [_resized(value.type, axis, size)], marks)
        part = _resized(value.type, axis, None if size is None else size // parts)
        operands = [self._constant([axis], [], i32, marks), value]
        return self._add("Split", operands, [part] * parts, {"num_split": attrs.integer(parts, i32), **marks})

    def _concat(self, parts: Sequence[SSAValue], axis: int) -> SSAValue:
        size = _size(parts[0].type, axis)
        whole = _resized(parts[0].type, axis, None if size is None else size * len(parts))
        return self._add("Concat", [self._constant([axis], [], i32), *parts], [whole])[0]
