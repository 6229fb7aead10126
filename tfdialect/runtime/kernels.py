"""Calls a kernel on an op.

A kernel takes the op's inputs as arrays, which it must not change, and returns an array, or a tuple or
list of them. Each is converted to the element type of its result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from xdsl.ir import Attribute, Operation

from ..dialects import hooks, tf
from ..dialects.definitions import definition
from ..dialects.tf_type import ShapeAttr
from ..ir import arrays, attrs, dtypes, types
from ..ir.arrays import Array, np
from ..ir.diagnostics import OpError

Kernel = Callable[..., Any]

FAILURES = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError)
"""What NumPy and kernels raise on inputs that they cannot take."""


class KernelError(OpError):
    """An op cannot be computed on these inputs."""

    def __init__(self, op: Operation, message: str):
        super().__init__(op, message)
        self.op = op


def has_kernel(kind: str | None) -> bool:
    return _kernel(kind or "") is not None


def _kernel(kind: str) -> Kernel | None:
    defined = definition(kind)
    return defined.compute or (_forward if defined.forwards else None)


def _forward(*inputs: Array, result_count: int) -> Sequence[Array]:
    return inputs[:result_count]


def python_value(attribute: Attribute) -> Any:
    """An attribute as a kernel sees it. One that Python has no form for stays as it is."""
    if attrs.is_bool(attribute):
        return attrs.as_bool(attribute)
    if isinstance(attribute, ShapeAttr):
        return attribute.data
    if arrays.is_readable(attribute):
        return arrays.to_array(attribute)
    if types.is_type(attribute) and dtypes.dtype_of(attribute) is not None:
        return arrays.numpy_type(attribute)
    if (items := attrs.as_list(attribute)) is not None:
        return [python_value(item) for item in items]
    for read in attrs.as_int, attrs.as_float, attrs.as_str, attrs.as_ints:
        if (value := read(attribute)) is not None:
            return value
    return attribute


def keyword_values(op: Operation, function: Kernel) -> dict[str, Any]:
    """An attribute that the op lacks is left out, so the op fails only if it comes to run."""
    values: dict[str, Any] = {}
    for name in hooks.parameters(function).keywords:
        if name in hooks.PROVIDED:
            values[name] = hooks.PROVIDED[name](op)
        elif (
            found := op.attribute_or_default(name) if isinstance(op, tf.TFOp) else attrs.get(op, name)
        ) is not None:
            values[name] = python_value(found)
    return values


def as_array(value: Any, dtype: np.dtype[Any] | None) -> Array:
    if dtype is None or dtype.hasobject:
        return np.asarray(value, dtype)
    return np.asarray(value).astype(dtype, copy=False)


def as_results(returned: Any, count: int) -> Sequence[Any]:
    several = cast(Sequence[Any], returned) if isinstance(returned, tuple | list) else (returned,)
    values = () if returned is None else several
    if len(values) != count:
        raise ValueError(f"it gives {len(values)} results, and the op has {count}")
    return values


def failure(op: Operation, error: Exception) -> KernelError:
    return KernelError(op, f"failed: {str(error).strip() or type(error).__name__}")


def bind(op: Operation, function: Kernel | None = None) -> Callable[[Sequence[Array]], list[Array]]:
    """The op as a function of its inputs, with its attributes read once. Call it under `np.errstate`."""
    if (compute := function or _kernel(tf.kind_of(op) or "")) is None:
        raise KernelError(op, "has no kernel")
    keywords = keyword_values(op, compute)
    result_dtypes = [arrays.known_numpy_type(type_) for type_ in op.result_types]
    arity = compute.nin if isinstance(compute, np.ufunc) else None

    def call(inputs: Sequence[Array]) -> list[Array]:
        try:
            if arity is not None and arity != len(inputs):  # NumPy would write into one more.
                raise ValueError(f"expected {arity} inputs, got {len(inputs)}")
            results = as_results(compute(*inputs, **keywords), len(result_dtypes))
            return list(map(as_array, results, result_dtypes))
        except FAILURES as error:
            raise failure(op, error) from None

    return call


def evaluate(op: Operation, inputs: Sequence[Array]) -> list[Array]:
    """The results of `op`. Raises a KernelError if it has no kernel, or where TensorFlow would fail."""
    with np.errstate(all="ignore"):
        return bind(op)(inputs)
