"""Ops whose results have as many elements as the values of their operands say."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from . import selecting_lowering as lowering
from .support import axis_of


def _infer_where(condition: Fact) -> Inferred:
    return (None, None if condition.shape is None else len(condition.shape))


def _where(condition: Array) -> Array:
    require(condition.ndim > 0, "the condition must not be a scalar")
    return np.argwhere(condition)


define(
    "Where",
    infer=_infer_where,
    compute=_where,
    selects=True,
    computes_sizes=True,
    lower_bounded=lowering.where,
)


def _unique(x: Array, axis: Array | None = None, *, result_count: int) -> list[Array]:
    """The distinct slices in the order in which they first come, which of them each is, and their counts."""
    if axis is None or not axis.size:
        require(x.ndim == 1, "the input must be a vector")
    along = axis_of(axis, x.ndim) if axis is not None and axis.size else 0
    rows = np.moveaxis(x, along, 0).reshape(x.shape[along], x.size // max(x.shape[along], 1))
    places: dict[object, int] = {}
    which = np.array([places.setdefault(tuple(row), len(places)) for row in rows.tolist()], np.int64)
    _, firsts, counts = np.unique(which, return_index=True, return_counts=True)
    return [np.take(x, firsts, along), which, counts][:result_count]


def _infer_unique_v2(x: Fact, axis: Fact, *, result_count: int) -> Inferred:
    index = 0 if axis.shape == (0,) else axis.scalar
    if x.shape is None or index is None:
        return list[Shape]([dims.same_rank(x.shape), (None,), (None,)][:result_count])
    return list[Shape]([dims.replaced(x.shape, index, None), (x.size(index),), (None,)][:result_count])


define(
    "Unique",
    infer="[n] -> [?] [n]",
    compute=_unique,
    selects=True,
    computes_sizes=True,
    lower_bounded=lowering.unique,
)
define(
    "UniqueWithCounts",
    infer="[n] -> [?] [n] [?]",
    compute=_unique,
    selects=True,
    lower_bounded=lowering.unique,
)
define("UniqueV2 UniqueWithCountsV2", infer=_infer_unique_v2, compute=_unique, selects=True)


def _list_diff(x: Array, y: Array) -> tuple[Array, Array]:
    require(x.ndim == y.ndim == 1, "the inputs must be vectors")
    left_out = set(y.tolist())
    kept = np.flatnonzero([item not in left_out for item in x.tolist()])
    return x[kept], kept


define("ListDiff", infer="-> [?]", compute=_list_diff, selects=True, computes_sizes=True)
