"""An island depends on what it captures for more than the value: it runs only in that branch, in that loop,
and after those effects. Where no op of the island would still say so, a control edge must."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp, NodeOp, SwitchNOp, SwitchOp, graph_of
from tfdialect.dialects.executor.graph_view import OUTSIDE, GraphView
from tfdialect.ir import attrs
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location

from ..analysis.effects import Effects
from ..analysis.fetches import has_node_names
from . import islands


class Dependencies:
    """A snapshot of one graph."""

    def __init__(self, graph: GraphOp, effects: Effects):
        view = GraphView(graph)
        # TensorFlow inlines a library function, so each argument comes after effects of its own.
        is_inlined = is_library(graph) and has_node_names(graph)
        binds: list[bool] = []
        self._graph = graph
        self.captured: dict[IslandOp, list[SSAValue]] = {}
        """For each island that is conditional or follows an effect, the captured values that make it so."""
        for node, inputs, earlier in zip(view.nodes, view.inputs, view.predecessors, strict=True):
            binding = [edge for edge in inputs if (is_inlined if edge.node == OUTSIDE else binds[edge.node])]
            is_bound = bool(binding) or any(binds[other] for other in earlier)
            if isinstance(node, IslandOp) and is_bound:
                self.captured[node] = list(map(view.value, binding))
            binds.append(is_bound or not isinstance(node, IslandOp) or effects.has_effects(node))
        self._pivots: dict[SSAValue, SSAValue] = {}

    def wait_for(self, node: Operation, values: Iterable[SSAValue]) -> None:
        islands.add_controls(node, map(self._token, values))

    def _token(self, value: SSAValue) -> SSAValue:
        node = value.owner
        # A Switch's own token is alive in every branch.
        if (
            isinstance(node, NodeOp)
            and not isinstance(node, SwitchOp | SwitchNOp)
            and not runs_a_branch(node)
        ):
            return node.control
        if value not in self._pivots:
            self._pivots[value] = token_after(value, self._graph)
        return self._pivots[value]


def is_library(graph: GraphOp) -> bool:
    return attrs.get_str(graph.parent_op() or graph, "sym_name") != MAIN


def runs_a_branch(node: Operation) -> bool:
    """TensorFlow inlines an If or a Case. Its token then waits for a branch's control results alone."""
    return isinstance(node, IslandOp) and isinstance(node.wrapped_op(), tf.IfOp | tf.CaseOp)


def token_after(value: SSAValue, graph: Operation) -> SSAValue:
    """The control token of a new Identity, in `graph`, of a node's result or of an argument."""
    node, kind = value.owner, islands.identity_kind(value.type)
    location = helper_location(node, kind) if isinstance(node, NodeOp) else None
    pivot = IslandOp.wrap(tf.create(kind, [value], [value.type], location=location))
    if isinstance(node, NodeOp):
        return edit.insert_after(node, pivot).control
    return edit.insert_before(next(iter(graph.regions[0].ops)), pivot).control


def return_effects(graphs: Iterable[GraphOp], symbols: SymbolTable, effects: Effects) -> None:
    """Make the token of each If and Case in `graphs` wait for the effects behind its results too."""
    nodes = [node for graph in graphs for node in graph.body_ops() if runs_a_branch(node)]
    for function in symbols.reachable(filter(effects.has_effects, nodes)):
        if isinstance(function, FuncOp) and (graph := graph_of(function)) is not None:
            view = GraphView(graph)
            awaited, pending = view.needed_by(view.fetched_controls), list[bool]()
            for number, (node, earlier) in enumerate(zip(view.nodes, view.predecessors, strict=True)):
                is_new = number not in awaited and effects.has_effects(node)
                pending.append(is_new or any(pending[each] for each in earlier))
            results = [edge for edge in view.fetched if edge.node != OUTSIDE and pending[edge.node]]
            Dependencies(graph, effects).wait_for(graph.fetch, map(view.value, results))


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
