"""The builder's elementwise ops, under StableHLO's names. They broadcast, and take numbers for tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np

from ..dialects import stablehlo
from ..dialects.stablehlo.op import element_kind, real_element
from ..ir import types
from ..ir.arrays import numpy_type
from .emitter import element_of
from .shaping import Shaping
from .tensor import Operand, Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _unary(cls: type[stablehlo.HloOp]) -> Callable[[Elementwise, Tensor], Tensor]:
    return lambda self, x: self.emit(cls, x)


def _binary(cls: type[stablehlo.HloOp]) -> Callable[[Elementwise, Operand, Operand], Tensor]:
    return lambda self, x, y: self.emit(cls, *self.broadcast(*self.alike(x, y)))


def _comparison(direction: str) -> Callable[[Elementwise, Operand, Operand], Tensor]:
    return lambda self, x, y: self.compare(x, y, direction)


class Elementwise(Shaping):
    abs = _unary(stablehlo.AbsOp)
    cbrt = _unary(stablehlo.CbrtOp)
    ceil = _unary(stablehlo.CeilOp)
    cosine = _unary(stablehlo.CosineOp)
    count_leading_zeros = _unary(stablehlo.CountLeadingZerosOp)
    exponential = _unary(stablehlo.ExponentialOp)
    exponential_minus_one = _unary(stablehlo.ExponentialMinusOneOp)
    floor = _unary(stablehlo.FloorOp)
    imag = _unary(stablehlo.ImagOp)
    is_finite = _unary(stablehlo.IsFiniteOp)
    log = _unary(stablehlo.LogOp)
    log_plus_one = _unary(stablehlo.LogPlusOneOp)
    logistic = _unary(stablehlo.LogisticOp)
    negate = _unary(stablehlo.NegateOp)
    not_ = _unary(stablehlo.NotOp)
    popcnt = _unary(stablehlo.PopcntOp)
    real = _unary(stablehlo.RealOp)
    round_nearest_afz = _unary(stablehlo.RoundNearestAfzOp)
    round_nearest_even = _unary(stablehlo.RoundNearestEvenOp)
    rsqrt = _unary(stablehlo.RsqrtOp)
    sign = _unary(stablehlo.SignOp)
    sine = _unary(stablehlo.SineOp)
    sqrt = _unary(stablehlo.SqrtOp)
    tan = _unary(stablehlo.TanOp)
    tanh = _unary(stablehlo.TanhOp)

    add = _binary(stablehlo.AddOp)
    and_ = _binary(stablehlo.AndOp)
    atan2 = _binary(stablehlo.Atan2Op)
    complex = _binary(stablehlo.ComplexOp)
    divide = _binary(stablehlo.DivideOp)
    maximum = _binary(stablehlo.MaximumOp)
    minimum = _binary(stablehlo.MinimumOp)
    multiply = _binary(stablehlo.MultiplyOp)
    or_ = _binary(stablehlo.OrOp)
    power = _binary(stablehlo.PowerOp)
    remainder = _binary(stablehlo.RemainderOp)
    shift_left = _binary(stablehlo.ShiftLeftOp)
    shift_right_arithmetic = _binary(stablehlo.ShiftRightArithmeticOp)
    shift_right_logical = _binary(stablehlo.ShiftRightLogicalOp)
    subtract = _binary(stablehlo.SubtractOp)
    xor = _binary(stablehlo.XorOp)

    equal = _comparison("EQ")
    not_equal = _comparison("NE")
    less = _comparison("LT")
    less_equal = _comparison("LE")
    greater = _comparison("GT")
    greater_equal = _comparison("GE")

    def compare(self, x: Operand, y: Operand, direction: str, *, total: bool = False) -> Tensor:
        """With `total`, floats are in the order -NaN, -inf, -0.0, 0.0, inf, NaN."""
        lhs, rhs = self.broadcast(*self.alike(x, y))
        return self.emit(
            stablehlo.CompareOp,
            lhs,
            rhs,
            comparison_direction=stablehlo.ComparisonDirectionAttr(direction),
            compare_type=stablehlo.ComparisonTypeAttr("TOTALORDER") if total and lhs.kind == "f" else None,
        )

    def is_nan(self, x: Tensor) -> Tensor:
        return self.not_equal(x, x)

    def select(self, condition: Operand, x: Operand, y: Operand) -> Tensor:
        return self.emit(stablehlo.SelectOp, *self.broadcast(self.constant(condition), *self.alike(x, y)))

    def clamp(self, low: Operand, x: Operand, high: Operand) -> Tensor:
        return self.emit(stablehlo.ClampOp, *self.broadcast(*self.alike(low, x, high)))

    def convert(self, x: Tensor, dtype: DTypeLike) -> Tensor:
        """To bool is `!= 0`. From complex to real drops the imaginary part."""
        target = types.tensor_type(x.shape, element_of(dtype))
        if target == x.type:
            return x
        kind = element_kind(target)
        if x.constant is not None and x.size <= 1024 and kind != "" and x.kind in "biu" + kind:
            return self.constant(x.constant, dtype)
        if kind == "b":
            return self.not_equal(x, 0)
        if x.kind == "c" and kind != "c":
            return self.convert(self.real(x), dtype)
        if x.kind != "c" and kind == "c":
            return self.complex(self.convert(x, numpy_type(real_element(target))), 0)
        return self.emit(stablehlo.ConvertOp, x, result_type=target)

    def widened(self, x: Tensor) -> Tensor:
        """Floats under 32 bits as float32, which is what TensorFlow computes them in."""
        return self.convert(x, np.float32) if x.kind == "f" and x.dtype.itemsize < 4 else x

    def bitcast(self, x: Tensor, dtype: DTypeLike) -> Tensor:
        """A narrower type adds a last dimension, and a wider one takes it away."""
        target = types.scalar_type(element_of(dtype))
        is_same = types.element_type(target) == types.element_type(x.type)
        return x if is_same else self.emit(stablehlo.BitcastConvertOp, x, result_type=target)

    def conjugate(self, x: Tensor) -> Tensor:
        return self.complex(self.real(x), self.negate(self.imag(x))) if x.kind == "c" else x

    def random(self, distribution: str, a: Tensor, b: Operand, shape: Sequence[int]) -> Tensor:
        """UNIFORM from `a` to below `b`, or NORMAL with that mean and deviation."""
        return self.emit(
            stablehlo.RngOp,
            *self.alike(a, b),
            self.constant(shape, np.int64),
            rng_distribution=stablehlo.RngDistributionAttr(distribution),
            result_type=types.with_shape(a.type, shape),
        )

    def lowest(self, like: Tensor) -> Tensor:
        """The scalar that a maximum starts from: -inf, the least integer, or false."""
        return self.constant(_limits(like)[0], like.dtype)

    def highest(self, like: Tensor) -> Tensor:
        return self.constant(_limits(like)[1], like.dtype)


def _limits(like: Tensor) -> tuple[Any, Any]:
    if like.kind in "iu":
        return (info := ml_dtypes.iinfo(like.dtype)).min, info.max
    return (False, True) if like.kind == "b" else (-np.inf, np.inf)
