"""Drops what is not wanted from a GraphDef, so that importing it takes no time."""

from collections.abc import Iterable

from tfdialect.ir.node_names import split_tensor_name
from tfdialect.ir.traversal import reachable

from ..protos import Message
from .import_functions import used_functions


def prune(graph: Message, roots: Iterable[str]) -> None:
    """Keep the nodes and functions that the tensors `roots` need. A name that is no node's leaves all."""
    nodes = {node.name: node for node in graph.node}
    wanted = [split_tensor_name(name)[0] for name in roots]
    if not all(name in nodes for name in wanted) or len(nodes) < len(graph.node):
        return

    def sources(name: str) -> Iterable[str]:
        names = (split_tensor_name(text.removeprefix("^"))[0] for text in nodes[name].input)
        return filter(nodes.__contains__, names)

    needed = reachable(wanted, sources)
    _keep(graph.node, [node.name in needed for node in graph.node])
    _prune_library(graph)


def _prune_library(graph: Message) -> None:
    library = {function.signature.name: function for function in graph.library.function}
    used = used_functions(graph, library)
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
