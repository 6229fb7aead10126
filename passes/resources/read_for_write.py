"""Gives a cluster the old value of each variable that it only writes, so that it can update it in place."""

from collections import Counter
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfdialect.dialects import device
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable, use_counts
from tfdialect.ir.traversal import defining_op, enclosing, ops_of_type, walk
from tfdialect.rewrite import edit

from ..base import Pass
from ..transforms.signatures import Signatures, add_arguments
from .variables import is_assign, is_read, make_read


def _write_only(call: device.ClusterFuncOp) -> dict[SSAValue, SSAValue]:
    """The result that is the only one assigned to each variable that the call does not read."""
    written = [
        (assign.operands[0], result)
        for result in call.results
        if is_assign(assign := result.get_user_of_unique_use())
    ]
    counts = Counter(handle for handle, _ in written)
    read = {owner.operands[0] for value in call.operands if is_read(owner := value.owner)}
    if (replicate := enclosing(call, device.ReplicateOp)) is not None:
        read |= {owner.operands[0] for value in replicate.operands if is_read(owner := value.owner)}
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
                edit.insert_before(call, make_read(handle, result.type, call.location)).results[0]
                for handle, result in _write_only(call).items()
                if (owner := defining_op(handle)) is None or position[owner] < position[call]
            ]
            if reads:
                shared = uses[attrs.get_symbol(call, "func") or ""] > 1
                function = signatures.own_functions(call)[0] if shared else symbols.callee(call, "func")
                add_arguments(function, [value.type for value in reads])
                call.operands = [*call.operands, *reads]
