"""Makes each XLA cluster a function, and one call of it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, is_control
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, fetched_names, is_open_graph, kept_names
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.calls import call_attributes, call_kind

from ..analysis.effects import Effects
from ..analysis.predicates import Liveness
from ..base import Pass
from ..transforms.colocation import drop_stale_colocations
from ..transforms.islands import forwarding_op, graph_function, set_controls
from .decision import CLUSTER, FREE_OPS, dependencies, graphs_to_cluster
from .joining import cannot_run_together, node_traits, variable_access


def _certain_demands(view: GraphView, effects: Effects, outputs: Collection[int]) -> list[int]:
    """For each node, a bit for each placeholder and use of state that any run which needs the node needs too.

    A call runs whole. Nodes that differ in this would make one fetch need another's feeds or variables.
    """
    upstream, count = [0] * len(view), 0
    for node, op in enumerate(view.ops):
        if view.kind(node) in PLACEHOLDERS or not effects.is_pure(op):
            upstream[node], count = 1 << count, count + 1
    sources = list(map(view.sources, range(len(view))))
    changed = True
    while changed:  # More than once only for the back edges of loops.
        before = list(upstream)
        for node, each in enumerate(sources):
            for source in each:
                upstream[node] |= upstream[source]
        changed = bool(view.back_edges) and upstream != before
    is_root = [node in outputs or not view.targets(node) for node in range(len(view))]
    certain = [upstream[node] if is_root[node] else -1 for node in range(len(view))]
    changed = True
    while changed:
        before = list(certain)
        for node in reversed(range(len(view))):
            for source in sources[node]:
                certain[source] &= certain[node]
        changed = bool(view.back_edges) and certain != before
    return certain


def _require_safe_order(view: GraphView, cluster: Sequence[int]) -> None:
    """With no cycle, every path between two nodes of a cluster stays inside it."""
    after_write: dict[int, int] = {}
    for node in cluster:
        reads, writes = variable_access(view, node)
        write = next((after_write[each] for each in view.predecessors[node] if each in after_write), None)
        if reads and write is not None:
            message = f"cannot share a cluster with '{view.name(write)}': XLA would read before that writes"
            raise CompileError(message, view.ops[node])
        if writes or write is not None:
            after_write[node] = node if write is None else write


def _validate(view: GraphView, clusters: Sequence[Sequence[int]]) -> None:
    """The marks may come from a file."""
    liveness = Liveness(view)
    traits = node_traits(view, liveness)
    leader: dict[int, int] = {}
    for first, *others in clusters:
        for node in (first, *others):
            if not isinstance(view.nodes[node], IslandOp) or view.kind(node) in PLACEHOLDERS:
                raise CompileError(f"{view.kind(node)} cannot be in an XLA cluster", view.ops[node])
            if view.ops[node].regions:
                error = CompileError("an op with regions cannot be in an XLA cluster", view.ops[node])
                raise error.note("run -tf-region-control-flow-to-functional first")
        for node in others:
            if (conflict := cannot_run_together(traits[first], traits[node])) is not None:
                raise CompileError(
                    f"cannot share a cluster with '{view.name(first)}': {conflict}", view.ops[node]
                )
            leader[node] = first
    order = TopologicalSorter[int]()
    for node, predecessors in enumerate(dependencies(view, liveness.frames)):
        target = leader.get(node, node)
        order.add(target, *(source for each in predecessors if (source := leader.get(each, each)) != target))
    try:
        order.prepare()
    except CycleError as error:
        cycle: list[int] = [node for node in error.args[1] if node < len(view)]
        names = " -> ".join(attrs.get_str(view.ops[node], CLUSTER) or view.name(node) for node in cycle)
        raise CompileError(f"the clusters form a cycle: {names}", view.ops[cycle[0]]) from None
    for cluster in clusters:
        _require_safe_order(view, cluster)


def _stand_in(island: IslandOp, call: IslandOp, values: Sequence[SSAValue]) -> IslandOp:
    """A node outside with the name and the outputs of one that has moved into the function."""
    op = forwarding_op(values, island.location)
    if placed := attrs.get_str(island.body_ops()[0], "device"):
        attrs.put(op, "device", placed)
    return IslandOp.wrap(op, () if values else [call.control])


def _encapsulate(
    name: str, islands: Sequence[IslandOp], kept: Collection[str], effects: Effects
) -> dict[SSAValue, SSAValue]:
    """Returns what the nodes that stay behind must use in place of each value that has moved."""
    ops = [island.body_ops()[0] for island in islands]
    inside = {*islands, *ops}
    named = [island for island in islands if node_name(island) in kept]
    wanted = {value for island in named for value in island.outputs}
    used = dict.fromkeys(value for op in ops for value in op.operands)
    inputs = [value for value in used if value.owner not in inside]
    waits = {value: None for island in islands for value in island.operands if value.owner not in inside}
    leaving = [
        value
        for island in islands
        for value in island.outputs
        if value in wanted or any(use.operation not in inside for use in value.uses)
    ]
    must_run = [
        island.control for island, op in zip(islands, ops, strict=True) if not effects.is_removable(op)
    ]
    has_effects = any(map(effects.has_effects, ops))
    location, anchor = node_location("PartitionedCall", name), islands[-1].next_op
    assert anchor is not None

    body, nodes = Block(arg_types=[types.without_ref(value.type) for value in inputs]), Block()
    edit.move_to_end(nodes, islands)
    edit.remap_operands(ops, dict(zip(inputs, body.args, strict=True)))
    for island in islands:
        island.operands = [value for value in island.operands if value not in waits]
    drop_stale_colocations(islands)
    nodes.add_op(FetchOp([*leaving, *must_run], location))
    graph = GraphOp(nodes, location)
    callee = effects.symbols.insert(function := graph_function(name, body, graph, is_stateful=has_effects))
    attrs.put(function, "tf._XlaMustCompile", True)
    device, kind = attrs.get_str(ops[0], "device") or "", call_kind(has_effects)
    stated = {**call_attributes(callee), "_XlaMustCompile": True, "device": device}
    call = IslandOp.wrap(tf.create(kind, inputs, graph.result_types, stated, location), list(waits))
    outside = dict(zip(leaving, call.outputs, strict=True))
    edit.move_before(
        anchor, [call, *(_stand_in(each, call, [outside[v] for v in each.outputs]) for each in named)]
    )
    return outside | {island.control: call.control for island in islands}


def _targets(function: FuncOp, view: GraphView) -> set[str]:
    """A session runs a NoOp such as `init` by name, even if another node waits for it."""
    if not is_open_graph(function) or fetched_names(function):
        return set()
    return {view.name(node) for node in range(len(view)) if view.is_a(node, tf.NoOp)}


def _clusters(
    function: FuncOp, view: GraphView, kept: Collection[str], effects: Effects
) -> list[tuple[str, list[int]]]:
    marked = {node: name for node, op in enumerate(view.ops) if (name := attrs.get_str(op, CLUSTER))}
    outputs = {node for node, op in enumerate(view.ops) if node_name(op) in kept}
    if is_open_graph(function):
        demands = _certain_demands(view, effects, outputs)
    else:  # All that the fetch needs runs, and nothing else does.
        needed = view.needed_by(view.fetched_nodes)
        demands = [int(node in needed) for node in range(len(view))]
    pieces: dict[tuple[str, int], list[int]] = {}
    for node, name in marked.items():
        pieces.setdefault((name, demands[node]), []).append(node)
    counts = Counter(name for name, _ in pieces)
    return [
        (name, nodes)
        for (name, _), nodes in pieces.items()
        if counts[name] == 1 or any(not view.is_a(node, *FREE_OPS) for node in nodes)
    ]


@dataclass(frozen=True)
class EncapsulateClusters(Pass):
    """Move the nodes of each `_XlaCluster` into a function, and call it with `_XlaMustCompile`.

    Outputs, and the nodes that a signature names, keep their names. A cluster becomes several functions
    where one would make a fetch need a feed, or use state, that it did not before.
    """

    name = "tf-xla-encapsulate-clusters"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols, views_read=False)
        plans: list[tuple[GraphView, Collection[str], list[tuple[str, list[int]]]]] = []
        for function, graph in graphs_to_cluster(symbols):
            view = GraphView(graph)
            kept = kept_names(function) | _targets(function, view)
            clusters = _clusters(function, view, kept, effects)
            _validate(view, [nodes for _, nodes in clusters])
            plans.append((view, kept, clusters))
        for view, kept, clusters in plans:
            for op in view.ops:
                attrs.remove(op, CLUSTER)
            moved: dict[SSAValue, SSAValue] = {}
            for name, nodes in clusters:
                islands = [island for node in nodes if isinstance(island := view.nodes[node], IslandOp)]
                moved |= _encapsulate(symbols.unique_name(name), islands, kept, effects)
            block = view.graph.block
            edit.remap_operands(walk(block), moved)
            for node in block.ops:  # Several controls may have become the same call's.
                set_controls(node, filter(is_control, node.operands))
            edit.sort_block(block)
            drop_stale_colocations(block.ops)
