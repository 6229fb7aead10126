"""`-tf-functional-control-flow-to-regions`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import SymbolRefAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.marks import PLACEMENT
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location

from ..base import FunctionPass
from ..transforms.inline import cast_all
from .to_common import GENERATOR_FUNCTIONS, carried_attributes


def _as_predicate(value: SSAValue, before: Operation) -> SSAValue:
    """The conversion runs where `before` does, so that a host's If needs nothing of the device."""
    predicate = types.scalar_type(i1)
    if value.type == predicate:
        return value
    placement = {name: before.attributes[name] for name in PLACEMENT if attrs.get_str(before, name)}
    to_bool = tf.create("ToBool", [value], [predicate], placement, helper_location(before, "ToBool"))
    return edit.insert_before(before, to_bool).results[0]


def _calling(op: Operation, callee: FuncOp, arguments: Sequence[SSAValue] | None = None) -> Region:
    """A region that calls `callee` on `arguments`, or else on arguments of its own."""
    inputs = functions.input_types(callee)
    end = tf.YieldOp.create(location=op.location)
    block = Block([end], arg_types=inputs if arguments is None else ())
    call = func.CallOp.create(
        operands=block.args if arguments is None else cast_all(arguments, inputs, end),
        result_types=functions.output_types(callee),
        properties={"callee": SymbolRefAttr(callee.sym_name)},
        location=op.location,
    )
    end.operands = edit.insert_before(end, call).results
    return Region(block)


def _replace(
    op: tf.TFOp, operands: Sequence[SSAValue], regions: Sequence[Region], extra: Mapping[str, Attribute] = {}
) -> None:
    kind = f"{op.kind}Region"
    new = tf.create(
        kind, operands, op.result_types, {**carried_attributes(op, kind), **extra}, op.location, regions
    )
    edit.replace_op(op, edit.insert_before(op, new).results)


@dataclass(frozen=True)
class FunctionalControlFlowToRegions(FunctionPass):
    """Turn If, Case, While and GeneratorDataset into their region forms, whose regions call the functions.

    Run `-inline` next to bring the bodies in. With `allow-passthrough-args`, a loop's condition yields its
    arguments after the predicate.
    """

    name = "tf-functional-control-flow-to-regions"

    allow_passthrough_args: bool = False

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in ops_of_type(function, tf.TFOp):
            if isinstance(op, tf.IfOp | tf.CaseOp):
                self._convert_branches(op, op.functions(symbols))
            elif isinstance(op, tf.WhileOp):
                self._convert_loop(op, op.functions(symbols))
            elif op.kind == "GeneratorDataset":
                self._convert_generator(op, symbols)

    def _convert_branches(self, op: tf.FunctionalOp, branches: Sequence[FuncOp]) -> None:
        regions = [_calling(op, branch, op.arguments) for branch in branches]
        if isinstance(op, tf.CaseOp):
            _replace(op, op.operands[:1], regions)
        else:
            names = {"_then_func_name": branches[0].sym_name, "_else_func_name": branches[1].sym_name}
            _replace(op, [_as_predicate(op.operands[0], op)], regions, names)

    def _convert_loop(self, op: tf.WhileOp, callees: Sequence[FuncOp]) -> None:
        condition, body = (_calling(op, callee) for callee in callees)
        end = terminator_of(condition)
        passed_on = condition.block.args if self.allow_passthrough_args else ()
        end.operands = [_as_predicate(end.operands[0], end), *passed_on]
        _replace(op, tuple(op.operands), [condition, body])

    def _convert_generator(self, op: tf.TFOp, symbols: SymbolTable) -> None:
        regions: list[Region] = []
        for role in GENERATOR_FUNCTIONS:
            if (callee := symbols.get(name := attrs.get_symbol(op, f"{role}_func"))) is None:
                raise OpError(op, f"failed to convert to region form: there is no function @{name}")
            regions.append(_calling(op, callee))
        _replace(op, tuple(op.operands), regions)
