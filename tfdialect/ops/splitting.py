"""Ops that cut a tensor into parts along an axis."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.marks import CLUSTER_MARKS
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .joining import movable_unary
from .support import axis_of, ints


def _infer_unpack(x: Fact, *, axis: int, result_count: int) -> Inferred:
    dims.same(x.size(axis), result_count)
    return None if x.shape is None else dims.replaced(x.shape, axis)


def _unpack(x: Array, *, axis: int) -> list[Array]:
    moved = np.moveaxis(x, axis, 0)
    return [moved[index, ...] for index in range(len(moved))]


@pattern
def unary_into_unpack(op: tf.UnpackOp, rw: Rewriter) -> Outcome:
    """One op on the whole tensor in place of the same op on every slice."""
    unaries = [user for part in op.output if (user := movable_unary(part.get_user_of_unique_use()))]
    if len(unaries) != len(op.output) or len({each.kind for each in unaries}) != 1 or rw.reads_variable(op):
        return None
    if all(
        each.attributes.get(name) == op.attributes.get(name) for each in unaries for name in CLUSTER_MARKS
    ):
        whole = rw.build(unaries[0].kind, op.value)
        unpack = rw.add(tf.UnpackOp(whole, axis=op.axis, result_types=[each.y.type for each in unaries]))
        unpack.location = op.location
        for each, part in zip(unaries, unpack.output, strict=True):
            rw.stock.replace(each, [], [part])
        rw.erase()


define(
    "Unpack",
    infer=_infer_unpack,
    compute=_unpack,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    patterns=[unary_into_unpack],
)


def _infer_split(axis: Fact, x: Fact, *, result_count: int) -> Inferred:
    if x.shape is None or (index := axis.scalar) is None:
        return dims.same_rank(x.shape)
    return dims.replaced(x.shape, index, dims.divide(x.size(index), result_count))


def _split(axis: Array, x: Array, *, result_count: int) -> list[Array]:
    return np.split(x, result_count, axis_of(axis, x.ndim))


define(
    "Split",
    infer=_infer_split,
    compute=_split,
    moves=slice(1, 2),
    views=True,
    computes_sizes=True,
    layout=Layout(data=slice(1, 2), results=slice(None), axes="split_dim"),
)


def _infer_split_v(x: Fact, sizes: Fact, axis: Fact, *, result_count: int) -> Inferred:
    if x.shape is None or result_count == 1:
        return x.shape
    if (index := axis.scalar) is None:
        return dims.same_rank(x.shape)
    lengths, whole = sizes.as_shape or (None,) * result_count, x.size(index)
    dims.same(whole, dims.total(lengths))
    rest = dims.total([whole, *(-n for n in lengths if n is not None)]) if lengths.count(None) == 1 else None
    return [dims.replaced(x.shape, index, rest if n is None else n) for n in lengths]


def _split_v(x: Array, sizes: Array, axis: Array) -> list[Array]:
    along, lengths = axis_of(axis, x.ndim), ints(sizes)
    if -1 in lengths:
        lengths[lengths.index(-1)] = x.shape[along] - sum(lengths) - 1
    require(min(lengths) >= 0 and sum(lengths) == x.shape[along], f"sizes {ints(sizes)} do not fit the input")
    return np.split(x, np.cumsum(lengths)[:-1], along)


define(
    "SplitV",
    infer=_infer_split_v,
    compute=_split_v,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    layout=Layout(results=slice(None), axes="split_dim"),
)
