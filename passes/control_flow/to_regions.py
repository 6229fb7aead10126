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
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, placement
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass
from ..transforms.inline import cast_all
from .to_common import GENERATOR_FUNCTIONS, carried_attributes


def _as_predicate(value: SSAValue, before: Operation) -> SSAValue:
    """The conversion runs where `before` does, so that a host's If needs nothing of the device."""
    predicate = types.scalar_type(i1)
    if value.type == predicate:
        return value
    to_bool = tf.create("ToBool", [value], [predicate], placement(before), helper_location(before, "ToBool"))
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


def _region_form(
    op: tf.TFOp, operands: Sequence[SSAValue], regions: Sequence[Region], extra: Mapping[str, Attribute] = {}
) -> Operation:
    kind = f"{op.kind}Region"
    return tf.create(
        kind, operands, op.result_types, carried_attributes(op, kind) | dict(extra), None, regions
    )


@pattern
def branches_to_regions(op: tf.IfOp | tf.CaseOp, rw: Rewriter) -> Outcome:
    branches = op.functions(rw.symbols)
    regions = [_calling(op, branch, op.arguments) for branch in branches]
    if isinstance(op, tf.CaseOp):
        return _region_form(op, [op.branch_index], regions)
    names = {"_then_func_name": branches[0].sym_name, "_else_func_name": branches[1].sym_name}
    return _region_form(op, [_as_predicate(op.cond, op)], regions, names)


@pattern
def loop_to_regions(op: tf.WhileOp, rw: Rewriter, *, allow_passthrough_args: bool) -> Outcome:
    condition, body = (_calling(op, callee) for callee in op.functions(rw.symbols))
    end = terminator_of(condition)
    end.operands = [
        _as_predicate(end.operands[0], end),
        *(condition.block.args if allow_passthrough_args else ()),
    ]
    return _region_form(op, tuple(op.operands), [condition, body])


@pattern
def generator_to_regions(op: tf.GeneratorDatasetOp, rw: Rewriter) -> Outcome:
    regions: list[Region] = []
    for role in GENERATOR_FUNCTIONS:
        if (callee := rw.symbols.get(name := attrs.get_symbol(op, f"{role}_func"))) is None:
            raise OpError(op, f"failed to convert to region form: there is no function @{name}")
        regions.append(_calling(op, callee))
    return _region_form(op, tuple(op.operands), regions)


@dataclass(frozen=True)
class FunctionalControlFlowToRegions(PatternPass):
    """Turn If, Case, While and GeneratorDataset into their region forms, whose regions call the functions.

    Run `-inline` next to bring the bodies in. With `allow-passthrough-args`, a loop's condition yields its
    arguments after the predicate.
    """

    name = "tf-functional-control-flow-to-regions"
    patterns = (branches_to_regions, loop_to_regions, generator_to_regions)
    keeps_unused_ops = True

    allow_passthrough_args: bool = False
