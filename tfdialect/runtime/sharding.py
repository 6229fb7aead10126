"""Cutting a tensor into the tiles that an `xla.OpSharding` gives each core, and joining them again."""

import math
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Operation

from ..ir import types
from ..ir.arrays import Array
from ..ir.shardings import Sharding, decode_sharding
from .program import Values, stateful
from .state import Context, Value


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


@stateful("XlaSplitND")
def split(
    context: Context, op: Operation, value: Value, *, num_splits: list[int], paddings: list[int]
) -> Values:
    return _tiles(np.pad(value, [(0, size) for size in paddings]) if paddings else value, num_splits)


@stateful("XlaConcatND")
def concat(
    context: Context, op: Operation, *tiles: Value, num_concats: list[int], paddings: list[int]
) -> Value:
    return _whole(list(tiles), num_concats)[tuple(slice(-size or None) for size in paddings)]
