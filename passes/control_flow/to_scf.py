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
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, walk_inner_first
from tfdialect.rewrite import edit

from ..base import FunctionPass
from ..transforms.inline import cast_all, cast_to


def _as_bit(predicate: SSAValue, before: Operation) -> SSAValue:
    scalar = cast_to(predicate, types.scalar_type(i1), before)
    extract = tensor.ExtractOp(scalar, (), i1)
    extract.location = before.location
    return edit.insert_before(before, extract).result


def _end_with(region: Region, kind: type[Operation], operands: Sequence[SSAValue]) -> None:
    old = terminator_of(region)
    edit.insert_before(old, kind.create(operands=operands, location=old.location))
    edit.erase([old])


def _yield_as(region: Region, expected: Sequence[Attribute]) -> None:
    end = terminator_of(region)
    _end_with(region, scf.YieldOp, cast_all(tuple(end.operands), expected, end))


def _replace(
    op: Operation,
    kind: type[Operation],
    operands: Sequence[SSAValue],
    results: Sequence[Attribute],
    regions: Sequence[Region],
) -> None:
    new = kind.create(operands=operands, result_types=results, regions=regions, location=op.location)
    edit.replace_op(op, cast_all(edit.insert_before(op, new).results, op.result_types, op))


def _convert_if(op: Operation, branches: Sequence[Region]) -> None:
    for region in branches:
        _yield_as(region, op.result_types)
    _replace(op, scf.IfOp, [_as_bit(op.operands[0], op)], op.result_types, branches)


def _convert_while(op: Operation, condition: Region, body: Region) -> None:
    """In `scf`, types must be equal along each edge of the loop. In `tf` they need only be compatible."""
    before, after = condition.block.arg_types, body.block.arg_types
    end = terminator_of(condition)
    predicate, *passed_on = end.operands
    bit = _as_bit(predicate, end)
    _end_with(condition, scf.ConditionOp, [bit, *cast_all(passed_on or condition.block.args, after, end)])
    _yield_as(body, before)
    _replace(op, scf.WhileOp, cast_all(tuple(op.operands), before, op), after, [condition, body])


def _convert(op: Operation, hoisted: list[Operation] | None = None) -> None:
    """Convert `op` and all under it. Directly inside an If or a While, `hoisted` takes the constants."""
    if isinstance(op, tf.ConstOp) and hoisted is not None:
        hoisted.append(op)
    elif not isinstance(op, tf.IfRegionOp | tf.WhileRegionOp):
        for inner in [inner for block in blocks_of(op) for inner in block.ops]:
            _convert(inner)
    else:
        constants: list[Operation] = [] if hoisted is None else hoisted
        # Detached first, since xDSL visits all the ancestors of each op that is inserted.
        regions = [op.detach_region(0) for _ in op.regions]
        for inner in [inner for region in regions for inner in region.block.ops]:
            _convert(inner, constants)
        if hoisted is None:
            edit.move_before(op, constants)
        if isinstance(op, tf.IfRegionOp):
            _convert_if(op, regions)
        else:
            _convert_while(op, *regions)


@dataclass(frozen=True)
class ControlFlowToSCF(FunctionPass):
    """Turn IfRegion and WhileRegion into `scf.if` and `scf.while`, for xDSL's stock passes.

    Casts are added where types differ, and constants move out of the regions. CaseRegion stays as it is.
    """

    name = "convert-tf-control-flow-to-scf"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in walk_inner_first(function):
            if isinstance(op, tf.IfOp | tf.WhileOp):
                raise OpError(op, "is not in region form; run -tf-functional-control-flow-to-regions first")
        _convert(function)
