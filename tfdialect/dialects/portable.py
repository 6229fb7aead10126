"""Spellings that xDSL's own parser reads rightly, for what it refuses or misreads in upstream's text."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser

from ..ir.diagnostics import CompileError
from ..ir.xdsl_internals import parse_enclosed_text, step_back

CUSTOM_OP, CUSTOM_KIND = "tf._Custom", "_custom_op"
"""xDSL needs a class for each op beforehand. This one stands for any other, and the attribute says which."""


def _parse(parser: AttrParser, text: str) -> Attribute:
    try:
        return import_module("tfdialect.text.parser").parse_attribute(text)  # That needs the dialect first.
    except CompileError as error:
        parser.raise_error(error.diagnostics[0].message)


class _Wrapper(ParametrizedAttribute):
    """Parsing one gives the attribute inside, so it never stands in the IR."""

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Any:
        return params[0]

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        return [_parse(parser, parse_enclosed_text(parser))]


@irdl_attr_definition
class ExactAttr(_Wrapper):
    """`#tf_type.exact<...>` holds upstream's text of any attribute, and our parser reads that."""

    name = "tf_type.exact"


@irdl_attr_definition
class ExactType(_Wrapper, TypeAttribute):
    name = "tf_type.exact"


@irdl_attr_definition
class TensorProtoSyntax(_Wrapper):
    """Reads `#tf_type<tensor_proto : "0x..."> : tensor<...>`, though xDSL expects no type after it."""

    name = "tf_type.tensor_proto"

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        parser.parse_punctuation(":")
        data = StringAttr(parser.parse_str_literal())
        parser.parse_punctuation(">")
        parser.parse_punctuation(":")
        type_ = parser.parse_type()
        step_back(parser, ">")  # xDSL wants one more, and takes that of the type.
        return [_parse(parser, f"#tf_type<tensor_proto : {data}> : {type_}")]


ATTRIBUTES = ExactAttr, ExactType, TensorProtoSyntax
