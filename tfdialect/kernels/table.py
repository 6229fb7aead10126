"""The table of kernels, and how one is called on an op.

A kernel takes the op's inputs as arrays, which it must not change, and returns an array, or a tuple or
list of them. Each is converted to the element type of its result. Keyword-only parameters get the
attributes of the same name as Python values, and these three get what the op's types say:
`result_dtype` (of the first result), `result_count` and `result_shapes`.
"""

import inspect
from collections.abc import Callable, KeysView, Sequence
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, Operation

from ..dialects import tf
from ..dialects.definitions import definition, homes
from ..dialects.tf_type import ShapeAttr
from ..ir import arrays, attrs, dtypes, types
from ..ir.arrays import Array
from ..ir.diagnostics import OpError

Kernel = Callable[..., Any]
_KernelT = TypeVar("_KernelT", bound=Kernel)

FAILURES = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError)
"""What NumPy and kernels raise on inputs that they cannot take."""

_KERNELS: dict[str, Kernel] = {}


class KernelError(OpError):
    """An op cannot be computed on these inputs."""


def register_kernel(kind: str, function: Kernel) -> None:
    """Make `function` compute the op `kind`, in place of any kernel that it has."""
    _KERNELS[kind.removeprefix("tf.")] = function


def kernel(*kinds: str) -> Callable[[_KernelT], _KernelT]:
    def register(function: _KernelT) -> _KernelT:
        _KERNELS.update(dict.fromkeys(kinds, function))
        return function

    return register


def has_kernel(kind: str | None) -> bool:
    return _kernel(kind or "") is not None


def _kernel(kind: str) -> Kernel | None:
    defined = definition(kind)
    return defined.compute or (_forward if defined.forwards else _KERNELS.get(kind))


def _forward(*inputs: Array, result_count: int) -> Sequence[Array]:
    return inputs[:result_count]


def kernel_kinds() -> KeysView[str]:
    return {**_KERNELS, **{kind: 0 for kind in homes() if _kernel(kind)}}.keys()


def require(holds: object, message: str) -> None:
    if not holds:
        raise ValueError(message)


def ints(value: Array) -> list[int]:
    return [int(item) for item in value.ravel().tolist()]


def scalar(value: Array) -> Any:
    require(value.size == 1, f"expected a scalar, got shape {list(value.shape)}")
    return value.item()


def axis_of(axis: Array | int, rank: int) -> int:
    index = int(axis if isinstance(axis, int) else scalar(axis))
    require(-rank <= index < rank, f"axis {index} is out of range for rank {rank}")
    return index % rank


def indices_below(count: int) -> Array:
    return np.arange(count)


def is_integer(value: Array) -> bool:
    return value.dtype.kind in "iu"


def widened(value: Array) -> Array:
    """Floats under 32 bits as float32, which is what TensorFlow accumulates them in."""
    return value.astype(np.float32) if value.dtype.kind in "fV" and value.itemsize < 4 else value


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


@cache
def _keywords(function: Kernel) -> tuple[str, ...]:
    if isinstance(function, np.ufunc):
        return ()
    parameters = inspect.signature(function).parameters.values()
    return tuple(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)


def keyword_values(op: Operation, function: Kernel) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in _keywords(function):
        found = op.attribute_or_default(name) if isinstance(op, tf.TFOp) else attrs.get(op, name)
        if name == "result_dtype" and op.results:
            values[name] = numpy_type_of(op.results[0].type)
        elif name == "op":
            values[name] = op
        elif name == "result_count":
            values[name] = len(op.results)
        elif name == "result_shapes":
            values[name] = [types.shape_of(type_) for type_ in op.result_types]
        elif found is not None:
            values[name] = python_value(found)
    return values


def numpy_type_of(type_: Attribute) -> np.dtype[Any] | None:
    """None where the type does not say, as for the result of an op that the importer does not know."""
    known = dtypes.dtype_of(type_) is not None or isinstance(types.element_type(type_), IndexType)
    return arrays.numpy_type(type_) if known else None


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
    result_dtypes = [numpy_type_of(type_) for type_ in op.result_types]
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
