"""Wraps ops in a region, and turns a region into a function."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tfdialect.dialects import device
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import functions
from tfdialect.ir.traversal import captured_values, walk
from tfdialect.rewrite import edit

_OpT = TypeVar("_OpT", bound=Operation)


def wrap_ops(
    ops: Sequence[Operation],
    build: Callable[[Block], _OpT],
    *,
    results: Sequence[SSAValue] | None = None,
    before: Operation | None = None,
) -> _OpT:
    """Move `ops` into a block, and put the op that `build` makes of it in their place.

    The block returns `results`, by default those that are used outside, and such uses get the new op's
    results. It goes before `before`, by default where the last of `ops` was. Users that this leaves
    ahead of it are the caller's to move (see `edit.sort_block`).
    """
    anchor = ops[-1].next_op if before is None else before
    assert anchor is not None
    results = edit.values_used_outside(ops) if results is None else results
    block = Block()
    edit.move_to_end(block, ops)
    block.add_op(device.ReturnOp(results, ops[-1].location if ops else anchor.location))
    inside = set(walk(block))
    wrapper = edit.insert_before(anchor, build(block))
    users = dict.fromkeys(
        use.operation for value in results for use in value.uses if use.operation not in inside
    )
    edit.remap_operands(users, dict(zip(results, wrapper.results, strict=True)))
    return wrapper


def outline_region(
    region: Region, name: str, captured: Sequence[SSAValue] | None = None
) -> tuple[FuncOp, Sequence[SSAValue]]:
    """Move a one-block region into a new private function, and say what to pass to it.

    The function takes the block's own arguments and then `captured`, by default the values that the region
    uses from outside. It returns what the terminator did. Add it with `SymbolTable.insert`.
    """
    captured = captured_values(region) if captured is None else captured
    location = None if region.parent is None else region.parent.location
    block = region.detach_block(0)
    arguments = edit.add_arguments(block, [value.type for value in captured])
    edit.remap_operands(walk(block), dict(zip(captured, arguments, strict=True)))
    terminator = terminator_of(block)
    edit.replace_by(terminator, functions.make_return(tuple(terminator.operands), terminator.location))
    return functions.function_of(name, block, location), captured
