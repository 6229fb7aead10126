"""Ops with a value for each channel: biases, batch norms and local response norm."""

from __future__ import annotations

from xdsl.dialects.builtin import f32

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout, channels_first_on_gpu
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import indices_below, widened
from .windows import channel_axis


def _per_channel(values: Array, x: Array, data_format: str) -> Array:
    axis = channel_axis(data_format, x.ndim)
    require(x.ndim >= 2 and values.shape == (x.shape[axis],), "expected one value for each channel")
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - axis))


def _other_axes(x: Array, data_format: str) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis != channel_axis(data_format, x.ndim))


def _bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    return x + _per_channel(bias, x, data_format)


def _bias_add_grad(dy: Array, *, data_format: str) -> Array:
    return widened(dy).sum(_other_axes(dy, data_format))


def _infer_bias_add(x: Fact, bias: Fact, *, data_format: str = "NHWC") -> Inferred:
    (count,), at = dims.with_rank(bias.shape, 1), channel_axis(data_format, 0)
    return x.shape and dims.replaced(x.shape, at, dims.same(x.size(at), count))


def _infer_bias_add_grad(dy: Fact, *, data_format: str) -> Inferred:
    return (dy.size(channel_axis(data_format, 0)),)


@pattern
def bias_add_v1_to_bias_add(op: tf.BiasAddV1Op, rw: Rewriter) -> Outcome:
    return rw.become("BiasAdd", data_format="NHWC")


define("BiasAdd", infer=_infer_bias_add, compute=_bias_add, layout=Layout(on_gpu=lambda op, _: "NHWC"))
define("BiasAddV1", infer=_infer_bias_add, compute=_bias_add, patterns=[bias_add_v1_to_bias_add])
define("BiasAddGrad", infer=_infer_bias_add_grad, compute=_bias_add_grad, layout=Layout(results=slice(0)))


def _infer_batch_norm(*given: Fact, op: tf.TFOp, data_format: str) -> Inferred:
    is_gradient, at = "Grad" in op.kind, channel_axis(data_format, 0)
    shape = dims.with_rank(dims.merge_all(each.shape for each in given[: 1 + is_gradient]), len(data_format))
    (count,) = dims.merge((shape[at],), given[1 + is_gradient].shape) or (None,)
    reserved = (0,) if is_gradient else (count,)
    return [dims.replaced(shape, at, count), (count,), (count,), reserved, reserved, None][: len(op.results)]


def _fused_batch_norm(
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


_LAYOUT = Layout(
    absorbs=lambda op: not op.is_training,
    on_gpu=lambda op, cores: channels_first_on_gpu(op, cores) if op.is_training else None,
)


@pattern
def fused_batch_norm_to_v3(op: tf.FusedBatchNormOp, rw: Rewriter) -> Outcome:
    return rw.become("FusedBatchNormV3", more_results=[types.unranked_type(f32)])


define(
    "FusedBatchNorm",
    infer=_infer_batch_norm,
    compute=_fused_batch_norm,
    layout=_LAYOUT,
    patterns=[fused_batch_norm_to_v3],
)
define(
    "FusedBatchNormV2 FusedBatchNormV3", infer=_infer_batch_norm, compute=_fused_batch_norm, layout=_LAYOUT
)
define(
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
    infer=_infer_batch_norm,
    layout=Layout(data=slice(2), on_gpu=channels_first_on_gpu),
)
define("_FusedBatchNormEx", infer=_infer_batch_norm)


def _global_batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    offset: Array,
    scale: Array,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Array:
    return (x - mean) * (
        (scale if scale_after_normalization else 1) / np.sqrt(variance + variance_epsilon)
    ) + offset


define("BatchNormWithGlobalNormalization", infer="[a,b,c,d] -> [a,b,c,d]", compute=_global_batch_norm)


def _local_response_norm(x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Array:
    channels = indices_below(x.shape[-1])
    near = np.abs(channels[:, None] - channels) <= depth_radius
    return x / (bias + alpha * (np.square(widened(x)) @ near)) ** beta


define("LRN", infer="[a,b,c,d] -> [a,b,c,d]", compute=_local_response_norm)
define("LRNGrad", infer="*s *s *s -> *s")
