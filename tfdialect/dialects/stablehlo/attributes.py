"""StableHLO's enumerations and dimension numbers."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.ir import Attribute, Data, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class _Choice(Data[str], SpacedOpaqueSyntaxAttribute):
    """`#stablehlo<fft_type RFFT>`."""

    CHOICES: ClassVar[tuple[str, ...]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        start = parser.pos
        if (word := parser.parse_identifier()) not in cls.CHOICES:
            parser.raise_error(f"expected one of {', '.join(cls.CHOICES)}", start)
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


@irdl_attr_definition
class ComparisonDirectionAttr(_Choice):
    name = "stablehlo.comparison_direction"
    CHOICES: ClassVar = ("EQ", "NE", "GE", "GT", "LE", "LT")


@irdl_attr_definition
class ComparisonTypeAttr(_Choice):
    name = "stablehlo.comparison_type"
    CHOICES: ClassVar = ("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")


@irdl_attr_definition
class FftTypeAttr(_Choice):
    name = "stablehlo.fft_type"
    CHOICES: ClassVar = ("FFT", "IFFT", "RFFT", "IRFFT")


@irdl_attr_definition
class TransposeAttr(_Choice):
    name = "stablehlo.transpose"
    CHOICES: ClassVar = ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")


@irdl_attr_definition
class RngDistributionAttr(_Choice):
    name = "stablehlo.rng_distribution"
    CHOICES: ClassVar = ("UNIFORM", "NORMAL")


class _DimensionNumbers(Data[tuple[tuple[int, ...], ...]]):
    """Named lists of dimensions, of which the empty ones are not written."""

    FIELDS: ClassVar[tuple[str, ...]]
    SINGLE: ClassVar[str] = "index_vector_dim"
    """The field that is one number."""

    @classmethod
    def of(cls, **fields: Sequence[int] | int) -> Self:
        if unknown := fields.keys() - set(cls.FIELDS):
            raise TypeError(f"{cls.name} has no field '{min(unknown)}'")
        return cls(cls._ordered(fields))

    @classmethod
    def _ordered(cls, fields: dict[str, Sequence[int] | int]) -> tuple[tuple[int, ...], ...]:
        found = (fields.get(name, 0 if name == cls.SINGLE else ()) for name in cls.FIELDS)
        return tuple((each,) if isinstance(each, int) else tuple(map(int, each)) for each in found)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[int, ...], ...]:
        def field() -> tuple[str, Sequence[int] | int]:
            start = parser.pos
            if (name := parser.parse_identifier()) not in cls.FIELDS:
                parser.raise_error(f"expected one of {', '.join(cls.FIELDS)}", start)
            parser.parse_punctuation("=")
            if name == cls.SINGLE:
                return name, parser.parse_integer()
            return name, parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)

        return cls._ordered(dict(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, field)))

    def print_parameter(self, printer: Printer) -> None:
        entries = [
            f"{name} = {items[0] if name == self.SINGLE else list(items)}"
            for name, items in zip(self.FIELDS, self.data, strict=True)
            if items
        ]
        printer.print_string(f"<{', '.join(entries)}>")


@irdl_attr_definition
class DotDimensionsAttr(_DimensionNumbers):
    name = "stablehlo.dot"
    FIELDS: ClassVar = (
        "lhs_batching_dimensions",
        "rhs_batching_dimensions",
        "lhs_contracting_dimensions",
        "rhs_contracting_dimensions",
    )


@irdl_attr_definition
class GatherDimensionsAttr(_DimensionNumbers):
    name = "stablehlo.gather"
    FIELDS: ClassVar = (
        "offset_dims",
        "collapsed_slice_dims",
        "operand_batching_dims",
        "start_indices_batching_dims",
        "start_index_map",
        "index_vector_dim",
    )


@irdl_attr_definition
class ScatterDimensionsAttr(_DimensionNumbers):
    name = "stablehlo.scatter"
    FIELDS: ClassVar = (
        "update_window_dims",
        "inserted_window_dims",
        "input_batching_dims",
        "scatter_indices_batching_dims",
        "scatter_dims_to_operand_dims",
        "index_vector_dim",
    )


@irdl_attr_definition
class ConvDimensionsAttr(Data[tuple[tuple[str, ...], ...]]):
    """What each dimension of the input, the kernel and the result is: `[b, 0, f]x[0, i, o]->[b, 0, f]`."""

    name = "stablehlo.conv"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[str, ...], ...]:
        def label() -> str:
            return parser.parse_optional_identifier() or str(parser.parse_integer())

        def labels() -> tuple[str, ...]:
            return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, label))

        with parser.in_angle_brackets():
            lhs = labels()
            parser.parse_keyword("x")
            rhs = labels()
            parser.parse_punctuation("->")
            return lhs, rhs, labels()

    def print_parameter(self, printer: Printer) -> None:
        lhs, rhs, result = (", ".join(labels) for labels in self.data)
        printer.print_string(f"<[{lhs}]x[{rhs}]->[{result}]>")


ATTRIBUTES: list[type[Attribute]] = [
    ComparisonDirectionAttr,
    ComparisonTypeAttr,
    FftTypeAttr,
    TransposeAttr,
    RngDistributionAttr,
    DotDimensionsAttr,
    GatherDimensionsAttr,
    ScatterDimensionsAttr,
    ConvDimensionsAttr,
]
