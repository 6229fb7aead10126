"""Quantized constants. MLIR has no literal for them, so each is held as the text of a TensorProto."""

from __future__ import annotations

import re
from codecs import escape_decode
from math import prod
from typing import TypeGuard, cast

from xdsl.dialects.builtin import BytesAttr
from xdsl.ir import Attribute

from ..dialects.tf_type import QuantizedType
from . import dtypes, elements, types
from .diagnostics import CompileError
from .elements import NumberElements, TensorProtoAttr

_CONTENT = re.compile(rb'tensor_content:\s*"(.*)"', re.DOTALL)
_LISTED = re.compile(rb"int_val:\s*\[?([-\d\s,]+)")


def is_quantized(attribute: Attribute | None) -> TypeGuard[TensorProtoAttr]:
    return isinstance(attribute, TensorProtoAttr) and isinstance(
        elements.element_of(attribute), QuantizedType
    )


def to_integers(constant: TensorProtoAttr) -> NumberElements:
    """The same elements, of the type that stores them."""
    storage, text = cast(QuantizedType, elements.element_of(constant)).STORAGE, constant.data.data
    size, count = elements.item_size(storage), prod(elements.shape(constant))
    try:
        content = _CONTENT.search(text)
        data = escape_decode(content[1])[0] if content else b""
        listed = [
            int(item) for run in _LISTED.findall(b"" if data else text) for item in re.findall(rb"-?\d+", run)
        ]
    except ValueError as error:
        raise CompileError(f"a constant of type '{constant.type}' is malformed: {error}") from None
    if not data:
        items = [(item % 256**size).to_bytes(size, "little") for item in (listed or [0])[:count]]
        if len(items) > 1:  # The last value fills the rest.
            elements.check_expansion(constant, size)
            items.append(items[-1] * (count - len(items)))
        data = b"".join(items)
    return elements.from_bytes(types.with_element(constant.type, storage), data)


def from_bytes(type_: Attribute, data: bytes) -> TensorProtoAttr:
    """From the little-endian bytes of every element."""
    from google.protobuf.text_encoding import CEscape

    dtype = cast(dtypes.DType, dtypes.dtype_of(type_))
    sizes = "".join(f"dim {{ size: {size} }} " for size in types.shape_of(type_) or ())
    text = f'tftensor$dtype: {dtype.name} tensor_shape {{ {sizes}}} tensor_content: "{CEscape(data, False)}"'
    return TensorProtoAttr(type_, BytesAttr(text.encode()))
