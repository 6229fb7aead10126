"""`-tf-replicate-tensor-list-init-ops`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ..base import FunctionPass


def replicate_new_lists(root: Operation, *, keeps_last: bool) -> None:
    """Give each use of a new list an op of its own. With `keeps_last`, one use keeps the op that is there."""
    for op in [op for op in walk(root) if isinstance(op, tf.TensorListReserveOp | tf.EmptyTensorListOp)]:
        uses = list(op.results[0].uses)
        for use in uses[:-1] if keeps_last else uses:
            use.operation.operands[use.index] = edit.insert_before(op, edit.clone(op)).results[0]


@dataclass(frozen=True)
class ReplicateTensorListInitOps(FunctionPass):
    """Copy each TensorListReserve and EmptyTensorList for each of its uses.

    CSE merges the ops that make equal lists. Apart again, each can get the shape of what is written to it.
    """

    name = "tf-replicate-tensor-list-init-ops"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        replicate_new_lists(function, keeps_last=False)
