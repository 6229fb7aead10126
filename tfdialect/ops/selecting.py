"""Ops whose results have as many elements as the values of their operands say."""

from __future__ import annotations

from collections.abc import Sequence

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .scattering import most_repeats, scatter
from .support import check_indices, zeros


def _infer_where(condition: Fact) -> Inferred:
    return (None, None if condition.shape is None else len(condition.shape))


def _where(condition: Array) -> Array:
    require(condition.ndim > 0, "the condition must not be a scalar")
    return np.argwhere(condition)


define("Where", infer=_infer_where, compute=_where, selects=True, computes_sizes=True)


def _unique(x: Array) -> tuple[Array, Array]:
    require(x.ndim == 1, "the input must be a vector")
    places: dict[object, int] = {}
    indices = [places.setdefault(item, len(places)) for item in x.tolist()]
    return np.array(list(places), x.dtype), np.array(indices, np.int64)


define("Unique", infer="[n] -> [?] [n]", compute=_unique, selects=True, computes_sizes=True)
define("UniqueWithCounts", infer="[n] -> [?] [n] [?]", selects=True)
define("UniqueV2 UniqueWithCountsV2", infer="-> _ [?]", selects=True)


def _list_diff(x: Array, y: Array) -> tuple[Array, Array]:
    kept = np.flatnonzero(~np.isin(x, y))
    return x[kept], kept


define("ListDiff", infer="-> [?]", compute=_list_diff, selects=True, computes_sizes=True)


def _infer_partition(x: Fact, partitions: Fact) -> Inferred:
    return (
        None if partitions.shape is None else dims.concat((None,), dims.tail(x.shape, len(partitions.shape)))
    )


def _partition(x: Array, partitions: Array, *, result_count: int) -> list[Array]:
    check_indices(partitions, result_count)
    require(
        x.shape[: partitions.ndim] == partitions.shape, "the data's shape must start with the partitions'"
    )
    rows, flat = x.reshape(partitions.size, *x.shape[partitions.ndim :]), partitions.ravel()
    ends = np.cumsum(np.bincount(flat, minlength=result_count))
    return np.split(rows[np.argsort(flat, kind="stable")], ends[:-1])


define("DynamicPartition", infer=_infer_partition, compute=_partition, moves=slice(1), selects=True)


def _infer_stitch(*inputs: Fact) -> Inferred:
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    pairs = zip(indices, data, strict=False)
    item = dims.merge_all(dims.tail(x.shape, len(rows.shape)) for rows, x in pairs if rows.shape is not None)
    rows = [each.ints for each in indices]
    largest = max((row for each in rows for row in each or ()), default=-1)
    return dims.concat((None if None in rows else largest + 1,), item)


def _stitched_rows(inputs: Sequence[Array]) -> tuple[Array, int]:
    """The row that each item goes to, and how many rows there are."""
    rows = np.concatenate([each.ravel() for each in inputs[: len(inputs) // 2]])
    return rows, int(rows.max(initial=-1)) + 1


def _stitch(*inputs: Array) -> Array:
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    (rows, count), item = _stitched_rows(inputs), data[0].shape[indices[0].ndim :]
    pairs = list(zip(indices, data, strict=True))
    require(all(x.shape == (*each.shape, *item) for each, x in pairs), "the data do not fit their indices")
    updates = np.concatenate([x.reshape(each.size, *item) for each, x in pairs])
    return scatter(None, zeros((count, *item), data[0].dtype), rows, updates)


def _stitch_is_unspecified(*inputs: Array, op: tf.TFOp) -> bool:
    """A row that no index names is not initialized. The last write to a row wins, if not in parallel."""
    rows, count = _stitched_rows(inputs)
    return len(np.unique(rows)) < count or (
        isinstance(op, tf.ParallelDynamicStitchOp) and most_repeats(rows) > 1
    )


define(
    "DynamicStitch ParallelDynamicStitch",
    infer=_infer_stitch,
    compute=_stitch,
    computes_sizes=True,
    ambiguous=_stitch_is_unspecified,
)
