"""From islands of many ops to islands of one, with control edges or without."""

from dataclasses import dataclass, field
from itertools import filterfalse

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp, NodeOp, is_control
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError, try_each
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_block, defining_op, is_unused
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder, helper_location

from ..analysis.effects import Effects, Order
from ..analysis.fetches import SEPARATE_FETCHES, has_node_names
from ..base import FunctionPass, Pass
from ..transforms import islands
from ..transforms.dependencies import Dependencies, is_library, return_effects
from ..transforms.islands import needs_splitting
from .forms import UNORDERED, require_graph


def _is_stateful_control_flow(op: Operation) -> bool:
    """Once TensorFlow lowers such an op, using its results does not wait for its effects."""
    return isinstance(op, tf.ControlFlowOp) and not op.is_stateless


def _producers(op: Operation) -> list[Operation]:
    """Those in the same island."""
    return [each for value in op.operands if (each := defining_op(value)) and each.parent is op.parent]


def _sources_and_sinks(island: IslandOp, order: Order) -> tuple[set[Operation], list[Operation]]:
    """The ops that wait for no other in the island, and those that no other waits for."""
    sources: set[Operation] = set()
    sinks = dict.fromkeys(island.body_ops())
    for op in list(sinks):
        producers = _producers(op)
        if not producers and not order.predecessors[op]:
            sources.add(op)
        for earlier in (*order.predecessors[op], *filterfalse(_is_stateful_control_flow, producers)):
            sinks.pop(earlier, None)
    return sources, list(sinks)


def _joined(controls: list[SSAValue], island: IslandOp) -> list[SSAValue]:
    if len(controls) < 2:
        return controls
    return [islands.barrier(controls, island, helper_location(island, "NoOp")).control]


def _break_up(island: IslandOp, order: Order) -> SSAValue:
    """Put the pieces before `island`, and return the control token that says that all have run."""
    forwarded = [
        producer.control
        for value in island.last_op.operands
        if isinstance(producer := defining_op(value), NodeOp) and producer.parent is island.parent
    ]
    start = _joined(list(dict.fromkeys([*island.operands, *forwarded])), island)
    sources, sinks = _sources_and_sinks(island, order)
    pieces = islands.split_ops(island)
    for op, piece in pieces.items():
        piece.operands = start if op in sources else [pieces[each].control for each in order.predecessors[op]]
    ends = [pieces[op].control for op in sinks]
    # A pass may have expanded a node into helpers under its name. Running that name still runs them all.
    if name := node_name(island):
        helpers = [pieces[op].control for op in sinks if (node_name(op) or "").startswith(f"{name}/")]
        holder = next((op for op in pieces if node_name(op) == name), None)
        if holder is None and not island.outputs:
            return islands.barrier(ends, island, island.location).control
        if holder is not None and holder is sinks[-1]:
            islands.add_controls(pieces[holder], helpers)
    return _joined(ends, island)[0]


def _has_named_outputs(graph: GraphOp) -> bool:
    return EntryNames.of(graph.parent_op() or graph) is not None and has_node_names(graph)


def _hold_named_outputs(graph: GraphOp, done: dict[Operation, SSAValue]) -> None:
    """A Session runs only what an output needs, so each must itself wait for the effects of its island."""
    if has_node_names(graph):
        outputs = (value for value in graph.fetch.operands if not is_control(value))
        waits = {value: [done[op]] for value in outputs if (op := defining_op(value)) and op in done}
        islands.hold_results(graph, waits)


def _state_dependencies(graph: GraphOp, effects: Effects) -> None:
    """No part of an island may run sooner than the whole would have, or where it would have been dead."""
    dependencies = Dependencies(graph, effects)
    may_be_dead = not all(isinstance(node, IslandOp) for node in graph.body_ops())
    for island, captured in dependencies.captured.items():
        if not needs_splitting(island):
            continue
        sources = [op for op in island.body_ops() if not _producers(op)]
        unstated = (
            value
            for value in captured
            if any(value not in op.operands for op in sources)
            or (isinstance(producer := value.owner, IslandOp) and needs_splitting(producer))
        )
        dependencies.wait_for(island, unstated)
        yielded, builder = island.last_op, Builder(island.last_op)
        yielded.operands = [
            builder.Identity(value, result_type=value.type)
            if may_be_dead and output.first_use and defining_block(value) is not island.block
            else value
            for value, output in zip(yielded.operands, island.outputs, strict=True)
        ]


def _break_up_graph(graph: GraphOp, orders: dict[IslandOp, Order], effects: Effects) -> None:
    replacements: dict[SSAValue, SSAValue] = {}
    done: dict[Operation, SSAValue] = {}
    fetched: list[SSAValue] = []
    has_effects = [island for island in orders if effects.has_effects(island)]
    for island, order in orders.items():
        # TensorFlow runs the stateful ops of a library function, but lowered ones only if they are fetched.
        may_strand = is_library(graph) and is_unused(island)
        stranded = list(filter(_is_stateful_control_flow, island.body_ops())) if may_strand else []
        done[island] = _break_up(island, order)
        fetched += [piece.results[-1] for op in stranded if (piece := op.parent_op()) is not None]
        replacements.update(zip(island.results, [*island.last_op.operands, done[island]], strict=True))
    replacements = edit.resolved(replacements)
    _hold_named_outputs(graph, {island: done[island] for island in has_effects})
    # Whatever uses a result of an island waited for all of it.
    position = {island: index for index, island in enumerate(done)}
    for node in graph.block.ops:
        if node not in done:
            waited = {owner for value in captured_values(node) if (owner := defining_op(value)) in done}
            direct = {replacements.get(value, value).owner for value in node.operands}
            more = [done[each] for each in sorted(filter(None, waited), key=position.__getitem__)]
            if node is graph.fetch and _has_named_outputs(graph):
                continue
            if more := [control for control in dict.fromkeys(more) if control.owner not in direct]:
                node.operands = [*node.operands, *more]
    edit.replace_values(replacements)
    edit.erase(done)
    islands.add_controls(graph.fetch, fetched)


@dataclass(frozen=True)
class BreakUpIslands(Pass):
    """Give each op an island of its own, with the control edges that keep the order of effects.

    What waited for an island then waits for all of its ops. An empty island gets a NoOp or an identity.
    """

    name = "tf-executor-break-up-islands"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        self.run_on(symbols.defined(), symbols)

    def run_on(self, functions: list[FuncOp], symbols: SymbolTable) -> None:
        effects = Effects(symbols)

        def validate(function: FuncOp) -> None:
            if attrs.has(function, SEPARATE_FETCHES):
                message = "has fetches with effects of their own, which this would tie together"
                raise OpError(function, f"{message}; run -tf-dialect-to-executor-v2 instead")
            require_graph(function)

        try_each(functions, validate)
        plans: dict[GraphOp, dict[IslandOp, Order]] = {}
        for graph in map(require_graph, functions):
            nodes = [node for node in graph.block.ops if isinstance(node, IslandOp)]
            if wide := list(filter(needs_splitting, nodes)):
                _state_dependencies(graph, effects)
                plans[graph] = {island: effects.order(island.body_ops()) for island in wide}
            for island in nodes:
                islands.fill_if_empty(island)
        for graph, orders in plans.items():
            _break_up_graph(graph, orders, effects)
        return_effects(plans, symbols, Effects(symbols))


@dataclass(frozen=True)
class SplitIntoIslandPerOp(FunctionPass):
    """Give each op of a graph's only island an island of its own, with no control edges.

    Only the order of the islands then says in which order effects happen, so run
    `-tf-executor-update-control-dependencies` afterwards.
    """

    name = "tf-executor-split-into-island-per-op"

    for_export: bool = field(default=False, metadata={"option": False})
    """Take only the graphs that are marked as `UNORDERED`."""

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        graph = require_graph(function)
        if self.for_export and UNORDERED not in graph.attributes:
            return
        island, *others = graph.block.ops
        if not isinstance(island, IslandOp) or len(others) != 1:
            message = "expected graph op to contain only a single island_op and a single fetch_op"
            raise CompileError(f"{message}; use -tf-executor-break-up-islands", graph)
        if island.block.first_op is island.last_op:
            islands.fill_if_empty(island)
        elif island.wrapped_op() is None:
            islands.split_island(island)
            islands.set_controls(graph.fetch, ())
            edit.erase([island])
