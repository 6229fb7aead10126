"""Erases the nodes of a graph that do not run."""

from collections.abc import Collection, Iterable

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import fed_names
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import is_private
from tfdialect.ir.traversal import inner_ops, walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.effects import Effects


def prune(view: GraphView, kept: Iterable[int]) -> None:
    """Erase the nodes that neither the fetch nor `kept` depends on."""
    needed = view.needed_by([*kept, *view.fetched_nodes])
    edit.erase(node for number, node in enumerate(view.nodes) if number not in needed)


def prune_function(function: FuncOp, effects: Effects, preserved: Collection[str] = ()) -> None:
    fed = set(fed_names(function))

    def stays(op: Operation) -> bool:
        if op.name in preserved or own_effects(op).effect & Effect.MUST_RUN or (name := node_name(op)) in fed:
            return True
        is_library_node = name is not None and is_private(function)
        return is_library_node and bool(effects.summary(op).effect & (Effect.WRITES | Effect.MUST_RUN))

    for graph in walk_inner_first(function):
        if isinstance(graph, GraphOp):
            view = GraphView(graph)
            prune(
                view, [number for number, node in enumerate(view.nodes) if any(map(stays, inner_ops(node)))]
            )
