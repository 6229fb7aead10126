"""Ops of `tf.contrib`, which went with TensorFlow 1.

They have no signature here, as theirs changed from release to release. So a hook takes each of their forms.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import NO_EFFECTS
from ..dialects.inference import Inferred
from ..ir import attrs, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite.builder import Builder
from ..rewrite.loops import build_while
from ..rewrite.pattern import Outcome, Rewriter
from ..runtime import kernels
from .ranking import count_boundaries
from .support import indices_below

_T = TypeVar("_T")


def _first_shape(first: Fact, *others: Fact) -> Inferred:
    return first.shape


def _gather_tree(steps: Array, parents: Array, lengths: Array, end: Array | None = None) -> Array:
    """Follows each beam back from its end. Before TensorFlow 1.4 each had a length, and -1 for padding."""
    require(
        steps.ndim == 3 and steps.shape == parents.shape, "needs steps and parents of [time, batch, beam]"
    )
    lengths = lengths if end is None else lengths[:, None]
    beams, beam = np.empty_like(steps), np.broadcast_to(indices_below(steps.shape[2]), steps.shape[1:])
    for time in reversed(range(len(steps))):
        require((beam >= 0).all(), "a parent is negative")
        step, parent = (np.take_along_axis(each[time], beam, 1) for each in (steps, parents))
        beams[time] = np.where(time < lengths, step, -1 if end is None else end)
        beam = np.where(time < lengths, parent, beam)
    return beams if end is None else np.where(np.cumsum(beams == end, 0) > 0, end, beams)


def _decompose_gather_tree(
    rw: Rewriter, steps: SSAValue, parents: SSAValue, lengths: SSAValue, end: SSAValue | None = None
) -> Outcome:
    """The batch and the beam are one axis in the loop, so that it needs only the plainest Gather."""
    require(types.element_type(steps.type) == i32, "its steps are not int32")
    shape = rw.Shape(steps)
    times, batch, width = (rw.GatherV2(shape, axis, 0) for axis in range(3))
    places = rw.Range(0, rw.Mul(batch, width), 1)
    rows, flat = rw.FloorDiv(places, width), rw.Pack([times, rw.Mul(batch, width)])
    lengths = rw.Reshape(lengths, [-1]) if end is None else rw.GatherV2(lengths, rows, 0)
    steps, parents = rw.Reshape(steps, flat), rw.AddV2(rw.Reshape(parents, flat), rw.Mul(rows, width))
    padding = rw.Fill(rw.Shape(places), -1 if end is None else end)

    def step_back(b: Builder, time: SSAValue, place: SSAValue, beams: SSAValue) -> Sequence[SSAValue]:
        step, parent = (b.GatherV2(b.GatherV2(each, time, 0), place, 0) for each in (steps, parents))
        has_begun = b.Less(time, lengths)
        row = b.ExpandDims(b.SelectV2(has_begun, step, padding), 0)
        written = b.TensorScatterUpdate(beams, b.Reshape(time, [1, 1]), row)
        return b.Sub(time, 1), b.SelectV2(has_begun, parent, place), written

    def goes_on(b: Builder, time: SSAValue, *_: SSAValue) -> Sequence[SSAValue]:
        return [b.GreaterEqual(time, 0)]

    initial = [rw.Sub(times, 1), places, steps]
    beams = build_while(rw, initial, goes_on, step_back)[2]
    if end is not None:
        ends = rw.Cumsum(rw.Cast(rw.Equal(beams, end), DstT=i32), 0)
        beams = rw.SelectV2(rw.Greater(ends, 0), end, beams)
    return rw.Reshape(beams, shape)


define(
    "GatherTree Addons>GatherTree",
    result_types="T",
    effects=NO_EFFECTS,
    infer=_first_shape,
    compute=_gather_tree,
    decompose=_decompose_gather_tree,
    retired=True,
)


def _bucketize(x: Array, boundaries: Array) -> Array:
    return np.searchsorted(boundaries.ravel().astype(x.dtype), x, "right")


def _decompose_bucketize(rw: Rewriter, x: SSAValue, boundaries: SSAValue) -> Outcome:
    return count_boundaries(rw, x, rw.Cast(rw.Reshape(boundaries, [-1]), DstT=types.element_type(x.type)))


define(
    "BucketizeWithInputBoundaries",
    result_types="int32",
    effects=NO_EFFECTS,
    infer=_first_shape,
    compute=_bucketize,
    decompose=_decompose_bucketize,
    retired=True,
)


def _has_columns(op: tf.TFOp) -> bool:
    """From TensorFlow 1.5, each bucket comes with the column of its value. Only a recorded shape tells."""
    ranks = {
        len(shape) for shape in attrs.to_python(op.attributes.get("_output_shapes", attrs.array([]))) if shape
    }
    require(
        len(ranks) == 1,
        "the graph does not record the shapes of its results, which changed in TensorFlow 1.5",
    )
    return ranks == {2}


def _quantiles(*inputs: Array, op: tf.TFOp) -> list[Array]:
    count, found = len(op.results), list[Array]()
    for index, (x, bounds) in enumerate(zip(inputs[:count], inputs[count : 2 * count], strict=True)):
        buckets = np.searchsorted(bounds.ravel()[:-1], x.ravel(), "left")
        indices = _sparse_indices(inputs, index, count)
        columns = np.zeros_like(buckets) if indices is None else indices[:, 1]
        found.append(np.stack([buckets, columns], 1) if _has_columns(op) else buckets)
    return found


def _sparse_indices(inputs: Sequence[_T], index: int, count: int) -> _T | None:
    """The operands are the values, their buckets, and the indices of the last few, which are sparse."""
    return inputs[index - count] if count - index <= len(inputs) - 2 * count else None


def _decompose_quantiles(rw: Rewriter, *operands: SSAValue, op: tf.TFOp) -> Outcome:
    count, found = len(op.results), list[SSAValue]()
    for index, (x, bounds) in enumerate(zip(operands[:count], operands[count : 2 * count], strict=True)):
        lower = rw.StridedSlice(rw.Reshape(bounds, [-1]), [0], [-1], [1])
        buckets = rw.Sum(rw.Cast(rw.Less(lower, rw.Reshape(x, [-1, 1])), DstT=i32), 1)
        indices = _sparse_indices(operands, index, count)
        columns = rw.ZerosLike(buckets) if indices is None else rw.Cast(rw.GatherV2(indices, 1, 1), DstT=i32)
        found.append(rw.Pack([buckets, columns], axis=1) if _has_columns(op) else buckets)
    return found


define(
    "Quantiles",
    result_types="num_dense_features*int32 num_sparse_features*int32",
    effects=NO_EFFECTS,
    compute=_quantiles,
    decompose=_decompose_quantiles,
    retired=True,
)


def _core_cross(op: tf.TFOp) -> tf.TFOp:
    """It uses the operands of `op`."""
    is_hashed = bool(attrs.get_bool(op, "hashed_output"))
    require(not is_hashed or attrs.has(op, "hash_key"), "SparseCross does not combine hashes as it did")
    sparse = attrs.get_int(op, "N") or 0
    indices, items, shapes = (op.operands[start * sparse : (start + 1) * sparse] for start in range(3))
    shared: dict[str, Any] = {
        name: attrs.get(op, name) for name in ("num_buckets", "out_type", "internal_type")
    }
    return tf.SparseCrossOp(
        indices,
        items,
        shapes,
        op.operands[3 * sparse :],
        result_types=op.result_types,
        hashed_output=is_hashed,
        hash_key=attrs.get_int(op, "hash_key") or 0,
        **shared,
    )


def _cross(*inputs: Array, op: tf.TFOp) -> list[Array]:
    core = _core_cross(op)
    try:
        return kernels.evaluate(core, inputs)
    finally:
        core.drop_all_references()


def _decompose_cross(rw: Rewriter, *operands: SSAValue, op: tf.TFOp) -> Outcome:
    return _core_cross(op)


define(
    "SparseFeatureCross SparseFeatureCrossV2",
    result_types="int64 out_type int64",
    effects=NO_EFFECTS,
    compute=_cross,
    decompose=_decompose_cross,
    retired=True,
)


def _transform(images: Array, transforms: Array, *, op: tf.TFOp, interpolation: str) -> list[Array]:
    core = tf.create("ImageProjectiveTransformV2", [], op.result_types, {"interpolation": interpolation})
    return kernels.evaluate(core, [images, transforms, np.array(images.shape[1:3], np.int32)])


def _decompose_transform(
    rw: Rewriter, images: SSAValue, transforms: SSAValue, *, interpolation: str
) -> Outcome:
    size = rw.Slice(rw.Shape(images), [1], [2])
    return rw.ImageProjectiveTransformV2(images, transforms, size, interpolation=interpolation)


define(
    "ImageProjectiveTransform",
    result_types="dtype",
    effects=NO_EFFECTS,
    infer=_first_shape,
    compute=_transform,
    decompose=_decompose_transform,
    retired=True,
)
