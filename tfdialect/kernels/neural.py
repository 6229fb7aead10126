"""Kernels of neural network layers and losses."""

import numpy as np

from ..ir.arrays import Array
from .elementwise import sigmoid
from .slicing import check_indices
from .table import indices_below, kernel, require, widened


def _channel_axis(x: Array, data_format: str) -> int:
    return 1 if data_format.startswith("NC") else x.ndim - 1


def _per_channel(values: Array, x: Array, data_format: str) -> Array:
    axis = _channel_axis(x, data_format)
    require(x.ndim >= 2 and values.shape == (x.shape[axis],), "expected one value for each channel")
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - axis))


def _other_axes(x: Array, data_format: str) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis != _channel_axis(x, data_format))


@kernel("BiasAdd", "BiasAddV1")
def bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    return x + _per_channel(bias, x, data_format)


@kernel("BiasAddGrad")
def bias_add_grad(dy: Array, *, data_format: str) -> Array:
    return widened(dy).sum(_other_axes(dy, data_format))


def _shifted(logits: Array) -> Array:
    require(logits.ndim > 0, "the input must not be a scalar")
    return widened(logits) - widened(logits).max(-1, keepdims=True, initial=-np.inf)


@kernel("LogSoftmax")
def log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@kernel("Softmax")
def softmax(logits: Array) -> Array:
    powers = np.exp(_shifted(logits))
    return powers / powers.sum(-1, keepdims=True)


@kernel("SoftmaxCrossEntropyWithLogits")
def cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = np.broadcast_arrays(logits, labels)
    return -(labels * log_softmax(logits)).sum(-1), softmax(logits) - labels


@kernel("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    check_indices(labels, logits.shape[-1])
    chosen = labels[:, None] == indices_below(logits.shape[-1])
    return -log_softmax(logits)[chosen], softmax(logits) - chosen


@kernel("L2Loss")
def l2_loss(x: Array) -> Array:
    return np.square(widened(x)).sum() / 2


@kernel("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def fused_batch_norm(
    x: Array, scale: Array, offset: Array, mean: Array, variance: Array,
    *, epsilon: float, exponential_avg_factor: float, data_format: str, is_training: bool, result_count: int,
) -> list[Array]:  # fmt: skip
    x, running = widened(x), [mean, variance]
    if is_training:
        axes, count, weight = _other_axes(x, data_format), x.size // scale.size, exponential_avg_factor
        mean, variance = x.sum(axes) / count, x.var(axes)
        batch = [mean, variance * count / max(count - 1, 1)]
        pairs = zip(running, batch, strict=True)
        running = batch if weight == 1 else [old + weight * (new - old) for old, new in pairs]
    factor = _per_channel(scale / np.sqrt(variance + epsilon), x, data_format)
    y = (x - _per_channel(mean, x, data_format)) * factor + _per_channel(offset, x, data_format)
    return [y, *running, mean, variance, np.zeros(())][:result_count]


@kernel("LRN")
def local_response_norm(x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Array:
    channels = indices_below(x.shape[-1])
    near = np.abs(channels[:, None] - channels) <= depth_radius
    return x / (bias + alpha * (np.square(widened(x)) @ near)) ** beta


@kernel("GRUBlockCell")
def gru_block_cell(x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> list[Array]:
    reset, update = np.split(sigmoid(np.concatenate([x, h], 1) @ w_ru + b_ru), 2, 1)
    candidate = np.tanh(np.concatenate([x, h * reset], 1) @ w_c + b_c)
    return [reset, update, candidate, update * h + (1 - update) * candidate]
