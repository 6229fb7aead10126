"""Ops that put a tensor's axes, or its elements along them, in another order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .support import check_indices, indices_below, ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _verify_transpose(x: SSAValue, permutation: SSAValue, *, op: tf.TransposeOp) -> None:
    rank = values.rank(permutation)
    require(rank in (None, 1), f"expected perm to be a 1-D Tensor, got perm of rank {rank}")
    if (before := values.shape(x)) is None or (after := values.shape(op.y)) is None:
        return
    rank, count = len(before), types.element_count(permutation.type)
    given = f"got x of rank {rank}, and y of rank {len(after)}"
    require(rank == len(after), f"x should be of the same rank with y, {given}")
    given = f"got perm of size {count}, and x of rank {rank}"
    require(
        count in (None, rank), f"expected perm to be a 1-D Tensor of size equal to the rank of x, {given}"
    )
    for at, (axis, size) in enumerate(zip(values.ints(permutation) or (), after, strict=False)):
        require(-rank <= axis < rank, f"perm[{at}]={axis} must be in range [{-rank}, {rank})")
        source = f"x.shape[perm[{axis % rank}]] ({before[axis]})"
        require(
            size is None or before[axis] in (None, size),
            f"requires y.shape[{at}] ({size}) to be equal to {source}",
        )


def _infer_transpose(x: Fact, permutation: Fact) -> Inferred:
    if (order := permutation.entries) is None:
        return x.shape if x.shape is None or len(x.shape) < 2 else dims.same_rank(x.shape)
    shape = dims.with_rank(x.shape, len(order))
    return shape if len(shape) < 2 else tuple(None if at is None else dims.size_at(shape, at) for at in order)


def _transpose(x: Array, permutation: Array) -> Array:
    return x.transpose(ints(permutation))


def _conjugate_transpose(x: Array, permutation: Array) -> Array:
    return _transpose(x.conj() if x.dtype.kind == "c" else x, permutation)


@pattern
def transpose_in_place(op: tf.TransposeOp, rw: Rewriter) -> Outcome:
    if (order := values.ints(op.perm)) is not None and order == list(range(len(order))):
        return rw.forward(op.x)


@pattern
def transpose_back(op: tf.TransposeOp, rw: Rewriter) -> Outcome:
    inner = rw.producer(op.x, tf.TransposeOp)
    # A pair across the edge of a device region is a choice of layout for the transfer.
    if inner and (inner.parent is op.parent or values.is_float8(rw.type)):
        first, second = values.ints(inner.perm), values.ints(op.perm)
        if first and second and sorted(first) == sorted(second) == list(range(len(first))):
            return rw.forward(inner.x) if [first[axis] for axis in second] == sorted(first) else None


def _lower_transpose(hlo: Hlo, x: Tensor, permutation: Tensor, *, op: tf.TFOp) -> Tensor:
    return (hlo.conjugate(x) if isinstance(op, tf.ConjugateTransposeOp) else x).transpose(permutation.ints)


define(
    "Transpose",
    verify=_verify_transpose,
    infer=_infer_transpose,
    compute=_transpose,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[transpose_in_place, transpose_back],
    lower=_lower_transpose,
)
define(
    "ConjugateTranspose",
    infer=_infer_transpose,
    compute=_conjugate_transpose,
    views=True,
    lower=_lower_transpose,
)


def _reverse(x: Array, axes: Array) -> Array:
    return np.flip(x, tuple(ints(axes))) if axes.size and x.size else x


def _lower_reverse(hlo: Hlo, x: Tensor, axes: Tensor) -> Tensor:
    return hlo.reverse(x, axes.ints)


define(
    "ReverseV2",
    infer="*s -> *s",
    compute=_reverse,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    lower=_lower_reverse,
)


def _reverse_marked(x: Array, marks: Array) -> Array:
    require(marks.shape == (x.ndim,) or not x.ndim, f"expected {x.ndim} flags")
    return _reverse(x, np.flatnonzero(marks)) if x.ndim else x


def _decompose_reverse(rw: Rewriter, x: SSAValue, marks: SSAValue) -> Outcome:
    if (flags := values.ints(marks)) is None:
        return rw.reject("its axes are not constant")
    return rw.ReverseV2(x, values.vector([axis for axis, flag in enumerate(flags) if flag]))


define(
    "Reverse",
    infer="*s -> *s",
    compute=_reverse_marked,
    moves=slice(1),
    views=True,
    decompose=_decompose_reverse,
)


def _reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    require(min(seq_dim, batch_dim) >= 0, "the axes must not be negative")
    rows = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    require(lengths.shape == rows.shape[:1], f"expected {len(rows)} lengths")
    check_indices(lengths, rows.shape[1] + 1)
    if not x.size:
        return x
    places, ends = indices_below(rows.shape[1]), lengths[:, None]
    turned = rows[indices_below(len(rows))[:, None], np.where(places < ends, ends - 1 - places, places)]
    return np.moveaxis(turned, (0, 1), (batch_dim, seq_dim))


def _lower_reverse_sequence(hlo: Hlo, x: Tensor, lengths: Tensor, *, seq_dim: int, batch_dim: int) -> Tensor:
    order = [batch_dim, seq_dim, *(axis for axis in range(x.rank) if axis not in (batch_dim, seq_dim))]
    rows = x.transpose(order)
    places, ends = hlo.iota(rows.shape[:2], 1, lengths.dtype), lengths[:, None]
    turned = hlo.take(rows, hlo.select(places < ends, ends - 1 - places, places), 1, batch_dims=1)
    return turned.transpose([order.index(axis) for axis in range(x.rank)])


define(
    "ReverseSequence",
    infer="*s -> *s",
    compute=_reverse_sequence,
    moves=slice(1),
    lower=_lower_reverse_sequence,
)


def _roll(x: Array, shift: Array, axis: Array) -> Array:
    require(x.ndim and shift.shape == axis.shape and axis.ndim <= 1, "expected one shift for each axis")
    return np.roll(x, ints(shift), ints(axis))


def _decompose_roll(rw: Rewriter, x: SSAValue, shift: SSAValue, axis: SSAValue) -> Outcome:
    shape, shifts, axes = values.static_shape(x), values.ints(shift), values.ints(axis)
    if shape is None or shifts is None or axes is None or len(shifts) != len(axes):
        return rw.reject("its shape, shifts or axes are not known")
    require(len(shape) <= 8, "TensorFlow slices no more than 8 dimensions")
    totals = [0] * len(shape)
    for index, amount in zip(axes, shifts, strict=True):
        totals[dims.axis(index, len(shape))] += amount
    for at, size in enumerate(shape):
        if size and (moved := totals[at] % size):
            parts = [
                rw.Slice(
                    x,
                    values.vector([start * (each == at) for each in range(len(shape))], i64),
                    values.vector([*shape[:at], length, *shape[at + 1 :]], i64),
                )
                for start, length in ((size - moved, moved), (0, size - moved))
            ]
            x = rw.ConcatV2(parts, at)
    return x if rw.made else rw.Identity(x)


def _lower_roll(hlo: Hlo, x: Tensor, shift: Tensor, axis: Tensor) -> Tensor:
    for place, index in enumerate(axis.ints):
        size = x.shape[at := dims.axis(index, x.rank)]
        if shift.constant is None:
            start = hlo.remainder(size - hlo.remainder(shift.reshape([-1])[place], size), size)
            x = hlo.dynamic_slice(hlo.concatenate([x, x], at), [*[0] * at, start], x.shape)
        else:
            cut = -shift.ints[place] % size
            x = hlo.concatenate([hlo.slice_along(x, at, cut, None), hlo.slice_along(x, at, 0, cut)], at)
    return x


define(
    "Roll",
    infer="*s -> *s",
    compute=_roll,
    moves=slice(1),
    decompose=_decompose_roll,
    lower=_lower_roll,
    lower_bounded=bounded.unsupported,
)
