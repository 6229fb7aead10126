"""Parses tensor constants bit for bit, and leaves splats small."""

import re
from dataclasses import dataclass, field
from math import prod
from typing import Any, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    IndexType,
    IntegerType,
    Signedness,
    TensorType,
    VectorType,
    i1,
    i64,
)
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..ir import elements, types
from ..ir.diagnostics import CompileError
from .literals import float_to_bytes, unquote
from .metadata import Metadata, key_of

_SCALARS = MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.FLOAT_LIT, MLIRTokenKind.STRING_LIT
_ALIGNMENT_BYTES = 4


@dataclass
class _Literal:
    """A literal whose type is not known yet. A complex number is two items."""

    start: int
    items: list[str] = field(default_factory=list[str])
    shape: list[int] | None = None
    """None for a splat or a hex string."""


def number_bytes(text: str, element: Attribute) -> bytes:
    """One number in `element`'s encoding. Raises ValueError with the reason if it is not of that type."""
    is_hex = "0x" in text
    if isinstance(element, AnyFloat):
        if is_hex:
            if text[0] == "-" or (bits := int(text, 16)).bit_length() > element.bitwidth:
                raise ValueError("hexadecimal float constant out of range for type")
            return bits.to_bytes(element.compile_time_size, "little")
        if text[-1] == '"' or text in ("true", "false"):
            raise ValueError(f"expected floating-point elements, but parsed {text[:40]}")
        return float_to_bytes(float(text), element)
    integer = cast(IntegerType, i64 if isinstance(element, IndexType) else element)
    if text in ("true", "false"):
        if integer != i1:
            raise ValueError("expected i1 type for 'true' or 'false' values")
        return b"\xff" if text == "true" else b"\0"
    if "." in text or text[-1] == '"':
        raise ValueError(f"expected integer elements, but parsed {text[:40]}")
    if (value := integer.normalized_value(int(text, 16 if is_hex else 10))) is None:
        raise ValueError("integer constant out of range for type")
    return value.to_bytes(integer.compile_time_size, "little", signed=value < 0)


def _from_hex(text: str, type_: TensorType[Attribute]) -> bytes:
    if not text.startswith('"0x'):
        raise ValueError("expected string containing hex digits starting with `0x`")
    data, element, count = bytes.fromhex(text[3:-1]), type_.element_type, prod(type_.get_shape())
    if element == i1 and len(data) == (count + 7) // 8 and count:
        bits = f"{int.from_bytes(data, 'little'):0{count}b}"[::-1][:count]
        return bits.encode().replace(b"0", b"\0")
    integer = cast(IntegerType, element)
    if isinstance(element, IntegerType) and integer.bitwidth < 8:
        signed = integer.signedness.data != Signedness.UNSIGNED
        span = 1 << integer.bitwidth
        low = [byte % span for byte in range(256)]
        return data.translate(bytes((n - span) % 256 if signed and 2 * n >= span else n for n in low))
    return data


def _build(literal: _Literal, type_: TensorType[Attribute]) -> elements.Elements:
    shape, element, items = list(type_.get_shape()), type_.element_type, literal.items
    if literal.shape is not None and literal.shape != shape and (items or prod(shape)):
        raise ValueError(
            f"inferred shape of elements literal ({literal.shape}) does not match type ({shape})"
        )
    part = cast(ComplexType[Any], element).element_type if isinstance(element, ComplexType) else element
    if not isinstance(part, AnyFloat | IntegerType | IndexType):
        if not all(item[0] == '"' for item in items):
            raise ValueError(f"expected string elements for '{element}'")
        return elements.from_strings(type_, [unquote(item) for item in items])
    if isinstance(part, IntegerType) and not 0 < cast(IntegerType, part).bitwidth <= 64:
        raise ValueError("integer constants must be 1 to 64 bits wide")
    if literal.shape is None and len(items) == 1 and items[0][0] == '"':
        return elements.from_bytes(type_, _from_hex(items[0], type_))
    return elements.from_bytes(type_, b"".join([number_bytes(item, cast(Attribute, part)) for item in items]))


class ElementsParser(Parser):
    """The part of the parser that reads `dense`, `sparse` and the other tensor literals."""

    metadata: Metadata

    def parse_scalar_text(self) -> str:
        sign = "-" if self._parse_optional_token(MLIRTokenKind.MINUS) else ""
        token = self._current_token
        if token.kind not in _SCALARS and token.text not in ("true", "false"):
            self.raise_error("expected element literal of primitive type")
        return sign + self._consume_token().text

    def _parse_literal(self) -> _Literal:
        literal = _Literal(self.pos)
        sizes: dict[int, int] = {}
        counts: list[int] = []  # Of the items so far in each list that is open.
        item_depths: set[int] = set()
        while True:
            while self._parse_optional_token(MLIRTokenKind.L_SQUARE):
                counts.append(0)
            if not (counts and counts[-1] == 0 and self._current_token.kind == MLIRTokenKind.R_SQUARE):
                self._parse_item(literal.items)
                item_depths.add(len(counts))
                if not counts:
                    return literal
                counts[-1] += 1
            while not self._parse_optional_token(MLIRTokenKind.COMMA):
                self._parse_token(MLIRTokenKind.R_SQUARE, "expected ',' or ']'")
                if sizes.setdefault(len(counts), counts[-1]) != counts.pop() or item_depths - {max(sizes)}:
                    self.raise_error("tensor literal is invalid; ranks are not consistent between elements")
                if not counts:
                    literal.shape = [sizes[depth] for depth in sorted(sizes)]
                    return literal
                counts[-1] += 1

    def _parse_item(self, items: list[str]) -> None:
        if self._parse_optional_token(MLIRTokenKind.L_PAREN):
            items.append(self.parse_scalar_text())
            self.parse_punctuation(",")
            items.append(self.parse_scalar_text())
            self.parse_punctuation(")")
        else:
            items.append(self.parse_scalar_text())

    def _parse_elements_type(self) -> TensorType[Attribute]:
        self.parse_punctuation(">")
        self.parse_punctuation(":")
        start, type_ = self.pos, self.parse_type()
        if not isinstance(type_, VectorType) and types.static_shape(type_) is None:
            self.raise_error("elements literal type must be a tensor with a static shape", start)
        return cast(TensorType[Attribute], type_)

    def _typed(self, literal: _Literal, type_: Attribute) -> elements.Elements:
        try:
            return _build(literal, cast(TensorType[Attribute], type_))
        except ValueError as error:
            self.raise_error(str(error), literal.start)
        except CompileError as error:
            self.raise_error(error.diagnostics[0].message, literal.start)

    def _is_empty(self) -> bool:
        self.parse_punctuation("<")
        return self._current_token.kind == MLIRTokenKind.GREATER

    def parse_dense(self) -> Attribute:
        literal = _Literal(self.pos, shape=[0]) if self._is_empty() else self._parse_literal()
        return self._typed(literal, self._parse_elements_type())

    def parse_sparse(self) -> Attribute:
        indices = values = _Literal(self.pos, shape=[0])
        if not self._is_empty():
            indices = self._parse_literal()
            self.parse_punctuation(",")
            values = self._parse_literal()
        type_ = self._parse_elements_type()
        shape, count = type_.get_shape(), 1 if indices.shape is None else indices.shape[0]
        if indices.shape is not None and len(indices.shape) == len(shape) == 1:
            indices.shape.append(1)
        coordinates = self._typed(indices, types.tensor_type([count, len(shape)], i64))
        if not all(0 <= n < shape[i % len(shape)] for i, n in enumerate(elements.to_ints(coordinates) or ())):
            self.raise_error(
                f"sparse index is not contained within the value shape {list(shape)}", indices.start
            )
        stored = self._typed(values, types.with_shape(type_, [count]))
        return elements.SparseElementsAttr(type_, coordinates, stored)

    def parse_resource(self) -> Attribute:
        """It becomes a dense constant."""
        self.parse_punctuation("<")
        start, name = self.pos, key_of(self._consume_token().text)
        type_ = self._parse_elements_type()
        if name == "__elided__":
            return elements.ElidedElementsAttr(type_)
        if (blob := self.metadata.get(("dialect_resources", "builtin", name))) is None:
            self.raise_error(f"the file's dialect_resources have no '{name}'", start)
        if not isinstance(element := type_.element_type, AnyFloat | IntegerType | IndexType | ComplexType):
            self.raise_error("a dense_resource must hold numbers", start)
        size = prod(type_.get_shape()) * elements.item_size(cast(Attribute, element))
        if not re.fullmatch('"0x[0-9A-Fa-f]*+"', blob) or len(blob) != len('"0x"') + 2 * (
            _ALIGNMENT_BYTES + size
        ):
            self.raise_error(f"expected '{name}' to be a hex string of its alignment and {size} bytes", start)
        return elements.from_bytes(type_, bytes.fromhex(blob[3:-1])[_ALIGNMENT_BYTES:])

    def parse_tensor_proto(self) -> Attribute:
        """From the colon in `#tf_type<tensor_proto : "0x..."> : type`."""
        self.parse_punctuation(":")
        start, text = self.pos, self.parse_str_literal()
        try:
            data = bytes.fromhex(text.removeprefix("0x"))
        except ValueError:
            self.raise_error("expected a string of hex digits", start)
        return elements.TensorProtoAttr(self._parse_elements_type(), BytesAttr(data))
