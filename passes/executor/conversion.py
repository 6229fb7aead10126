"""Between graphs and plain ops."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation

from tfdialect.dialects import device, tf
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import try_each
from tfdialect.ir.locations import node_name
from tfdialect.ir.marks import (
    COMPILE_DEVICE_TYPE,
    LEGACY_REPLICATION,
    REPLICATION_INFO,
    computation_of,
)
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import dependency_order, inner_ops, ops_of_type, walk, walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..analysis.fetches import (
    fetch_bits,
    has_node_names,
    needing_fetches,
    put_marks,
)
from ..base import Pass
from ..transforms import islands
from ..transforms.entry import make_entry_function
from ..transforms.pruning import prune, prune_function
from .forms import UNORDERED

_PART_OF_A_COMPUTATION = (LEGACY_REPLICATION, REPLICATION_INFO, COMPILE_DEVICE_TYPE, "_pivot_for_cluster")
_NEED_PROGRAM_ORDER = (GraphOp, device.ReplicateOp, device.ParallelExecuteOp, device.LaunchOp)


def _describes_tpu_computation(op: Operation) -> bool:
    """Nothing depends on such a node, but the bridge reads it."""
    return isinstance(op, tf.TPUReplicateMetadataOp | tf.TPUCompilationResultOp)


def _is_group(op: Operation) -> bool:
    return isinstance(op, tf.NoOp) and op.attributes.keys().isdisjoint(_PART_OF_A_COMPUTATION)


def _fetch_inner_groups(function: FuncOp) -> None:
    """A group that only other groups use, such as `init` inside `init_all`, is run by name too."""
    graph, names = graph_of(function), EntryNames.of(function)
    assert graph is not None and names is not None
    view = GraphView(graph)
    needed, known = needing_fetches(function, view), set(names.control_outputs)
    groups = {
        name: view.nodes[node].control
        for node, op in enumerate(view.ops)
        if _is_group(op) and needed[node] and (name := node_name(op)) and name not in known
        if all(_is_group(view.ops[user]) for user in view.successors[node])
    }
    graph.fetch.operands = [*graph.fetch.operands, *groups.values()]
    replace(names, control_outputs=[*names.control_outputs, *groups]).put_on(function)


def _computation_marks(view: GraphView, needed: Sequence[int]) -> dict[Operation, int]:
    """A TPU computation runs as a whole, for each fetch that needs part of it. Its metadata speaks for it."""
    needing: dict[str, int] = {}
    metadata: dict[Operation, str] = {}
    for op, fetches in zip(view.ops, needed, strict=True):
        if (name := computation_of(op)) is None:
            continue
        if isinstance(op, tf.TPUReplicateMetadataOp):
            metadata[op] = name
        else:
            needing[name] = needing.get(name, 0) | fetches
    return {op: needing[name] for op, name in metadata.items() if needing.get(name)}


def _with_writes_last(view: GraphView, effects: Effects) -> GraphView:
    """Program order becomes control edges. A read that stood after an unrelated write would then need it,
    even in a run that feeds the results of that write."""
    writes = [bool(effects.summary(node).effect & Effect.WRITES) for node in view.nodes]
    if any(writes) and not any(map(computation_of, view.ops)):
        order = dependency_order(
            sorted(range(len(view)), key=writes.__getitem__), view.predecessors.__getitem__
        )
        edit.move_before(view.graph.fetch, [view.nodes[node] for node in order])
        return GraphView(view.graph)
    return view


def _prepare_entry(function: FuncOp, effects: Effects) -> None:
    """Plain ops all run. So drop the nodes that no fetch needs, and note which fetches need the others."""
    graph = graph_of(function)
    if graph is None or not has_node_names(graph):
        return
    if make_entry_function(function):
        _fetch_inner_groups(function)
    if (names := EntryNames.of(function)) is None or (graph := graph_of(function)) is None:
        return prune_function(function, effects) if is_private(function) else None
    view, fetches = _with_writes_last(GraphView(graph), effects), list(fetch_bits(names))
    needed = needing_fetches(function, view)
    marks = {
        op: needing
        for node, needing in zip(view.nodes, needed, strict=True)
        for op in inner_ops(node)
        if needing and effects.has_effects(op) and not _describes_tpu_computation(op)
    }
    computations = _computation_marks(view, needed)
    changes_state = bool(computations) or not all(map(effects.is_removable, marks))
    marks |= computations
    everything = (1 << len(fetches)) - 1
    if len(fetches) > 1 and set(marks.values()) - {everything} and changes_state:
        put_marks(function, fetches, marks)
    prune(
        view,
        [node for node, op in enumerate(view.ops) if node_name(op) is None or _describes_tpu_computation(op)],
    )


def lift_function(function: FuncOp, effects: Effects) -> None:
    """Flatten the function's graphs. If one holds more than islands, raise before anything has changed."""
    for graph in ops_of_type(function, GraphOp):
        islands.require_only_islands(graph)
    _prepare_entry(function, effects)
    for graph in walk_inner_first(function):
        if isinstance(graph, GraphOp):
            islands.lift_graph(graph)


@dataclass(frozen=True)
class ExecutorToFunctional(Pass):
    """Replace each graph by the ops of its islands, in order. Functionalize Switch, Merge and loops first.

    An imported graph gets its placeholders as arguments and its outputs as results, and loses the nodes that
    none of those need. Where its fetches have different effects, as `init` and `train` do, each op with
    effects is marked `_fetched_by`, and `-tf-dialect-to-executor-v2` keeps those fetches apart.
    """

    name = "tf-executor-to-functional-conversion"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        try_each(symbols.functions(), lambda function: lift_function(function, effects))


def _is_finished(function: FuncOp) -> bool:
    """Whether the control edges of a function in executor form are the order of its effects."""
    if (graph := graph_of(function)) is None:
        return False
    if not all(isinstance(node, IslandOp) for node in graph.body_ops()):
        return True
    return not any(
        isinstance(op, _NEED_PROGRAM_ORDER) and not (isinstance(op, device.LaunchOp) and op.wrapped_op())
        for op in walk(graph.block)
    )


@dataclass(frozen=True)
class FunctionalToExecutor(Pass):
    """Wrap the body of each function in a graph of one island, unless it is a graph already."""

    name = "tf-functional-to-executor-conversion"

    for_export: bool = field(default=False, metadata={"option": False})
    """Flatten graphs that are nested or hold device regions, and mark the new graphs as `UNORDERED`."""

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        for function in symbols.functions():
            if len(function.body.blocks) != 1 or not isinstance(function.body.block.last_op, ReturnOp):
                continue
            if self.for_export and not _is_finished(function):
                lift_function(function, effects)
                attrs.put(islands.wrap_in_graph(function), UNORDERED, attrs.UNIT)
            elif graph_of(function) is None:
                islands.wrap_in_graph(function)
