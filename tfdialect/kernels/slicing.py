"""Kernels that read or write a part of a tensor."""

import math
from functools import partial
from typing import Any

import numpy as np

from ..ir.arrays import Array
from .shapes import zeros
from .table import axis_of, ints, kernel, register_kernel, require


def check_indices(indices: Array, limit: Any) -> None:
    require(((indices >= 0) & (indices < limit)).all(), f"an index is not in [0, {limit})")


@kernel("Slice")
def slice_(x: Array, begin: Array, size: Array) -> Array:
    index: list[slice] = []
    for start, length, n in zip(ints(begin), ints(size), x.shape, strict=True):
        stop = n if length == -1 else start + length
        require(0 <= start <= stop <= n, f"{length} elements from {start} do not fit in {n}")
        index.append(slice(start, stop))
    return x[(*index, ...)]


def _strided_index(begin: Array, end: Array, strides: Array, masks: tuple[int, ...]) -> tuple[Any, ...]:
    index: list[Any] = []
    for place, (start, stop, step) in enumerate(zip(ints(begin), ints(end), ints(strides), strict=True)):
        no_start, no_stop, ellipsis, new_axis, shrink = (mask >> place & 1 for mask in masks)
        if ellipsis or new_axis:
            index.append(... if ellipsis else None)
        elif shrink:
            require(step > 0, "an index needs a positive stride")
            index.append(start)
        else:
            index.append(slice(None if no_start else start, None if no_stop else stop, step))
    return tuple(index) if ... in index else (*index, ...)


@kernel("StridedSlice")
def strided_slice(
    x: Array, begin: Array, end: Array, strides: Array,
    *, begin_mask: int, end_mask: int, ellipsis_mask: int, new_axis_mask: int, shrink_axis_mask: int,
) -> Array:  # fmt: skip
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return x[_strided_index(begin, end, strides, masks)]


@kernel("StridedSliceGrad")
def strided_slice_grad(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array,
    *, begin_mask: int, end_mask: int, ellipsis_mask: int, new_axis_mask: int, shrink_axis_mask: int,
) -> Array:  # fmt: skip
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    result = zeros(ints(shape), dy.dtype)
    result[_strided_index(begin, end, strides, masks)] = dy
    return result


@kernel("Gather", "GatherV2")
def gather(x: Array, indices: Array, axis: Array | int = 0, *, batch_dims: int = 0) -> Array:
    along, batch = axis_of(axis, x.ndim), batch_dims + indices.ndim * (batch_dims < 0)
    shape = x.shape[:along] + indices.shape[batch:] + x.shape[along + 1 :]
    if 0 in shape:
        return zeros(shape, x.dtype)
    check_indices(indices, x.shape[along])
    if batch == 0:
        return np.take(x, indices, along)
    require(batch <= along and x.shape[:batch] == indices.shape[:batch], "the batch dimensions do not match")
    result = zeros(shape, x.dtype)
    for place in np.ndindex(*x.shape[:batch]):
        result[place] = np.take(x[place], indices[place], along - batch)
    return result


def _flat_rows(shape: tuple[int, ...], indices: Array) -> tuple[Array, tuple[int, ...]]:
    """The row that each coordinate in `indices` is, and the shape that has the indexed axes as one."""
    depth = indices.shape[-1]
    check_indices(indices, shape[:depth])
    steps = np.array([math.prod(shape[axis + 1 : depth]) for axis in range(depth)], np.int64)
    return (indices * steps).sum(-1), (math.prod(shape[:depth]), *shape[depth:])


@kernel("GatherNd")
def gather_nd(x: Array, indices: Array) -> Array:
    rows, flat = _flat_rows(x.shape, indices)
    return x.reshape(flat)[rows]


def scatter(combine: np.ufunc | None, x: Array, rows: Array, updates: Array) -> Array:
    """A copy of `x` with `updates` put into its rows, or combined with them."""
    check_indices(rows, len(x))
    result = x.copy()
    if combine is None:
        result[rows] = updates
    else:
        combine.at(result, rows, updates)
    return result


def scatter_nd(combine: np.ufunc | None, x: Array, indices: Array, updates: Array) -> Array:
    rows, flat = _flat_rows(x.shape, indices if indices.ndim > 1 else indices[:, None])
    return scatter(combine, x.reshape(flat), rows, updates).reshape(x.shape)


COMBINERS: dict[str, np.ufunc | None] = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Min": np.minimum,
    "Max": np.maximum,
}
for _suffix, _combine in COMBINERS.items():
    register_kernel(f"TensorScatter{_suffix}", partial(scatter_nd, _combine))


@kernel("ScatterNd")
def scatter_into_zeros(indices: Array, updates: Array, shape: Array) -> Array:
    return scatter_nd(np.add, zeros(ints(shape), updates.dtype), indices, updates)


@kernel("SparseToDense")
def sparse_to_dense(indices: Array, shape: Array, values: Array, default: Array) -> Array:
    return scatter_nd(None, np.broadcast_to(default, ints(shape)), indices.reshape(-1, shape.size), values)


@kernel("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(*inputs: Array) -> Array:
    indices, values = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    rows = np.concatenate([each.ravel() for each in indices])
    inner = values[0].shape[indices[0].ndim :]
    updates = [value.reshape(each.size, *inner) for each, value in zip(indices, values, strict=True)]
    result = zeros((int(rows.max(initial=-1)) + 1, *inner), values[0].dtype)
    return scatter(None, result, rows, np.concatenate(updates))


@kernel("DynamicPartition")
def dynamic_partition(x: Array, partitions: Array, *, result_count: int) -> list[Array]:
    check_indices(partitions, result_count)
    return [x[partitions == index] for index in range(result_count)]


@kernel("Where")
def where(condition: Array) -> Array:
    require(condition.ndim > 0, "the condition must not be a scalar")
    return np.argwhere(condition)


@kernel("Unique")
def unique(x: Array) -> tuple[Array, Array]:
    require(x.ndim == 1, "the input must be a vector")
    places: dict[object, int] = {}
    indices = [places.setdefault(item, len(places)) for item in x.tolist()]
    return np.array(list(places), x.dtype), np.array(indices, np.int64)


@kernel("ListDiff")
def list_diff(x: Array, y: Array) -> tuple[Array, Array]:
    kept = np.flatnonzero(~np.isin(x, y))
    return x[kept], kept
