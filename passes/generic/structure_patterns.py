"""Graphs, islands and device regions that have nothing left to do."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import device, executor, tf, tf_type
from tfdialect.dialects.executor.interface import is_open_graph, kept_names
from tfdialect.ir import types
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.traversal import defining_block
from tfdialect.rewrite import edit
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern


def _kept_names(graph: Operation) -> frozenset[str]:
    """A graph as a file gives it returns nothing. Its users fetch these nodes by name."""
    function = graph.parent_op()
    return kept_names(function) if isinstance(function, FuncOp) and is_open_graph(function) else frozenset()


def _named_targets(graph: executor.GraphOp) -> set[SSAValue]:
    """What the graph fetches, if `tf.entry_function` gives its control outputs names."""
    function = graph.parent_op()
    names = EntryNames.of(function) if isinstance(function, FuncOp) else None
    return set(graph.fetch.operands) if names is not None and names.control_outputs else set()


@pattern
def graph_of_one_island(graph: executor.GraphOp, rw: Rewriter) -> Outcome:
    """Or of none."""
    if _kept_names(graph):
        return None
    island, inner = graph.block.first_op, dict[SSAValue, SSAValue]()
    if isinstance(island, executor.IslandOp) and island.next_op is graph.fetch:
        rw.hoist(island.body_ops())
        inner.update(zip(island.outputs, island.last_op.operands, strict=True))
    elif island is not graph.fetch:
        return None
    return [inner.get(value, value) for value in graph.fetch.operands[: len(graph.results)]]


def _is_empty(node: Operation) -> bool:
    return isinstance(node, executor.IslandOp) and node.block.first_op is node.last_op


@pattern
def idle_nodes(op: executor.GraphOp, rw: Rewriter) -> Outcome:
    """Nodes that wait for nothing and do nothing, or that only forward one control token or one value."""
    tokens: dict[SSAValue, SSAValue | None] = {}
    data: dict[SSAValue, SSAValue] = {}
    idle: list[Operation] = []
    kept, targets = _kept_names(op), _named_targets(op)
    for node in op.block.ops:
        if any(value in tokens for value in node.operands):
            node.operands = [
                token for value in node.operands if (token := tokens.get(value, value)) is not None
            ]
        if not node.results or node.results[-1] in targets or (kept and node_name(node) in kept):
            continue
        waits, gives = len(node.operands), len(node.results) - 1
        if (_is_empty(node) and waits <= 1 and not gives) or (
            isinstance(node, executor.ControlTriggerOp) and not waits
        ):
            tokens[node.results[0]] = node.operands[0] if waits else None
            idle.append(node)
        elif _is_empty(node) and not waits and gives == 1 and node.results[1].first_use is None:
            assert isinstance(node, executor.IslandOp)
            value = node.last_op.operands[0]
            data[node.results[0]] = data.get(value, value)
            idle.append(node)
    rw.substitute(data)
    for node in idle:
        rw.erase(node)


@pattern
def empty_launch(op: device.LaunchOp, rw: Rewriter) -> Outcome:
    if op.block.first_op is op.last_op and op.last_op.operand_types == op.result_types:
        return tuple(op.last_op.operands)


@pattern
def strings_around_cluster(op: device.ClusterOp, rw: Rewriter) -> Outcome:
    """A string that a cluster only returns need not enter it, and no accelerator could hold it."""
    if op.last_op.operand_types != op.result_types:
        return None
    forwarded = {
        index: value
        for index, value in enumerate(op.last_op.operands)
        if types.element_type(value.type) == tf_type.string and defining_block(value) is not op.block
        # An assignment is later merged with the program that gives its value.
        if not any(isinstance(use.operation, tf.AssignVariableOp) for use in op.results[index].uses)
    }
    if forwarded:
        edit.drop_operands(op.last_op, forwarded)
        rw.drop_results(forwarded, forwarded)


PATTERNS = graph_of_one_island, idle_nodes, empty_launch, strings_around_cluster
