"""Cutting a tensor into the tiles that an `xla.OpSharding` gives each core, and joining them again."""

import math
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Operation

from tfdialect import types
from tfdialect.arrays import Array

from .program import Values, stateful
from .state import Context, Value

_MAXIMAL, _TILED = 1, 3


def holders(sharding: Any, cores: list[int]) -> list[int]:
    """The cores that have the tensor, or a tile of it."""
    return list(sharding.tile_assignment_devices[:1]) if sharding.type == _MAXIMAL else cores


def _grid(sharding: Any) -> Array:
    """The core of each tile. Axes past the tensor's rank hold copies."""
    cores = np.array(sharding.tile_assignment_devices)
    if not cores.size:
        iota = np.arange(math.prod(sharding.iota_reshape_dims)).reshape(list(sharding.iota_reshape_dims))
        cores = iota.transpose(list(sharding.iota_transpose_perm))
    return cores.reshape(list(sharding.tile_assignment_dimensions))


def _tiles(value: Array, counts: list[int]) -> list[Array]:
    tiles = [value]
    for axis, count in enumerate(counts):
        tiles = [part for tile in tiles for part in np.split(tile, count, axis)]
    return tiles


def _whole(tiles: list[Array], counts: list[int]) -> Array:
    for axis, count in reversed(list(enumerate(counts))):
        tiles = [np.concatenate(tiles[at : at + count], axis) for at in range(0, len(tiles), count)]
    return tiles[0]


def shard(sharding: Any, value: Array, core: int) -> Array:
    if sharding.type != _TILED or value.ndim == 0:
        return value
    grid = _grid(sharding)
    counts = list(grid.shape[: value.ndim])
    padded = np.pad(value, [(0, -size % count) for size, count in zip(value.shape, counts, strict=True)])
    return _tiles(padded, counts)[int(np.argwhere(grid.reshape(math.prod(counts), -1) == core)[0, 0])]


def joined(sharding: Any, shards: dict[int, Array], type_: Attribute) -> Array:
    first = next(iter(shards.values()))
    if sharding.type != _TILED:
        return first
    grid = _grid(sharding)
    counts = list(grid.shape[: first.ndim])
    whole = _whole([shards[core] for core in grid.reshape(math.prod(counts), -1)[:, 0].tolist()], counts)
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
