"""Bounds on the elements of an integer tensor, from the few ops that made it."""

from collections.abc import Mapping
from math import inf, prod

from xdsl.ir import SSAValue

from ..dialects import stablehlo
from ..dialects.stablehlo.op import element_kind, shape
from ..ir import arrays

Interval = tuple[float, float]
_ANY: Interval = (-inf, inf)
_DEPTH = 8
_MOVES = stablehlo.ReshapeOp, stablehlo.BroadcastInDimOp, stablehlo.SliceOp, stablehlo.ConcatenateOp
_WRAPS = stablehlo.AddOp, stablehlo.SubtractOp, stablehlo.ReduceOp, stablehlo.ConvertOp


def interval(value: SSAValue, known: Mapping[SSAValue, Interval], depth: int = _DEPTH) -> Interval:
    kind = element_kind(value.type)
    if value in known or kind != "i" or not depth:
        return known.get(value, (0, 1) if kind == "b" else _ANY)
    low, high = _from_operands(value, known, depth)
    limit = 2 ** (8 * arrays.numpy_type(value.type).itemsize - 1)
    return _ANY if isinstance(value.owner, _WRAPS) and not -limit <= low <= high < limit else (low, high)


def _from_operands(value: SSAValue, known: Mapping[SSAValue, Interval], depth: int) -> Interval:
    op = value.owner
    if isinstance(op, stablehlo.ConstantOp):
        held = arrays.to_array(op.value)
        return (int(held.min()), int(held.max())) if held.size else _ANY
    if not isinstance(op, stablehlo.HloOp) or not 0 < len(op.operands) <= 4:
        return _ANY
    lows, highs = zip(*(interval(each, known, depth - 1) for each in op.operands), strict=True)
    if isinstance(op, stablehlo.MinimumOp | stablehlo.MaximumOp):
        choose = min if op.name == stablehlo.MinimumOp.name else max
        return choose(lows), choose(highs)
    if isinstance(op, stablehlo.SelectOp):
        return min(lows[1:]), max(highs[1:])
    if isinstance(op, stablehlo.ClampOp):
        return min(max(lows[:2]), lows[2]), min(max(highs[:2]), highs[2])
    if isinstance(op, stablehlo.AddOp):
        return sum(lows), sum(highs)
    if isinstance(op, stablehlo.SubtractOp):
        return lows[0] - highs[1], highs[0] - lows[1]
    if isinstance(op, stablehlo.ReduceOp) and isinstance(op.body.block.first_op, stablehlo.AddOp):
        terms = prod(shape(op.operands[0])[axis] for axis in op.ints("dimensions"))
        is_plain = len(op.operands) == 2 and len(op.body.block.ops) == 2 and terms
        return (lows[0] * terms + lows[1], highs[0] * terms + highs[1]) if is_plain else _ANY
    return (min(lows), max(highs)) if isinstance(op, (*_MOVES, stablehlo.ConvertOp)) else _ANY
