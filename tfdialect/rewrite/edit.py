"""Small edits of the IR, in bulk where xDSL's one-at-a-time forms would be quadratic."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ..ir.diagnostics import OpError
from ..ir.traversal import captured_values, dependency_order, walk
from ..ir.xdsl_internals import add_arguments as add_arguments
from ..ir.xdsl_internals import erase_arguments as erase_arguments
from ..ir.xdsl_internals import set_type as set_type

_OpT = TypeVar("_OpT", bound=Operation)

_RELINKS_PER_COPY = 32
"""Setting all operands links each to its value anew, which is this much slower than copying it."""


def remap_operands(ops: Iterable[Operation], replacements: Mapping[SSAValue, SSAValue]) -> None:
    """Replace operands of `ops` only. Pass `walk(region)` for all the ops in a region."""
    for op in ops:
        if any(value in replacements for value in op.operands):
            op.operands = [replacements.get(value, value) for value in op.operands]


def replace_values(replacements: Mapping[SSAValue, SSAValue]) -> None:
    """Replace every use, rewriting each user once. xDSL copies a user's operands for each use."""
    places: dict[Operation, list[int]] = {}
    for old in replacements:
        for use in old.uses:
            places.setdefault(use.operation, []).append(use.index)
    for user, indices in places.items():
        if len(indices) * _RELINKS_PER_COPY < len(operands := user.operands):
            for index in indices:
                operands[index] = replacements[operands[index]]
        else:
            user.operands = [replacements.get(value, value) for value in operands]


def resolved(replacements: Mapping[SSAValue, SSAValue]) -> dict[SSAValue, SSAValue]:
    """Where `a` is to be replaced by `b` and `b` by `c`, both are replaced by `c`."""
    values = dict(replacements)
    for start in replacements:
        chain = [start]
        while (value := values[chain[-1]]) in values:
            chain.append(value)
        values.update(dict.fromkeys(chain, value))
    return values


def replace_op(op: Operation, values: Sequence[SSAValue]) -> None:
    """Use `values` in place of the op's results, and erase it."""
    replace_values(dict(zip(op.results, values, strict=True)))
    erase([op])


def replace_ops(replacements: Mapping[Operation, Sequence[SSAValue]]) -> None:
    """`replace_op` for many. The values for one may be results of another."""
    pairs = (pair for op, values in replacements.items() for pair in zip(op.results, values, strict=True))
    replace_values(resolved(dict(pairs)))
    erase(replacements)


def replace_by(op: Operation, new: _OpT) -> _OpT:
    """Put `new` in the place of `op`. It may have more results."""
    replace_op(op, insert_before(op, new).results[: len(op.results)])
    return new


def erase(ops: Iterable[Operation]) -> None:
    """Erase ops, in any order, that nothing uses but each other."""
    ops = list(ops)
    for op in ops:
        if op.parent is not None:
            op.detach()
        op.drop_all_references()
    for op in ops:
        op.erase(drop_references=False)


def _detached(ops: Iterable[Operation]) -> list[Operation]:
    ops = list(ops)
    for op in ops:
        if op.parent is not None:
            op.detach()
    return ops


def insert_before(anchor: Operation, op: _OpT) -> _OpT:
    """Put a new op, or move an old one, just before `anchor`."""
    move_before(anchor, [op])
    return op


def insert_after(anchor: Operation, op: _OpT) -> _OpT:
    move_after(anchor, [op])
    return op


def move_before(anchor: Operation, ops: Iterable[Operation]) -> None:
    assert anchor.parent is not None
    anchor.parent.insert_ops_before(_detached(ops), anchor)


def move_after(anchor: Operation, ops: Iterable[Operation]) -> None:
    assert anchor.parent is not None
    anchor.parent.insert_ops_after(_detached(ops), anchor)


def move_to_start(block: Block, ops: Iterable[Operation]) -> None:
    assert block.first_op is not None
    move_before(block.first_op, ops)


def move_to_end(block: Block, ops: Iterable[Operation]) -> None:
    block.add_ops(_detached(ops))


def drop_operands(op: Operation, dropped: Collection[int]) -> None:
    op.operands = [value for index, value in enumerate(op.operands) if index not in dropped]


def with_results(op: _OpT, types: Sequence[Attribute]) -> _OpT:
    """A copy of `op` just before it, with other results. It takes the regions; the caller replaces `op`."""
    copy = type(op).create(
        operands=tuple(op.operands),
        result_types=types,
        properties=op.properties,
        attributes=op.attributes,
        location=op.location,
        regions=[op.detach_region(0) for _ in op.regions],
    )
    return insert_before(op, copy)


def resize_results(op: _OpT, dropped: Collection[int] = (), added: Sequence[Attribute] = ()) -> _OpT:
    """Replace `op` by a copy without some unused results, and with more at the end."""
    kept = [result for result in op.results if result.index not in dropped]
    copy = with_results(op, [*(result.type for result in kept), *added])
    replace_values(dict(zip(kept, copy.results, strict=False)))
    erase([op])
    return copy


def clone(op: _OpT, values: dict[SSAValue, SSAValue] | None = None) -> _OpT:
    """A deep copy in no block. It uses `values` for what `op` uses, and its own values are added to that.

    xDSL's `clone` is quadratic in the number of a block's arguments, and in the depth of nesting.
    """
    values = {} if values is None else values
    copy = _clone_without_operands(op, values, {})
    for old, new in zip(walk(op), walk(copy), strict=True):
        new.operands = [values.get(value, value) for value in old.operands]
    return copy


def _clone_without_operands(op: _OpT, values: dict[SSAValue, SSAValue], blocks: dict[Block, Block]) -> _OpT:
    copy = op.clone_without_regions(values, blocks, clone_operands=False)
    for region, copied_region in zip(op.regions, copy.regions, strict=True):
        blocks.update({block: Block(arg_types=block.arg_types) for block in region.blocks})
        for block in region.blocks:
            for argument, copied in zip(block.args, blocks[block].args, strict=True):
                values[argument], copied.location, copied.name_hint = (
                    copied,
                    argument.location,
                    argument.name_hint,
                )
            blocks[block].add_ops([_clone_without_operands(inner, values, blocks) for inner in block.ops])
        copied_region.add_block([blocks[block] for block in region.blocks])
    return copy


def _producers(op: Operation) -> list[Operation]:
    return [value.op for value in captured_values(op) if isinstance(value, OpResult)]


def sort_block(block: Block) -> None:
    """Put each op after those whose results it uses, and otherwise keep the order, terminator last."""
    *ops, terminator = block.ops
    order = dependency_order(ops, _producers)
    if len(order) < len(ops):
        placed = set(order)
        raise OpError(next(op for op in ops if op not in placed), "depends on a cycle")
    if order != ops:
        move_before(terminator, order)


def values_used_outside(ops: Sequence[Operation]) -> list[SSAValue]:
    """The results of `ops` that have a user that is neither one of them nor nested in one."""
    inside = {inner for op in ops for inner in walk(op)}
    return [
        value for op in ops for value in op.results if any(use.operation not in inside for use in value.uses)
    ]
