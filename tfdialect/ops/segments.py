"""Reductions over the rows that share a segment id."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, LazyModule, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .division import divide
from .reductions import neutral
from .support import check_indices, is_long_sum, scalar, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


_ml_dtypes = LazyModule("ml_dtypes")

_Reduction = Literal["add", "multiply", "maximum", "minimum", "mean", "sqrt_n"]
"""NumPy's function, or a sum that is then divided by the number of rows or by its root."""


def _combine(combiner: str, start: Any, x: Array, ids: Array, count: int) -> Array:
    """Rows with a negative id are left out."""
    require(x.shape[: ids.ndim] == ids.shape, "the shape of the segment ids must begin that of the data")
    require((ids < count).all(), f"a segment id is not below {count}")
    x = widened(x)
    result = np.full((count, *x.shape[ids.ndim :]), start, x.dtype)
    getattr(np, combiner).at(result, ids[ids >= 0], x[ids >= 0])
    return result


def _has_long_segment(x: Array, ids: Array, *_: Array) -> bool:
    return is_long_sum(x, np.unique_counts(ids).counts.max(initial=0))


def _verify_unsorted(data: SSAValue, ids: SSAValue, count: SSAValue) -> None:
    require(not values.rank(count), "number of segments should be a 0-D tensor")
    if (whole := values.shape(data)) is not None and (prefix := values.shape(ids)) is not None:
        require(
            len(prefix) <= len(whole), "requires segment ids rank to be less than or equal to data's rank"
        )
        for index, (a, b) in enumerate(zip(prefix, whole, strict=False)):
            require(
                None in (a, b) or a == b,
                "requires segment ids shape to be a prefix of data shape, "
                f"but dimension #{index} differs: {a} vs. {b}",
            )
    require((values.one_int(count) or 0) >= 0, "num of segments cannot be negative")


def infer_unsorted(data: Fact, ids: Fact, count: Fact) -> Inferred:
    if ids.shape is not None:
        return dims.concat((count.as_size,), dims.tail(data.shape, len(ids.shape)))


def _finite_neutral(combiner: _Reduction, dtype: NumpyType) -> Any:
    """What an empty one of the unsorted segments holds."""
    start = neutral(combiner, dtype)
    return math.copysign(_ml_dtypes.finfo(dtype).max, start) if math.isinf(start) else start


def _unsorted(combiner: _Reduction, x: Array, ids: Array, count: Array) -> Array:
    return _combine(combiner, _finite_neutral(combiner, x.dtype), x, ids, scalar(count))


def _scatter(hlo: Hlo, combiner: str, start: Any, x: Tensor, ids: Tensor, count: int) -> Tensor:
    x = hlo.widened(x)
    empty = hlo.full((count, *x.shape[ids.rank :]), start, x.dtype)
    # A scatter should drop an id out of range by itself, but IREE's writes out of bounds.
    if ids.constant is None or not ((ids.array >= 0) & (ids.array < count)).all():
        is_kept = (ids >= 0) & (ids < count)
        x = hlo.select(hlo.broadcast_in_dim(is_kept, x.shape, range(ids.rank)), x, start)
        ids = hlo.select(is_kept, ids, 0)
    return hlo.scatter_nd(getattr(hlo, combiner), empty, ids[..., None], x)


def _lower_unsorted(combiner: _Reduction, hlo: Hlo, x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    return _scatter(hlo, combiner, _finite_neutral(combiner, x.dtype), x, ids, count.scalar)


def _unsorted_fields(combiner: _Reduction) -> dict[str, Any]:
    return {
        "verify": _verify_unsorted,
        "infer": infer_unsorted,
        "compute": partial(_unsorted, combiner),
        "ambiguous": _has_long_segment if combiner in ("add", "multiply") else None,
        "lower": partial(_lower_unsorted, combiner),
    }


define("UnsortedSegmentSum SegmentSumV2", **_unsorted_fields("add"))
define("UnsortedSegmentProd SegmentProdV2", **_unsorted_fields("multiply"))
define("UnsortedSegmentMax SegmentMaxV2", **_unsorted_fields("maximum"))
define("UnsortedSegmentMin SegmentMinV2", **_unsorted_fields("minimum"))


def _infer_sorted(data: Fact, ids: Fact, count: Fact | None = None) -> Inferred:
    size = count.as_size if count else None if ids.ints is None else max(ids.ints, default=-1) + 1
    return dims.concat((size,), dims.tail(data.shape))


def _sizes(ids: Array, count: int, rank: int) -> Array:
    """The number of rows in each segment, as a column."""
    return np.bincount(ids, minlength=count).reshape(count, *[1] * (rank - 1))


def _scaled(reduction: _Reduction, totals: Array, sizes: Array) -> Array:
    divisor = np.maximum(sizes, 1).astype(totals.dtype)
    return divide(totals, np.sqrt(divisor) if reduction == "sqrt_n" else divisor)


def _sorted(reduction: _Reduction, x: Array, ids: Array, count: Array | None = None) -> Array:
    require(ids.ndim == 1, "the segment ids must be a vector")
    require((np.diff(ids, prepend=0) >= 0).all(), "the segment ids must be sorted and not negative")
    height = int(ids.max(initial=-1)) + 1 if count is None else scalar(count)
    if reduction in ("mean", "sqrt_n"):
        return _scaled(reduction, _combine("add", 0, x, ids, height), _sizes(ids, height, x.ndim))
    totals = _combine(reduction, neutral(reduction, x.dtype), x, ids, height)
    return np.where(_sizes(ids, height, x.ndim) > 0, totals, int(reduction == "multiply"))


def _lower_sizes(hlo: Hlo, ids: Tensor, count: int, like: Tensor) -> Tensor:
    sizes = hlo.scatter_nd(hlo.add, hlo.full([count], 0), ids[:, None], 1)
    return sizes.reshape([count, *[1] * (like.rank - 1)])


def _lower_scaled(reduction: _Reduction, hlo: Hlo, totals: Tensor, ids: Tensor) -> Tensor:
    divisor = hlo.maximum(_lower_sizes(hlo, ids, totals.shape[0], totals), 1).astype(totals.dtype)
    return totals / (hlo.sqrt(divisor) if reduction == "sqrt_n" else divisor)


def _lower_sorted(
    reduction: _Reduction, hlo: Hlo, x: Tensor, ids: Tensor, count: Tensor | None = None
) -> Tensor:
    """Without a count, the ids must be constant, since the last one decides the shape."""
    height = int(ids.array.max(initial=-1)) + 1 if count is None else count.scalar
    if reduction in ("mean", "sqrt_n"):
        return _lower_scaled(reduction, hlo, _scatter(hlo, "add", 0, x, ids, height), ids)
    totals = _scatter(hlo, reduction, neutral(reduction, x.dtype), x, ids, height)
    if reduction in ("add", "multiply"):
        return totals
    return hlo.select(_lower_sizes(hlo, ids, height, x) > 0, totals, 0)


def _sorted_fields(reduction: _Reduction) -> dict[str, Any]:
    return {
        "infer": _infer_sorted,
        "compute": partial(_sorted, reduction),
        "ambiguous": _has_long_segment,
        "lower": partial(_lower_sorted, reduction),
    }


define("SegmentSum", **_sorted_fields("add"))
define("SegmentProd", **_sorted_fields("multiply"))
define("SegmentMax", **_sorted_fields("maximum"))
define("SegmentMin", **_sorted_fields("minimum"))


def _decompose_mean(rw: Rewriter, x: SSAValue, ids: SSAValue) -> Outcome:
    require(values.is_float(x.type), "it is not of floats")
    return rw.SparseSegmentMean(x, rw.Range(0, rw.Size(ids), 1), ids)


define("SegmentMean", decompose=_decompose_mean, **_sorted_fields("mean"))


def _of_chosen_rows(hook: Callable[..., Any]) -> Callable[..., Any]:
    """For a hook that need not know which rows a sparse op takes."""

    def call(data: Any, _indices: Any, ids: Any, count: Any = None) -> Any:
        return hook(data, ids, count)

    return call


def _sparse(reduction: _Reduction, x: Array, indices: Array, ids: Array, count: Array | None = None) -> Array:
    check_indices(indices, len(x))
    return _sorted(reduction, x[indices], ids, count)


def _lower_sparse(
    reduction: _Reduction, hlo: Hlo, x: Tensor, indices: Tensor, ids: Tensor, count: Tensor | None = None
) -> Tensor:
    return _lower_sorted(reduction, hlo, hlo.take(x, indices), ids, count)


def _decompose_sparse(
    reduction: _Reduction,
    rw: Rewriter,
    x: SSAValue,
    indices: SSAValue,
    ids: SSAValue,
    count: SSAValue | None = None,
) -> Outcome:
    if count is None:  # The 0 is for when there are no ids.
        count = rw.Max(rw.ConcatV2([rw.AddV2(ids, 1), [0]], 0), 0)
    total = rw.UnsortedSegmentSum(rw.GatherV2(x, indices, 0), ids, count)
    if reduction == "add":
        return total
    require(rank := values.rank(x), "the rank of its data is not known")
    sizes = rw.Maximum(rw.UnsortedSegmentSum(rw.Fill(rw.Shape(ids), rw.constant(1, x.type)), ids, count), 1)
    sizes = rw.Reshape(sizes, [-1] + [1] * ((rank or 1) - 1))
    return rw.RealDiv(total, sizes if reduction == "mean" else rw.Sqrt(sizes))


def _sparse_cost(x: Array, indices: Array, *_: Array) -> int:
    return indices.size * math.prod(x.shape[1:])


def _sparse_fields(reduction: _Reduction) -> dict[str, Any]:
    return {
        "infer": _of_chosen_rows(_infer_sorted),
        "compute": partial(_sparse, reduction),
        "cost": _sparse_cost,
        "ambiguous": _of_chosen_rows(_has_long_segment),
        "decompose": partial(_decompose_sparse, reduction),
        "lower": partial(_lower_sparse, reduction),
    }


define("SparseSegmentSum SparseSegmentSumWithNumSegments", **_sparse_fields("add"))
define("SparseSegmentMean SparseSegmentMeanWithNumSegments", **_sparse_fields("mean"))
define("SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments", **_sparse_fields("sqrt_n"))


def _gradient(reduction: _Reduction, dy: Array, indices: Array, ids: Array, height: Array) -> Array:
    check_indices(ids, len(dy))
    check_indices(indices, height)
    shares = dy if reduction == "add" else _scaled(reduction, widened(dy), _sizes(ids, len(dy), dy.ndim))
    return _combine("add", 0, shares[ids], indices, scalar(height))


def _gradient_rows(
    reduction: _Reduction, dy: Array, indices: Array, ids: Array, height: Array
) -> list[Array]:
    """Only the rows that were taken, and their indices."""
    check_indices(indices, height)
    taken, places = np.unique_inverse(indices)
    return [_gradient(reduction, dy, places, ids, np.array(len(taken))), taken]


def _lower_gradient(
    reduction: _Reduction, hlo: Hlo, dy: Tensor, indices: Tensor, ids: Tensor, height: Tensor
) -> Tensor:
    shares = dy if reduction == "add" else _lower_scaled(reduction, hlo, hlo.widened(dy), ids)
    return _scatter(hlo, "add", 0, hlo.take(shares, ids), indices, height.scalar)


def _gradient_fields(reduction: _Reduction) -> dict[str, Any]:
    return {
        "infer": "[?,*s] _ _ {n} -> [n,*s]",
        "compute": partial(_gradient, reduction),
        "cost": _sparse_cost,
        "lower": partial(_lower_gradient, reduction),
    }


define("SparseSegmentSumGrad", **_gradient_fields("add"))
define("SparseSegmentMeanGrad", **_gradient_fields("mean"))
define("SparseSegmentSqrtNGrad", **_gradient_fields("sqrt_n"))
_ROWS = "[?,*s] -> [?,*s] [?]"
define("SparseSegmentSumGradV2", infer=_ROWS, compute=partial(_gradient_rows, "add"))
define("SparseSegmentMeanGradV2", infer=_ROWS, compute=partial(_gradient_rows, "mean"))
define("SparseSegmentSqrtNGradV2", infer=_ROWS, compute=partial(_gradient_rows, "sqrt_n"))
