"""Which ops may not run. A contradiction in one is no error: a branch may be there to test for that shape."""

from xdsl.ir import Operation

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir.traversal import inner_ops, walk

from .flows import Flows


def _after_a_switch(graph: executor.GraphOp) -> list[Operation]:
    """Nodes that are inside a v1 branch or loop body, counted by how many Switches are open."""
    view = GraphView(graph)
    depths = view.depths({"Switch": 1, "_SwitchN": 1, "Merge": -1, "Exit": -1})
    return [op for op, depth in zip(view.ops, depths, strict=True) if depth]


def conditional_ops(flows: Flows) -> set[Operation]:
    found: set[Operation] = set()
    pending: list[Operation] = []
    for op in flows.ops:
        if isinstance(op, executor.GraphOp):
            pending += _after_a_switch(op)
        elif isinstance(op, tf.RegionOp):
            pending += inner_ops(op)
        elif isinstance(op, tf.ControlFlowOp):
            pending += flows.symbols.callees(op)
    for root in flows.symbols.reachable(pending):
        found.update(() if root in found else walk(root))
    return found
