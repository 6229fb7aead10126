"""The `tf_type` dialect: TensorFlow's element types and attribute kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    ArrayAttr,
    ComplexType,
    DictionaryAttr,
    IntegerType,
    Signedness,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, BuiltinAttribute, Data, Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import ParamAttrDef, irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.runtime_final import runtime_final

from ..ir.xdsl_internals import WithoutVirtualSubclasses
from . import portable

Dims = tuple[int | None, ...]
"""The sizes of a ranked tensor. None is a size that is not known."""
Shape = Dims | None
"""None is an unknown rank."""


class ElementType(ParametrizedAttribute, TypeAttribute, metaclass=WithoutVirtualSubclasses):
    """An element type that MLIR has no builtin for."""


class QuantizedType(ElementType):
    STORAGE: ClassVar[IntegerType]


class RefType(ElementType):
    """The element type of a v1 variable: a mutable reference to a tensor of `VALUE_TYPE`."""

    VALUE_TYPE: ClassVar[Attribute]


@irdl_attr_definition
class StringType(ElementType):
    name = "tf_type.string"


@dataclass(frozen=True, init=False)
class HandleType(ElementType):
    """A resource or a variant. Its subtypes, where known, are the types of the tensors inside."""

    subtypes: ArrayAttr[Attribute]

    def __init__(self, subtypes: Sequence[Attribute] = ()):
        super().__init__(ArrayAttr(subtypes))

    def verify(self) -> None:
        for subtype in self.subtypes:
            if not isinstance(subtype, TensorType | UnrankedTensorType):
                raise VerifyException(f"invalid subtype of !{self.name}: expected a tensor, got '{subtype}'")

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        subtypes = parser.parse_optional_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_type)
        return [ArrayAttr(subtypes or ())]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_paramattr_parameters(self.subtypes.data)


@irdl_attr_definition(init=False)
class ResourceType(HandleType):
    name = "tf_type.resource"


@irdl_attr_definition(init=False)
class VariantType(HandleType):
    name = "tf_type.variant"


def _define(base: type[ElementType], mnemonic: str, **class_values: Attribute) -> ElementType:
    """`irdl_attr_definition` would make a dataclass of each, which takes a tenth of the start-up."""
    definition = ParamAttrDef(f"tf_type.{mnemonic}", [])
    members = {"name": definition.name, "get_irdl_definition": staticmethod(lambda: definition)}
    return runtime_final(type(f"{mnemonic.title()}Type", (base,), members | class_values))()


def unsigned(width: int) -> IntegerType:
    return IntegerType(width, Signedness.UNSIGNED)


string = StringType()
resource = ResourceType()
variant = VariantType()
qint8, qint16, qint32 = (_define(QuantizedType, f"qint{n}", STORAGE=IntegerType(n)) for n in (8, 16, 32))
quint8, quint16 = (_define(QuantizedType, f"quint{n}", STORAGE=unsigned(n)) for n in (8, 16))

_REFERABLE: dict[str, Attribute] = {
    "bool": builtin.i1,
    "half": builtin.f16,
    "bfloat16": builtin.bf16,
    "f32": builtin.f32,
    "f64": builtin.f64,
    "complex64": ComplexType(builtin.f32),
    "complex128": ComplexType(builtin.f64),
    "float4e2m1fn": builtin.f4E2M1FN,
    "float8e5m2": builtin.f8E5M2,
    "float8e4m3fn": builtin.f8E4M3FN,
    "float8e4m3fnuz": builtin.f8E4M3FNUZ,
    "float8e4m3b11fnuz": builtin.f8E4M3B11FNUZ,
    "float8e5m2fnuz": builtin.f8E5M2FNUZ,
    **{f"int{n}": IntegerType(n) for n in (2, 4, 8, 16, 32, 64)},
    **{f"uint{n}": unsigned(n) for n in (2, 4, 8, 16, 32, 64)},
    **{
        element.name.removeprefix("tf_type."): element
        for element in (string, resource, variant, qint8, qint16, qint32, quint8, quint16)
    },
}
REF_TYPES: dict[Attribute, Attribute] = {
    element: _define(RefType, f"{mnemonic}ref", VALUE_TYPE=element)
    for mnemonic, element in _REFERABLE.items()
}
"""The ref type of each element type."""


@irdl_attr_definition
class ShapeAttr(Data[Shape]):
    """`#tf_type.shape<2x?>`, or `#tf_type.shape<*>` for an unknown rank."""

    name = "tf_type.shape"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Shape:
        with parser.in_angle_brackets():
            if parser.parse_optional_punctuation("*"):
                return None
            return tuple(None if size < 0 else size for size in parser.parse_dimension_list())

    def print_parameter(self, printer: Printer) -> None:
        sizes = "*" if self.data is None else "x".join("?" if n is None else str(n) for n in self.data)
        printer.print_string(f"<{sizes}>")


@irdl_attr_definition
class FuncAttr(ParametrizedAttribute):
    """A function with the attributes to instantiate it with: `#tf_type.func<@f, {T = f32}>`."""

    name = "tf_type.func"

    symbol: SymbolRefAttr
    attributes: DictionaryAttr

    def __init__(self, function: str, attributes: Mapping[str, Attribute] | None = None):
        super().__init__(SymbolRefAttr(function), DictionaryAttr(attributes or {}))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        def expect(punctuation: str) -> None:
            if parser.parse_optional_characters(punctuation) is None:
                parser.raise_error(f"expected '{punctuation}'")

        expect("<")
        start, symbol = parser.pos, parser.parse_optional_attribute()
        if symbol is None:
            parser.raise_error("expected attribute value\nexpected symbol while parsing tf.func attribute")
        if isinstance(symbol, StringAttr):
            if symbol.data:
                parser.raise_error("expected empty string or symbol while parsing tf.func attribute", start)
            symbol = SymbolRefAttr("")
        if not isinstance(symbol, SymbolRefAttr):
            parser.raise_error("expected symbol while parsing tf.func attribute", start)
        expect(",")
        start, attributes = parser.pos, parser.parse_attribute()
        if not isinstance(attributes, DictionaryAttr):
            parser.raise_error("expected Dictionary attribute while parsing tf.func attribute", start)
        expect(">")
        return [symbol, attributes]

    def print_parameters(self, printer: Printer) -> None:
        symbol = self.symbol if self.symbol.root_reference.data else StringAttr("")
        printer.print_paramattr_parameters([symbol, self.attributes])


@irdl_attr_definition
class PlaceholderAttr(Data[str]):
    """In a function's body, the value that an instantiation gives to the attribute of this name."""

    name = "tf_type.placeholder"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_str_literal()

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string_literal(self.data)


@dataclass(frozen=True, init=False)
class _Opaque(ParametrizedAttribute, BuiltinAttribute):
    text: StringAttr

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.wrapped)  # Our own printer writes just the text.

    @property
    def wrapped(self) -> str:
        return f"{self.text.data[0]}tf_type.exact<{self.text.data}>"


@irdl_attr_definition
class OpaqueAttr(_Opaque):
    """An attribute that there is no class for, as its whole text."""

    name = "tf_type.opaque_attr"


@irdl_attr_definition
class OpaqueType(_Opaque, TypeAttribute):
    name = "tf_type.opaque_type"


DIALECT = Dialect(
    "tf_type",
    [],
    [
        *map(type, (string, resource, variant, qint8, qint16, qint32, quint8, quint16, *REF_TYPES.values())),
        ShapeAttr,
        FuncAttr,
        PlaceholderAttr,
        *portable.ATTRIBUTES,
    ],
)
