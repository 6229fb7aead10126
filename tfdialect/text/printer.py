"""Prints IR byte for byte as upstream's MLIR does."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    FloatAttr,
    FunctionType,
    IntegerAttr,
    LocationAttr,
    StringAttr,
    UnitAttr,
    UnregisteredOp,
    f64,
    i64,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from ..dialects.base import print_generic_body, spelling_of
from ..dialects.portable import CUSTOM_KIND, CUSTOM_OP
from ..dialects.tf import TFOp
from ..dialects.tf_type import OpaqueAttr, OpaqueType
from ..ir import elements, locations
from ..ir.limits import room_for_nesting
from . import stock_syntax
from .elements_printer import ELIDED, elements_text, portable_text
from .literals import float_text, float_to_bytes, keyword_or_quoted, quote
from .location_printer import Alias, LocationAliases, location_text
from .naming import ValueNames

_DEFAULT_DIALECTS = {"builtin.module": "builtin.", "func.func": "func."}


@dataclass(frozen=True)
class PrintOptions:
    debug_info: bool = False
    """Print locations, which hold the names of nodes."""
    local_scope: bool = False
    """Print each location in place, with no aliases."""
    generic: bool = False
    elide_above: int | None = None
    """Leave out the values of constants with more elements than this."""
    for_xdsl: bool = False
    """Depart from upstream's text where xDSL's own parser would refuse or misread it."""


def print_op(op: Operation, options: PrintOptions = PrintOptions()) -> str:
    """The text of `op`, usually a module, with a last newline."""
    with room_for_nesting():
        return _Printer(options, ValueNames(op, options.generic)).print_root(op)


def attribute_text(attribute: Attribute) -> str:
    with room_for_nesting():
        return _Printer(PrintOptions(), None).text_of(attribute)


class _Printer(Printer):
    def __init__(self, options: PrintOptions, names: ValueNames | None):
        super().__init__(print_generic_format=options.generic, print_debuginfo=options.debug_info)
        self._options = options
        self._uses, self._definitions = ({}, {}) if names is None else (names.uses, names.definitions)
        self._pieces: list[str] = []
        self._texts: dict[int, tuple[Attribute, str]] = {}  # The attribute keeps its id from being reused.
        self._aliases = (
            None
            if options.local_scope or options.for_xdsl or names is None
            else LocationAliases(self.text_of)
        )
        self._alias_places: list[tuple[int, Alias, bool]] = []
        self._default_dialect = "builtin."

    def print_root(self, op: Operation) -> str:
        self.print_op(op)
        before, after = ("", "") if self._aliases is None else self._aliases.assign_names()
        for index, alias, expanded in self._alias_places:
            assert self._aliases is not None
            self._pieces[index] = f"loc({self._aliases.expansion(alias) if expanded else alias.name})"
        return "".join([before, *self._pieces, "\n", after])

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        self._pieces.append(text)

    def _print_new_line(self, indent: int | None = None, print_message: bool = True) -> None:
        self._pieces.append("\n" + "  " * (self._indent if indent is None else indent))

    def print_string_literal(self, string: str) -> None:
        self._pieces.append(quote(string))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self._pieces.append(quote(bytestring))

    def print_float(self, value: float, type: AnyFloat) -> None:
        self._pieces.append(float_text(float_to_bytes(value, type), type))

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._uses.get(value, "<<UNKNOWN SSA VALUE>>")
        self._pieces.append(name)
        return name[1:]

    def print_operands(self, operands: Sequence[SSAValue]) -> None:
        self._pieces.append(
            f"({', '.join([self._uses.get(value, '<<UNKNOWN SSA VALUE>>') for value in operands])})"
        )

    def print_attribute(self, attribute: Attribute) -> None:
        if self._aliases is not None and self.print_debuginfo and isinstance(attribute, LocationAttr):
            self._print_alias(self._aliases.add(attribute, of_argument=True), expanded=True)
        else:
            self._pieces.append(self.text_of(attribute))

    def _print_alias(self, alias: Alias, *, expanded: bool) -> None:
        self._alias_places.append((len(self._pieces), alias, expanded))
        self._pieces.append("")

    def text_of(self, attribute: Attribute) -> str:
        if (found := self._texts.get(id(attribute))) is None:
            found = self._texts[id(attribute)] = attribute, self._spell(attribute)
        return found[1]

    def _spell(self, attribute: Attribute) -> str:
        if isinstance(attribute, StringAttr):
            return quote(attribute.data)
        if isinstance(attribute, ArrayAttr):
            return f"[{', '.join(map(self._item_text, cast(ArrayAttr[Attribute], attribute).data))}]"
        if isinstance(attribute, LocationAttr):
            return f"loc({self._location_in_place(attribute)})"
        if elements.is_elements(attribute):
            return self._constant_text(attribute)
        if isinstance(attribute, OpaqueAttr | OpaqueType) and not self._options.for_xdsl:
            return attribute.text.data
        outer, self._pieces = self._pieces, []
        super().print_attribute(attribute)
        text, self._pieces = "".join(self._pieces), outer
        return text

    def _constant_text(self, constant: elements.Elements) -> str:
        text, type_ = elements_text(constant, self._options.elide_above), self.text_of(constant.type)
        if not self._options.for_xdsl:
            return f"{text} : {type_}"
        portable = text != ELIDED and portable_text(constant)
        return f"{portable} : {type_}" if portable else f"#tf_type.exact<{text} : {type_}>"

    def _item_text(self, item: Attribute) -> str:
        """In an array, the default type of a number is left out."""
        text = self.text_of(item)
        is_default = isinstance(item, IntegerAttr | FloatAttr) and cast(Any, item).type in (i64, f64)
        return text.partition(" ")[0] if is_default and not text.startswith("0x") else text

    def _location_in_place(self, location: LocationAttr) -> str:
        parts = [self._location_in_place(child) for child in locations.children(location)]
        return location_text(location, parts, self.text_of)

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        entries = [
            keyword_or_quoted(key) + ("" if type(value) is UnitAttr else f" = {self.text_of(value)}")
            for key, value in sorted(attr_dict.items())
        ]
        self._pieces.append(f"{{{', '.join(entries)}}}")

    def print_function_type(
        self, input_types: Iterable[Attribute], output_types: Iterable[Attribute]
    ) -> None:
        outputs = list(output_types)
        results = ", ".join(map(self.text_of, outputs))
        if len(outputs) != 1 or isinstance(outputs[0], FunctionType):
            results = f"({results})"
        self._pieces.append(f"({', '.join(map(self.text_of, input_types))}) -> {results}")

    def spelling_of(self, op: Operation) -> tuple[str, Mapping[str, Attribute]]:
        if self._options.for_xdsl and isinstance(op, TFOp) and op.is_unknown and op.name != CUSTOM_OP:
            return CUSTOM_OP, op.attributes | {CUSTOM_KIND: StringAttr(op.kind)}
        return spelling_of(op)

    def _is_generic(self, op: Operation) -> bool:
        if self._options.for_xdsl and isinstance(op, FuncOp) and op.is_declaration:
            return True  # xDSL would drop the attributes of its arguments.
        has_no_syntax = type(op).print is Operation.print and op.name not in stock_syntax.PRINTERS
        return has_no_syntax or self.print_generic_format

    def print_op(self, op: Operation) -> None:
        # An op's location is met before those in its regions, though it is printed after them.
        alias = self._aliases.add(op.location) if self._aliases and self.print_debuginfo else None
        if op.results:
            self._pieces.append(f"{self._definitions[op]} = ")
        custom = stock_syntax.PRINTERS.get(op.name)
        if isinstance(op, UnregisteredOp):
            self.print_string_literal(op.op_name.data)
            print_generic_body(self, op, {k: v for k, v in op.attributes.items() if k != "op_name__"})
        elif self._is_generic(op):
            name, attributes = self.spelling_of(op)
            self.print_string_literal(name)
            print_generic_body(self, op, attributes)
        else:
            self._pieces.append(op.name.removeprefix(self._default_dialect))
            op.print(self) if custom is None else custom(self, op)
        if self.print_debuginfo:
            self._pieces.append(" ")
            self.print_attribute(op.location) if alias is None else self._print_alias(alias, expanded=False)

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        outer = self._default_dialect
        self._default_dialect = _DEFAULT_DIALECTS.get(region.parent.name if region.parent else "", "")
        self._pieces.append("{")
        blocks = list(region.blocks)
        self._blocks.update((block, f"bb{index}") for index, block in enumerate(blocks))
        for block in blocks:
            has_header = (
                print_entry_block_args if block.args else print_empty_block and block.first_op is None
            )
            if has_header or block is not blocks[0]:
                self._print_block_header(block, block is blocks[0])
            self._indent += 1
            for op in block.ops:
                if print_block_terminators or not op.has_trait(IsTerminator, value_if_unregistered=False):
                    self._print_new_line()
                    self.print_op(op)
            self._indent -= 1
        self._print_new_line()
        self._pieces.append("}")
        self._default_dialect = outer

    def _print_block_header(self, block: Block, is_entry: bool) -> None:
        self._print_new_line()
        self.print_block_name(block)
        if block.args:
            with self.in_parens():
                self.print_list(block.args, self.print_block_argument)
        self._pieces.append(":")
        if not is_entry:
            numbers = sorted(int(self._blocks[source][2:]) for source in block.predecessors())
            names = ", ".join(f"^bb{number}" for number in numbers)
            count = (
                "no predecessors"
                if not numbers
                else "pred: "
                if len(numbers) == 1
                else f"{len(numbers)} preds: "
            )
            self._pieces.append(f"  // {count}{names}")
