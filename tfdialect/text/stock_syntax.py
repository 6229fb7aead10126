"""The syntax of xDSL's stock ops, where xDSL's differs from MLIR's or is slow."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

from xdsl.dialects.builtin import (
    FunctionType,
    IntegerAttr,
    IntegerType,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    UnrankedTensorType,
    i1,
)
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..dialects import base
from ..ir import attrs, functions


def _parse_function(parser: Parser) -> Operation:
    visibility, name = parser.parse_optional_visibility_keyword(), parser.parse_symbol_name()
    start = parser.pos
    arguments: list[Parser.Argument] = []

    def parse_input() -> tuple[Attribute, dict[str, Attribute]]:
        argument = parser.parse_optional_argument()
        type_ = parser.parse_type() if argument is None else argument.type
        attributes, location = parser.parse_optional_attr_dict(), parser.parse_optional_location()
        if argument is not None:
            argument.location = location
            arguments.append(argument)
        return type_, attributes

    inputs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_input)
    outputs: list[tuple[Attribute, dict[str, Attribute]]] | None = []
    if parser.parse_optional_punctuation("->"):
        outputs = parser.parse_optional_comma_separated_list(
            parser.Delimiter.PAREN, lambda: (parser.parse_type(), parser.parse_optional_attr_dict())
        )
    if outputs is None:
        outputs = [(parser.parse_type(), {})]
    if arguments and len(arguments) != len(inputs):
        parser.raise_error("expected a name for every argument or for none", start)
    attributes = parser.parse_optional_attr_dict() if parser.parse_optional_keyword("attributes") else {}
    start, body = parser.pos, parser.parse_optional_region(arguments)
    if body is not None and body.first_block is None:
        parser.raise_error("expected non-empty function body", start)
    type_ = functions.function_type([type_ for type_, _ in inputs], [type_ for type_, _ in outputs])
    visibility = attributes.pop("sym_visibility", visibility)
    function = functions.make_function(
        name.data, type_, body or Region(), private=False, attributes=attributes
    )
    if visibility is not None:
        function.properties["sym_visibility"] = visibility
    functions.set_argument_attributes(function, [entries for _, entries in inputs])
    functions.set_result_attributes(function, [entries for _, entries in outputs])
    return function


def _print_function(printer: Printer, op: Operation) -> None:
    function = cast(FuncOp, op)

    def print_entry(entry: tuple[Attribute, Mapping[str, Attribute]]) -> None:
        printer.print_attribute(entry[0])
        printer.print_op_attributes(entry[1])

    def print_input(index: int) -> None:
        if block is not None:
            printer.print_ssa_value(block.args[index])
            printer.print_string(": ")
        print_entry(inputs[index])
        if block is not None and printer.print_debuginfo:
            printer.print_string(" ")
            printer.print_attribute(block.args[index].location)

    block, visibility = function.body.first_block, function.sym_visibility
    inputs = list(zip(functions.input_types(function), functions.argument_attributes(function), strict=True))
    outputs = list(zip(functions.output_types(function), functions.result_attributes(function), strict=True))
    printer.print_string(" " if visibility is None else f" {visibility.data} ")
    printer.print_symbol_name(function.sym_name)
    with printer.in_parens():
        printer.print_list(range(len(inputs)), print_input)
    if outputs:
        bare = len(outputs) == 1 and not outputs[0][1] and not isinstance(outputs[0][0], FunctionType)
        with printer.delimited(*((" -> ", "") if bare else (" -> (", ")"))):
            printer.print_list(outputs, print_entry)
    printer.print_op_attributes(function.attributes, print_keyword=True)
    if block is not None:
        printer.print_string(" ")
        printer.print_region(function.body, print_entry_block_args=False)


def _print_module(printer: Printer, op: Operation) -> None:
    name = cast(ModuleOp, op).sym_name
    if isinstance(name, StringAttr):
        printer.print_string(" ")
        printer.print_symbol_name(name)
    printer.print_op_attributes(op.attributes, print_keyword=True)
    printer.print_string(" ")
    printer.print_region(op.regions[0], print_empty_block=False)


def _parse_constant(parser: Parser) -> Operation:
    attributes, start = parser.parse_optional_attr_dict(), parser.pos
    value = parser.parse_attribute()
    type_ = getattr(value, "type", None)
    if not isinstance(type_, Attribute):
        parser.raise_error("expected a constant with a type", start)
    cls = parser.ctx.get_op("arith.constant")
    return cls.create(result_types=[type_], properties={"value": value}, attributes=attributes)


def _print_constant(printer: Printer, op: Operation) -> None:
    printer.print_op_attributes(op.attributes)
    printer.print_string(" ")
    printer.print_attribute(op.properties["value"])


def _parse_call(parser: Parser) -> Operation:
    callee, operands = parser.parse_symbol_name(), parser.parse_op_args_list()
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    start, signature = parser.pos, parser.parse_function_type()
    return CallOp.create(
        operands=parser.resolve_operands(operands, signature.inputs.data, start),
        result_types=signature.outputs.data,
        properties={"callee": SymbolRefAttr(callee)},
        attributes=attributes,
    )


def _print_call(printer: Printer, op: Operation) -> None:
    printer.print_string(" ")
    printer.print_attribute(op.properties["callee"])
    printer.print_operands(op.operands)
    printer.print_op_attributes(op.attributes)
    base.print_signature(printer, op)


def _parse_return(parser: Parser) -> Operation:
    attributes = parser.parse_optional_attr_dict()
    return ReturnOp.create(operands=base.parse_typed_operands(parser), attributes=attributes)


def _print_return(printer: Printer, op: Operation) -> None:
    printer.print_op_attributes(op.attributes)
    base.print_typed_operands(printer, op)


def is_unranked_arithmetic(op: Operation) -> bool:
    """MLIR's arith ops take unranked tensors. xDSL's refuse them."""
    return op.name.startswith("arith.") and any(
        isinstance(value.type, UnrankedTensorType) for value in op.results
    )


def _parse_binary(name: str, parser: Parser) -> Operation:
    cls, start = parser.ctx.get_op(name), parser.pos
    if not _UNRANKED_BINARY.match(parser.lexer.input.content, start):
        return cls.parse(parser)
    operands, written = base.parse_operands(parser), base.parse_types(parser)
    return cls.create(operands=parser.resolve_operands(operands, written * 2, start), result_types=written)


def _print_binary(printer: Printer, op: Operation) -> None:
    if not is_unranked_arithmetic(op):
        return op.print(printer)
    base.print_operands(printer, op.operands)
    base.print_type(printer, op.results[0].type)


def result_name(op: Operation) -> str | None:
    """What MLIR calls the one result of a stock op."""
    if op.name != "arith.constant":
        return _RESULT_NAMES.get(op.name)
    value = op.properties.get("value")
    if not isinstance(value, IntegerAttr):
        return "cst"
    type_, number = cast(IntegerAttr[Any], value).type, attrs.as_int(cast(Attribute, value))
    if type_ == i1:
        return "true" if number else "false"
    return f"c{number}_{type_}" if isinstance(type_, IntegerType) else f"c{number}"


_BINARY = [f"arith.{name}" for name in ("addf", "subf", "mulf", "divf", "addi", "subi", "muli")]
_UNRANKED_BINARY = re.compile(r"%[^\s,]+,\s*%[^\s:]+\s*:\s*tensor<\*")
_RESULT_NAMES = {
    "tensor.cast": "cast",
    "tensor.extract": "extracted",
    "tensor.from_elements": "from_elements",
}
PARSERS: dict[str, Callable[[Parser], Operation]] = {
    "func.func": _parse_function,
    "func.call": _parse_call,
    "func.return": _parse_return,
    "arith.constant": _parse_constant,
    **{name: partial(_parse_binary, name) for name in _BINARY},
}
PRINTERS: dict[str, Callable[[Printer, Operation], None]] = {
    "builtin.module": _print_module,
    "func.func": _print_function,
    "func.call": _print_call,
    "func.return": _print_return,
    "arith.constant": _print_constant,
    **dict.fromkeys(_BINARY, _print_binary),
}
