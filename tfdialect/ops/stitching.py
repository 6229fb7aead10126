"""Ops that deal the rows of a tensor out to several, and put them together again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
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
from ..rewrite.pattern import Outcome, Rewriter
from . import selecting_lowering as lowering
from .scattering import most_repeats, scatter
from .support import check_indices, indices_below, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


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


def _lower_partition(hlo: Hlo, x: Tensor, partitions: Tensor, *, result_count: int) -> list[Tensor]:
    rows = x.reshape([partitions.size, *x.shape[partitions.rank :]])
    places = _partition(indices_below(partitions.size), partitions.array.ravel(), result_count=result_count)
    return [hlo.take(rows, each.astype(np.int32)) for each in places]


define(
    "DynamicPartition",
    infer=_infer_partition,
    compute=_partition,
    moves=slice(1),
    selects=True,
    lower=_lower_partition,
    lower_bounded=lowering.partition,
)


def _verify_stitch(*inputs: SSAValue, op: tf.TFOp) -> None:
    require(len(inputs) >= 2, "requires attribute N with value >= 1")
    require(values.rank(op.results[0]) != 0, "requires non scalar output")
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
                f"has inconsistent shaped data and index pairs; inferred item shapes {shapes} don't match"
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


def _decompose_stitch(rw: Rewriter, *inputs: SSAValue) -> Outcome:
    indices, shape = [values.ints(each) for each in inputs[: len(inputs) // 2]], types.static_shape(rw.type)
    if not shape or 0 in shape or None in indices:
        return rw.reject("it needs constant indices and a static shape")
    rows: dict[int, SSAValue] = {}
    for places, data in zip(indices, inputs[len(indices) :], strict=True):
        if places:
            flat_type = types.with_shape(rw.type, (len(places), *shape[1:]))
            flat = rw.Reshape(data, values.vector([-1, *shape[1:]], i64), result_type=flat_type)
            rows.update(zip(places, rw.add(tf.UnpackOp(flat, axis=0, num=len(places))).output, strict=True))
    require(sorted(rows) == list(range(shape[0])), "a row has no index")
    return rw.Pack([rows[place] for place in sorted(rows)], axis=0)


def _lower_stitch(hlo: Hlo, *inputs: Tensor, result_shapes: list[Shape]) -> Tensor:
    """Each row is taken from the last item that has its index, or else from zeros."""
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    item = data[0].shape[indices[0].rank :]
    parts = [x.reshape([each.size, *item]) for each, x in zip(indices, data, strict=True)]
    items = hlo.concatenate([hlo.full((1, *item), 0, data[0].dtype), *parts])
    if (count := dims.size_at(result_shapes[0], 0)) is None:
        count = max(max(each.ints, default=-1) for each in indices) + 1
    rows = hlo.concatenate([each.reshape([each.size, 1]) for each in indices])
    return hlo.take(
        items, hlo.scatter_nd(hlo.maximum, hlo.full([count], 0), rows, hlo.iota(rows.shape[:1]) + 1)
    )


define(
    "DynamicStitch",
    verify=_verify_stitch,
    infer=_infer_stitch,
    compute=_stitch,
    computes_sizes=True,
    ambiguous=_stitch_is_unspecified,
    decompose=_decompose_stitch,
    lower=_lower_stitch,
)
define(
    "ParallelDynamicStitch",
    infer=_infer_stitch,
    compute=_stitch,
    ambiguous=_stitch_is_unspecified,
    decompose=_decompose_stitch,
    lower=_lower_stitch,
)
