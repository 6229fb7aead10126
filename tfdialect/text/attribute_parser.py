"""Parses attributes, types and locations. A model repeats them often, so results are cached by text."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    AnyFloat,
    CallSiteLoc,
    FloatAttr,
    FloatData,
    FunctionType,
    FusedLoc,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    NoneAttr,
    StringAttr,
    f64,
    i64,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..dialects.tf_type import OpaqueAttr, OpaqueType
from ..ir import attrs, locations, types
from ..ir.limits import MAX_NESTING
from ..ir.xdsl_internals import unchecked
from .elements_parser import ElementsParser, number_bytes
from .lexer import SPACE, STRING
from .literals import float_from_bytes, unquote

_T = TypeVar("_T")
_Kind = MLIRTokenKind


def _balanced(opening: str, closing: str, depth: int) -> str:
    inner = f"|{_balanced(opening, closing, depth - 1)}" if depth else ""
    return f'{opening}(?:[^{opening}{closing}"]++|{STRING}{inner})*+{closing}'


_TYPE = rf"[\w!.]++(?:{_balanced('<', '>', 3)}|(?!\s*+<))"
_TYPE_TEXT = re.compile(f"({_TYPE}){SPACE}")
_SIGNATURE_TEXT = re.compile(rf"(\([^()]*+\) -> (?:\([^()]*+\)|{_TYPE})){SPACE}")
_DICTIONARY_TEXT = re.compile("(" + _balanced(r"\{", r"\}", 2) + ")" + SPACE)
_LONGEST_CACHED = 4096
_WIDEST_INTEGER = 2**24 - 1
_NUMBER_STARTS = _Kind.INTEGER_LIT, _Kind.FLOAT_LIT, _Kind.MINUS


class AttributeParser(ElementsParser):
    _by_text: dict[str, Any]
    _depth: int
    _location_aliases: dict[str, int | LocationAttr | None]
    """Where each definition is, then None while it is parsed, and then its value."""

    def _cached(self, pattern: re.Pattern[str], parse: Callable[[], _T]) -> _T:
        """`parse()`, or its earlier result for the same text. `pattern` guesses how far that text goes."""
        start = self.pos
        match = pattern.match(self.lexer.input.content, start, start + _LONGEST_CACHED)
        if match is None or match.end() == start + _LONGEST_CACHED:
            return self.nested(parse)
        if (found := self._by_text.get(match[1])) is not None:
            self._resume_from(match.end())
            return found
        result = self.nested(parse)
        if self.pos == match.end():
            self._by_text[match[1]] = result
        return result

    def nested(self, parse: Callable[[], _T]) -> _T:
        """`parse()`, one level further into an attribute, a type or a location."""
        if self._depth > 2 * MAX_NESTING:  # An attribute and its dictionary or type each count once.
            self.raise_error(f"attributes and types nest deeper than the limit of {MAX_NESTING}")
        self._depth += 1
        start = self.pos
        try:
            return parse()
        except (VerifyException, ValueError, NotImplementedError) as error:
            self.raise_error(str(error) or "this form is not supported", start)
        finally:
            self._depth -= 1

    def parse_optional_type(self) -> TypeAttribute | None:
        if self._current_token.kind == _Kind.L_PAREN:
            return self.parse_optional_function_type()
        if self._current_token.kind not in (_Kind.BARE_IDENT, _Kind.EXCLAMATION_IDENT):
            return None
        return self._cached(_TYPE_TEXT, self._parse_type)

    def _parse_type(self) -> TypeAttribute | None:
        unknown = self._parse_unknown() if self._current_token.kind == _Kind.EXCLAMATION_IDENT else None
        start, type_ = self.pos, cast(TypeAttribute | None, unknown) or super().parse_optional_type()
        if isinstance(type_, IntegerType) and cast(IntegerType, type_).bitwidth > _WIDEST_INTEGER:
            self.raise_error(f"integer bitwidth is limited to {_WIDEST_INTEGER} bits", start)
        return cast(TypeAttribute | None, type_)

    def _parse_tensor_attrs(self) -> types.AnyTensorType:
        type_ = super()._parse_tensor_attrs()
        if any(size is not None and size >= 1 << 63 for size in types.shape_of(type_) or ()):
            self.raise_error("invalid dimension")
        plain = types.tensor_type(types.shape_of(type_), type_.element_type)
        return plain if plain == type_ else type_

    def parse_optional_function_type(self) -> FunctionType | None:
        if self._current_token.kind != _Kind.L_PAREN:
            return None
        return self._cached(_SIGNATURE_TEXT, super().parse_optional_function_type)

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        if self._current_token.kind != _Kind.L_BRACE:
            return {}
        return dict(self._cached(_DICTIONARY_TEXT, super().parse_optional_dictionary_attr_dict))

    def parse_optional_str_literal(self) -> str | None:
        if self._current_token.kind != _Kind.STRING_LIT:
            return None
        text = self._consume_token().text
        return unquote(text).decode(errors="surrogateescape") if "\\" in text else text[1:-1]

    def parse_optional_symbol_name(self) -> StringAttr | None:
        if self._current_token.kind != _Kind.AT_IDENT:
            return None
        text = self._consume_token().text[1:]
        return StringAttr(unquote(text).decode(errors="surrogateescape") if text[0] == '"' else text)

    def parse_optional_attribute(self) -> Attribute | None:
        return self.nested(self._parse_attribute)

    def _parse_attribute(self) -> Attribute | None:
        token = self._current_token
        if token.kind == _Kind.STRING_LIT:
            return attrs.string(unquote(self._consume_token().text))
        if token.kind in _NUMBER_STARTS:
            return self._parse_number()
        if token.kind == _Kind.BARE_IDENT:
            literals = {
                "dense": self.parse_dense,
                "sparse": self.parse_sparse,
                "dense_resource": self.parse_resource,
            }
            if token.text in literals:
                self._consume_token()
                return literals[token.text]()
            if token.text in ("true", "false"):
                return attrs.to_attribute(self.parse_boolean())
        if token.text == "#tf_type" and self.lexer.input.content.startswith("<tensor_proto", token.span.end):
            self._resume_from(token.span.end + len("<tensor_proto"))
            return self.parse_tensor_proto()
        unknown = self._parse_unknown() if token.kind == _Kind.HASH_IDENT else None
        return unknown or super().parse_optional_attribute()

    def _parse_number(self) -> Attribute:
        text = self.parse_scalar_text()
        type_ = self.parse_type() if self._parse_optional_token(_Kind.COLON) else f64 if "." in text else i64
        if isinstance(type_, AnyFloat):
            value = float_from_bytes(number_bytes(text, type_), type_)
            return cast(Attribute, unchecked(FloatAttr, value=FloatData(value), type=type_))
        if "." in text or not isinstance(type_, IntegerType | IndexType):
            raise ValueError(f"the number {text} is not valid for type '{type_}'")
        return IntegerAttr(int(text, 16 if "0x" in text else 10), cast(IntegerType, type_))

    def _parse_unknown(self) -> Attribute | None:
        """What we have no class for, such as `!quant.uniform<...>` or a full type, is kept as text."""
        token = self._current_token
        name, is_type = token.text[1:], token.kind == _Kind.EXCLAMATION_IDENT
        if "." not in name or (self.ctx.get_optional_type if is_type else self.ctx.get_optional_attr)(name):
            return None
        dialect, _, mnemonic = name.partition(".")
        if is_type and dialect in ("tf", "tf_type", "tf_executor"):
            self.raise_error(f"unknown {dialect} type: {mnemonic}")
        self._consume_token()
        body = f"<{self._parse_dialect_symbol_body()}>" if self._current_token.kind == _Kind.LESS else ""
        return (OpaqueType if is_type else OpaqueAttr)(StringAttr(token.text + body))

    def parse_optional_location(self) -> LocationAttr | None:
        token = self._current_token
        if token.kind != _Kind.BARE_IDENT or token.text != "loc":
            return None
        self._consume_token()
        return self._parse_enclosed_location()

    def _parse_enclosed_location(self) -> LocationAttr:
        self._parse_token(_Kind.L_PAREN, "expected '(' in location")
        location = self.nested(self._parse_location)
        self._parse_token(_Kind.R_PAREN, "expected ')' in location")
        return location

    def _parse_location(self) -> LocationAttr:
        if self._current_token.kind == _Kind.HASH_IDENT:
            return self._parse_location_alias()
        if (text := self.parse_optional_str_literal()) is not None:
            if self._parse_optional_token(_Kind.COLON):
                line = self.parse_integer(False, False)
                column = self.parse_integer(False, False) if self._parse_optional_token(_Kind.COLON) else 0
                return locations.file_location(StringAttr(text), line, column)
            has_child = self._current_token.kind == _Kind.L_PAREN
            return locations.name_location(text, self._parse_enclosed_location() if has_child else None)
        if self.parse_optional_keyword("unknown"):
            return UNKNOWN_LOC
        if self.parse_optional_keyword("callsite"):
            with self.in_parens():
                callee = self.nested(self._parse_location)
                self.parse_keyword("at")
                return unchecked(CallSiteLoc, callee=callee, caller=self.nested(self._parse_location))
        self.parse_keyword("fused", " or another kind of location")
        metadata = self.parse_paramattr_parameters() if self._current_token.kind == _Kind.LESS else ()
        parts = self.parse_comma_separated_list(
            self.Delimiter.SQUARE, lambda: self.nested(self._parse_location)
        )
        return unchecked(FusedLoc, locations=attrs.array(parts), metadata=next(iter(metadata), NoneAttr()))

    def _parse_location_alias(self) -> LocationAttr:
        """Upstream prints most definitions after their uses, so jump to this one and come back."""
        token = self._current_token
        found = self._location_aliases.get(token.text)
        if found is None:
            self.raise_error(f"location alias '{token.text}' is not defined, or refers to itself")
        if isinstance(found, int):
            self._location_aliases[token.text] = None
            self._resume_from(found)
            found = self._location_aliases[token.text] = self._parse_enclosed_location()
        self._resume_from(token.span.end)
        return found
