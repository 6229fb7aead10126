"""The `tf_device` dialect: regions of ops that are placed, replicated or run side by side."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, ClassVar, Self

from xdsl.dialects.builtin import DictionaryAttr, LocationAttr, StringAttr, SymbolRefAttr, i32
from xdsl.ir import Attribute, Block, BlockArgument, Dialect, Operation, OpResult, Region, SSAValue, Use
from xdsl.irdl import (
    AttrSizedOperandSegments,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect

from ..ir import attrs, types
from . import base
from .base import Op, SingleBlockOp, op_definition, syntax_error, traits_of

if TYPE_CHECKING:
    from ..ir.symbols import SymbolTable

_SEGMENTS = "operandSegmentSizes"


@op_definition
class ReturnOp(Op):
    name = "tf_device.return"
    values = var_operand_def()
    traits = traits_of(IsTerminator(), NoMemoryEffect())

    def __init__(self, values: Sequence[SSAValue] = (), location: LocationAttr | None = None):
        Operation.__init__(self, operands=values, location=location)

    def verify_(self) -> None:
        self.require_count("result", len(self.results), 0)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        return cls.create(operands=base.parse_typed_operands(parser), attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        base.print_typed_operands(printer, self)


def returning(op: Operation, location: LocationAttr | None = None) -> Block:
    """A body that runs `op`, which is in no block, and returns its results."""
    return Block([op, ReturnOp(op.results, location or op.location)])


class _DeviceOp(Op):
    STRINGS: ClassVar[tuple[str, ...]] = ()

    def require_strings(self) -> None:
        self.require(*self.STRINGS)
        for name in self.STRINGS:
            self.require_kind(name, attrs.get_str(self, name) is not None, "string attribute")

    @classmethod
    def parse_strings(cls, parser: Parser) -> dict[str, Attribute]:
        return {name: parser.parse_attribute() for name in cls.STRINGS}

    def print_strings(self, printer: Printer) -> None:
        for name in self.STRINGS:
            printer.print_string(" ")
            printer.print_attribute(self.properties[name])


class _BodyOp(SingleBlockOp, _DeviceOp):
    traits = traits_of(RecursiveMemoryEffect())
    TERMINATOR: ClassVar = ReturnOp
    outputs = var_result_def()

    def __init__(
        self, block: Block, attributes: Mapping[str, attrs.Value] = {}, location: LocationAttr | None = None
    ):
        """The op around `block`, which ends with a return."""
        Operation.__init__(
            self,
            result_types=base.terminator_of(block).operand_types,
            attributes={name: attrs.to_attribute(value) for name, value in attributes.items()},
            regions=[Region(block)],
            location=location,
        )

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), 0)
        self.require_strings()
        self.verify_body()


@op_definition
class LaunchOp(_BodyOp):
    """Runs its body on one device."""

    name = "tf_device.launch"
    device_attr = prop_def(StringAttr, prop_name="device")
    STRINGS: ClassVar = ("device",)

    @property
    def device(self) -> str:
        return attrs.get_str(self, "device") or ""


@op_definition
class ClusterOp(_BodyOp):
    """Ops that are compiled together."""

    name = "tf_device.cluster"
    policy = opt_prop_def(StringAttr)


class _FunctionOp(_DeviceOp):
    CALLEE: ClassVar[str] = "func"
    arguments = var_operand_def()
    outputs = var_result_def()

    def verify_(self) -> None:
        self.require_count("region", len(self.regions), 0)
        self.require_strings()
        self.require(self.CALLEE)
        is_symbol = isinstance(self.properties[self.CALLEE], SymbolRefAttr)
        self.require_kind(self.CALLEE, is_symbol, "flat symbol reference attribute")


@op_definition
class LaunchFuncOp(_FunctionOp):
    """Calls a function on one device."""

    name = "tf_device.launch_func"
    device = prop_def(StringAttr)
    func = prop_def(SymbolRefAttr)
    STRINGS: ClassVar = ("device",)


@op_definition
class ClusterFuncOp(_FunctionOp):
    """Calls a function that is compiled as a whole."""

    name = "tf_device.cluster_func"
    func = prop_def(SymbolRefAttr)

    def verify_references(self, symbols: "SymbolTable") -> None:
        name = attrs.get_symbol(self, "func")
        if symbols.get(name) is None:
            self.fail(f"'func' attribute refers to an undefined function: {name}")


@op_definition
class RemoteRunOp(_FunctionOp):
    """Calls a function on another host."""

    name = "tf_device.remote_run"
    host = prop_def(StringAttr)
    callee = prop_def(SymbolRefAttr)
    STRINGS: ClassVar = ("host",)
    CALLEE: ClassVar = "callee"

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        properties = cls.parse_strings(parser) | {"callee": SymbolRefAttr(parser.parse_symbol_name())}
        operands, attributes = parser.parse_op_args_list(), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        signature = parser.parse_function_type()
        return cls.create(
            operands=parser.resolve_operands(operands, signature.inputs.data, start),
            result_types=signature.outputs.data,
            properties=properties,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        self.print_strings(printer)
        printer.print_string(" ")
        printer.print_attribute(self.properties["callee"])
        printer.print_operands(self.operands)
        printer.print_op_attributes(self.attributes)
        base.print_signature(printer, self)


class _TransferOp(_DeviceOp):
    """Written `%value "key" "host" {attributes} : type`, where only a send has the value."""

    SENDS: ClassVar[bool]
    key = prop_def(StringAttr)

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), int(self.SENDS))
        self.require_count("result", len(self.results), int(not self.SENDS))
        self.require_strings()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        sent = [parser.parse_unresolved_operand()] if cls.SENDS else []
        properties, attributes = cls.parse_strings(parser), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type_ = parser.parse_type()
        operands, results = [parser.resolve_operand(each, type_) for each in sent], [] if sent else [type_]
        return cls.create(operands=operands, result_types=results, attributes=attributes | properties)

    def print(self, printer: Printer) -> None:
        if self.SENDS:
            base.print_operands(printer, self.operands)
        self.print_strings(printer)
        printer.print_op_attributes(self.attributes)
        base.print_type(printer, (self.operands or self.results)[0].type)


@op_definition
class SendOp(_TransferOp):
    name = "tf_device.send"
    value = operand_def()
    dst_host = prop_def(StringAttr)
    STRINGS: ClassVar = ("key", "dst_host")
    SENDS: ClassVar = True


@op_definition
class ReceiveOp(_TransferOp):
    name = "tf_device.receive"
    value = result_def()
    src_host = prop_def(StringAttr)
    STRINGS: ClassVar = ("key", "src_host")
    SENDS: ClassVar = False


@op_definition
class ParallelExecuteOp(Op):
    """Runs its regions at the same time. Its results are theirs, one region after the other."""

    name = "tf_device.parallel_execute"
    outputs = var_result_def()
    bodies = var_region_def("single_block")
    traits = traits_of(RecursiveMemoryEffect())
    TERMINATOR: ClassVar = ReturnOp

    def __init__(self, blocks: Sequence[Block], location: LocationAttr | None = None):
        """Each block ends with a return."""
        returned = [type_ for block in blocks for type_ in base.terminator_of(block).operand_types]
        Operation.__init__(
            self, result_types=returned, regions=[Region(block) for block in blocks], location=location
        )

    def returned(self) -> list[SSAValue]:
        """The value inside that each result is."""
        return [value for region in self.regions for value in base.terminator_of(region).operands]

    def result_for(self, use: Use) -> OpResult:
        """The result that an operand of one of its terminators becomes."""
        earlier = takewhile(lambda last: last is not use.operation, map(base.terminator_of, self.regions))
        return self.results[sum(len(last.operands) for last in earlier) + use.index]

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), 0)
        self.require_single_blocks("regions")
        if not self.regions:
            self.fail("must have at least one region.")
        returned = [value.type for value in self.returned()]
        if any(a != b for a, b in zip(returned, self.result_types, strict=False)):
            self.fail("output types must be a concatenated list of output types for each regions.")
        if len(returned) != len(self.results):
            self.fail(
                f"number of output types ({len(self.results)}) must match the total number of outputs "
                f"from all regions ({len(returned)})."
            )


@op_definition
class ReplicateOp(SingleBlockOp):
    """Runs its body `n` times at once.

    The first block arguments take one operand for each replica; the rest, the packed ones, take one for
    all. Each returned value gives `n` results in a row. `devices` maps an alias to each replica's device.
    """

    name = "tf_device.replicate"
    replicated_inputs = var_operand_def()
    packed_inputs = var_operand_def()
    outputs = var_result_def()
    n_attr = prop_def(prop_name="n")
    devices_attr = opt_prop_def(DictionaryAttr, prop_name="devices")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_of(RecursiveMemoryEffect())
    TERMINATOR: ClassVar = ReturnOp

    def __init__(
        self,
        n: int,
        replicated: Sequence[Sequence[SSAValue]],
        packed: Sequence[SSAValue],
        block: Block,
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
    ):
        """`block` has an argument for each of `replicated` and `packed`, and ends with a return."""
        sizes = attrs.segment_sizes([n * len(replicated), len(packed)])
        Operation.__init__(
            self,
            operands=[*(value for values in replicated for value in values), *packed],
            result_types=[type_ for type_ in base.terminator_of(block).operand_types for _ in range(n)],
            attributes={**attributes, "n": attrs.integer(n, i32), _SEGMENTS: sizes},
            regions=[Region(block)],
            location=location,
        )

    @property
    def n(self) -> int:
        return attrs.get_int(self, "n") or 0

    @property
    def devices(self) -> dict[str, list[str]]:
        table = attrs.get_typed(self, "devices", DictionaryAttr)
        return {} if table is None else {key: attrs.as_strs(names) or [] for key, names in table.data.items()}

    @property
    def replicated_count(self) -> int:
        """How many of the block arguments are not packed."""
        return (attrs.get_ints(self, _SEGMENTS) or [0])[0] // self.n

    def is_packed(self, argument: BlockArgument) -> bool:
        return argument.index >= self.replicated_count

    def operands_of(self, argument: BlockArgument) -> Sequence[SSAValue]:
        """One value for each replica, or the only one of a packed argument."""
        n, replicated = self.n, self.replicated_count
        if argument.index < replicated:
            return self.operands[argument.index * n : (argument.index + 1) * n]
        return [self.operands[replicated * (n - 1) + argument.index]]

    def operand_of(self, argument: BlockArgument, replica: int) -> SSAValue:
        return self.operands_of(argument)[0 if self.is_packed(argument) else replica]

    def verify_(self) -> None:
        self.require_count("region", len(self.regions), 1)
        self.require("n")
        n, sizes = self.n, attrs.get_ints(self, _SEGMENTS) or [0, 0]
        if len(sizes) != 2 or min(sizes) < 0 or sum(sizes) != len(self.operands):
            self.fail(f"operand count ({len(self.operands)}) does not match with '{_SEGMENTS}'")
        self.require_kind("n", n >= 2, "32-bit signless integer attribute whose minimum value is 2")
        self.require_single_blocks("body")
        self._verify_devices()
        if sizes[0] % n:
            self.fail(f"expects number of replicated inputs ({sizes[0]}) to be evenly divisible by 'n' ({n})")
        arguments = self.block.args
        if len(arguments) != sizes[0] // n + sizes[1]:
            self.fail(
                f"expects number of block arguments ({len(arguments)}) to be equal to number of replicated "
                f"inputs ({sizes[0]}) / 'n' ({n}) + number of packed inputs ({sizes[1]})"
            )
        for index, value in enumerate(self.operands):
            argument = arguments[index // n if index < sizes[0] else index - sizes[0] + sizes[0] // n]
            if not types.cast_compatible(value.type, argument.type):
                self.fail(
                    f"expects operand {index} ('{value.type}') and block argument {argument.index} "
                    f"('{argument.type}') to have compatible types"
                )
        returned = self.last_op.operand_types
        if len(self.results) != n * len(returned):
            self.fail(
                f"expects number of results ({len(self.results)}) to be equal to 'n' * number of "
                f"terminator operands ({n} * {len(returned)})"
            )
        for index, result in enumerate(self.results):
            if not types.cast_compatible(result.type, returned[index // n]):
                self.fail(f"incompatible types for result {index} and terminator operand {index // n}")

    def _verify_devices(self) -> None:
        table = attrs.get_typed(self, "devices", DictionaryAttr)
        self.require_kind("devices", table is not None, "dictionary of named attribute values")
        for entry in () if table is None else table.data.values():
            if (names := attrs.as_strs(entry)) is None:
                self.fail("expects 'devices' to be a map between alias and device name list.")
            if len(names) != self.n:
                self.fail(f"expects number of devices ({len(names)}) to be equal to 'n' ({self.n})")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = base.op_start(parser)
        location = base.location_at(parser, start)
        replicated: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []
        packed: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []

        def parse_input() -> None:
            operands = parser.parse_optional_comma_separated_list(
                parser.Delimiter.SQUARE, parser.parse_unresolved_operand
            )
            inputs = packed if operands is None else replicated
            operands = [parser.parse_unresolved_operand()] if operands is None else operands
            parser.parse_keyword("as")
            inputs.append((operands, parser.parse_argument()))

        parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_input)
        attributes = parser.parse_optional_attr_dict()
        n = attrs.as_int(attributes.get("n")) or 0
        if not 2 <= n <= 1 << 20:
            syntax_error(parser, cls, f"expects 'n' to be at least 2, got {n}", start)
        for index, (operands, _) in enumerate(replicated):
            if len(operands) != n:
                rule = f"expects number of operands for replicated input {index} to be 'n' ({n})"
                syntax_error(parser, cls, f"{rule}, got {len(operands)}", start)
        values = [
            [parser.resolve_operand(operand, argument.type) for operand in operands]
            for operands, argument in replicated + packed
        ]
        region = parser.parse_region([argument for _, argument in replicated + packed] or None)
        if region.first_block is not region.last_block:
            syntax_error(parser, cls, "expects a single block region", start)
        if not isinstance(base.end_region(region, ReturnOp, location), ReturnOp):
            syntax_error(parser, cls, "expects a tf_device.return terminator", start)
        single = [group[0] for group in values[len(replicated) :]]
        return cls(n, values[: len(replicated)], single, region.detach_block(0), attributes)

    def print(self, printer: Printer) -> None:
        def print_input(argument: BlockArgument) -> None:
            with printer.delimited(*(("", "") if self.is_packed(argument) else ("[", "]"))):
                printer.print_list(self.operands_of(argument), printer.print_ssa_value)
            printer.print_string(" as ")
            printer.print_ssa_value(argument)
            printer.print_string(": ")
            printer.print_attribute(argument.type)

        if self.block.args:
            with printer.in_parens():
                printer.print_list(self.block.args, print_input)
        printer.print_op_attributes(attrs.all_of(self), reserved_attr_names=(_SEGMENTS,))
        printer.print_string(" ")
        printer.print_region(self.regions[0], print_entry_block_args=False)


DIALECT = Dialect("tf_device", base.ops_named("tf_device"))
