"""`-tf-move-transposes`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, cast

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects import tf
from tfdialect.dialects.layouts import ELEMENTWISE
from tfdialect.ir.dims import require
from tfdialect.ir.traversal import defining_op, users
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.pattern import Outcome, Pattern, Rewriter, pattern

from ..base import PatternPass
from .permuting import (
    format_after,
    inverse,
    layout_of,
    order_of,
    permuted,
    transpose,
    transposed_back,
    without_transposing,
)


@pattern
def cancel_transposes(op: tf.TransposeOp, rw: Rewriter) -> Outcome:
    """Upstream leaves two that do not cancel. More become two, or each would pass every op by itself."""
    if (order := order_of(op)) is None or (source := rw.producer(op.x, tf.TransposeOp)) is None:
        return None
    if (first := order_of(source)) is None or len(first) != len(order):
        return None
    if (both := [first[at] for at in order]) == sorted(both):
        rw.replace(source.x)
    elif rw.producer(source.x, tf.TransposeOp):
        rw.replace(transpose(rw, source.x, both, rw.constant(both, i64)))
    if source.y.first_use is None:
        rw.erase(source)


@pattern
def transpose_before(op: tf.TransposeOp, rw: Rewriter) -> Outcome:
    source, order = rw.producer(op.x, tf.TFOp), order_of(op)
    if source is None or order is None or layout_of(source) != ELEMENTWISE or source.parent is not op.parent:
        return None
    alike = users(op.x)
    is_alike = all(isinstance(each, tf.TransposeOp) and order_of(each) == order for each in alike)
    require(is_alike, "the operand is also needed in another order")
    for each in source.operands:
        rank = values.rank(each)
        is_padded = rank is not None and rank < len(order) and values.numbers(each) is not None
        require(rank in (0, len(order)) or is_padded, "an operand has another rank")
    perm = defining_op(op.perm)
    if perm is not None and perm.parent is op.parent and perm.prev_op is not None:
        edit.insert_before(next(iter(cast(Block, op.parent).ops)), perm)
    there = rw.at(source)

    def moved(value: SSAValue) -> SSAValue:
        return without_transposing(there, value, order) or transpose(there, value, order, op.perm)

    copy, _ = permuted(source, there, ELEMENTWISE, order, moved)
    copy.location = op.location
    there.commit()
    for other in alike:
        if other is not op:
            rw.at(other).replace(copy.results)
    rw.replace(copy.results)
    rw.erase(source)  # Until it goes, it needs its operands in the old order.


@pattern
def transpose_after(op: tf.TFOp, rw: Rewriter, *, fold_transpose_in_ops: bool, data_format: str) -> Outcome:
    if (layout := layout_of(op)) is None or not (fold_transpose_in_ops or layout == ELEMENTWISE):
        return None
    sources = (rw.producer(each, tf.TransposeOp) for each in op.operands[layout.data])
    source = next((each for each in sources if each is not None and each.parent is op.parent), None)
    if source is None or (back := order_of(source)) is None or rw.reads_variable(op):
        return None
    order = inverse(back)
    if (new := format_after(op, order)) is not None:
        is_allowed = not data_format or new.replace("D", "") == data_format
        require(layout.absorbs(op) and is_allowed, "it is to keep its data format")

    def moved(value: SSAValue) -> SSAValue:
        return without_transposing(rw, value, order) or rw.reject("its operands are in different orders")

    copy, result_order = permuted(op, rw, layout, order, moved)
    return transposed_back(copy, rw, layout, result_order, source.perm)


@dataclass(frozen=True)
class MoveTransposes(PatternPass):
    """Move Transposes in a `direction`, to the `begin` or `end` of their block, and cancel those that meet.

    They pass elementwise ops, whose constant operands are transposed. Towards the end they also pass pads,
    slices, concatenations and reductions, and change the data format of a MaxPool or of a batch norm for
    inference, unless `fold-transpose-in-ops=false`.
    """

    name = "tf-move-transposes"
    patterns = (cancel_transposes, transpose_before, transpose_after)

    direction: Literal["begin", "end"] = "begin"
    fold_transpose_in_ops: bool = True
    data_format: str = field(default="", metadata={"option": False})
    """The only one that an op may change to."""

    def goes_backwards(self) -> bool:
        """A Transpose then takes along those that it meets, and no op is passed twice."""
        return self.direction == "begin"

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        other = transpose_after if self.direction == "begin" else transpose_before
        return [
            each for each in super().patterns_for(op) if isinstance(each, Pattern) and each.name != other.name
        ]
