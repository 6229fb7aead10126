"""An island depends on what it captures for more than the value: it runs only in that branch, in that loop,
and after those effects. Where no op of the island would still say so, a control edge must."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp, NodeOp, SwitchNOp, SwitchOp
from tfdialect.dialects.executor.graph_view import OUTSIDE, GraphView
from tfdialect.ir.traversal import captured_values, ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location

from ..analysis.effects import Effects
from . import islands


class Dependencies:
    """A snapshot of one graph."""

    def __init__(self, graph: GraphOp, effects: Effects):
        view = GraphView(graph)
        binds: list[bool] = []
        self.captured: dict[IslandOp, list[SSAValue]] = {}
        """For each island that is conditional or follows an effect, the captured values that make it so."""
        for node, inputs, earlier in zip(view.nodes, view.inputs, view.predecessors, strict=True):
            is_bound = any(binds[other] for other in earlier)
            if isinstance(node, IslandOp) and is_bound:
                self.captured[node] = [view.value(e) for e in inputs if e.node != OUTSIDE and binds[e.node]]
            binds.append(is_bound or not isinstance(node, IslandOp) or effects.has_effects(node))
        self._pivots: dict[SSAValue, SSAValue] = {}

    def wait_for(self, island: NodeOp, values: Iterable[SSAValue]) -> None:
        islands.add_controls(island, map(self._token, values))

    def _token(self, value: SSAValue) -> SSAValue:
        node = value.owner
        assert isinstance(node, NodeOp)
        if not isinstance(node, SwitchOp | SwitchNOp):
            return node.control
        if value not in self._pivots:  # A Switch's own token is alive in every branch.
            kind = islands.identity_kind(value.type)
            pivot = tf.create(kind, [value], [value.type], location=helper_location(node, kind))
            self._pivots[value] = edit.insert_after(node, IslandOp.wrap(pivot)).control
        return self._pivots[value]


@contextmanager
def keeping_dependencies(root: Operation, effects: Effects) -> Generator[bool]:
    """Around rewrites inside the islands of `root`. It gives whether there is anything to keep."""
    snapshots = [Dependencies(graph, effects) for graph in ops_of_type(root, GraphOp)]
    yield any(values for snapshot in snapshots for values in snapshot.captured.values())
    for snapshot in snapshots:
        for island, before in snapshot.captured.items():
            if before and island.parent is not None and island.regions:
                after = set(captured_values(island.block))
                if lost := [value for value in before if value not in after]:
                    snapshot.wait_for(island, lost)
