"""The variable accesses that lifting leaves directly in a `tf_device.replicate`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import LaunchOp, ReplicateOp, returning
from tfdialect.ir import attrs
from tfdialect.ir.devices import core_alias
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_block, ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import FunctionPass, PatternPass
from ..transforms.signatures import add_replica_results
from .accesses import Access


def _last_shared_writes(replicate: ReplicateOp) -> list[tf.AssignVariableOp]:
    writes: list[tf.AssignVariableOp] = []
    used_later: set[SSAValue] = set()
    for op in reversed(replicate.body_ops()):
        if (
            isinstance(op, tf.AssignVariableOp)
            and defining_block(op.resource) is not replicate.block
            and op.resource not in used_later
        ):
            writes.append(op)
        else:
            used_later.update(captured_values(op))
    return writes[::-1]


def _hoist(writes: list[tf.AssignVariableOp], replicate: ReplicateOp) -> None:
    assigned = dict.fromkeys(write.value for write in writes)
    inner = [value for value in assigned if defining_block(value) is replicate.block]
    edit.move_after(replicate, writes)
    edit.remap_operands(writes, dict(zip(inner, add_replica_results(replicate, inner), strict=True)))


@dataclass(frozen=True)
class HoistReplicateInvariantResourceWrites(FunctionPass):
    """Assign a variable that replicas share once, after the `tf_device.replicate`, from the first replica.

    That is what `tpu.replicate` means by a variable that is not mirrored: each replica updates its own copy.
    An assignment stays if a later op of the body uses its variable.
    """

    name = "tf-hoist-replicate-invariant-resource-writes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for replicate in ops_of_type(function, ReplicateOp):
            if writes := _last_shared_writes(replicate):
                _hoist(writes, replicate)


@pattern
def launch_on_first_core(op: Access, rw: Rewriter) -> Outcome:
    replicate, handle = op.parent_op(), op.resource
    if not isinstance(replicate, ReplicateOp) or not isinstance(handle, BlockArgument):
        return None
    if handle.block is op.parent and replicate.is_packed(handle) and core_alias(0) in replicate.devices:
        attrs.remove(inner := op.clone(), "device")
        return LaunchOp(returning(inner), {"device": core_alias(0)})


@dataclass(frozen=True)
class ColocateCompositeResourceOps(PatternPass):
    """Put each read and assignment of a packed variable on the first core of its replica.

    A packed handle stands for one variable on each core, and only an op's device says which is meant.
    """

    name = "tf-tpu-colocate-composite-resource-ops"

    patterns = (launch_on_first_core,)
