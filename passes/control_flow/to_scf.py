"""`-convert-tf-control-flow-to-scf`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import scf, tensor
from xdsl.dialects.builtin import i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import ConversionPass
from ..transforms.inline import cast_all, cast_to


def _as_bit(predicate: SSAValue, before: Operation) -> SSAValue:
    scalar = cast_to(predicate, types.scalar_type(i1), before)
    extract = tensor.ExtractOp(scalar, (), i1)
    extract.location = before.location
    return edit.insert_before(before, extract).result


def _end_with(region: Region, kind: type[Operation], operands: Sequence[SSAValue]) -> None:
    old = terminator_of(region)
    edit.replace_by(old, kind.create(operands=operands, location=old.location))


def _yield_as(region: Region, expected: Sequence[Attribute]) -> None:
    end = terminator_of(region)
    _end_with(region, scf.YieldOp, cast_all(tuple(end.operands), expected, end))


def _hoist_constants(function: FuncOp) -> None:
    outermost: dict[Operation | None, Operation] = {}
    for op in list(walk(function)):
        around = outermost.get(op.parent_op())
        if isinstance(op, tf.IfRegionOp | tf.WhileRegionOp):
            outermost[op] = around or op
        elif isinstance(op, tf.ConstOp) and around is not None:
            edit.insert_before(around, op)


def _take_regions(op: Operation) -> list[Region]:
    return [op.detach_region(0) for _ in op.regions]


@pattern
def if_to_scf(op: tf.IfRegionOp, rw: Rewriter) -> Outcome:
    for region in (branches := _take_regions(op)):
        _yield_as(region, op.result_types)
    return scf.IfOp.create(operands=[_as_bit(op.cond, op)], result_types=op.result_types, regions=branches)


@pattern
def while_to_scf(op: tf.WhileRegionOp, rw: Rewriter) -> Outcome:
    """In `scf`, types must be equal along each edge of the loop. In `tf` they need only be compatible."""
    condition, body = _take_regions(op)
    before, after = condition.block.arg_types, body.block.arg_types
    end = terminator_of(condition)
    predicate, *forwarded = end.operands
    bit = _as_bit(predicate, end)
    _end_with(condition, scf.ConditionOp, [bit, *cast_all(forwarded or condition.block.args, after, end)])
    _yield_as(body, before)
    initial = cast_all(tuple(op.operands), before, op)
    return scf.WhileOp.create(operands=initial, result_types=after, regions=[condition, body])


@pattern
def refuse_functions(op: tf.IfOp | tf.WhileOp, rw: Rewriter) -> Outcome:
    rw.reject("it is not in region form; run -tf-functional-control-flow-to-regions first")


@dataclass(frozen=True)
class ControlFlowToSCF(ConversionPass):
    """Turn IfRegion and WhileRegion into `scf.if` and `scf.while`, for xDSL's stock passes.

    Casts are added where types differ, and constants move out of the regions. CaseRegion stays as it is.
    """

    name = "convert-tf-control-flow-to-scf"
    patterns = (if_to_scf, while_to_scf, refuse_functions)
    inner_first = keeps_unused_ops = True

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        _hoist_constants(function)
        super().run_on_function(function, symbols)

    def is_legal(self, op: Operation) -> bool:
        return not isinstance(op, tf.IfOp | tf.WhileOp)
