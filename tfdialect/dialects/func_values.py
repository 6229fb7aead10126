"""The two ops of MLIR's `func` dialect that xDSL lacks: a function as a value, and a call of one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.irdl import (
    operand_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..ir import functions
from . import base

if TYPE_CHECKING:
    from ..ir.symbols import SymbolTable


@base.op_definition
class ConstantOp(base.Op):
    name = "func.constant"
    result = result_def()
    value = prop_def(SymbolRefAttr)
    traits = base.traits_of(Pure())

    def result_names(self) -> Sequence[tuple[int, str]]:
        return ((0, "f"),)

    def verify_(self) -> None:
        self.require("value")
        self.require_count("result", len(self.results), 1)

    def verify_references(self, symbols: "SymbolTable") -> None:
        if symbols.callee(self, "value").function_type != self.results[0].type:
            self.fail("reference to function with mismatched type")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict() | {"value": SymbolRefAttr(parser.parse_symbol_name())}
        return cls.create(result_types=base.parse_types(parser), attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        printer.print_attribute(self.properties["value"])
        base.print_type(printer, self.results[0].type)


@base.op_definition
class CallIndirectOp(base.Op):
    name = "func.call_indirect"
    callee = operand_def()
    arguments = var_operand_def()
    outputs = var_result_def()

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), 1, or_more=True)
        if self.operands[0].type != functions.function_type(self.operand_types[1:], self.result_types):
            self.fail("failed to verify that the callee's type matches the arguments and results")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, operands = parser.pos, [parser.parse_unresolved_operand(), *parser.parse_op_args_list()]
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        signature = parser.parse_function_type()
        values = parser.resolve_operands(operands, [signature, *signature.inputs], start)
        return cls.create(operands=values, result_types=signature.outputs.data, attributes=attributes)

    def print(self, printer: Printer) -> None:
        base.print_operands(printer, self.operands[:1])
        printer.print_operands(self.operands[1:])
        printer.print_op_attributes(self.attributes)
        base.print_type(printer, self.operands[0].type)
