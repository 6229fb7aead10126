"""Ragged tensors, which are passed as flat values and the places where each level of rows begins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .creation import range_length
from .sparse import fill_empty_rows, row_count
from .support import check_indices, indices_below, ints, scalar


def _splits_of(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _equal_rows(shape: tuple[int, ...]) -> list[Array]:
    """The row splits for each axis of a dense tensor but the first."""
    return [indices_below(math.prod(shape[:at]) + 1) * shape[at] for at in range(1, len(shape))]


def _members(splits: Array) -> tuple[Array, Array]:
    """For each item, its row and its place in that row."""
    is_ordered = splits.ndim == 1 and splits.size and splits[0] == 0 and (np.diff(splits) >= 0).all()
    require(is_ordered, "row splits must start at 0 and never decrease")
    rows = np.repeat(indices_below(splits.size - 1), np.diff(splits))
    return rows, indices_below(rows.size) - splits[rows]


def _coordinates(levels: Sequence[Array], count: int) -> tuple[Array, list[int]]:
    """The place of each of `count` values in the smallest dense tensor that holds them, and its shape."""
    places, shape = indices_below(levels[0].size - 1)[:, None], [levels[0].size - 1]
    for splits, inner in zip(levels, [*(each.size - 1 for each in levels[1:]), count], strict=True):
        require(splits.size and splits[-1] == inner, "row splits must end at the number of items")
        rows, columns = _members(splits)
        places = np.column_stack([places[rows], columns])
        shape.append(int(np.diff(splits).max(initial=0)))
    return places, shape


def _row_lengths(starts: Array, limits: Array, deltas: Array) -> list[int]:
    bounds = starts, limits, deltas
    require(all(each.ndim <= 1 for each in bounds), "the bounds must be scalars or vectors")
    require(len({each.size for each in bounds if each.ndim}) <= 1, "the bounds must have the same shape")
    require((deltas != 0).all(), "a step must not be zero")
    rows = zip(*np.broadcast_arrays(*map(np.atleast_1d, bounds)), strict=True)
    return [range_length(a, b, step) if (b > a) == (step > 0) else 0 for a, b, step in rows]


def _range(starts: Array, limits: Array, deltas: Array) -> list[Array]:
    lengths = _row_lengths(starts, limits, deltas)
    rows, columns = _members(splits := _splits_of(np.array(lengths, np.int64)))
    first, step = (np.broadcast_to(each, len(lengths))[rows] for each in (starts, deltas))
    return [splits, first + columns.astype(starts.dtype) * step]


def _infer_range(*bounds: Fact) -> Inferred:
    rows = dims.size_at(reduce(dims.broadcast, [each.shape for each in bounds], (1,)), 0)
    return list[Shape]([(dims.total([rows, 1]),), (None,)])


def _range_cost(starts: Array, limits: Array, deltas: Array) -> int:
    return sum(_row_lengths(starts, limits, deltas))


define("RaggedRange", infer=_infer_range, compute=_range, cost=_range_cost)


def _infer_gather(*inputs: Fact, result_count: int) -> Inferred:
    require(len(inputs) > 2, "needs row splits, values and indices")
    return list[Shape]([*[(None,)] * (result_count - 1), dims.concat((None,), dims.tail(inputs[-2].shape))])


def _gather(*inputs: Array) -> list[Array]:
    *levels, items, indices = inputs
    found, chosen = _equal_rows(indices.shape), indices.ravel()
    for splits in levels:
        check_indices(chosen, splits.size - 1)
        found.append(_splits_of(splits[chosen + 1] - splits[chosen]))
        rows, columns = _members(found[-1])
        chosen = splits[chosen][rows] + columns
    check_indices(chosen, len(items))
    return [*found[indices.ndim == 0 :], items[chosen]]


def _gather_cost(*inputs: Array) -> int:
    return inputs[-1].size * inputs[-2].size


define("RaggedGather", infer=_infer_gather, compute=_gather, cost=_gather_cost)


def _to_sparse(*inputs: Array) -> list[Array]:
    *levels, items = inputs
    places, shape = _coordinates(levels, len(items))
    rows, *inner = np.indices(items.shape).reshape(items.ndim, items.size)
    return [np.column_stack([places[rows], *inner]), items.ravel(), np.array([*shape, *items.shape[1:]])]


def _infer_to_sparse(*inputs: Fact) -> Inferred:
    require(inputs, "needs row splits and values")
    shape = inputs[-1].shape
    count, rank = dims.product(shape), None if shape is None else len(inputs) - 1 + len(shape)
    return list[Shape]([(count, rank), (count,), (rank,)])


define("RaggedTensorToSparse", infer=_infer_to_sparse, compute=_to_sparse)


def _as_splits(kinds: list[str], partitions: Sequence[Array]) -> list[Array]:
    """Each level as row splits, whichever way it is given."""
    levels: list[Array] = []
    rows = None
    for kind, partition in zip(kinds, partitions, strict=True):
        if kind == "FIRST_DIM_SIZE":
            rows = int(scalar(partition))
        elif kind == "VALUE_ROWIDS" and rows is not None:
            check_indices(partition, rows)
            require((np.diff(partition) >= 0).all(), "row ids must never decrease")
            levels.append(_splits_of(np.bincount(partition, minlength=rows)))
            rows = partition.size
        else:
            require(kind == "ROW_SPLITS", f"cannot take a row partition of type {kind} here")
            levels.append(partition)
            rows = int(partition[-1])
    return levels


def _dense_layout(shape: Array, items: Array, levels: Sequence[Array]) -> tuple[Array, list[int]]:
    places, least = _coordinates(levels, len(items))
    least += items.shape[1:]
    wanted = ints(shape) if shape.ndim else [-1] * len(least)
    require(len(wanted) == len(least), f"the shape must have rank {len(least)}")
    sizes = [found if size < 0 else size for size, found in zip(wanted, least, strict=True)]
    require(tuple(sizes[len(levels) + 1 :]) == items.shape[1:], "the shape does not fit the values")
    return places, sizes


def _to_tensor(
    shape: Array, items: Array, default: Array, *partitions: Array, row_partition_types: list[str]
) -> Array:
    places, sizes = _dense_layout(shape, items, _as_splits(row_partition_types, partitions))
    result = np.broadcast_to(np.broadcast_to(default, items.shape[1:]), sizes).copy()
    inside = (places < sizes[: places.shape[1]]).all(1)
    result[tuple(places[inside].T)] = items[inside]
    return result


def _to_tensor_cost(shape: Array, items: Array, default: Array, *partitions: Array) -> int:
    """A bound: no level is wider than all that it divides, or than is asked for."""
    counts = [int(each) if each.ndim == 0 else each.size for each in partitions]
    return math.prod(max(size, 1) for size in (*counts, items.size, *ints(shape)))


def _infer_to_tensor(shape: Fact, items: Fact, *_: Fact, row_partition_types: list[str]) -> Inferred:
    levels = sum(kind != "FIRST_DIM_SIZE" for kind in row_partition_types)
    return dims.merge(shape.as_shape, dims.concat(dims.unknown(levels + 1), dims.tail(items.shape)))


define("RaggedTensorToTensor", infer=_infer_to_tensor, compute=_to_tensor, cost=_to_tensor_cost)


def _fill_empty_rows(rows: Array, items: Array, count: Array, default: Array) -> list[Array]:
    places, *rest = fill_empty_rows(rows[:, None], items, count[None], default)
    return [places[:, 0], *rest]


define(
    "RaggedFillEmptyRows", infer="[n] [n] {r} -> [?] [?] [r] [n]", compute=_fill_empty_rows, cost=row_count
)


@dataclass(frozen=True)
class _Ragged:
    """What a variant holds, as when `tf.map_fn` goes over the rows of a ragged tensor."""

    levels: Sequence[Array]
    items: Array

    def row(self, index: int) -> _Ragged:
        if not self.levels:
            return _Ragged([], self.items[index, ...])
        start, stop = self.levels[0][index : index + 2]
        levels: list[Array] = []
        for splits in self.levels[1:]:
            levels.append(splits[start : stop + 1] - splits[start])
            start, stop = splits[start], splits[stop]
        return _Ragged(levels, self.items[start:stop])

    @property
    def row_count(self) -> int:
        return len(self.levels[0]) - 1 if self.levels else len(self.items)


def _to_variant(*inputs: Array, batched_input: bool) -> Array:
    whole = _Ragged(inputs[:-1], inputs[-1])
    return np.array([*map(whole.row, range(whole.row_count))] if batched_input else whole, object)


def _from_variant(encoded: Array, *, result_count: int) -> list[Array]:
    parts = [each for each in encoded.flat if isinstance(each, _Ragged)]
    require(len(parts) == encoded.size, "an element is not a ragged tensor")
    if result_count == 1 and encoded.ndim == 1:
        return [np.array([part.items for part in parts])]
    depth = result_count - 1 - encoded.ndim
    require(depth >= 0 and all(len(part.levels) == depth for part in parts), "the ragged ranks do not fit")
    if not encoded.ndim:
        return [*parts[0].levels, parts[0].items]
    lengths = [[part.row_count for part in parts]]
    lengths += [[size for part in parts for size in np.diff(part.levels[at])] for at in range(depth)]
    # A part with no rows need not have the others' inner shape.
    items = [part.items for part in parts if len(part.items)] or [part.items for part in parts[:1]]
    levels = [*_equal_rows(encoded.shape), *(_splits_of(np.array(each, np.int64)) for each in lengths)]
    return [*levels, np.concatenate(items) if items else np.zeros(0)]


def _infer_to_variant(*inputs: Fact, batched_input: bool) -> Inferred:
    return (None,) if batched_input else ()


def _infer_from_variant(encoded: Fact, *, result_count: int) -> Inferred:
    return list[Shape]([*[(None,)] * (result_count - 1), None])


define("RaggedTensorToVariant", infer=_infer_to_variant, compute=_to_variant)
define("RaggedTensorFromVariant", infer=_infer_from_variant, compute=_from_variant)
