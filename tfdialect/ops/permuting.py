"""Ops that put a tensor's axes, or its elements along them, in another order."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import ints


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


define(
    "Transpose",
    infer=_infer_transpose,
    compute=_transpose,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[transpose_in_place, transpose_back],
)
define("ConjugateTranspose", infer=_infer_transpose, compute=_conjugate_transpose, views=True)


def _reverse(x: Array, axes: Array) -> Array:
    return np.flip(x, tuple(ints(axes))) if axes.size else x


define("ReverseV2", infer="*s -> *s", compute=_reverse, moves=slice(1), views=True, computes_sizes=True)
define("Reverse", infer="*s -> *s")


def _reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    result = x.copy()
    rows = np.moveaxis(result, (batch_dim, seq_dim), (0, 1))
    for row, length in zip(rows, ints(lengths), strict=True):
        require(0 <= length <= len(row), f"length {length} is out of range")
        row[:length] = row[:length][::-1].copy()
    return result


define("ReverseSequence", infer="*s -> *s", compute=_reverse_sequence, moves=slice(1))


def _roll(x: Array, shift: Array, axis: Array) -> Array:
    return np.roll(x, ints(shift), ints(axis))


define("Roll", infer="*s -> *s", compute=_roll, moves=slice(1))
