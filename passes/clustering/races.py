"""Finds the updates of a variable that may run at the same time as another.

TensorFlow locks a variable while it adds to it. A cluster reads the variable when it starts and writes it
when it ends, so it would overwrite an update that came in between.
"""

from collections.abc import Collection, Hashable
from itertools import pairwise

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir import types

from ..analysis.aliases import UNKNOWN, Aliases
from ..analysis.frames import Frames
from .joining import variable_access


def _variables(handle: SSAValue, aliases: Aliases) -> Collection[Hashable]:
    """An `_Arg` node is an argument of the graph, and so a variable of its own."""
    origin = aliases.origin(handle)
    return [origin] if isinstance(origin.owner, tf.InternalArgOp) else aliases.resources(handle)


def racing_updates(view: GraphView, frames: Frames, aliases: Aliases) -> set[int]:
    """A variable is safe if its updates are in no loop, and each has an edge from the one before."""
    updates = [node for node in range(len(view)) if all(variable_access(view, node))]
    by_variable: dict[Hashable, list[int]] = {}
    for node in updates:
        handles = (value for value in view.ops[node].operands if types.is_resource(value.type))
        for variable in {each for handle in handles for each in _variables(handle, aliases)}:
            by_variable.setdefault(variable, []).append(node)

    def is_safe(nodes: list[int]) -> bool:
        in_no_loop = all(frames.of_node[node] is frames.root for node in nodes)
        return in_no_loop and all(first in view.predecessors[second] for first, second in pairwise(nodes))

    groups = [updates] if UNKNOWN in by_variable else by_variable.values()
    return {node for nodes in groups if not is_safe(nodes) for node in nodes}
