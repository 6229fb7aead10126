"""`-tf-remove-dropout`. Its patterns follow the numbers, so they take every way of writing dropout."""

from dataclasses import dataclass
from math import floor
from typing import NamedTuple

from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass

_LONGEST_CHAIN = 8


class _Noise(NamedTuple):
    """Random numbers of at least `low`, and under `low + 1`."""

    shape: SSAValue
    low: float


def _scalar(value: SSAValue) -> float | None:
    found = values.distinct_numbers(value) if values.shape(value) == () else None
    return None if found is None or found.dtype.kind == "c" else float(found.item())


def _noise(value: SSAValue) -> _Noise | None:
    """Only sums that are exact count: 1 + u is, since TensorFlow makes u by taking 1 from such a number."""
    low = 0.0
    for _ in range(_LONGEST_CHAIN):
        op = value.owner
        if isinstance(op, tf.RandomUniformOp | tf.StatelessRandomUniformOp | tf.StatelessRandomUniformV2Op):
            return _Noise(op.shape, low)
        if not isinstance(op, tf.AddOp | tf.AddV2Op | tf.MulOp):
            return None
        value, number = (op.x, _scalar(op.y)) if _scalar(op.x) is None else (op.y, _scalar(op.x))
        if isinstance(op, tf.MulOp):
            if number != 1:
                return None
        elif number is None or (low := low + number) not in (0, 1) or number < 0:
            return None
    return None


@pattern
def floor_of_noise(op: tf.FloorOp, rw: Rewriter) -> Outcome:
    if (noise := _noise(op.x)) is not None:
        return rw.Fill(noise.shape, rw.constant(floor(noise.low), rw.type))


@pattern
def comparison_of_noise(op: tf.GreaterEqualOp | tf.LessOp, rw: Rewriter) -> Outcome:
    noise, bound = _noise(op.x), _scalar(op.y)
    if noise is not None and bound is not None and (bound <= noise.low or bound >= noise.low + 1):
        return rw.Fill(
            noise.shape, rw.constant((bound <= noise.low) == isinstance(op, tf.GreaterEqualOp), i1)
        )


@pattern
def cast_of_fill(op: tf.CastOp, rw: Rewriter) -> Outcome:
    if (fill := rw.producer(op.x, tf.FillOp)) is not None and (number := _scalar(fill.value)) in (0, 1):
        return rw.Fill(fill.dims, rw.constant(int(number), rw.type)) if values.is_number(rw.type) else None


def _is_scaled(value: SSAValue, original: SSAValue) -> bool:
    op = value.owner
    return (
        isinstance(op, tf.MulOp | tf.RealDivOp | tf.DivOp) and op.x is original and values.shape(op.y) == ()
    )


def _keeps_all(mask: SSAValue, kept: SSAValue) -> bool:
    """Whether `mask` is ones, and cannot broadcast `kept` to another shape."""
    if values.is_all(mask, 1):
        return values.never_broadcasts(kept, mask)
    if not isinstance(fill := mask.owner, tf.FillOp) or _scalar(fill.value) != 1:
        return False
    if isinstance(shape := fill.dims.owner, tf.ShapeOp) and (
        shape.input is kept or _is_scaled(kept, shape.input)
    ):
        return True
    return values.never_broadcasts(kept, mask)


@pattern
def product_with_ones(op: tf.MulOp, rw: Rewriter) -> Outcome:
    return op.x if _keeps_all(op.y, op.x) else op.y if _keeps_all(op.x, op.y) else None


@pattern
def choice_by_ones(op: tf.SelectV2Op, rw: Rewriter) -> Outcome:
    if _keeps_all(op.condition, op.then_value) and values.never_broadcasts(op.then_value, op.else_value):
        return op.then_value


@pattern
def quotient_by_one(op: tf.RealDivOp | tf.DivOp, rw: Rewriter) -> Outcome:
    return op.x if _scalar(op.y) == 1 else None


@dataclass(frozen=True)
class RemoveDropout(PatternPass):
    """Remove dropout that keeps everything: its `keep_prob` is the constant 1, or its `rate` is 0.

    `-tf-remove-dead-ops` then erases the random op.
    """

    name = "tf-remove-dropout"
    patterns = (
        floor_of_noise,
        comparison_of_noise,
        cast_of_fill,
        product_with_ones,
        choice_by_ones,
        quotient_by_one,
    )
