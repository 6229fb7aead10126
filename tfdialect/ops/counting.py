"""Counts of values in bins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .ranking import bisect
from .support import check_indices, scalar

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _count(rows: Array | int, height: int, bins: Array, size: Array, weights: Array, binary: bool) -> Array:
    """A row of `size` totals for each row. Values past the last bin are left out."""
    require(size.ndim == 0 and size >= 0, "the size must be a scalar that is not negative")
    require((bins >= 0).all(), "the values must not be negative")
    require(
        weights.size == 0 or weights.shape == bins.shape, "the weights must be empty, or one for each value"
    )
    totals, inside = np.zeros((height, scalar(size)), weights.dtype), bins < size
    places = np.broadcast_to(rows, bins.shape)[inside], bins[inside]
    if binary:
        totals[places] = 1
    else:
        np.add.at(totals, places, weights[inside] if weights.size else 1)
    return totals


def _bincount(bins: Array, size: Array, weights: Array, *, binary_output: bool = False) -> Array:
    return _count(0, 1, bins, size, weights, binary_output)[0]


def _infer_dense(bins: Fact, size: Fact, _: Fact) -> Inferred:
    return None if bins.shape is None else (*bins.shape[:-1], size.as_size)


def _dense_bincount(bins: Array, size: Array, weights: Array, *, binary_output: bool) -> Array:
    require(bins.ndim <= 2, "the values must have at most two dimensions")
    if bins.ndim < 2:
        return _bincount(bins, size, weights, binary_output=binary_output)
    return _count(np.arange(len(bins))[:, None], len(bins), bins, size, weights, binary_output)


def _infer_sparse(_indices: Fact, _bins: Fact, shape: Fact, size: Fact, _weights: Fact) -> Inferred:
    return shape.as_shape and (*shape.as_shape[:-1][:1], size.as_size)


def _sparse_bincount(
    indices: Array, bins: Array, shape: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    check_indices(indices, shape)
    if shape.size == 1:
        return _bincount(bins, size, weights, binary_output=binary_output)
    return _count(indices[:, 0], shape[0], bins, size, weights, binary_output)


def _infer_ragged(splits: Fact, _bins: Fact, size: Fact, _weights: Fact) -> Inferred:
    count = splits.size(0)
    return count and count - 1, size.as_size


def _ragged_bincount(
    splits: Array, bins: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    require(splits.size and splits[0] == 0 and splits[-1] == bins.size, "the splits must cover the values")
    rows = np.repeat(np.arange(len(splits) - 1), np.diff(splits))
    return _count(rows, len(splits) - 1, bins.ravel(), size, weights.ravel(), binary_output)


def _histogram(x: Array, bounds: Array, count: Array) -> Array:
    """Values outside the bounds count for the first or the last bin."""
    require(bounds.shape == (2,) and bounds[0] < bounds[1], "the range must be two numbers that increase")
    require(scalar(count) > 0, "the number of bins must be positive")
    require(not np.isnan(x).any(), "the values must not be NaN")
    low, high = bounds.astype(np.float64)
    above = (np.maximum(x, bounds[0]) - bounds[0]).astype(np.float64)
    bins = np.minimum(above / ((high - low) / count), count - 1)
    return np.bincount(bins.astype(np.int64).ravel(), minlength=scalar(count))


def _lower_count(hlo: Hlo, places: list[Tensor], shape: list[int], weights: Tensor, binary: bool) -> Tensor:
    """`places` has an index for each dimension of the totals. The last may be past the bins."""
    *rows, bins = hlo.broadcast(*(each.astype(places[-1].dtype) for each in places))
    is_kept = (bins >= 0) & (bins < shape[-1])
    amounts = weights.reshape(bins.shape) if weights.size and not binary else hlo.constant(1, weights.dtype)
    indices, empty = hlo.stack([*rows, hlo.select(is_kept, bins, 0)], -1), hlo.full(shape, 0, weights.dtype)
    return hlo.scatter_nd(hlo.maximum if binary else hlo.add, empty, indices, hlo.select(is_kept, amounts, 0))


def _lower_bincount(
    hlo: Hlo, bins: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool = False
) -> Tensor:
    return _lower_count(hlo, [bins], [size.scalar], weights, binary_output)


def _lower_dense(hlo: Hlo, bins: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool) -> Tensor:
    rows = [hlo.iota(bins.shape)] if bins.rank == 2 else []
    return _lower_count(hlo, [*rows, bins], [*bins.shape[:-1], size.scalar], weights, binary_output)


def _lower_sparse(
    hlo: Hlo,
    indices: Tensor,
    bins: Tensor,
    shape: Tensor,
    size: Tensor,
    weights: Tensor,
    *,
    binary_output: bool,
) -> Tensor:
    rows, height = ([indices[:, 0]], shape.ints[:1]) if shape.size > 1 else ([], [])
    return _lower_count(hlo, [*rows, bins], [*height, size.scalar], weights, binary_output)


def _lower_ragged(
    hlo: Hlo, splits: Tensor, bins: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool
) -> Tensor:
    rows = bisect("right", hlo, splits[None, 1:], hlo.iota([1, bins.size], 1, splits.dtype))[0]
    return _lower_count(
        hlo, [rows, bins.reshape([-1])], [splits.size - 1, size.scalar], weights, binary_output
    )


def _lower_histogram(hlo: Hlo, x: Tensor, bounds: Tensor, count: Tensor) -> Tensor:
    low, high = bounds.astype(np.float64)
    above = (hlo.maximum(x, bounds[0]) - bounds[0]).astype(np.float64)
    bins = hlo.minimum(above / ((high - low) / count.scalar), count.scalar - 1).astype(np.int32)
    return hlo.scatter_nd(hlo.add, hlo.full([count.scalar], 0), bins[..., None], 1)


define("Bincount", infer="_ {n} -> [n]", compute=_bincount, lower=_lower_bincount)
define("DenseBincount", infer=_infer_dense, compute=_dense_bincount, lower=_lower_dense)
define("SparseBincount", infer=_infer_sparse, compute=_sparse_bincount, lower=_lower_sparse)
define("RaggedBincount", infer=_infer_ragged, compute=_ragged_bincount, lower=_lower_ragged)
define("HistogramFixedWidth", infer="_ _ {n} -> [n]", compute=_histogram, lower=_lower_histogram)
