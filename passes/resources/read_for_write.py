"""Gives a cluster the old value of each variable that it only writes, so that it can update it in place."""

from collections import Counter
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable, use_counts
from tfdialect.ir.traversal import defining_op, enclosing, ops_of_type, walk

from ..base import Pass
from ..transforms.signatures import Signatures, add_arguments
from .accesses import read_before


def _write_only(call: device.ClusterFuncOp) -> dict[SSAValue, SSAValue]:
    """The result that is the only one assigned to each variable that the call does not read."""
    written = [
        (assign.resource, result)
        for result in call.results
        if isinstance(assign := result.get_user_of_unique_use(), tf.AssignVariableOp)
    ]
    counts = Counter(handle for handle, _ in written)
    replicate = enclosing(call, device.ReplicateOp)
    passed = (*call.operands, *(replicate.operands if replicate else ()))
    read = {value.owner.resource for value in passed if isinstance(value.owner, tf.ReadVariableOp)}
    return {handle: result for handle, result in written if counts[handle] == 1 and handle not in read}


@dataclass(frozen=True)
class ResourceReadForWrite(Pass):
    """Pass each variable that a `cluster_func` writes but does not read to it, as an unused argument.

    `-tf-tpu-merge-variables-with-execute` can then merge the write. The variable must be initialized.
    """

    name = "tf-tpu-resource-read-for-write"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        signatures = Signatures(symbols)
        uses = use_counts(module)
        position = {op: index for index, op in enumerate(walk(module))}
        for call in ops_of_type(module, device.ClusterFuncOp):
            reads = [
                read_before(call, handle, result.type, call.location)
                for handle, result in _write_only(call).items()
                if (owner := defining_op(handle)) is None or position[owner] < position[call]
            ]
            if reads:
                shared = uses[attrs.get_symbol(call, "func") or ""] > 1
                function = signatures.own_functions(call)[0] if shared else symbols.callee(call, "func")
                add_arguments(function, [value.type for value in reads])
                call.operands = [*call.operands, *reads]
