"""What the ops of our dialects share: properties, result names, checks and pieces of syntax.

They are IRDL operations with a verifier of our own, which is faster and words its errors as upstream does.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NoReturn, TypeVar

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Block, Operation, OpTraits, Region, SSAValue
from xdsl.irdl import irdl_op_definition, region_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, OpTrait

from ..ir.diagnostics import OpError
from ..ir.xdsl_internals import QuickOperation, only_two_ops, operands_of

if TYPE_CHECKING:
    from ..ir.symbols import SymbolTable

_RENAMED = {"operand_segment_sizes": "operandSegmentSizes", "result_segment_sizes": "resultSegmentSizes"}


def traits_of(*traits: OpTrait) -> OpTraits:
    return OpTraits(lambda: traits)


class Op(QuickOperation):
    traits = traits_of()
    PROPERTY_NAMES: ClassVar[Collection[str]] = ()
    TERMINATOR: ClassVar[type[Operation] | None] = None
    """What every block of this op's regions ends with."""

    def __post_init__(self) -> None:
        Operation.__post_init__(self)  # xDSL's ImplicitBuilder hooks in here.
        # Text may give a property in the attribute dictionary.
        if self.attributes:
            for old, name in _RENAMED.items():
                if old in self.attributes:
                    self.attributes[name] = self.attributes.pop(old)
            for name in self.PROPERTY_NAMES:
                if name in self.attributes:
                    self.properties[name] = self.attributes.pop(name)

    def result_names(self) -> Sequence[tuple[int, str]]:
        """Where each named run of results starts, and its name in printed text."""
        return ()

    def verify_references(self, symbols: "SymbolTable") -> None:
        """Check the op against the functions that it names."""

    def fail(self, message: str) -> NoReturn:
        raise OpError(self, message)

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.properties:
                self.fail(f"requires attribute '{name}'")

    def require_kind(self, name: str, holds: bool, description: str) -> None:
        """Fail if the property `name` is there and `holds` is false."""
        if name in self.properties and not holds:
            self.fail(f"attribute '{name}' failed to satisfy constraint: {description}")

    def require_parent(self, kind: type[Operation]) -> None:
        if not isinstance(self.parent_op(), kind):
            self.fail(f"expects parent op '{kind.name}'")

    def require_count(self, noun: str, found: int, count: int, *, or_more: bool = False) -> None:
        if found == count or (or_more and found > count):
            return
        if or_more:
            self.fail(f"expected {count} or more {noun}s, but found {found}")
        if count < 2:
            single = "a single operand" if noun == "operand" else f"one {noun}"
            self.fail(f"requires {single}" if count else f"requires zero {noun}s")
        self.fail(f"expected {count} {noun}s, but found {found}")

    def require_single_blocks(self, *names: str) -> None:
        """Each region, called by the name at its place or else the last one, is one block with ops."""
        for index, region in enumerate(self.regions):
            block = region.first_block
            if block is not None and block is not region.last_block:
                self.fail(f"expects region #{index} to have 0 or 1 blocks")
            if block is not None and block.first_op is None:
                self.fail("expects a non-empty block")
            if block is None:
                name = names[min(index, len(names) - 1)]
                self.fail(f"region #{index} ('{name}') failed to verify constraint: region with 1 blocks")


_OpT = TypeVar("_OpT", bound=Op)
_defined: list[type[Operation]] = []


def ops_named(prefix: str) -> list[type[Operation]]:
    """The classes that `op_definition` has been given for one dialect."""
    return [cls for cls in _defined if cls.name.startswith(f"{prefix}.")]


def op_definition(cls: type[_OpT]) -> type[_OpT]:
    """As `irdl_op_definition`, but the class keeps its own verifier."""
    verify = cls.verify_
    irdl_op_definition(cls).verify_ = verify
    cls.PROPERTY_NAMES = tuple(cls.get_irdl_definition().properties)
    _defined.append(cls)
    return cls


class SingleBlockOp(Op):
    """An op whose one region is one block."""

    body = region_def("single_block")

    @property
    def block(self) -> Block:
        block = self.regions[0].first_block
        assert block is not None
        return block

    @property
    def last_op(self) -> Operation:
        """The terminator."""
        return terminator_of(self.block)

    def body_ops(self) -> list[Operation]:
        """The ops before the terminator."""
        return list(self.block.ops)[:-1]

    def wrapped_op(self) -> Operation | None:
        """The only op in the body, if the terminator passes on exactly its results."""
        ops = only_two_ops(self)
        return ops[0] if ops is not None and operands_of(ops[1]) == ops[0].results else None

    def verify_body(self) -> None:
        self.require_count("region", len(self.regions), 1)
        self.require_single_blocks("body")


def terminator_of(body: Block | Region) -> Operation:
    last = (body.block if isinstance(body, Region) else body).last_op
    assert last is not None
    return last


def syntax_error(parser: Parser, cls: type[Operation], message: str, position: int) -> NoReturn:
    parser.raise_error(f"custom op '{cls.name}' {message}", position)


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    """`%a, %b`, or nothing."""
    operands = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return operands or []


def parse_types(parser: Parser) -> list[Attribute]:
    """`: a, b`."""
    parser.parse_punctuation(":")
    return list(parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type))


def parse_typed_operands(parser: Parser) -> Sequence[SSAValue]:
    """`%a, %b : a, b`, or nothing."""
    start, operands = parser.pos, parse_operands(parser)
    return parser.resolve_operands(operands, parse_types(parser), start) if operands else ()


def print_operands(printer: Printer, operands: Sequence[SSAValue]) -> None:
    printer.print_string(" ")
    printer.print_list(operands, printer.print_ssa_value)


def print_typed_operands(printer: Printer, op: Operation) -> None:
    if op.operands:
        print_operands(printer, op.operands)
        printer.print_string(" : ")
        printer.print_list(op.operand_types, printer.print_attribute)


def print_type(printer: Printer, type_: Attribute) -> None:
    printer.print_string(" : ")
    printer.print_attribute(type_)


def print_signature(printer: Printer, op: Operation) -> None:
    printer.print_string(" : ")
    printer.print_function_type([value.type for value in op.operands], [value.type for value in op.results])


def spelling_of(op: Operation) -> tuple[str, Mapping[str, Attribute]]:
    """The name and the attributes to print. Our printer has a method that may give others."""
    return op.name, op.attributes


def print_generic_body(printer: Printer, op: Operation, attributes: Mapping[str, Attribute]) -> None:
    """What follows the quoted name in the generic form, up to the location."""
    printer.print_operands(op.operands)
    printer.print_successors(op.successors)
    if op.properties:
        printer.print_string(" <")
        printer.print_attr_dict(op.properties)
        printer.print_string(">")
    printer.print_regions(op.regions)
    printer.print_op_attributes(attributes)
    print_signature(printer, op)


def end_region(region: Region, terminator: type[Operation], location: LocationAttr | None) -> Operation:
    """Add the terminator that text may leave out, and return the region's last op."""
    if region.first_block is None:
        region.add_block(Block())
    block = region.blocks[-1]
    if block.last_op is None or not block.last_op.has_trait(IsTerminator, value_if_unregistered=False):
        block.add_op(terminator.create(location=location))
    return terminator_of(block)


def location_at(parser: Parser, position: int) -> LocationAttr | None:
    """Where an op that the text implies is. xDSL's stock parser keeps no positions."""
    locate = getattr(parser, "location_at", None)
    return None if locate is None else locate(position)


def op_start(parser: Parser) -> int:
    """The position of the name of the op whose `parse` has just been entered."""
    return getattr(parser, "op_start", parser.pos)
