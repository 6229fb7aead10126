"""Splits compound resource ops, so that only reads and assignments touch a variable."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite.decomposition import decomposed
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import Pass, PatternPass


@pattern
def decompose_resource_op(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if op.definition.decompose is not None and any(map(types.is_resource, op.operand_types)):
        return decomposed(op, rw)


@pattern
def drop_ordering_token(op: tf.CollectiveReduceV2Op, rw: Rewriter) -> Outcome:
    """The token is a variable that is never read. In a cluster, op order does its job."""
    if attrs.remove(op, "Nordering_token") is not None or op.ordering_token:
        op.ordering_token = []
        rw.modified()


@dataclass(frozen=True)
class DecomposeResourceOps(PatternPass):
    """Turn optimizer updates, gathers and scatters on variables into reads, arithmetic and assignments.

    The result is not atomic, whatever `use_locking` said.
    """

    name = "tf-device-decompose-resource-ops"
    patterns = (decompose_resource_op, drop_ordering_token)


@dataclass(frozen=True)
class DecomposeResourceOpsInCluster(Pass):
    """Decompose resource ops only in each `tf_device.cluster` and in the functions that it reaches."""

    name = "tf-device-decompose-resource-ops-in-cluster"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for root in symbols.reachable(ops_of_type(module, device.ClusterOp)):
            DecomposeResourceOps().rewrite(root, symbols)
