"""The variable accesses that lifting leaves directly in a `tf_device.replicate`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.device import ReplicateOp
from tfdialect.ir import attrs
from tfdialect.ir.devices import core_alias
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_block, ops_of_type
from tfdialect.rewrite import edit

from ..base import FunctionPass
from ..transforms.outline import wrap_in_launch
from .variables import is_assign, is_read


def _last_shared_writes(replicate: ReplicateOp) -> list[Operation]:
    writes: list[Operation] = []
    used_later: set[SSAValue] = set()
    for op in reversed(replicate.body_ops()):
        handle = op.operands[0] if is_assign(op) else None
        if handle is not None and defining_block(handle) is not replicate.block and handle not in used_later:
            writes.append(op)
        else:
            used_later.update(captured_values(op))
    return writes[::-1]


def _hoist(writes: list[Operation], replicate: ReplicateOp) -> None:
    assigned = dict.fromkeys(write.operands[1] for write in writes)
    inner = [value for value in assigned if defining_block(value) is replicate.block]
    count, n = len(replicate.results), replicate.n
    replicate.last_op.operands = [*replicate.last_op.operands, *inner]
    added = [value.type for value in inner for _ in range(n)]
    wider = edit.with_results(replicate, [*replicate.result_types, *added])
    edit.replace_op(replicate, wider.results[:count])
    edit.move_after(wider, writes)
    edit.remap_operands(writes, dict(zip(inner, wider.results[count::n], strict=True)))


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


@dataclass(frozen=True)
class ColocateCompositeResourceOps(FunctionPass):
    """Put each read and assignment of a packed variable on the first core of its replica.

    A packed handle stands for one variable on each core, and only an op's device says which is meant.
    """

    name = "tf-tpu-colocate-composite-resource-ops"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for replicate in ops_of_type(function, ReplicateOp):
            if core_alias(0) not in replicate.devices:
                continue
            packed = set(replicate.block.args[replicate.replicated_count :])
            for op in replicate.body_ops():
                if (is_read(op) or is_assign(op)) and op.operands[0] in packed:
                    attrs.remove(op, "device")
                    wrap_in_launch([op], core_alias(0))
