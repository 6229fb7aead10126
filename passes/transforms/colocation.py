"""Keeps the `_class` attribute, which places a node with others by name, true after nodes have moved or
gone."""

from collections.abc import Iterable

from xdsl.ir import Operation

from tfdialect.dialects.executor import IslandOp
from tfdialect.ir import attrs
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import COLOCATION_PREFIX


def drop_stale_colocations(nodes: Iterable[Operation]) -> None:
    """Keep only the colocations of `nodes`, which are all of one graph, with each other."""
    ops = [op for node in nodes for op in (node.body_ops() if isinstance(node, IslandOp) else [node])]
    colocated = [op for op in ops if "_class" in op.attributes]
    names = {f"{COLOCATION_PREFIX}{node_name(op)}" for op in ops} if colocated else set[str]()
    for op in colocated:
        entries = attrs.get_strs(op, "_class") or []
        kept = [entry for entry in entries if entry in names or not entry.startswith(COLOCATION_PREFIX)]
        if not kept:
            attrs.remove(op, "_class")
        elif kept != entries:
            attrs.put(op, "_class", kept)
