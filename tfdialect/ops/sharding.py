"""Cutting a tensor into the tiles that an `xla.OpSharding` gives each core, and joining them again."""

from __future__ import annotations

import math
from functools import reduce
from math import prod
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.shardings import Sharding, decode_sharding
from .inputs import first_input, first_operand, lower_first


def _decoded(proto: Any) -> Sharding:
    if (sharding := decode_sharding(proto.SerializeToString())) is None:
        raise ValueError("its program has a malformed sharding")
    return sharding


def holders(proto: Any, cores: list[int]) -> list[int]:
    """The cores that have the tensor, or a tile of it."""
    sharding = _decoded(proto)
    return list(sharding.cores[:1]) if sharding.kind == "MAXIMAL" else cores


def _tiles(value: Array, counts: list[int]) -> list[Array]:
    tiles = [value]
    for axis, count in enumerate(counts):
        tiles = [part for tile in tiles for part in np.split(tile, count, axis)]
    return tiles


def _whole(tiles: list[Array], counts: list[int]) -> Array:
    for axis, count in reversed(list(enumerate(counts))):
        tiles = [np.concatenate(tiles[at : at + count], axis) for at in range(0, len(tiles), count)]
    return tiles[0]


def shard(proto: Any, value: Array, core: int) -> Array:
    sharding = _decoded(proto)
    if not sharding.is_tiled or value.ndim == 0:
        return value
    counts = list(sharding.splits[: value.ndim])
    padded = np.pad(value, [(0, -size % count) for size, count in zip(value.shape, counts, strict=True)])
    return _tiles(padded, counts)[sharding.cores.index(core) // _holders_of_a_tile(sharding, counts)]


def _holders_of_a_tile(sharding: Sharding, counts: list[int]) -> int:
    return len(sharding.cores) // math.prod(counts)


def joined(proto: Any, shards: dict[int, Array], type_: Attribute) -> Array:
    sharding, first = _decoded(proto), next(iter(shards.values()))
    if not sharding.is_tiled:
        return first
    counts = list(sharding.splits[: first.ndim])
    whole = _whole([shards[core] for core in sharding.cores[:: _holders_of_a_tile(sharding, counts)]], counts)
    return whole[tuple(slice(size) for size in types.shape_of(type_) or ())]


def split(value: Array, *, num_splits: list[int], paddings: list[int]) -> list[Array]:
    return _tiles(np.pad(value, [(0, size) for size in paddings]) if paddings else value, num_splits)


def _concat(*tiles: Array, num_concats: list[int], paddings: list[int]) -> Array:
    return _whole(list(tiles), num_concats)[tuple(slice(-size or None) for size in paddings)]


def _joined_parts(first: Fact, *others: Fact, op: Operation, partition_dim: int) -> Inferred:
    part = reduce(facts.join, others, first).without_items()
    if partition_dim < 0 or types.is_resource(op.results[0].type):
        return part if partition_dim < 0 else part.shape
    size = dims.product([first.size(partition_dim), len(others) + 1])
    return part.shape and dims.replaced(part.shape, partition_dim, size)


def _one_part(x: Fact, *, partition_dim: int, result_count: int) -> Inferred:
    if partition_dim < 0 or not x.shape:
        return x.shape
    return dims.replaced(x.shape, partition_dim, dims.divide(x.size(partition_dim), result_count))


def _verify_part_count(*parts: SSAValue, partition_dims: list[int], is_packed: bool) -> None:
    if is_packed or partition_dims:
        expected = 1 if is_packed else prod(partition_dims)
        require(len(parts) == expected, f"expected {expected} inputs, got {len(parts)}")


define("TPUPartitionedInputV2", verify=_verify_part_count)
define("XlaSplitND", compute=split)
define("XlaConcatND", compute=_concat)
define("XlaSharding", infer=first_operand, execute=first_input, lower=lower_first)
define("TPUCopyWithLayout", execute=first_input)
define("TPUPartitionedInput", infer=_joined_parts)
define("TPUPartitionedOutput", infer=_one_part)
define("XlaSpmdShardToFullShape", infer="-> *@full_shape")
