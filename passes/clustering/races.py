"""Finds the updates of a variable that may run at the same time as another.

TensorFlow locks a variable while it adds to it. A cluster reads the variable when it starts and writes it
when it ends, so it would overwrite an update that came in between.
"""

from collections.abc import Hashable
from itertools import pairwise

from tfdialect import attrs, types

from ..analysis.frames import Frames
from ..analysis.graph_view import OUTSIDE, Edge, GraphView
from .joining import variable_access

_FORWARDS_A_HANDLE = ("Identity", "Switch", "_SwitchN", "Enter", "Exit")


def _updated_variables(view: GraphView) -> dict[int, list[Hashable]]:
    """For each node that both reads and writes, its variables. `None` is a handle of unknown origin."""
    origins: dict[int, Hashable] = {}
    updates: dict[int, list[Hashable]] = {}

    def origin(edge: Edge) -> Hashable:
        return edge if edge.node == OUTSIDE else origins.get(edge.node)

    for node, op in enumerate(view.ops):
        if view.kind(node) in ("VarHandleOp", "_Arg"):
            origins[node] = attrs.get_str(op, "shared_name") or node
        elif view.kind(node) in _FORWARDS_A_HANDLE:
            origins[node] = origin(view.inputs[node][0])
        elif all(variable_access(view, node)):
            handles = (edge for edge in view.inputs[node] if types.is_resource(view.value(edge).type))
            updates[node] = list(dict.fromkeys(map(origin, handles)))
    return updates


def racing_updates(view: GraphView, frames: Frames) -> set[int]:
    """A variable is safe if its updates are in no loop, and each has an edge from the one before."""
    updates = _updated_variables(view)
    by_variable: dict[Hashable, list[int]] = {}
    for node, variables in updates.items():
        for variable in variables:
            by_variable.setdefault(variable, []).append(node)

    def is_safe(nodes: list[int]) -> bool:
        in_no_loop = all(frames.of_node[node] is frames.root for node in nodes)
        return in_no_loop and all(first in view.predecessors[second] for first, second in pairwise(nodes))

    groups = [list(updates)] if None in by_variable else by_variable.values()
    return {node for nodes in groups if not is_safe(nodes) for node in nodes}
