"""`-tf-executor-island-coarsening`."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import ControlTriggerOp, GraphOp, IslandOp, graph_of, is_control
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.fetches import has_node_names, needing_fetches
from ..analysis.predicates import is_switch
from ..base import FunctionPass
from ..transforms.entry import make_entry_function

_CONTROL_PORT = -1


def _liveness(view: GraphView) -> list[int]:
    """Islands with the same number are dead or alive together, and in the same frame. 0 is always alive."""
    numbers: dict[Edge | frozenset[int], int] = {frozenset(): 0}
    parts: dict[int, frozenset[int]] = {}
    found: list[int] = []

    def of_input(edge: Edge) -> int:
        if edge.node == OUTSIDE or isinstance(view.nodes[edge.node], ControlTriggerOp):
            return 0
        if isinstance(view.nodes[edge.node], IslandOp):
            return found[edge.node]
        source = edge if is_switch(view, edge.node) else Edge(edge.node, _CONTROL_PORT)
        return numbers.setdefault(source, len(numbers))

    for inputs, controls in zip(view.inputs, view.control_inputs, strict=True):
        needs = frozenset(map(of_input, [*inputs, *(Edge(node, _CONTROL_PORT) for node in controls)])) - {0}
        if len(needs) > 1:
            needs -= {part for each in needs for part in parts.get(each, ())}
        found.append(min(needs) if len(needs) == 1 else numbers.setdefault(needs, len(numbers)))
        if len(needs) > 1:
            parts[found[-1]] = needs
    return found


class _Groups:
    """Merges each group of islands into its nearest neighbour, where that is an island of the same class.

    A group sits where its leader does. No other input or user lies between the two, so no cycle can form.
    """

    def __init__(self, view: GraphView, classes: Sequence[Hashable]):
        self.view, self.classes = view, classes
        self.members = {node: deque([node]) for node, op in enumerate(view.nodes) if isinstance(op, IslandOp)}
        while self._sweep(view.predecessors, backwards=False) | self._sweep(view.successors, backwards=True):
            pass

    def _sweep(self, neighbours: Sequence[Sequence[int]], *, backwards: bool) -> bool:
        """Each group's neighbours have had their turn before it has."""
        leaders = {node: leader for leader, nodes in self.members.items() for node in nodes}
        moved: dict[int, int] = {}
        for leader in sorted(self.members, reverse=backwards):
            around = {
                leaders.get(other, other) for node in self.members[leader] for other in neighbours[node]
            }
            places = (moved.get(other, other) for other in around - {leader})
            target = (min if backwards else max)(places, default=OUTSIDE)
            if target in self.members and self.classes[target] == self.classes[leader]:
                first, second = self.members[min(leader, target)], self.members[max(leader, target)]
                del self.members[leader]
                self.members[target], moved[leader] = _concatenated(first, second), target
        return bool(moved)


def _concatenated(first: deque[int], second: deque[int]) -> deque[int]:
    """In the time that the shorter one takes."""
    if len(first) >= len(second):
        first += second
        return first
    second.extendleft(reversed(first))
    return second


def _merge(group: Sequence[Operation], before: Operation, replacements: dict[SSAValue, SSAValue]) -> None:
    """Make one island of `group`. What users outside it are to use goes into `replacements`."""
    results = edit.values_used_outside(group)
    inner: dict[SSAValue, SSAValue] = {}
    ops: list[Operation] = []
    for island in group:
        *body, yielded = island.regions[0].block.ops
        inner.update(zip(island.results, [inner.get(each, each) for each in yielded.operands], strict=False))
        ops += body
    tokens = {island.results[-1] for island in group}
    controls = dict.fromkeys(value for island in group for value in island.operands if value not in tokens)
    outputs = [value for value in results if not is_control(value)]
    merged = IslandOp([], [inner[value] for value in outputs], list(controls), before.location)
    merged.last_op.location = group[-1].location
    edit.move_before(edit.insert_before(before, merged).last_op, ops)
    edit.remap_operands(walk_inner_first(merged.block), inner)
    replacements.update(zip(outputs, merged.outputs, strict=True))
    replacements.update({island.results[-1]: merged.control for island in group})


def _coarsen(graph: GraphOp, entry: FuncOp | None) -> None:
    # An island in front of the fetch lets those merge that have nothing else in common.
    fetched = tuple(graph.fetch.operands)
    data = [value for value in fetched if not is_control(value)]
    needed: list[int] = [] if entry is None else needing_fetches(entry, GraphView(graph))
    last = edit.insert_before(graph.fetch, IslandOp([], data, fetched[len(data) :], graph.fetch.location))
    graph.fetch.operands = last.results if len(data) < len(fetched) else last.outputs
    view = GraphView(graph)
    needed += [max(needed) if len(set(needed) - {0}) == 1 else -1] if needed else [0] * len(view)
    # An island's attributes, such as its place in a parallel execution, would be lost.
    apart = [bool(op.attributes) for op in view.nodes]
    if entry is not None:  # So would what a NoOp, such as `init`, waits for.
        apart = [flag or view.is_a(node, tf.NoOp) for node, flag in enumerate(apart)]
    classes = [
        (alive, fetches, node if apart[node] else None)
        for node, (alive, fetches) in enumerate(zip(_liveness(view), needed, strict=True))
    ]
    groups = _Groups(view, classes).members
    if len(groups.get(len(view) - 1, ())) == 1:
        graph.fetch.operands = fetched
        edit.erase([last])
    merged = {
        leader: [view.nodes[node] for node in nodes] for leader, nodes in groups.items() if len(nodes) > 1
    }
    replacements: dict[SSAValue, SSAValue] = {}
    for leader, group in merged.items():
        _merge(group, view.nodes[leader], replacements)
    edit.replace_values(replacements)
    edit.erase(island for group in merged.values() for island in group)
    for node in graph.block.ops:
        if isinstance(node, IslandOp):
            node.operands = list(dict.fromkeys(node.operands))


@dataclass(frozen=True)
class IslandCoarsening(FunctionPass):
    """Merge islands that depend on each other, or that feed the same fetch, into larger ones.

    An island is dead as a whole, so islands on different sides of a Switch stay apart. An imported graph gets
    arguments and results first, and its islands merge only where the same fetches need them.
    """

    name = "tf-executor-island-coarsening"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        imported = (body := graph_of(function)) is not None and has_node_names(body)
        if imported:
            make_entry_function(function)
        for graph in walk_inner_first(function):
            if isinstance(graph, GraphOp):
                _coarsen(graph, function if imported and graph.parent_op() is function else None)
