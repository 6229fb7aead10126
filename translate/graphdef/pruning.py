"""Drops what is not wanted from a GraphDef, so that importing it takes no time."""

from collections.abc import Iterable

from tfdialect.ir.node_names import split_tensor_name

from ..protos import Message
from .import_functions import mentioned_functions


def prune(graph: Message, roots: Iterable[str]) -> None:
    """Keep the nodes and functions that the tensors `roots` need. A name that is no node's leaves all."""
    nodes = {node.name: node for node in graph.node}
    pending = [split_tensor_name(name)[0] for name in roots]
    if not all(name in nodes for name in pending) or len(nodes) < len(graph.node):
        return
    needed = set(pending)
    for name in pending:
        for source in nodes[name].input:
            source = split_tensor_name(source.removeprefix("^"))[0]
            if source not in needed and source in nodes:
                needed.add(source)
                pending.append(source)
    _keep(graph.node, [node.name in needed for node in graph.node])
    _prune_library(graph)


def _prune_library(graph: Message) -> None:
    library = {function.signature.name: function for function in graph.library.function}
    bodies, used = [graph.node] if library else [], set[str]()
    for body in bodies:
        for name in mentioned_functions(body):
            if name in library and name not in used:
                used.add(name)
                bodies.append(library[name].node_def)
    _keep(graph.library.function, [function.signature.name in used for function in graph.library.function])
    graph.library.ClearField("gradient")
    graph.library.ClearField("registered_gradients")


def _keep(items: Message, kept: list[bool]) -> None:
    """A run at a time, from the end: those that stay are not copied."""
    end = len(kept)
    for index in reversed(range(-1, len(kept))):
        if index < 0 or kept[index]:
            if index + 1 < end:
                del items[index + 1 : end]
            end = index
