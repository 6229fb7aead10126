"""`-tf-remove-unused-while-results`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_op, walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.signatures import Signatures


@dataclass(frozen=True)
class RemoveUnusedWhileResults(Pass):
    """Remove a WhileRegion's variable if only the op that updates it uses it, and those that never change."""

    name = "tf-remove-unused-while-results"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects, signatures = Effects(symbols), Signatures(symbols)
        for loop in walk_inner_first(module):
            if not isinstance(loop, tf.WhileRegionOp) or len(loop.yielded(0)) > 1:
                continue
            editor = signatures.edit(loop)
            condition, body = (block.args for block in editor.bodies)
            updates = {
                at: op
                for at in range(len(body))
                if (op := _lone_update(loop, at)) and effects.is_removable(op)
            }
            editor.set_returned(1, {index: body[index] for index in updates})
            edit.erase(updates.values())
            unchanged = [
                index
                for index, (start, end) in enumerate(zip(loop.operands, editor.returned(1), strict=True))
                if end is body[index] or end is start
                if index in updates
                or start.type == body[index].type == condition[index].type == loop.results[index].type
            ]
            edit.replace_values(
                {each[at]: loop.operands[at] for at in unchanged for each in (condition, body)}
            )
            if unchanged:
                editor.erase_arguments(unchanged)


def _lone_update(loop: tf.WhileRegionOp, index: int) -> Operation | None:
    """The op that computes the next value of a variable, if nothing else depends on either."""
    condition, body = (region.block for region in loop.regions)
    op = defining_op(value := loop.yielded(1)[index])
    if op is None or op.parent is not body or loop.results[index].uses or condition.args[index].uses:
        return None
    is_alone = value.has_one_use() and all(result is value or not result.uses for result in op.results)
    return op if is_alone and all(use.operation is op for use in body.args[index].uses) else None
