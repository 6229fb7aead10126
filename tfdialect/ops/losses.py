"""Softmax, and the losses."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .support import check_indices, indices_below, widened


def _shifted(logits: Array) -> Array:
    require(logits.ndim > 0, "the input must not be a scalar")
    return widened(logits) - widened(logits).max(-1, keepdims=True, initial=-np.inf)


def _log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _softmax(logits: Array) -> Array:
    powers = np.exp(_shifted(logits))
    return powers / powers.sum(-1, keepdims=True)


def _cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = np.broadcast_arrays(logits, labels)
    return -(labels * _log_softmax(logits)).sum(-1), _softmax(logits) - labels


def _sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    check_indices(labels, logits.shape[-1])
    chosen = labels[:, None] == indices_below(logits.shape[-1])
    return -_log_softmax(logits)[chosen], _softmax(logits) - chosen


def _l2_loss(x: Array) -> Array:
    return np.square(widened(x)).sum() / 2


def _infer_cross_entropy(logits: Fact, labels: Fact) -> Inferred:
    shape = dims.with_rank(dims.broadcast(logits.shape, labels.shape), 2)
    return [shape[:1], shape]


define("Softmax", compute=_softmax)
define("LogSoftmax", compute=_log_softmax)
define("SoftmaxCrossEntropyWithLogits", infer=_infer_cross_entropy, compute=_cross_entropy)
define("SparseSoftmaxCrossEntropyWithLogits", infer="[b,c] [b] -> [b] [b,c]", compute=_sparse_cross_entropy)
define("L2Loss", infer="-> []", compute=_l2_loss)
