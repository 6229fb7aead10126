"""Ops whose results have as many elements as the values of their operands say."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .scattering import scatter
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
    return [x[partitions == index] for index in range(result_count)]


define("DynamicPartition", infer=_infer_partition, compute=_partition, moves=slice(1), selects=True)


def _infer_stitch(*inputs: Fact) -> Inferred:
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    pairs = zip(indices, data, strict=False)
    item = dims.merge_all(dims.tail(x.shape, len(rows.shape)) for rows, x in pairs if rows.shape is not None)
    rows = [each.ints for each in indices]
    largest = max((row for each in rows for row in each or ()), default=-1)
    return dims.concat((None if None in rows else largest + 1,), item)


def _stitch(*inputs: Array) -> Array:
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    rows = np.concatenate([each.ravel() for each in indices])
    item = data[0].shape[indices[0].ndim :]
    updates = [x.reshape(each.size, *item) for each, x in zip(indices, data, strict=True)]
    result = zeros((int(rows.max(initial=-1)) + 1, *item), data[0].dtype)
    return scatter(None, result, rows, np.concatenate(updates))


define("DynamicStitch ParallelDynamicStitch", infer=_infer_stitch, compute=_stitch, computes_sizes=True)
