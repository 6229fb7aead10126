"""Ops whose results have as many elements as the values of their operands say."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..rewrite import values
from .scattering import most_repeats, scatter
from .support import axis_of, check_indices, zeros


def _infer_where(condition: Fact) -> Inferred:
    return (None, None if condition.shape is None else len(condition.shape))


def _where(condition: Array) -> Array:
    require(condition.ndim > 0, "the condition must not be a scalar")
    return np.argwhere(condition)


define("Where", infer=_infer_where, compute=_where, selects=True, computes_sizes=True)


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


define("Unique", infer="[n] -> [?] [n]", compute=_unique, selects=True, computes_sizes=True)
define("UniqueWithCounts", infer="[n] -> [?] [n] [?]", compute=_unique, selects=True)
define("UniqueV2 UniqueWithCountsV2", infer=_infer_unique_v2, compute=_unique, selects=True)


def _list_diff(x: Array, y: Array) -> tuple[Array, Array]:
    require(x.ndim == y.ndim == 1, "the inputs must be vectors")
    left_out = set(y.tolist())
    kept = np.flatnonzero([item not in left_out for item in x.tolist()])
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


def _verify_stitch(*inputs: SSAValue, op: tf.TFOp) -> None:
    require(len(inputs) >= 2, "requires attribute N with value >= 1")
    rows: set[int] | None = set()
    item: Shape = None
    for indices, data in zip(inputs, inputs[len(inputs) // 2 :], strict=False):
        known = values.ints(indices)
        require(min(known or [0]) >= 0, f"requires non-negative index values; found {min(known or [0])}")
        rows = None if rows is None or known is None else rows.union(known)
        if (outer := values.shape(indices)) is None or (shape := values.shape(data)) is None:
            continue
        if not types.shapes_compatible(shape[: len(outer)], outer):
            raise Contradiction(
                f"requires shape of data with type '{data.type}' to have prefix matching with shape of the "
                f"corresponding index type '{indices.type}'"
            )
        if not types.shapes_compatible(inner := shape[len(outer) :], item):
            shapes = f"{dims.text(item)} and {dims.text(inner)}".replace(",", ", ")
            raise Contradiction(
                f"inconsistent shaped data and index pairs; inferred item shapes {shapes} don't match"
            )
        item = dims.merge(item, inner)
    if rows is not None:
        missing = min(set(range(len(rows))) - rows, default=None)
        require_in_mlir(missing is None, f"missing index {missing}")
        expected = types.with_shape(op.results[0].type, dims.concat((len(rows),), item))
        if not types.cast_compatible(op.results[0].type, expected):
            raise Contradiction(
                f"has invalid output type; should be compatible with inferred type '{expected}'"
            )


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
    "DynamicStitch",
    verify=_verify_stitch,
    infer=_infer_stitch,
    compute=_stitch,
    computes_sizes=True,
    ambiguous=_stitch_is_unspecified,
)
define("ParallelDynamicStitch", infer=_infer_stitch, compute=_stitch, ambiguous=_stitch_is_unspecified)
