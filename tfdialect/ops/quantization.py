"""Ops that turn floats into quantized integers and back. Each formula rounds as TensorFlow's kernel does."""

from __future__ import annotations

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir import arrays, attrs, dims, types
from ..ir.arrays import NumpyType, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .eager import Value, Xp, along, eager


def per_slice(x: Value, axis: int, *given: Value) -> list[Value]:
    """Scalars if `axis` is -1, and otherwise vectors, shaped to broadcast along that axis of `x`."""
    if axis == -1:
        require(all(each.size == 1 for each in given), "needs one range for the whole tensor")
        return [each.reshape(()) for each in given]
    fits = 0 <= axis < len(x.shape) and all(each.shape == (x.shape[axis],) for each in given)
    require(fits, f"needs a range for each slice along axis {axis}")
    return [along(each, axis, len(x.shape)) for each in given]


def _limits(dtype: NumpyType) -> tuple[int, int]:
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def _dequantize(
    xp: Xp, x: Value, low: Value, high: Value, *, mode: str, narrow_range: bool, axis: int
) -> Value:
    (least, most), (low, high) = _limits(x.dtype), per_slice(x, axis, low, high)
    x, step = x.astype(np.float32), (high - low) / float(most - least)
    if mode == "SCALED":
        return x * (
            xp.maximum(low / float(least + narrow_range), high / float(most)) if least else high / float(most)
        )
    if mode == "MIN_COMBINED":
        return (x - float(least)) * step + low
    start = xp.select(high == low, low, xp.round_nearest_afz(low / step) * step)
    return start - float(least) * step + x * step


def _decompose_dequantize(
    rw: Rewriter, x: SSAValue, low: SSAValue, high: SSAValue, *, mode: str, narrow_range: bool, axis: int
) -> Outcome:
    require(axis == -1 and mode != "MIN_FIRST", "it has a range for each slice, or the mode MIN_FIRST")
    (least, most), x = _limits(arrays.numpy_type(x.type)), rw.Cast(x, DstT=f32, Truncate=False)
    if mode == "SCALED":
        step = rw.Div(high, most)
        x = rw.Mul(x, rw.Maximum(rw.Div(low, least + narrow_range), step) if least else step)
    else:
        x = rw.AddV2(
            rw.Mul(rw.AddV2(x, -least) if least else x, rw.Div(rw.Sub(high, low), most - least)), low
        )
    element = types.element_type(rw.type)
    return x if element == f32 else rw.Cast(x, DstT=element, Truncate=False)


def scale_within(xp: Xp, low: Value, high: Value, least: int, most: int) -> tuple[Value, Value]:
    """The largest factors that keep each end of a range within the integers' own."""
    largest = float(np.finfo(low.dtype).max)
    sides = (float(least), low), (float(most), high)
    first, second = (xp.select(limit * end > 0, limit / end, largest) for limit, end in sides)
    return first, second


def _quantize(
    xp: Xp,
    x: Value,
    low: Value,
    high: Value,
    *,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
    result_dtype: NumpyType,
) -> list[Value]:
    (least, most), (low, high) = _limits(result_dtype), per_slice(x, axis, low, high)
    require(
        mode == "SCALED" or round_mode == "HALF_AWAY_FROM_ZERO", f"cannot round {round_mode} in mode {mode}"
    )
    narrowest = xp.maximum(xp.maximum(abs(low), abs(high)), 1) * ensure_minimum_range
    low = xp.minimum(low, 0)
    high = xp.maximum(xp.maximum(high, low + narrowest), 0)
    scale, rounded = float(most - least) / (high - low), xp.round_nearest_afz
    if mode == "SCALED":
        scale = xp.minimum(*scale_within(xp, low, high, least + narrow_range, most))
        low, high = float(least + narrow_range) / scale, float(most) / scale
        x = (xp.round_nearest_even if round_mode == "HALF_TO_EVEN" else rounded)(
            xp.clamp(low, x, high) * scale
        )
    elif mode == "MIN_FIRST":
        x = rounded(x * scale) - (rounded(low * scale) - float(least))
    else:
        x = rounded((xp.clamp(low, x, high) - low) * scale + float(least))
    # The largest int32 is no float32.
    ends = [each.reshape(() if axis == -1 else [each.size]) for each in (low, high)]
    return [xp.clamp(float(least), x, float(min(most, 2**31 - 128))), *ends]


define(
    "Dequantize",
    infer="*s -> *s",
    compute=eager(_dequantize),
    decompose=_decompose_dequantize,
    lower=_dequantize,
)
define("QuantizeV2", infer="*s -> *s _", compute=eager(_quantize), lower=_quantize)
define("QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 Requantize", infer="*s -> *s []")


def _verify_uniform(*operands: SSAValue, op: tf.TFOp) -> None:
    """Each operand `x_scales` goes with `x_zero_points` after it, and the attribute `x_quantization_axis`."""
    names = [] if op.signature is None else [each.name for each in op.signature.inputs]
    for name, scales, zeros in zip(names, operands, operands[1:], strict=False):
        if not name.endswith("scales"):
            continue
        is_whole = attrs.as_int(op.attribute_or_default(name.replace("scales", "quantization_axis"))) == -1
        rank, said = (0, "is -1") if is_whole else (1, "is not -1")
        for noun, value in ("scales", scales), ("zero_points", zeros):
            require(
                values.may_have_rank(value, rank), f"quantization_axis {said}, {noun} must have {rank} rank."
            )
        counts = {dims.product(values.shape(each)) for each in (scales, zeros)}
        require(len(counts - {None}) < 2, "scales and zero points must have same number of elements.")


def _uniform_quantize(
    xp: Xp,
    x: Value,
    scales: Value,
    zeros: Value,
    *,
    quantization_axis: int,
    quantization_min_val: int,
    quantization_max_val: int,
) -> Value:
    scales, zeros = per_slice(x, quantization_axis, scales, zeros)
    steps = xp.floor(x * (1 / scales) + 0.5).astype(np.int32)
    return xp.clamp(quantization_min_val, steps + zeros, quantization_max_val)


def _uniform_dequantize(xp: Xp, x: Value, scales: Value, zeros: Value, *, quantization_axis: int) -> Value:
    scales, zeros = per_slice(x, quantization_axis, scales, zeros)
    return (x.astype(np.int32) - zeros).astype(np.float32) * scales


define(
    "UniformQuantize",
    verify=_verify_uniform,
    infer="*s -> *s",
    compute=eager(_uniform_quantize),
    lower=_uniform_quantize,
)
define(
    "UniformDequantize",
    verify=_verify_uniform,
    infer="*s -> *s",
    compute=eager(_uniform_dequantize),
    lower=_uniform_dequantize,
)
define("UniformQuantizedClipByValue UniformRequantize", verify=_verify_uniform, infer="*s -> *s")
define("UniformQuantizedDot UniformQuantizedDotHybrid", verify=_verify_uniform, infer="[m,k] [k,n] -> [m,n]")
define(
    "UniformQuantizedAdd UniformQuantizedConvolution UniformQuantizedConvolutionHybrid",
    verify=_verify_uniform,
)
