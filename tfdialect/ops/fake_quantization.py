"""Ops that round floats as quantizing and dequantizing them would."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.leniency import require_in_mlir
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .eager import EAGER, Value, Xp, eager, known
from .quantization import per_slice, scale_within
from .support import scalar


class _Grid(NamedTuple):
    """A range, moved a little so that zero is one of its steps."""

    low: Value
    high: Value
    step: Value
    per_unit: Value


def _verify_bits(num_bits: int) -> None:
    require(2 <= num_bits <= 16, "requires num_bits to be between 2 and 16, inclusive")


def _grid(xp: Xp, low: Value, high: Value, num_bits: int, narrow_range: bool) -> _Grid:
    _verify_bits(num_bits)
    least, most = float(narrow_range), float(2**num_bits - 1)
    step = (high - low) / (most - least)
    zero = xp.round_nearest_afz(xp.clamp(least, least - low / step, most))
    return _Grid((least - zero) * step, (most - zero) * step, step, (most - least) / (high - low))


def _rounded(xp: Xp, x: Value, grid: _Grid) -> Value:
    zero = xp.floor(-grid.low * grid.per_unit + 0.5)
    return xp.floor((xp.clamp(grid.low, x, grid.high) - grid.low) * grid.per_unit - zero + 0.5) * grid.step


def _verify_args(_: SSAValue, *, min: float, max: float, num_bits: int) -> None:
    require(min < max, f"range is invalid: [{min:f},{max:f}]")
    _verify_bits(num_bits)


def _fixed_grid(low: float, high: float, num_bits: int, narrow_range: bool) -> _Grid:
    require(low < high, "needs a minimum below its maximum")
    return _grid(EAGER, np.float32(low), np.float32(high), num_bits, narrow_range)


def _with_args(xp: Xp, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Value:
    grid = _fixed_grid(min, max, num_bits, narrow_range)
    return _rounded(xp, x, _Grid(*map(xp.constant, grid)))


def _args_gradient(
    xp: Xp, dy: Value, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Value:
    grid = _fixed_grid(min, max, num_bits, narrow_range)
    return xp.select((x >= grid.low) & (x <= grid.high), dy, 0)


def _verify_vars(x: SSAValue, low: SSAValue, high: SSAValue, *, op: tf.TFOp, num_bits: int) -> None:
    rank = int(isinstance(op, tf.FakeQuantWithMinMaxVarsPerChannelOp))
    for name, value in ("min", low), ("max", high):
        require_in_mlir(values.may_have_rank(value, rank), f"requires {name} to be a {rank}d float tensor")
    require(not rank or values.rank(x) != 0, "requires inputs to be at least 1d float tensor")
    _verify_bits(num_bits)
    sizes = {dims.size_at(values.shape(each), -1) for each in (x, low, high) if rank}
    require(len(sizes - {None}) < 2, "requires min and max to have same size as last dimension of inputs")


def _ranges(x: Value, low: Value, high: Value, op: tf.TFOp) -> list[Value]:
    return per_slice(x, len(x.shape) - 1 if "PerChannel" in op.kind else -1, low, high)


def _with_vars(
    xp: Xp, x: Value, low: Value, high: Value, *, op: tf.TFOp, num_bits: int, narrow_range: bool
) -> Value:
    low, high = _ranges(x, low, high, op)
    return xp.select(
        (low == 0) & (high == 0), 0, _rounded(xp, x, _grid(xp, low, high, num_bits, narrow_range))
    )


def _vars_gradient(
    xp: Xp, dy: Value, x: Value, low: Value, high: Value, *, op: tf.TFOp, num_bits: int, narrow_range: bool
) -> list[Value]:
    """The range from 0 to 0 passes every gradient on."""
    low, high = _ranges(x, low, high, op)
    grid, summed = _grid(xp, low, high, num_bits, narrow_range), range(len(x.shape) - len(low.shape))
    is_set = (low != 0) | (high != 0)
    below, above = (x < grid.low) & is_set, (x > grid.high) & is_set
    return [
        xp.select(below | above, 0, dy),
        *(xp.sum(xp.select(side, dy, 0), summed) for side in (below, above)),
    ]


def _build_rounding(rw: Rewriter, clamped: SSAValue, grid: _Grid) -> SSAValue:
    steps = rw.Floor(rw.AddV2(rw.Mul(rw.Sub(clamped, grid.low), grid.per_unit), 0.5))
    return rw.AddV2(rw.Mul(steps, grid.step), grid.low)


def _decompose_args(
    rw: Rewriter, x: SSAValue, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Outcome:
    grid = _Grid(*(rw.constant(float(each)) for each in _fixed_grid(min, max, num_bits, narrow_range)))
    return _build_rounding(rw, rw.ClipByValue(x, grid.low, grid.high), grid)


def _decompose_vars(
    rw: Rewriter, x: SSAValue, low: SSAValue, high: SSAValue, *, num_bits: int, narrow_range: bool
) -> Outcome:
    is_empty, limits = rw.LogicalAnd(rw.Equal(low, 0), rw.Equal(high, 0)), values.distinct_numbers(high)
    if limits is not None and not limits.all():  # A converter may not keep a NaN out of the selection.
        high = rw.SelectV2(is_empty, 1, high)
    least, most, span = int(narrow_range), 2**num_bits - 1, rw.Sub(high, low)
    step = rw.Div(span, most - least)
    zero = rw.Floor(rw.AddV2(rw.ClipByValue(rw.Sub(least, rw.Div(low, step)), least, most), 0.5))
    grid = _Grid(
        rw.Mul(rw.Sub(least, zero), step), rw.Mul(rw.Sub(most, zero), step), step, rw.Div(most - least, span)
    )
    rounded = _build_rounding(rw, rw.Maximum(rw.Minimum(x, grid.high), grid.low), grid)
    return rw.SelectV2(is_empty, 0, rounded)


define(
    "FakeQuantWithMinMaxArgs",
    verify=_verify_args,
    compute=eager(_with_args),
    decompose=_decompose_args,
    lower=_with_args,
)
define(
    "FakeQuantWithMinMaxArgsGradient",
    infer="*s *s -> *s",
    compute=eager(_args_gradient),
    lower=_args_gradient,
)
define(
    "FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
    verify=_verify_vars,
    infer="*s -> *s",
    compute=eager(_with_vars),
    decompose=_decompose_vars,
    lower=_with_vars,
)
define(
    "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient",
    infer="*s *s *m -> *s *m",
    compute=eager(_vars_gradient),
    lower=_vars_gradient,
)


def _there_and_back(
    xp: Xp, x: Value, *given: Value, signed_input: bool, range_given: bool, num_bits: int = 8,
    round_mode: str = "HALF_TO_EVEN", narrow_range: bool = False,
    axis: int = -1, input_min: float = 0, input_max: float = 0,
) -> Value:  # fmt: skip
    """The first version has its range in attributes, and the third its number of bits in an operand."""
    bits = scalar(known(given[2])) if len(given) > 2 else num_bits
    require(0 < bits < 63 - signed_input, f"cannot quantize to {bits} bits")
    least, most = (narrow_range - 2 ** (bits - 1), 2 ** (bits - 1) - 1) if signed_input else (0, 2**bits - 1)
    x = xp.widened(x)
    if range_given:
        ends = given[:2] or [xp.constant(np.array(each, x.dtype)) for each in (input_min, input_max)]
        low, high = map(xp.widened, per_slice(x, axis, *ends))
    else:
        dims.axis(axis, max(len(x.shape), 1))
        others = [at for at in range(len(x.shape)) if at != axis]
        low, high = xp.min(x, others, keepdims=True), xp.max(x, others, keepdims=True)
    from_low, from_high = scale_within(xp, low, high, least, most)
    scale = xp.minimum(from_low, from_high)
    step = xp.select(from_low < from_high, low / float(least or 1), high / float(most))
    if range_given:
        x = xp.clamp(
            xp.select(from_low < from_high, low, float(least) * step),
            x,
            xp.select(from_low < from_high, float(most) * step, high),
        )
    return (xp.floor(x * scale + 0.5) if round_mode == "HALF_UP" else xp.round_nearest_even(x * scale)) * step


def _is_narrow(x: Array, *_: Array) -> bool:
    """A CPU rounds the scale to 16 bits too, which moves whole steps."""
    return x.itemsize < 4


def _with_range_operands(
    rw: Rewriter,
    x: SSAValue,
    *,
    signed_input: bool,
    num_bits: int,
    range_given: bool,
    input_min: float,
    input_max: float,
) -> Outcome:
    return rw.QuantizeAndDequantizeV2(
        x, input_min, input_max, signed_input=signed_input, num_bits=num_bits, range_given=range_given
    )


@pattern(changes_gradient=True)
def quantize_and_dequantize_to_v4(op: tf.QuantizeAndDequantizeV2Op, rw: Rewriter) -> Outcome:
    return rw.become("QuantizeAndDequantizeV4")


define(
    "QuantizeAndDequantize",
    infer="*s -> *s",
    compute=eager(_there_and_back),
    decompose=_with_range_operands,
    retired=True,
)
define(
    "QuantizeAndDequantizeV2",
    infer="*s -> *s",
    compute=eager(_there_and_back),
    patterns=[quantize_and_dequantize_to_v4],
    ambiguous=_is_narrow,
    lower=_there_and_back,
)
define(
    "QuantizeAndDequantizeV3 QuantizeAndDequantizeV4",
    infer="*s -> *s",
    compute=eager(_there_and_back),
    ambiguous=_is_narrow,
    lower=_there_and_back,
)
