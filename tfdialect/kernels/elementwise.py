"""Kernels that work on each element, with broadcasting."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ..ir.arrays import Array
from .table import Kernel, is_integer, kernel, register_kernel, require, widened

_UFUNCS: dict[str, Kernel] = {
    "Abs": np.abs,
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Add": np.add,
    "AddV2": np.add,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atan2": np.arctan2,
    "Atanh": np.arctanh,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "Ceil": np.ceil,
    "ComplexAbs": np.abs,
    "Conj": np.conjugate,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Invert": np.invert,
    "IsFinite": np.isfinite,
    "IsInf": np.isinf,
    "IsNan": np.isnan,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Log": np.log,
    "Log1p": np.log1p,
    "LogicalAnd": np.logical_and,
    "LogicalNot": np.logical_not,
    "LogicalOr": np.logical_or,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Pow": np.power,
    "Rint": np.rint,
    "Sign": np.sign,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Sqrt": np.sqrt,
    "Square": np.square,
    "Sub": np.subtract,
    "Tan": np.tan,
    "Tanh": np.tanh,
}


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-widened(x)))


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.array([function(item) for item in x.ravel().tolist()]).reshape(x.shape)


_UNARY: dict[str, Callable[[Array], Any]] = {
    "Angle": lambda x: np.angle(x),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Erf": lambda x: _each(math.erf, x),
    "Erfc": lambda x: _each(math.erfc, x),
    "Imag": lambda x: np.imag(x),
    "Real": lambda x: np.real(x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.minimum(np.maximum(x, 0), 6),
    "Round": lambda x: x if is_integer(x) else np.rint(x),
    "Rsqrt": lambda x: 1 / np.sqrt(widened(x)),
    "Selu": lambda x: 1.0507009873554805 * np.where(x < 0, 1.6732632423543772 * np.expm1(x), x),
    "Sigmoid": sigmoid,
    "Softplus": lambda x: np.logaddexp(widened(x), 0),
    "Softsign": lambda x: x / (1 + np.abs(x)),
}

_BINARY: dict[str, Callable[[Array, Array], Any]] = {
    "Complex": lambda x, y: np.stack(np.broadcast_arrays(x, y), -1).view(f"c{2 * x.itemsize}")[..., 0],
    "DivNoNan": lambda x, y: np.where(y == 0, 0, x / y),
    "MulNoNan": lambda x, y: np.where(y == 0, 0, x * y),
    "SquaredDifference": lambda x, y: (x - y) * np.conjugate(x - y),
    "Xdivy": lambda x, y: np.where(x == 0, 0, x / y),
    "Xlog1py": lambda x, y: np.where(x == 0, 0, x * np.log1p(y)),
    "Xlogy": lambda x, y: np.where(x == 0, 0, x * np.log(y)),
    "EluGrad": lambda dy, y: np.where(y < 0, dy * (y + 1), dy),
    "ReciprocalGrad": lambda y, dy: -dy * np.conjugate(y * y),
    "Relu6Grad": lambda dy, x: np.where((x > 0) & (x < 6), dy, 0),
    "ReluGrad": lambda dy, x: np.where(x > 0, dy, 0),
    "RsqrtGrad": lambda y, dy: -0.5 * dy * np.conjugate(y * y * y),
    "SigmoidGrad": lambda y, dy: dy * np.conjugate(y * (1 - y)),
    "SoftplusGrad": lambda dy, x: dy * sigmoid(x),
    "SqrtGrad": lambda y, dy: 0.5 * dy / np.conjugate(y),
    "TanhGrad": lambda y, dy: dy * np.conjugate(1 - y * y),
}

for _kind, _function in (_UFUNCS | _UNARY | _BINARY).items():
    register_kernel(_kind, _function)


@kernel("Inv", "Reciprocal")
def reciprocal(x: Array) -> Array:
    require(not is_integer(x), "the input must not be an integer")
    return 1 / x


def _check_divisor(x: Array, y: Array) -> None:
    require(not (is_integer(y) and x.size and (y == 0).any()), "integer division by zero")


@kernel("Mod", "TruncateMod")
def truncate_mod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return np.fmod(x, y)


@kernel("FloorMod")
def floor_mod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return np.mod(x, y)


@kernel("Div", "RealDiv")
def divide(x: Array, y: Array) -> Array:
    return (x - truncate_mod(x, y)) // y if is_integer(x) else x / y


@kernel("TruncateDiv")
def truncate_div(x: Array, y: Array) -> Array:
    return divide(x, y) if is_integer(x) else np.trunc(x / y)


@kernel("FloorDiv")
def floor_div(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return x // y if is_integer(x) else np.floor(x / y)


@kernel("LeftShift")
def left_shift(x: Array, y: Array) -> Array:
    return x << np.clip(y, 0, 8 * x.itemsize - 1)


@kernel("RightShift")
def right_shift(x: Array, y: Array) -> Array:
    return x >> np.clip(y, 0, 8 * x.itemsize - 1)


@kernel("Equal")
def equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Any:
    try:
        return np.equal(x, y)
    except ValueError:
        if incompatible_shape_error:
            raise
        return False


@kernel("NotEqual")
def not_equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    return np.logical_not(equal(x, y, incompatible_shape_error=incompatible_shape_error))


@kernel("ApproximateEqual")
def approximate_equal(x: Array, y: Array, *, tolerance: float) -> Array:
    return np.abs(x - y) < tolerance


@kernel("AddN")
def add_n(*values: Array) -> Array:
    require(len({value.shape for value in values}) == 1, "the inputs must have one shape")
    return reduce(np.add, values)


@kernel("LeakyRelu")
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return np.where(x > 0, x, x * alpha)


@kernel("LeakyReluGrad")
def leaky_relu_grad(dy: Array, x: Array, *, alpha: float) -> Array:
    return np.where(x > 0, dy, dy * alpha)


@kernel("ClipByValue")
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    return np.maximum(np.minimum(x, high), low)


@kernel("Select")
def select(condition: Array, x: Array, y: Array) -> Array:
    require(x.shape == y.shape, "both choices must have one shape")
    require(condition.shape in ((), x.shape[:1], x.shape), "the condition does not fit the choices")
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@kernel("SelectV2")
def select_v2(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


@kernel("Cast")
def cast(x: Array, *, result_dtype: np.dtype[Any], Truncate: bool = False) -> Array:
    require(x.dtype.hasobject == result_dtype.hasobject, f"cannot cast {x.dtype} to {result_dtype}")
    if x.dtype.kind == "c" and result_dtype.kind != "c":
        x = np.real(x)
    if (
        Truncate
        and result_dtype.kind in "fcV"
        and x.dtype.kind in "fc"
        and result_dtype.itemsize < x.itemsize
    ):
        require(x.dtype.kind == "f", "cannot truncate complex numbers")
        rounded = x.astype(result_dtype)
        toward_zero = np.nextafter(rounded, np.zeros_like(rounded))
        return np.where(
            np.isfinite(rounded) & (np.abs(rounded.astype(x.dtype)) > np.abs(x)), toward_zero, rounded
        )
    return x


@kernel("Bitcast")
def bitcast(x: Array, *, result_dtype: np.dtype[Any]) -> Array:
    flat = np.ascontiguousarray(x).reshape(-1).view(result_dtype)
    if result_dtype.itemsize < x.itemsize:
        return flat.reshape(*x.shape, x.itemsize // result_dtype.itemsize)
    return flat.reshape(x.shape if result_dtype.itemsize == x.itemsize else x.shape[:-1])


@kernel("ToBool")
def to_bool(x: Array) -> bool:
    """A scalar is true unless it is zero or an empty string; any other tensor, unless it is empty."""
    return bool(x.item()) if x.ndim == 0 else x.size > 0


@kernel("CheckNumerics", "CheckNumericsV2")
def check_numerics(x: Array, *, message: str = "") -> Array:
    require(np.isfinite(x).all(), f"{message}: the tensor has NaN or infinite values")
    return x
