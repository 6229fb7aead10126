"""`-tf-launch-to-device-attribute`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.device import LaunchOp
from tfdialect.dialects.executor import GraphOp, IslandOp
from tfdialect.dialects.tf import TFOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.marks import BRANCH_IDS
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass
from ..transforms.islands import needs_splitting
from .branches import IslandExpansion, island_like


def _assign(op: Operation, launch: LaunchOp) -> None:
    given = attrs.get(op, "device")
    if given is not None and attrs.as_str(given) is None:
        raise OpError(launch, f"inner op has bad 'device' attribute, got {given}")
    if (device := attrs.as_str(given)) and device != launch.device:
        conflict = f"got '{device}' but expected '{launch.device}'"
        raise OpError(launch, f"inner op has conflicting 'device' attribute, {conflict}")
    attrs.put(op, "device", launch.properties["device"])
    if (branch := attrs.get(launch, BRANCH_IDS)) is not None:
        attrs.put(op, BRANCH_IDS, branch)


@pattern
def unwrap_launch(launch: LaunchOp, rw: Rewriter) -> Outcome:
    for op in ops_of_type(launch, TFOp):
        _assign(op, launch)
    rw.hoist(launch.body_ops())
    return tuple(launch.last_op.operands)


@dataclass(frozen=True)
class LaunchToDeviceAttribute(PatternPass):
    """Replace each `tf_device.launch` by its ops, and give them its device as an attribute.

    Without `legacy-graph-export`, each op then gets its own island, and
    `-tf-executor-update-control-dependencies` must follow to put effects in order.
    """

    name = "tf-launch-to-device-attribute"
    patterns = (unwrap_launch,)
    inner_first = keeps_unused_ops = True

    legacy_graph_export: bool = True

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        self.rewrite(function, symbols)
        if not self.legacy_graph_export:
            for graph in ops_of_type(function, GraphOp):
                _split_islands(graph)


def _split_islands(graph: GraphOp) -> None:
    expansion = IslandExpansion(graph, legacy=False)
    for island in graph.body_ops():
        if isinstance(island, IslandOp) and needs_splitting(island):
            expansion.replace(island, [(island_like(island, island.block), island.outputs)])
    expansion.finish()
