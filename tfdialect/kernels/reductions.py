"""Kernels that reduce, scan or sort along axes."""

import math
from functools import partial
from typing import Any

import numpy as np

from ..ir.arrays import Array
from .elementwise import divide
from .slicing import scatter
from .table import axis_of, ints, is_integer, kernel, register_kernel, require, scalar, widened


def neutral(combine: np.ufunc, x: Array) -> Any:
    """The result of combining no elements."""
    if combine not in (np.maximum, np.minimum):
        return combine.identity
    low, high = (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max) if is_integer(x) else (-np.inf, np.inf)
    return low if combine is np.maximum else high


def _axes(x: Array, axes: Array) -> tuple[int, ...]:
    return tuple(axis_of(axis, x.ndim) for axis in ints(axes))


def _reduce(combine: np.ufunc, x: Array, axes: Array, *, keep_dims: bool) -> Array:
    x = widened(x)
    return combine.reduce(x, _axes(x, axes), keepdims=keep_dims, initial=neutral(combine, x))


def _scan(combine: np.ufunc, x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    along, step = axis_of(axis, x.ndim), -1 if reverse else 1
    totals = combine.accumulate(np.moveaxis(x, along, 0)[::step])
    if exclusive:
        totals = np.concatenate([np.full_like(totals[:1], combine.identity), totals[:-1]])
    return np.moveaxis(totals[::step], 0, along)


def _unsorted_segments(combine: np.ufunc, x: Array, ids: Array, count: Array) -> Array:
    x = widened(x)
    start = neutral(combine, x)
    if math.isinf(start):  # An empty segment holds the extreme finite value.
        start = math.copysign(np.finfo(x.dtype).max, start)
    empty = np.full((scalar(count), *x.shape[ids.ndim :]), start, x.dtype)
    return scatter(combine, empty, ids[ids >= 0], x[ids >= 0])


_COMBINERS: dict[str, np.ufunc] = {"Sum": np.add, "Prod": np.multiply, "Max": np.maximum, "Min": np.minimum}
for _kind, _combine in _COMBINERS.items():
    register_kernel(_kind, partial(_reduce, _combine))
    register_kernel(f"UnsortedSegment{_kind}", partial(_unsorted_segments, _combine))
register_kernel("All", partial(_reduce, np.logical_and))
register_kernel("Any", partial(_reduce, np.logical_or))
register_kernel("Cumsum", partial(_scan, np.add))
register_kernel("Cumprod", partial(_scan, np.multiply))


@kernel("Mean")
def mean(x: Array, axes: Array, *, keep_dims: bool) -> Array:
    total = np.asarray(_reduce(np.add, x, axes, keep_dims=keep_dims))
    count = math.prod(x.shape[axis] for axis in _axes(x, axes))
    return divide(total, np.array(max(count, 1) if is_integer(x) else count, total.dtype))


@kernel("SegmentSum")
def segment_sum(x: Array, ids: Array) -> Array:
    require((np.diff(ids, prepend=0) >= 0).all(), "the segment ids must be sorted and not negative")
    return _unsorted_segments(np.add, x, ids, np.array(ids.max(initial=-1) + 1))


@kernel("ArgMax")
def arg_max(x: Array, axis: Array) -> Array:
    return np.argmax(x, axis_of(axis, x.ndim))


@kernel("ArgMin")
def arg_min(x: Array, axis: Array) -> Array:
    return np.argmin(x, axis_of(axis, x.ndim))


@kernel("TopKV2")
def top_k(x: Array, k: Array) -> tuple[Array, Array]:
    require(0 <= scalar(k) <= x.shape[-1], f"cannot take {k} of {x.shape[-1]} elements")
    # Sorting the reversed rows keeps the first of equal values first, with no negation to overflow.
    order = (x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable"))[..., ::-1][..., : scalar(k)]
    return np.take_along_axis(x, order, -1), order
