"""Removes what no result needs from a lowered function, down to single values of branches and loops."""

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..dialects import stablehlo
from ..dialects.base import terminator_of
from ..ir.traversal import walk
from ..rewrite import edit
from .emitter import Unconverted

_CONTROL_FLOW = stablehlo.IfOp, stablehlo.CaseOp, stablehlo.WhileOp


def _needs(item: Operation | SSAValue) -> list[Operation | SSAValue]:
    if isinstance(item, SSAValue):
        owner = item.block.parent_op() if isinstance(item, BlockArgument) else item.owner
        index: int = getattr(item, "index", 0)
        if isinstance(owner, stablehlo.WhileOp):
            return [
                owner,
                owner.results[index],
                owner.operands[index],
                terminator_of(owner.body).operands[index],
            ]
        if isinstance(owner, _CONTROL_FLOW):
            return [owner, *(terminator_of(region).operands[index] for region in owner.regions)]
        return [owner] if isinstance(owner, Operation) else []
    around = [parent] if (parent := item.parent_op()) is not None else []
    if isinstance(item, stablehlo.WhileOp):
        return [*around, terminator_of(item.cond)]
    ends = () if isinstance(item, _CONTROL_FLOW) else map(terminator_of, item.regions)
    return [*around, *item.operands, *ends]


def _live(block: Block) -> set[Operation | SSAValue]:
    effects = [op for op in walk(block) if isinstance(op, Unconverted) and op.has_effects]
    pending: list[Operation | SSAValue] = [terminator_of(block), *effects]
    live: set[Operation | SSAValue] = set()
    while pending:
        if (item := pending.pop()) not in live:
            live.add(item)
            pending += _needs(item)
    return live


def remove_dead_code(block: Block) -> None:
    live = _live(block)
    flows = [op for op in walk(block) if isinstance(op, _CONTROL_FLOW) and op in live]
    for op in flows:
        kept = [result.index for result in op.results if result in live]
        is_loop = isinstance(op, stablehlo.WhileOp)
        for each in [op, terminator_of(op.regions[1])] if is_loop else map(terminator_of, op.regions):
            each.operands = [each.operands[index] for index in kept]
    blocks = [block, *(region.block for op in walk(block) if op in live for region in op.regions)]
    edit.erase([op for each in blocks for op in each.ops if op not in live and op is not each.last_op])
    for op in flows:
        if gone := {result.index for result in op.results if result not in live}:
            for region in op.regions:
                if region.block.args:
                    edit.erase_arguments(region.block, gone)
            kept_results = [result for result in op.results if result in live]
            smaller = edit.with_results(op, [result.type for result in kept_results])
            edit.replace_values(dict(zip(kept_results, smaller.results, strict=True)))
            edit.erase([op])
