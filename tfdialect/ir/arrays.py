"""Tensor constants to and from NumPy.

Text alone must not pay for importing NumPy. So take `np` from here, and use it only inside functions.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from ..dialects.tf_type import QuantizedType
from . import dtypes, elements, quantized
from .diagnostics import CompileError
from .elements import Elements, SparseElementsAttr, SplatElementsAttr, StringElementsAttr
from .identity import by_identity
from .types import element_type, tensor_type


class LazyModule:
    """A module that is imported when one of its names is first used."""

    def __init__(self, name: str):
        self._name = name

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(import_module(self._name), name))
        return value


if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Array = NDArray[Any]
    """A tensor's value. Strings are `bytes` in an array of objects."""
    NumpyType = np.dtype[Any]
else:
    np, Array, NumpyType = LazyModule("numpy"), Any, Any

_NARROW_INTEGERS = ("int2", "int4", "uint2", "uint4")


@by_identity
def numpy_type(type_: Attribute) -> NumpyType:
    """The NumPy type of a tensor type or an element type."""
    if isinstance(element_type(type_), IndexType):
        return np.dtype(np.int64)
    if (dtype := dtypes.dtype_of(type_)) is None:
        raise CompileError(f"TensorFlow has no data type for '{type_}'")
    if dtype.numpy_name not in np.sctypeDict:
        import_module("ml_dtypes")  # It teaches NumPy the name, and takes longer to import than all the rest.
    return np.dtype(dtype.numpy_name)


def known_numpy_type(type_: Attribute) -> NumpyType | None:
    """None where the type does not say, as for the result of an op that the importer does not know."""
    known = dtypes.dtype_of(type_) is not None or isinstance(element_type(type_), IndexType)
    return numpy_type(type_) if known else None


def is_readable(attribute: Attribute | None) -> bool:
    """Whether `to_array` takes this attribute."""
    is_listed = isinstance(attribute, StringElementsAttr | SparseElementsAttr)
    return is_listed or elements.is_numbers(attribute) or quantized.is_quantized(attribute)


def to_array(constant: Attribute) -> Array:
    """The values of a constant, read-only. They are not copied, and a splat takes no memory."""
    if not elements.is_elements(constant) or not is_readable(constant):
        raise CompileError("the values of this constant are elided, or in a form that cannot be read")
    if quantized.is_quantized(constant):
        constant = quantized.to_integers(constant)
    shape, dtype = elements.shape(constant), numpy_type(elements.element_of(constant))
    if isinstance(constant, SparseElementsAttr):
        return _densify(constant, shape, dtype)
    if isinstance(constant, StringElementsAttr):
        flat = np.array([value.data for value in constant.values], dtype=object)
    else:
        assert elements.is_numbers(constant)
        if dtype == np.bool_ or dtype.name in _NARROW_INTEGERS:
            flat = np.frombuffer(constant.data.data, np.int8).astype(dtype)
        else:
            flat = np.frombuffer(constant.data.data, dtype)
    repeated = isinstance(constant, SplatElementsAttr) or flat.size == 1
    return np.broadcast_to(flat.reshape(() if repeated else shape), shape)


def _densify(constant: SparseElementsAttr, shape: tuple[int, ...], dtype: NumpyType) -> Array:
    elements.check_expansion(constant, dtype.itemsize)
    dense = np.full(shape, b"" if dtype == np.object_ else 0, dtype)
    dense[tuple(to_array(constant.indices).T)] = to_array(constant.values)
    return dense


def from_array(value: ArrayLike, element: Attribute | None = None) -> Elements:
    """A constant with these values, converted to `element` if that is given."""
    array: Array = np.asarray(value, dtype=None if element is None else numpy_type(element))
    if element is None:
        element = dtypes.by_numpy_name["object" if array.dtype.kind in "SU" else array.dtype.name].element
    type_ = tensor_type(array.shape, element)
    if isinstance(element, QuantizedType):
        return quantized.from_bytes(type_, array.tobytes())
    if array.size and not any(array.strides):
        array = array[(slice(1),) * array.ndim + (...,)]  # A broadcast scalar stays a splat.
    if array.dtype.kind in "OSU":
        items: list[bytes | str] = array.ravel().tolist()
        return elements.from_strings(type_, [s.encode() if isinstance(s, str) else s for s in items])
    if array.dtype.name in _NARROW_INTEGERS:
        array = array.astype(np.int8)
    return elements.from_bytes(type_, array.tobytes())
