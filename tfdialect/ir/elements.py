"""Tensor constants, held as raw bytes so that they are bit-exact and cost nothing until they are read.

Numbers use xDSL's own dense attribute, except large splats, which it would expand. `arrays` converts
all of these to and from NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from math import prod
from typing import Any, TypeGuard, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    CompileTimeFixedBitwidthType,
    ComplexType,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
    TensorType,
)
from xdsl.ir import Attribute, BuiltinAttribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.printer import Printer

from .diagnostics import CompileError
from .identity import by_identity
from .limits import MAX_EXPANDED_SPLAT_BYTES
from .types import element_type, static_shape, tensor_type
from .xdsl_internals import WithoutVirtualSubclasses, unchecked

_LARGEST_EXPANDED_SPLAT = 1024


@dataclass(frozen=True, init=False)
class _OurElementsAttr(ParametrizedAttribute, BuiltinAttribute, metaclass=WithoutVirtualSubclasses):
    type: Attribute

    def print_builtin(self, printer: Printer) -> None:
        """Only xDSL's own printer calls this. Ours is built on these classes, so it is looked up then."""
        printer.print_string(
            f"#tf_type.exact<{import_module('tfdialect.text.printer').attribute_text(self)}>"
        )


@irdl_attr_definition
class SplatElementsAttr(_OurElementsAttr):
    """A large tensor of numbers that repeats the one element in `data`."""

    name = "tf_type.splat_elements"
    data: BytesAttr


@irdl_attr_definition
class StringElementsAttr(_OurElementsAttr):
    """A tensor of byte strings. A splat has one value."""

    name = "tf_type.string_elements"
    values: ArrayAttr[BytesAttr]


@irdl_attr_definition
class SparseElementsAttr(_OurElementsAttr):
    """Zeros, but for `values[i]` at the coordinates `indices[i]`."""

    name = "tf_type.sparse_elements"
    indices: Attribute
    values: Attribute


@irdl_attr_definition
class TensorProtoAttr(_OurElementsAttr):
    """A tensor that MLIR has no literal for, as upstream holds it: `tftensor$` and a TensorProto's text."""

    name = "tf_type.tensor_proto"
    data: BytesAttr


@irdl_attr_definition
class ElidedElementsAttr(_OurElementsAttr):
    """Stands where a printer left the values out."""

    name = "tf_type.elided_elements"


NumberElements = DenseIntOrFPElementsAttr[Any] | SplatElementsAttr
Elements = DenseIntOrFPElementsAttr[Any] | _OurElementsAttr
"""Any tensor constant. Each has a `type`."""


def is_elements(attribute: Attribute | None) -> TypeGuard[Elements]:
    return type(attribute) is DenseIntOrFPElementsAttr or isinstance(attribute, _OurElementsAttr)


def is_numbers(attribute: Attribute | None) -> TypeGuard[NumberElements]:
    return type(attribute) is DenseIntOrFPElementsAttr or type(attribute) is SplatElementsAttr


def shape(elements: Elements) -> tuple[int, ...]:
    return cast("TensorType[Attribute]", elements.type).get_shape()


def element_of(elements: Elements) -> Attribute:
    return cast("TensorType[Attribute]", elements.type).element_type


@by_identity
def item_size(element: Attribute) -> int:
    """The bytes that one number takes. A bool, and anything else under eight bits, takes one."""
    if isinstance(element, ComplexType):
        return 2 * item_size(cast("ComplexType[Any]", element).element_type)
    return (
        8 if isinstance(element, IndexType) else cast(CompileTimeFixedBitwidthType, element).compile_time_size
    )


def _repeats(data: bytes, size: int) -> bool:
    first = data[:size]
    return data.endswith(first) and data.startswith(first, size) and data.count(first) * size == len(data)


_BOOL_BYTES = bytes([0] + [0xFF] * 255)


def from_bytes(type_: Attribute, data: bytes) -> NumberElements:
    """Numbers from little-endian bytes: those of every element, or of one that is repeated.

    As in xDSL, integers under eight bits are sign-extended, so that true is 0xFF. Any other byte
    but zero is taken for true too.
    """
    element = cast("TensorType[Attribute]", type_).element_type
    size, count = item_size(element), prod(cast("TensorType[Attribute]", type_).get_shape())
    if len(data) not in (size, size * count):
        raise CompileError(f"{len(data)} bytes do not fit '{type_}', which takes {size * count}")
    if isinstance(element, IntegerType) and cast(IntegerType, element).bitwidth == 1:
        data = data.translate(_BOOL_BYTES)
    if count > _LARGEST_EXPANDED_SPLAT and (len(data) == size or _repeats(data, size)):
        return unchecked(SplatElementsAttr, type=type_, data=unchecked(BytesAttr, data=data[:size]))
    data = data * count if len(data) == size else data
    return cast(
        NumberElements, unchecked(DenseIntOrFPElementsAttr, type=type_, data=unchecked(BytesAttr, data=data))
    )


def from_numbers(
    values: Sequence[int] | Sequence[float], dims: Sequence[int], element: Attribute
) -> Elements:
    """A small constant without NumPy, from its elements in order or from one that is repeated."""
    return from_bytes(tensor_type(dims, element), cast(Any, element).pack(values))


def from_strings(type_: Attribute, values: Sequence[bytes]) -> StringElementsAttr:
    """Strings from every element in order, or from one that is repeated."""
    count = prod(static_shape(type_) or ())
    if len(values) not in (1, count):
        raise CompileError(f"{len(values)} strings do not fit '{type_}', which takes {count}")
    if len(set(values)) == 1:
        values = values[:1]
    items = tuple(unchecked(BytesAttr, data=value) for value in values)
    return unchecked(StringElementsAttr, type=type_, values=unchecked(ArrayAttr, data=items))


def splat_bytes(elements: NumberElements) -> bytes | None:
    """The bytes of the one element that all of them equal, bit for bit, if there is one."""
    data, size = elements.data.data, item_size(element_of(elements))
    return data[:size] if len(data) == size or (data and _repeats(data, size)) else None


def check_expansion(elements: Elements, bytes_each: int) -> None:
    """Refuse to write out every element of a constant whose compact form hides a huge size."""
    if (size := prod(shape(elements)) * bytes_each) > MAX_EXPANDED_SPLAT_BYTES:
        raise CompileError(
            f"a constant of type '{elements.type}' would expand to {size} bytes; "
            f"the limit is {MAX_EXPANDED_SPLAT_BYTES}"
        )


def to_bytes(elements: NumberElements) -> bytes:
    """The bytes of every element."""
    if isinstance(elements, SplatElementsAttr):
        check_expansion(elements, len(elements.data.data))
        return elements.data.data * prod(shape(elements))
    return elements.data.data


def to_ints(attribute: Attribute | None) -> list[int] | None:
    """The elements of an integer or bool constant in order, without NumPy; None for anything else."""
    if not is_numbers(attribute) or not isinstance(element_type(attribute.type), IntegerType | IndexType):
        return None
    element = cast(IntegerType, element_of(attribute))
    values = list(element.iter_unpack(to_bytes(attribute)))
    return [value & 1 for value in values] if element == IntegerType(1) else values
