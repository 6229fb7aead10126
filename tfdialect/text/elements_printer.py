"""The text of tensor constants, up to their type."""

from collections.abc import Sequence
from math import prod
from typing import Any, cast

from xdsl.dialects.builtin import ComplexType, DenseIntOrFPElementsAttr, IndexType, IntegerType, i1
from xdsl.ir import Attribute

from ..ir import elements
from ..ir.elements import Elements, NumberElements, SparseElementsAttr, StringElementsAttr, TensorProtoAttr
from .literals import float_text, quote

ELIDED = "dense_resource<__elided__>"
_MOST_ELEMENTS_WITHOUT_HEX = 100
_BINARY_DIGITS = b"0" + b"1" * 255


def elements_text(constant: Attribute, elide_above: int | None = None) -> str:
    """`elide_above` is the most elements to show of a constant that is not a splat."""
    assert elements.is_elements(constant)
    if elide_above is not None and prod(elements.shape(constant)) > elide_above and not _is_splat(constant):
        return ELIDED
    if isinstance(constant, TensorProtoAttr):
        return f'#tf_type<tensor_proto : "0x{constant.data.data.hex().upper()}">'
    if isinstance(constant, SparseElementsAttr):
        indices = _literal(constant.indices, allow_hex=False)
        return f"sparse<{indices}, {_literal(constant.values)}>" if indices else "sparse<>"
    if isinstance(constant, elements.ElidedElementsAttr):
        return ELIDED
    return f"dense<{_literal(constant)}>"


def portable_text(constant: Attribute) -> str | None:
    """As xDSL's own parser reads it rightly, if it can. It expands splats, and knows only numbers."""
    if not isinstance(constant, DenseIntOrFPElementsAttr):
        return None
    numbers = cast(NumberElements, constant)
    element = elements.element_of(numbers)
    is_packed = isinstance(element, IntegerType) and cast(IntegerType, element).bitwidth < 8
    text = _literal(numbers, allow_hex=not is_packed)
    has_bits = "0x" in text and text[0] != '"'  # It would take a float's bits for its value.
    return f'dense<"0x{numbers.data.data.hex().upper()}">' if has_bits else f"dense<{text}>"


def _is_splat(constant: Elements) -> bool:
    if isinstance(constant, StringElementsAttr):
        return len(constant.values) == 1
    return elements.is_numbers(constant) and elements.splat_bytes(constant) is not None


def _literal(constant: Attribute, allow_hex: bool = True) -> str:
    if isinstance(constant, StringElementsAttr):
        return _nest([quote(value.data) for value in constant.values], elements.shape(constant))
    numbers = cast(NumberElements, constant)
    element, data = elements.element_of(numbers), elements.splat_bytes(numbers) or numbers.data.data
    size = elements.item_size(element)
    if allow_hex and len(data) > size * _MOST_ELEMENTS_WITHOUT_HEX:
        return f'"0x{_stored_bytes(data, element).hex().upper()}"'
    items = [_number(data[start : start + size], element) for start in range(0, len(data), size)]
    return _nest(items, elements.shape(numbers))


def _stored_bytes(data: bytes, element: Attribute) -> bytes:
    """MLIR packs eight bools to a byte, and keeps only the low bits of other narrow integers."""
    if element == i1:
        return int(data.translate(_BINARY_DIGITS)[::-1], 2).to_bytes((len(data) + 7) // 8, "little")
    if isinstance(element, IntegerType) and (width := cast(IntegerType, element).bitwidth) < 8:
        return data.translate(bytes(byte % (1 << width) for byte in range(256)))
    return data


def _number(data: bytes, element: Any) -> str:
    if isinstance(element, ComplexType):
        half, part = len(data) // 2, cast(ComplexType[Any], element).element_type
        return f"({_number(data[:half], part)},{_number(data[half:], part)})"
    if element == i1:
        return "true" if data[0] else "false"
    if isinstance(element, IndexType):
        return str(int.from_bytes(data, "little", signed=True))
    return (
        str(cast(Any, element).unpack(data, 1)[0])
        if isinstance(element, IntegerType)
        else float_text(data, element)
    )


def _nest(items: list[str], shape: Sequence[int]) -> str:
    if len(items) > 1:
        for size in reversed(shape):
            items = [f"[{', '.join(items[start : start + size])}]" for start in range(0, len(items), size)]
    return "".join(items)
