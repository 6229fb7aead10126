"""The nodes that a graph's users feed and fetch by name. A pass keeps them, under those names."""

import sys

from xdsl.dialects.func import FuncOp

from ...ir import attrs
from ...ir.locations import node_name
from ...ir.marks import computation_of
from ...ir.node_names import FEEDS, FETCHES, KEPT, MAIN, split_tensor_name
from . import graph_of
from .graph_view import GraphView

PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"})
# An Exit leaves the loop's Switch and its frame. A ControlTrigger is alive whichever branches ran.
NESTING_STEPS = {
    "Switch": 1,
    "_SwitchN": 1,
    "Enter": 1,
    "Merge": -1,
    "Exit": -2,
    "ControlTrigger": -sys.maxsize,
}


def is_open_graph(function: FuncOp) -> bool:
    """Whether `function` is a graph as a file gives it, in which a Session may fetch any node.

    It returns nothing, so unused does not mean dead. `transforms.entry` gives it arguments and results.
    """
    return (graph := graph_of(function)) is not None and graph.is_open


def _declared(function: FuncOp, key: str) -> list[str]:
    module = function.parent_op()
    if module is None or function.sym_name.data != MAIN:
        return []
    return list(dict.fromkeys(split_tensor_name(name)[0] for name in attrs.get_strs(module, key) or ()))


def fed_names(function: FuncOp) -> list[str]:
    """Nodes that a signature or a saver feeds. Whatever their op, their values are not known."""
    return _declared(function, FEEDS)


def fetched_names(function: FuncOp) -> list[str]:
    """Nodes that a signature or `--outputs` asks for. Empty if the file does not say."""
    return _declared(function, FETCHES)


def kept_names(function: FuncOp) -> frozenset[str]:
    """The names of the nodes of `function` that must survive a pass. Ask once for each function.

    For an open graph these are its placeholders and `output_nodes`. Arguments and results are not
    among them: `tf.entry_function` names those, whichever op computes them.
    """
    graph = graph_of(function)
    if graph is None or not is_open_graph(function):
        return frozenset(fed_names(function))
    view = GraphView(graph)
    nodes = [node for node in range(len(view)) if view.kind(node) in PLACEHOLDERS]
    names = (node_name(view.ops[node]) for node in nodes + output_nodes(function, view))
    return frozenset([*filter(None, names), *fed_names(function)])


def output_nodes(function: FuncOp, view: GraphView) -> list[int]:
    """The `fetched_names`, or else the nodes that nothing uses; then the saver's and the collections'."""
    by_name = {node_name(op): node for node, op in enumerate(view.ops)}
    fetched, collected = (
        [by_name[name] for name in _declared(function, key) if name in by_name] for key in (FETCHES, KEPT)
    )
    return list(dict.fromkeys((fetched or unused_nodes(view)) + collected))


def nesting_depths(view: GraphView) -> list[int]:
    """0 for a node that a Session can feed and fetch, and more for one in a v1 branch or loop."""
    return view.depths(NESTING_STEPS)


def unused_nodes(view: GraphView) -> list[int]:
    """Nodes that nothing uses, but for those in a v1 branch or loop or on a TPU, which cannot be fetched."""
    depths = nesting_depths(view)
    return [
        node
        for node, users in enumerate(view.successors)
        if not users and not depths[node] and view.kind(node) != "NextIteration"
        if computation_of(view.ops[node]) is None
    ]
