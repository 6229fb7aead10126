"""A graph, its islands, and what all of its nodes share."""

from collections.abc import Sequence, Set
from typing import ClassVar, Self

from xdsl.dialects.builtin import LocationAttr, UnregisteredOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import (
    Block,
    Operation,
    ParametrizedAttribute,
    Region,
    SSAValue,
    TypeAttribute,
)
from xdsl.irdl import (
    irdl_attr_definition,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, IsTerminator, RecursiveMemoryEffect

from ...ir.diagnostics import OpError
from ...ir.node_names import MAIN, EntryNames
from ...ir.xdsl_internals import only_two_ops, operands_of, region_of, type_of
from .. import base
from ..base import Op, SingleBlockOp, op_definition, syntax_error, traits_of


@irdl_attr_definition
class ControlType(ParametrizedAttribute, TypeAttribute):
    name = "tf_executor.control"


@irdl_attr_definition
class TokenType(ParametrizedAttribute, TypeAttribute):
    """Ties a NextIteration.Sink to its Source."""

    name = "tf_executor.token"


CONTROL = ControlType()
TOKEN = TokenType()


def is_control(value: SSAValue) -> bool:
    return type(value.type) is ControlType


def _require_controls_last(op: Operation) -> None:
    after_control = False
    for index, value in enumerate(op.operands):
        if is_control(value):
            after_control = True
        elif after_control:
            rule = "failed to verify that all control inputs must appear after any non-control input"
            error = OpError(op, f"found non-control operand #{index} after control operand")
            raise error.also(OpError(op, rule))


class NodeOp(Op):
    """An op directly inside a graph."""

    RESULT_NAMES: ClassVar[tuple[str, ...]] = ("output", "control")

    @property
    def data_inputs(self) -> list[SSAValue]:
        return [value for value in operands_of(self) if type(value.type) is not ControlType]

    @property
    def control_inputs(self) -> list[SSAValue]:
        return [value for value in operands_of(self) if type(value.type) is ControlType]

    @property
    def outputs(self) -> Sequence[SSAValue]:
        return self.results[:-1]

    @property
    def control(self) -> SSAValue:
        return self.results[-1]

    @property
    def kind(self) -> str:
        """The op's name in a GraphDef."""
        return self.name.split(".")[1]

    def result_names(self) -> Sequence[tuple[int, str]]:
        if self.RESULT_NAMES != ("outputs", "control"):
            return list(enumerate(self.RESULT_NAMES))
        count = len(self.results) - 1
        return [(0, "outputs"), (count, "control")] if count else [(0, "control")]

    def verify_node(self, data_inputs: int | None) -> None:
        """The checks that all nodes share. `data_inputs` is None where their number is free."""
        variadic = self.RESULT_NAMES[:1] == ("outputs",)
        count = 1 if variadic else len(self.RESULT_NAMES)
        self.require_count("result", len(self.results), count, or_more=variadic)
        self.require_count("operand", len(self.operands), data_inputs or 0, or_more=True)
        if not isinstance(self, IslandOp):
            self.require_count("region", len(self.regions), 0)
        self.require_parent(GraphOp)
        for index, value in enumerate(() if data_inputs is None else self.operands):
            if index >= (data_inputs or 0) and not is_control(value):
                self.fail(f"operand #{index} must be variadic of control, but got '{value.type}'")
        if self.results and not is_control(self.control):
            self.fail(f"result #{len(self.results) - 1} must be control, but got '{self.control.type}'")
        _require_controls_last(self)


def parse_controls(parser: Parser) -> list[SSAValue]:
    """`(%a, %b)`, or nothing."""
    operands = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, parser.parse_unresolved_operand
    )
    return [parser.resolve_operand(operand, CONTROL) for operand in operands or ()]


class _TerminatorOp(Op):
    traits = traits_of(IsTerminator())

    def __init__(self, values: Sequence[SSAValue], location: LocationAttr | None = None):
        self.initialize(values, location=location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = base.parse_typed_operands(parser)
        return cls.create(operands=operands, attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        base.print_typed_operands(printer, self)
        printer.print_op_attributes(self.attributes)


@op_definition
class FetchOp(_TerminatorOp):
    """Ends a graph: its results, then the control tokens of nodes that must run."""

    name = "tf_executor.fetch"
    values = var_operand_def()

    def verify_(self) -> None:
        self.require_count("result", len(self.results), 0)
        self.require_parent(GraphOp)
        _require_controls_last(self)


@op_definition
class YieldOp(_TerminatorOp):
    name = "tf_executor.yield"
    values = var_operand_def()

    def verify_(self) -> None:
        self.require_count("result", len(self.results), 0)
        self.require_parent(IslandOp)


class _FetchableEffects(RecursiveMemoryEffect):
    """Keeps xDSL's own passes from taking a node that a Session may fetch for dead."""

    @classmethod
    def get_effects(cls, op: Operation) -> Set[EffectInstance] | None:
        graph = op if isinstance(op, GraphOp) else op.parent_op()
        return None if isinstance(graph, GraphOp) and graph.is_open else super().get_effects(op)


@op_definition
class GraphOp(SingleBlockOp):
    name = "tf_executor.graph"
    outputs = var_result_def()
    traits = traits_of(_FetchableEffects())
    TERMINATOR: ClassVar = FetchOp

    def __init__(self, block: Block, location: LocationAttr | None = None):
        """A graph of the nodes in `block`, which ends with a fetch."""
        fetched = [value.type for value in base.terminator_of(block).operands if not is_control(value)]
        Operation.__init__(self, result_types=fetched, regions=[Region(block)], location=location)

    @property
    def fetch(self) -> Operation:
        return self.last_op

    @property
    def is_open(self) -> bool:
        """Whether it is a graph as a file gives it. That returns nothing, and any node may be fetched."""
        function = self.parent_op()
        if not isinstance(function, FuncOp) or function.sym_name.data != MAIN or function.args:
            return False
        return not self.fetch.operands and EntryNames.of(function) is None

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), 0)
        self.verify_body()
        for op in self.block.ops:
            if isinstance(op, GraphOp):
                raise OpError(op, "unallowed directly inside another tf_executor.graph")
            if not op.name.startswith("tf_executor."):
                raise OpError(op, "unallowed inside a tf_executor.graph region")
        fetch = self.last_op
        if not isinstance(fetch, FetchOp):
            raise OpError(fetch, "invalid tf_executor.graph terminator, fetch expected")
        if len(fetch.operands) < len(self.results):
            fetch.fail("does not have enough operands to cover the graph returned values")
        for index, value in enumerate(fetch.operands):
            if is_control(value):
                if index < len(self.results):
                    fetch.fail(f"operand #{index} is a control type, can't be bound to a graph result")
                break
            if index >= len(self.results):
                fetch.fail(f"operand #{index} does not have a graph results to bind")
            if (expected := self.results[index].type) != value.type:
                fetch.fail(f"operand #{index} type mismatch graph results ('{expected}' != '{value.type}')")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = base.op_start(parser)
        location, region = base.location_at(parser, start), parser.parse_region()
        if region.first_block is not region.last_block:
            syntax_error(parser, cls, "expects a single block region", start)
        fetch = base.end_region(region, FetchOp, location)
        if not isinstance(fetch, FetchOp):
            syntax_error(parser, cls, "expects a tf_executor.fetch terminator", start)
        graph = cls(region.detach_block(0))
        graph.attributes.update(parser.parse_optional_attr_dict())
        return graph

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_region(self.regions[0])
        printer.print_op_attributes(self.attributes)


@op_definition
class IslandOp(SingleBlockOp, NodeOp):
    """Ordinary ops that run in order, as one node. Its data inputs are the values that they capture."""

    name = "tf_executor.island"
    controls = var_operand_def(ControlType)
    values = var_result_def()
    done = result_def(ControlType)
    traits = traits_of(_FetchableEffects())
    TERMINATOR: ClassVar = YieldOp
    RESULT_NAMES: ClassVar = ("outputs", "control")

    def __init__(
        self,
        ops: Sequence[Operation],
        yielded: Sequence[SSAValue],
        controls: Sequence[SSAValue] = (),
        location: LocationAttr | None = None,
    ):
        """An island of `ops`, which are in no block."""
        body = region_of([*ops, YieldOp(yielded, location)])
        self.initialize(controls, [*map(type_of, yielded), CONTROL], location=location, regions=[body])

    @classmethod
    def wrap(cls, op: Operation, controls: Sequence[SSAValue] = ()) -> Self:
        """The island that is `op` as a graph node."""
        return cls([op], op.results, controls, op.location)

    def faultless_wrapped_op(self) -> Operation | None:
        """The `wrapped_op`, if a glance shows that the island and its yield verify. Most islands are such."""
        if (ops := only_two_ops(self)) is None or type(self.parent_op()) is not GraphOp:
            return None
        op, last = ops
        if type(last) is not YieldOp or last.results or last.regions or operands_of(last) != op.results:
            return None
        yielded = [*map(type_of, op.results)]
        is_right = (
            [*map(type_of, self.results)] == [*yielded, CONTROL]
            and ControlType not in map(type, yielded)
            and all(map(is_control, operands_of(self)))
            and not self.block.args
        )
        return op if is_right else None

    def verify_(self) -> None:
        self.verify_node(0)
        self.verify_body()
        if self.block.args:
            self.fail("expects body without any arguments")
        last = self.last_op
        if not isinstance(last, YieldOp):
            raise OpError(last, "invalid tf_executor.island terminator, yield expected")
        if len(last.operands) != len(self.results) - 1:
            last.fail(f"has {len(last.operands)} operand, but island returns {len(self.results) - 1}")
        for index, (value, result) in enumerate(zip(last.operands, self.results, strict=False)):
            if value.type is not result.type and value.type != result.type:
                last.fail(f"operand #{index} type mismatch island results")
            if is_control(value):
                last.fail(f"unexpected control type for operand #{index}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, controls = base.op_start(parser), parse_controls(parser)
        if parser.parse_optional_keyword("wraps"):
            island = cls.wrap(parser.parse_operation(), controls)
        else:
            location, region = base.location_at(parser, start), parser.parse_region()
            yielded = base.end_region(region, YieldOp, location).operand_types
            island = cls.create(operands=controls, result_types=[*yielded, CONTROL], regions=[region])
        island.attributes.update(parser.parse_optional_attr_dict())
        return island

    def print(self, printer: Printer) -> None:
        if self.operands:
            printer.print_operands(self.operands)
        op = None if self.attributes else self.wrapped_op()
        # The short form has room for one location only.
        if op is None or isinstance(op, UnregisteredOp) or not self._is_located_with(op):
            printer.print_string(" ")
            printer.print_region(self.regions[0])
            printer.print_op_attributes(self.attributes)
        else:
            printer.print_string(" wraps ")
            name, attributes = getattr(printer, "spelling_of", base.spelling_of)(op)
            printer.print_string_literal(name)
            base.print_generic_body(printer, op, attributes)

    def _is_located_with(self, op: Operation) -> bool:
        last = self.last_op
        return not last.attributes and (op.location, last.location) == (self.location, self.location)


def node_of(op: Operation) -> Operation:
    """The island that `op` has to itself, and otherwise `op`."""
    island = op.parent_op()
    return island if isinstance(island, IslandOp) and island.wrapped_op() is op else op


def graph_of(function: Operation) -> GraphOp | None:
    """The graph that is the whole body of a function, if it is in executor form."""
    block = function.regions[0].first_block
    if block is None or block is not function.regions[0].last_block:
        return None
    return first if isinstance(first := block.first_op, GraphOp) and first.next_op is block.last_op else None


FORM_RULE = "functions must be of a single Graph with single op Islands"


def graph_problem(function: FuncOp) -> tuple[str, Operation] | None:
    """Why `function` breaks `FORM_RULE`, as a GraphDef's may not, and where. None if it does not."""
    if len(function.body.blocks) != 1:
        return "only single block functions are supported", function
    first = function.body.block.first_op
    if not isinstance(first, GraphOp):
        return "first op in function is not a tf_executor.graph", first or function
    if graph_of(function) is None or function.get_return_op() is None:
        return "function does not only contain a single tf_executor.graph", function
    for node in first.block.ops:
        if isinstance(node, IslandOp) and node.wrapped_op() is None:
            return "tf_executor.island must perfectly wrap a single op", node
    return None
