"""Ops with a value for each channel: biases, batch norms and local response norm."""

from __future__ import annotations

from functools import reduce
from operator import add

from xdsl.dialects.builtin import f32, i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout, channels_first_on_gpu
from ..dialects.leniency import require_in_mlir
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .eager import Value, Xp, along, eager
from .support import is_long_sum, sums_all
from .windows import channel_axis


class _Channels:
    """Those of a tensor."""

    def __init__(self, x: Value, data_format: str):
        self.rank = len(x.shape)
        require(self.rank >= 2, "needs a tensor of rank 2 or more")
        self.axis = channel_axis(data_format, self.rank)
        self.count = x.shape[self.axis]
        self.others = [axis for axis in range(self.rank) if axis != self.axis]

    def each(self, vector: Value) -> Value:
        require(vector.shape == (self.count,), "expected one value for each channel")
        return along(vector, self.axis, self.rank)


def _verify_rank(name: str, x: SSAValue, data_format: str) -> None:
    rank, message = (
        values.rank(x),
        f"requires {name} operand to have rank at least {{}} with `{data_format}` data format",
    )
    if rank is not None and data_format == "NCHW":
        require_in_mlir(rank >= 3, message.format("three"))
    require(rank is None or rank >= 2, message.format("two"))


def _verify_bias_add(x: SSAValue, bias: SSAValue, *, data_format: str) -> None:
    _verify_rank("value", x, data_format)
    require(values.may_have_rank(bias, 1), "requires bias operand to have rank exactly one")
    depth, count = (
        dims.size_at(values.shape(x), channel_axis(data_format, 0)),
        dims.size_at(values.shape(bias), 0),
    )
    require(
        None in (depth, count) or depth == count,
        f"requires channel dimension and feature dimension to match; found {depth} and {count}, respectively",
    )


def _infer_bias_add(x: Fact, bias: Fact, *, data_format: str = "NHWC") -> Inferred:
    (count,), at = dims.with_rank(bias.shape, 1), channel_axis(data_format, 0)
    return x.shape and dims.replaced(x.shape, at, dims.same(x.size(at), count))


def _bias_add(xp: Xp, x: Value, bias: Value, *, data_format: str = "NHWC") -> Value:
    return x + _Channels(x, data_format).each(bias)


@pattern
def bias_add_v1_to_bias_add(op: tf.BiasAddV1Op, rw: Rewriter) -> Outcome:
    return rw.become("BiasAdd", data_format="NHWC")


def _verify_bias_gradient(dy: SSAValue, *, data_format: str) -> None:
    _verify_rank("out_backprop", dy, data_format)


def _infer_bias_gradient(dy: Fact, *, data_format: str) -> Inferred:
    return (dy.size(channel_axis(data_format, 0)),)


def _bias_gradient(xp: Xp, dy: Value, *, data_format: str) -> Value:
    return xp.sum(dy, _Channels(dy, data_format).others)


def _sum_over_others(rw: Rewriter, dy: SSAValue, *, data_format: str) -> Outcome:
    if (rank := values.rank(dy)) is None:
        return rw.reject("the rank is unknown")
    others = [axis for axis in range(rank) if axis != channel_axis(data_format, rank)]
    return rw.Sum(dy, rw.constant(others, i64), keep_dims=False)


define(
    "BiasAdd",
    verify=_verify_bias_add,
    infer=_infer_bias_add,
    compute=eager(_bias_add),
    layout=Layout(on_gpu=lambda op, _: "NHWC"),
    lower=_bias_add,
)
define(
    "BiasAddV1",
    infer=_infer_bias_add,
    compute=eager(_bias_add),
    patterns=[bias_add_v1_to_bias_add],
    lower=_bias_add,
)
define(
    "BiasAddGrad",
    verify=_verify_bias_gradient,
    infer=_infer_bias_gradient,
    compute=eager(_bias_gradient),
    layout=Layout(results=slice(0)),
    ambiguous=sums_all,
    decompose=_sum_over_others,
)


def _verify_batch_norm(x: SSAValue, *vectors: SSAValue) -> None:
    require(values.may_have_rank(x, 4), "requires x to be a 4D float tensor")
    for name, value in zip(("scale", "offset", "mean", "variance"), vectors, strict=False):
        require_in_mlir(values.may_have_rank(value, 1), f"requires {name} to be a 1D float tensor")


def _infer_batch_norm(x: Fact, *given: Fact, op: tf.TFOp, data_format: str) -> Inferred:
    is_gradient, at = "Grad" in op.kind, channel_axis(data_format, 0)
    shape = dims.with_rank(dims.merge(x.shape, given[0].shape if is_gradient else None), len(data_format))
    (count,) = dims.merge((shape[at],), given[is_gradient].shape) or (None,)
    reserved = (0,) if is_gradient else (count,)
    return [dims.replaced(shape, at, count), (count,), (count,), reserved, reserved, None][: len(op.results)]


def _batch_norm(
    xp: Xp, x: Value, scale: Value, offset: Value, mean: Value, variance: Value,
    *, epsilon: float, exponential_avg_factor: float, data_format: str, is_training: bool, result_count: int,
) -> list[Value]:  # fmt: skip
    x, channels, running = xp.widened(x), _Channels(x, data_format), [mean, variance]
    count, weight = x.size // max(channels.count, 1), exponential_avg_factor
    if is_training:
        mean = xp.sum(x, channels.others) / count
    y = x - channels.each(mean)
    if is_training:
        variance = xp.sum(y * y, channels.others) / count
        batch = [mean, variance * (count / max(count - 1, 1))]
        pairs = zip(running, batch, strict=True)
        running = batch if weight == 1 else [old + weight * (new - old) for old, new in pairs]
    y *= channels.each(scale * xp.rsqrt(variance + epsilon))
    y += channels.each(offset)
    return [y, *running, mean, variance, np.zeros((), np.float32)][:result_count]


def _gives_scratch(*_: Array, op: tf.TFOp) -> bool:
    """What the reserved results hold is between a device's kernel and its gradient."""
    return any(each.first_use for each in op.results[3:])


def _reads_scratch(*_: Array, is_training: bool) -> bool:
    return is_training


def _batch_norm_gradient(
    xp: Xp, dy: Value, x: Value, scale: Value, mean: Value, variance: Value, *_: Value,
    epsilon: float, data_format: str, is_training: bool,
) -> list[Value]:  # fmt: skip
    dy, channels, inverse = xp.widened(dy), _Channels(x, data_format), xp.rsqrt(variance + epsilon)
    normal = (xp.widened(x) - channels.each(mean)) * channels.each(inverse)
    of_scale, of_offset = xp.sum(dy * normal, channels.others), xp.sum(dy, channels.others)
    if is_training:
        dy = dy - (channels.each(of_offset) + normal * channels.each(of_scale)) / (
            x.size // max(channels.count, 1)
        )
    return [dy * channels.each(scale * inverse), of_scale, of_offset, *[np.zeros(0, np.float32)] * 2]


@pattern
def fused_batch_norm_to_v3(op: tf.FusedBatchNormOp, rw: Rewriter) -> Outcome:
    return rw.become("FusedBatchNormV3", more_results=[types.unranked_type(f32)])


def _global_batch_norm(
    xp: Xp,
    x: Value,
    mean: Value,
    variance: Value,
    offset: Value,
    scale: Value,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Value:
    factor = xp.rsqrt(variance + variance_epsilon)
    return (x - mean) * (factor * scale if scale_after_normalization else factor) + offset


def normalized(
    rw: Rewriter,
    x: SSAValue,
    scale: SSAValue | None,
    offset: SSAValue,
    mean: SSAValue,
    variance: SSAValue,
    *,
    epsilon: float,
) -> SSAValue:
    """`x` has its channels last."""
    factor = rw.Rsqrt(rw.AddV2(variance, epsilon))
    return rw.AddV2(rw.Mul(rw.Sub(x, mean), factor if scale is None else rw.Mul(factor, scale)), offset)


def _decompose_global(
    rw: Rewriter,
    x: SSAValue,
    mean: SSAValue,
    variance: SSAValue,
    offset: SSAValue,
    scale: SSAValue,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Outcome:
    return normalized(
        rw, x, scale if scale_after_normalization else None, offset, mean, variance, epsilon=variance_epsilon
    )


_LAYOUT = Layout(
    absorbs=lambda op: not op.is_training,
    on_gpu=lambda op, cores: channels_first_on_gpu(op, cores) if op.is_training else None,
)
define(
    "FusedBatchNorm",
    verify=_verify_batch_norm,
    infer=_infer_batch_norm,
    compute=eager(_batch_norm),
    layout=_LAYOUT,
    patterns=[fused_batch_norm_to_v3],
    ambiguous=_gives_scratch,
    lower=_batch_norm,
)
define(
    "FusedBatchNormV2 FusedBatchNormV3",
    infer=_infer_batch_norm,
    compute=eager(_batch_norm),
    layout=_LAYOUT,
    ambiguous=_gives_scratch,
    lower=_batch_norm,
)
define(
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
    infer=_infer_batch_norm,
    compute=eager(_batch_norm_gradient),
    layout=Layout(data=slice(2), on_gpu=channels_first_on_gpu),
    ambiguous=_reads_scratch,
    lower=_batch_norm_gradient,
)
define("_FusedBatchNormEx", infer=_infer_batch_norm)
define(
    "BatchNormWithGlobalNormalization",
    infer="[a,b,c,d] [d] [d] [d] -> [a,b,c,d]",
    compute=eager(_global_batch_norm),
    decompose=_decompose_global,
    retired=True,
)


def _nearby_sums(xp: Xp, x: Value, radius: int) -> Value:
    require(len(x.shape) == 4 and radius >= 0, "needs a tensor of rank 4, and a radius that is not negative")
    depth = x.shape[-1]
    radius = min(radius, depth)
    padded = xp.pad(x, [(0, 0)] * 3 + [(radius, radius)])
    return reduce(add, (padded[..., at : at + depth] for at in range(2 * radius + 1)))


def _response_norm(xp: Xp, x: Value, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Value:
    x = xp.widened(x)
    return x * xp.power(bias + alpha * _nearby_sums(xp, x * x, depth_radius), -beta)


def _response_gradient(
    xp: Xp, dy: Value, x: Value, y: Value, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Value:
    dy, x, y = map(xp.widened, (dy, x, y))
    norm = bias + alpha * _nearby_sums(xp, x * x, depth_radius)
    return dy * xp.power(norm, -beta) - 2 * alpha * beta * x * _nearby_sums(xp, dy * y / norm, depth_radius)


def _response_cost(x: Array, *_: Array, depth_radius: int) -> int:
    return 4 * min(depth_radius, x.shape[-1]) * (x.size + 2000)


def _is_long(x: Array, *_: Array, depth_radius: int) -> bool:
    return is_long_sum(x, 2 * depth_radius + 1)


define(
    "LRN",
    infer="[a,b,c,d] -> [a,b,c,d]",
    compute=eager(_response_norm),
    cost=_response_cost,
    ambiguous=_is_long,
    lower=_response_norm,
)
define(
    "LRNGrad",
    infer="*s *s *s -> *s",
    compute=eager(_response_gradient),
    cost=_response_cost,
    ambiguous=_is_long,
    lower=_response_gradient,
)
