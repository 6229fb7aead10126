"""The nodes that route values and dead tokens: those of v1 conditionals and loops."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import FunctionType, i1, i32
from xdsl.ir import (
    Attribute,
    Block,
    SSAValue,
)
from xdsl.irdl import (
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ...ir import attrs, types
from .. import base
from ..base import op_definition, syntax_error
from .graph import CONTROL, TOKEN, ControlType, NodeOp, TokenType, is_control, parse_controls

DEFAULT_PARALLEL_ITERATIONS = 10
_PREDICATE = types.scalar_type(i1)
_INDEX = types.scalar_type(i32)


def _broadcastable(a: Attribute, b: Attribute) -> bool:
    if a is b:
        return True
    first, second = types.shape_of(a), types.shape_of(b)
    if types.plain_element(a) != types.plain_element(b):
        return False
    return first is None or second is None or types.broadcast_dims(first, second) is not None


def _resolve_as_defined(parser: Parser, operand: UnresolvedOperand, written: Attribute) -> SSAValue:
    """Upstream prints only the result type of some nodes, also where the operand's is more precise."""
    values = parser.ssa_values.get(operand.operand_name, ())
    defined = values[operand.index].type if operand.index < len(values) else written
    return parser.resolve_operand(operand, defined if _broadcastable(defined, written) else written)


class _RoutingOp(NodeOp):
    """The checks and the syntax that these nodes share."""

    def require_forwarding(self, result: int, name: str = "result") -> None:
        if not _broadcastable(self.operands[0].type, self.results[result].type):
            self.fail(f"failed to verify that data operand must be broadcastable to {name}")

    def require_tensor_of(self, what: str, value: SSAValue, element: Attribute, description: str) -> None:
        if not types.is_tensor(value.type) or types.plain_element(value.type) != element:
            self.fail(f"{what} must be tensor of {description} values, but got '{value.type}'")

    def require_passes(self, source: Attribute, output: Attribute, rule: str) -> None:
        if types.is_ref(output) and not types.is_ref(source):
            self.fail(f"expects same operand and output element type but got '{source}' vs '{output}'")
        if not _broadcastable(source, output):
            self.fail(f"expects {rule} but got '{source}' vs '{output}'")

    @classmethod
    def parse_one_type(cls, parser: Parser, start: int) -> Attribute:
        written, *others = base.parse_types(parser)
        if others:
            syntax_error(parser, cls, " expects only a single data type", start)
        return written

    @classmethod
    def parse_typed(
        cls, parser: Parser, operands: list[UnresolvedOperand], properties: dict[str, Attribute] | None = None
    ) -> Self:
        """The end of a node: `: type {attributes}`, with a function type where one type cannot say all."""
        start = parser.pos
        written = cls.parse_one_type(parser, start)
        if isinstance(written, FunctionType):
            inputs, results = list(written.inputs), list(written.outputs)
        else:
            inputs, results = cls.short_form(written)
        if len(operands) < len(inputs):
            what = "a single data type and a predicate" if cls is SwitchOp else f"{len(inputs)} data operands"
            syntax_error(parser, cls, f" expects {what}", start)
        inputs += [CONTROL] * (len(operands) - len(inputs))
        return cls.create(
            operands=parser.resolve_operands(operands, inputs, start),
            result_types=results,
            properties=properties or {},
            attributes=parser.parse_optional_attr_dict(),
        )

    @classmethod
    def short_form(cls, data: Attribute) -> tuple[list[Attribute], list[Attribute]]:
        """The types of the data inputs and of the results, where the text gives only `data`."""
        return [data], [data, CONTROL]

    def print_typed(self, printer: Printer) -> None:
        inputs, results = self.short_form(self.results[0].type)
        # As upstream, leave out the type of a Merge's index, unless a use would then disagree with it.
        implied = all(
            value.type == type_ or (isinstance(self, MergeOp) and value.first_use is None)
            for value, type_ in zip(self.results, results, strict=True)
        )
        if isinstance(self, ExitOp) or (implied and [value.type for value in self.data_inputs] == inputs):
            base.print_type(printer, results[0])
        else:
            base.print_signature(printer, self)
        printer.print_op_attributes(self.attributes)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.parse_typed(parser, base.parse_operands(parser))

    def print(self, printer: Printer) -> None:
        base.print_operands(printer, self.operands)
        self.print_typed(printer)


@op_definition
class SwitchOp(_RoutingOp):
    """Forwards its data to one of two outputs, the false one first, and makes the other dead."""

    name = "tf_executor.Switch"
    data = operand_def()
    predicate = operand_def()
    controls = var_operand_def(ControlType)
    false_output = result_def()
    true_output = result_def()
    done = result_def(ControlType)
    RESULT_NAMES: ClassVar = ("falseOutput", "trueOutput", "control")

    @classmethod
    def short_form(cls, data: Attribute) -> tuple[list[Attribute], list[Attribute]]:
        return [data, _PREDICATE], [data, data, CONTROL]

    def verify_(self) -> None:
        self.verify_node(2)
        self.require_tensor_of("operand #1", self.predicate, i1, "1-bit signless integer")
        # Upstream's messages have the two names this way round.
        self.require_forwarding(0, "true result")
        self.require_forwarding(1, "false result")


@op_definition
class SwitchNOp(_RoutingOp):
    """Forwards its data to the output that an index picks, or to the last if it is out of range."""

    name = "tf_executor._SwitchN"
    data = operand_def()
    index = operand_def()
    controls = var_operand_def(ControlType)
    values = var_result_def()
    done = result_def(ControlType)
    num_outs = prop_def()
    RESULT_NAMES: ClassVar = ("outputs", "control")

    def verify_(self) -> None:
        self.require("num_outs")
        self.verify_node(2)
        self.require_tensor_of("operand #1", self.index, i32, "32-bit signless integer")
        if (count := attrs.get_int(self, "num_outs")) != len(self.outputs):
            self.fail(f"expect `num_outs` ({count}) results but got {len(self.outputs)}")
        data = self.data.type
        if not types.is_tensor(data):
            self.fail(f"expects data operand to have tensor type but got '{data}'")
        for output in self.result_types[:-1]:
            if not types.is_tensor(output):
                self.fail(f"expects outputs to have tensor type but got '{output}'")
            self.require_passes(data, output, "data operand to be broadcastable with all output types")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, operands = parser.pos, base.parse_operands(parser)
        parser.parse_keyword("of")
        count, controls = parser.parse_integer(allow_boolean=False), parse_controls(parser)
        written = cls.parse_one_type(parser, start)
        if len(operands) != 2 or not 0 < count <= 1 << 20:
            syntax_error(parser, cls, "expects a value, an index and a positive number of outputs", start)
        data = _resolve_as_defined(parser, operands[0], written)
        return cls.create(
            operands=[data, _resolve_as_defined(parser, operands[1], _INDEX), *controls],
            result_types=[*[written] * count, CONTROL],
            properties={"num_outs": attrs.integer(count)},
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        base.print_operands(printer, self.operands[:2])
        printer.print_string(f" of {len(self.outputs)}")
        if controls := self.control_inputs:
            printer.print_string(" ")
            printer.print_operands(controls)
        base.print_type(printer, self.results[0].type)
        printer.print_op_attributes(self.attributes)


@op_definition
class MergeOp(_RoutingOp):
    """Forwards whichever data input is alive, with its index."""

    name = "tf_executor.Merge"
    inputs = var_operand_def()
    output = result_def()
    value_index = result_def()
    done = result_def(ControlType)
    RESULT_NAMES: ClassVar = ("output", "value_index", "control")

    @classmethod
    def short_form(cls, data: Attribute) -> tuple[list[Attribute], list[Attribute]]:
        return [data, data], [data, _INDEX, CONTROL]

    def verify_(self) -> None:
        self.verify_node(None)
        if not self.operands:
            self.fail("expects at least one operand")
        if is_control(self.operands[0]):
            self.fail("expects a non-control input")
        output = self.output.type
        if not types.is_tensor(output):
            self.fail(f"result #0 must be tensor of any type values, but got '{output}'")
        self.require_tensor_of("result #1", self.value_index, i32, "32-bit signless integer")
        for value in self.data_inputs:
            if not types.is_tensor(value.type):
                self.fail(f"expects data operands to have tensor type but got '{value.type}'")
            self.require_passes(value.type, output, "all operands to be broadcastable with output type")


class _UnaryOp(_RoutingOp):
    data = operand_def()
    controls = var_operand_def(ControlType)
    output = result_def()
    done = result_def(ControlType)

    def verify_(self) -> None:
        self.verify_node(1)
        self.require_forwarding(0)


@op_definition
class EnterOp(_UnaryOp):
    """Forwards its data into a loop's frame: to the first iteration, or to all if it is constant."""

    name = "tf_executor.Enter"
    frame_name_attr = prop_def(prop_name="frame_name")
    is_constant_attr = opt_prop_def(prop_name="is_constant")
    parallel_iterations_attr = opt_prop_def(prop_name="parallel_iterations")

    @property
    def frame_name(self) -> str:
        return attrs.get_str(self, "frame_name") or ""

    @property
    def is_constant(self) -> bool:
        return bool(attrs.get_bool(self, "is_constant"))

    @property
    def parallel_iterations(self) -> int:
        count = attrs.get_int(self, "parallel_iterations")
        return DEFAULT_PARALLEL_ITERATIONS if count is None else count

    def verify_(self) -> None:
        self.require("frame_name")
        self.require_kind("frame_name", attrs.get_str(self, "frame_name") is not None, "string attribute")
        super().verify_()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = base.parse_operands(parser)
        parser.parse_keyword("frame")
        frame = parser.parse_optional_bytes_literal() or parser.parse_str_literal()
        limited = parser.parse_optional_keyword("parallel_iterations")
        count = parser.parse_integer(allow_boolean=False) if limited else DEFAULT_PARALLEL_ITERATIONS
        properties: dict[str, Attribute] = {
            "frame_name": attrs.string(frame),
            "parallel_iterations": attrs.integer(count),
            "is_constant": attrs.to_attribute(parser.parse_optional_keyword("constant") is not None),
        }
        return cls.parse_typed(parser, operands, properties)

    def print(self, printer: Printer) -> None:
        base.print_operands(printer, self.operands)
        printer.print_string(" frame ")
        printer.print_attribute(self.properties["frame_name"])
        if self.parallel_iterations != DEFAULT_PARALLEL_ITERATIONS:
            printer.print_string(f" parallel_iterations {self.parallel_iterations}")
        if self.is_constant:
            printer.print_string(" constant ")
        self.print_typed(printer)


@op_definition
class ExitOp(_UnaryOp):
    """Forwards its data out of a loop's frame."""

    name = "tf_executor.Exit"

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        data = parser.parse_unresolved_operand()
        controls = base.parse_operands(parser) if parser.parse_optional_punctuation(",") else []
        parser.parse_punctuation(":")
        written = parser.parse_type()
        operands = [_resolve_as_defined(parser, data, written)]
        operands += [parser.resolve_operand(control, CONTROL) for control in controls]
        attributes = parser.parse_optional_attr_dict()
        return cls.create(operands=operands, result_types=[written, CONTROL], attributes=attributes)


@op_definition
class LoopCondOp(_UnaryOp):
    """Marks the predicate of a loop."""

    name = "tf_executor.LoopCond"

    def verify_(self) -> None:
        self.verify_node(1)
        self.require_tensor_of("operand #0", self.data, i1, "1-bit signless integer")
        self.require_tensor_of("result #0", self.output, i1, "1-bit signless integer")


@op_definition
class NextIterationSourceOp(_RoutingOp):
    """The half of a NextIteration node that gives the last iteration's value. SSA has no back edges."""

    name = "tf_executor.NextIteration.Source"
    output = result_def()
    token = result_def(TokenType)
    done = result_def(ControlType)
    RESULT_NAMES: ClassVar = ("output", "token", "control")

    @property
    def outputs(self) -> Sequence[SSAValue]:
        return self.results[:1]

    @property
    def sink(self) -> "NextIterationSinkOp":
        sink = self.token.get_user_of_unique_use()
        assert isinstance(sink, NextIterationSinkOp)
        return sink

    def verify_(self) -> None:
        self.require_count("operand", len(self.operands), 0)
        self.verify_node(0)
        if self.token.type != TOKEN:
            self.fail(f"result #1 must be token, but got '{self.token.type}'")
        if (user := self.token.get_user_of_unique_use()) is None:
            self.fail("expects a single user for produced token")
        if not isinstance(user, NextIterationSinkOp):
            self.fail("token should be consumed by a sink op")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        parser.parse_punctuation(":")
        results = [parser.parse_type(), TOKEN, CONTROL]
        return cls.create(result_types=results, attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        base.print_type(printer, self.results[0].type)
        printer.print_op_attributes(self.attributes)


@op_definition
class NextIterationSinkOp(_RoutingOp):
    """The half of a NextIteration node that takes the value for the next iteration. It has no results."""

    name = "tf_executor.NextIteration.Sink"
    token = operand_def(TokenType)
    data = operand_def()
    controls = var_operand_def(ControlType)
    RESULT_NAMES: ClassVar = ()

    @property
    def data_inputs(self) -> list[SSAValue]:
        return [self.data]

    @property
    def source(self) -> NextIterationSourceOp:
        source = self.token.owner
        assert isinstance(source, NextIterationSourceOp)
        return source

    def verify_(self) -> None:
        self.verify_node(2)
        token = self.token
        if token.type != TOKEN:
            self.fail(f"operand #0 must be token, but got '{token.type}'")
        if isinstance(token.owner, Block):
            self.fail("expects a token directly produced by a tf_executor.NextIteration.Source op")
        if not isinstance(token.owner, NextIterationSourceOp):
            self.fail("expects a token produced by a tf_executor.NextIteration.Source op")
        given, expected = self.data.type, self.source.output.type
        if not types.cast_compatible(given, expected):
            self.fail(
                f"input type '{given}' mismatch the {NextIterationSourceOp.name} output type: '{expected}'"
            )

    @classmethod
    def short_form(cls, data: Attribute) -> tuple[list[Attribute], list[Attribute]]:
        return [TOKEN, data], []

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        with parser.in_square_brackets():
            token = parser.parse_unresolved_operand()
        return cls.parse_typed(parser, [token, *base.parse_operands(parser)])

    def print(self, printer: Printer) -> None:
        with printer.in_square_brackets():
            printer.print_ssa_value(self.token)
        base.print_operands(printer, self.operands[1:])
        base.print_type(printer, self.data.type)
        printer.print_op_attributes(self.attributes)


@op_definition
class ControlTriggerOp(_RoutingOp):
    """Gives a live control token once its inputs have arrived, dead or alive."""

    name = "tf_executor.ControlTrigger"
    controls = var_operand_def(ControlType)
    done = result_def(ControlType)
    RESULT_NAMES: ClassVar = ("control",)

    def result_names(self) -> Sequence[tuple[int, str]]:
        return ()

    def verify_(self) -> None:
        self.verify_node(0)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = [parser.resolve_operand(operand, CONTROL) for operand in base.parse_operands(parser)]
        return cls.create(
            operands=operands, result_types=[CONTROL], attributes=parser.parse_optional_attr_dict()
        )

    def print_typed(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)


FORWARDING_NODES = (SwitchOp, SwitchNOp, EnterOp, ExitOp)
"""Each output of one of these is its first operand, or is dead."""
