"""Softmax, and the losses."""

from __future__ import annotations

from math import nan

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
from ..rewrite.pattern import Outcome, Rewriter
from .support import check_indices, indices_below, is_long_sum, sums_all, widened


def _verify_softmax(logits: SSAValue) -> None:
    require(values.rank(logits) != 0, "requires operand to have rank at least 1")


def _shifted(logits: Array) -> Array:
    require(logits.ndim > 0, "the input must not be a scalar")
    return widened(logits) - widened(logits).max(-1, keepdims=True, initial=-np.inf)


def _log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _softmax(logits: Array) -> Array:
    powers = np.exp(_shifted(logits))
    return powers / powers.sum(-1, keepdims=True)


def _verify_cross_entropy(logits: SSAValue, labels: SSAValue) -> None:
    shapes = values.shape(logits), values.shape(labels)
    if shapes[0] is not None and shapes[1] is not None:
        shape = types.broadcast_dims(shapes[0], shapes[1])
        require(len(shape or ()) == 2, "requires features and labels to be broadcast compatible to rank two")


def _cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = np.broadcast_arrays(logits, widened(labels))
    dims.with_rank(logits.shape, 2)
    return -(labels * _log_softmax(logits)).sum(-1), _softmax(logits) - labels


def _verify_sparse_cross_entropy(logits: SSAValue, labels: SSAValue) -> None:
    require(values.may_have_rank(logits, 2), "requires features operand of rank two")
    require(values.may_have_rank(labels, 1), "requires labels operand of rank one")
    rows = {dims.size_at(values.shape(each), 0) for each in (logits, labels)}
    require(len(rows - {None}) < 2, "requires features and labels with matching first dimension")


def _sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    require(logits.ndim == 2 and labels.shape == logits.shape[:1], "needs a label for each row of logits")
    check_indices(labels, logits.shape[-1])
    chosen = labels[:, None] == indices_below(logits.shape[-1])
    return -_log_softmax(logits)[chosen], _softmax(logits) - chosen


def _l2_loss(x: Array) -> Array:
    return np.square(widened(x)).sum() / 2


def _infer_cross_entropy(logits: Fact, labels: Fact) -> Inferred:
    shape = dims.with_rank(dims.broadcast(logits.shape, labels.shape), 2)
    return [shape[:1], shape]


def _decompose_softmax(rw: Rewriter, logits: SSAValue, *, op: tf.TFOp) -> Outcome:
    last = rw.constant([-1], i64)
    shifted = rw.Sub(logits, rw.Max(logits, last, keep_dims=True))
    total = rw.Sum(powers := rw.Exp(shifted), last, keep_dims=True)
    return rw.Div(powers, total) if isinstance(op, tf.SoftmaxOp) else rw.Sub(shifted, rw.Log(total))


def _decompose_cross_entropy(rw: Rewriter, logits: SSAValue, labels: SSAValue) -> Outcome:
    """As in XLA, a class with the label 0 adds nothing to the loss even if its logit is -inf."""
    require(values.rank(logits), "the logits are a scalar, or of unknown rank")
    if dims.size_at(values.shape(logits), -1) in (None, 1):  # They may yet be broadcast along the classes.
        logits = rw.AddV2(logits, rw.ZerosLike(labels))
    negated = rw.Neg(labels)
    terms = rw.Mul(rw.LogSoftmax(logits), negated)
    terms = rw.SelectV2(rw.Equal(negated, 0, incompatible_shape_error=True), 0, terms)
    return [rw.Sum(terms, rw.constant([-1], i64), keep_dims=False), rw.Sub(rw.Softmax(logits), labels)]


def _decompose_sparse(rw: Rewriter, logits: SSAValue, labels: SSAValue) -> Outcome:
    """A label out of range gives NaN, as it does on a GPU."""
    if (depth := dims.size_at(values.shape(logits), -1)) is None:
        return rw.reject("the number of classes is unknown")
    zero = rw.constant(0, logits.type)
    dense = rw.OneHot(labels, depth, 1, zero, axis=1)
    is_valid = rw.LogicalAnd(rw.LessEqual(0, labels), rw.Less(labels, depth))
    poison = rw.ExpandDims(rw.SelectV2(is_valid, zero, nan), rw.constant([-1], i64))
    return rw.add(tf.SoftmaxCrossEntropyWithLogitsOp(logits, rw.AddV2(dense, poison))).results


def _decompose_l2_loss(rw: Rewriter, x: SSAValue) -> Outcome:
    if (rank := values.rank(x)) is None:
        return rw.reject("the rank is unknown")
    return rw.Div(rw.Sum(rw.Mul(x, x), rw.constant(range(rank), i64), keep_dims=False), 2)


def _has_long_rows(logits: Array, *_: Array) -> bool:
    return is_long_sum(logits, logits.shape[-1])


define(
    "Softmax",
    verify=_verify_softmax,
    compute=_softmax,
    ambiguous=_has_long_rows,
    decompose=_decompose_softmax,
)
define("LogSoftmax", compute=_log_softmax, ambiguous=_has_long_rows, decompose=_decompose_softmax)
define(
    "SoftmaxCrossEntropyWithLogits",
    verify=_verify_cross_entropy,
    infer=_infer_cross_entropy,
    compute=_cross_entropy,
    ambiguous=_has_long_rows,
    decompose=_decompose_cross_entropy,
)
define(
    "SparseSoftmaxCrossEntropyWithLogits",
    verify=_verify_sparse_cross_entropy,
    infer="[b,c] [b] -> [b] [b,c]",
    compute=_sparse_cross_entropy,
    ambiguous=_has_long_rows,
    decompose=_decompose_sparse,
)
define(
    "L2Loss",
    infer="-> []",
    compute=_l2_loss,
    ambiguous=sums_all,
    decompose=_decompose_l2_loss,
)
