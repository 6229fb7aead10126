"""`-tf-annotate-parameter-replication`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp, ReplicateOp
from tfdialect.ir import attrs, functions
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, enclosing, ops_of_type, walk

from ..base import Pass

SAME_DATA = "mhlo.is_same_data_across_replicas"


@dataclass(frozen=True)
class AnnotateParameterReplication(Pass):
    """Mark the arguments of a replicated cluster's function that hold the same data in every replica.

    Those are values from outside the `tf_device.replicate`, and mirrored variables. A function that several
    clusters share is marked where they all agree.
    """

    name = "tf-annotate-parameter-replication"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        varying: dict[ReplicateOp, set[SSAValue]] = {}
        same: dict[FuncOp, set[int]] = {}
        for cluster in ops_of_type(module, ClusterFuncOp):
            if (replicate := enclosing(cluster, ReplicateOp)) is not None:
                if replicate not in varying:
                    varying[replicate] = _varying_values(replicate)
                found = {at for at, value in enumerate(cluster.operands) if value not in varying[replicate]}
                same.setdefault(symbols.callee(cluster, "func"), found).intersection_update(found)
        for function, indices in same.items():
            functions.mark_arguments(function, SAME_DATA, dict.fromkeys(indices, True))


def _varying_values(replicate: ReplicateOp) -> set[SSAValue]:
    mirrored = set(attrs.get_ints(replicate, "_mirrored_variable_indices") or ())
    varying: set[SSAValue] = {argument for argument in replicate.block.args if argument.index not in mirrored}
    for op in walk(replicate.block):
        varying.update(argument for block in blocks_of(op) for argument in block.args)
        if not isinstance(op, tf.IdentityOp | tf.ReadVariableOp) or op.operands[0] in varying:
            varying.update(op.results)
    return varying
