"""What an op's location says of the node that it stands for."""

from collections.abc import Mapping

from xdsl.dialects.builtin import FusedLoc, NameLoc, NoneAttr
from xdsl.ir import Operation

from tfdialect.ir import attrs, locations

from ..protos import Message
from . import marks
from .names import legal_node_name


def own_name(op: Operation) -> str | None:
    name = attrs.get_str(op, marks.NODE_NAME) or locations.node_name(op)
    return name and legal_node_name(name)


def name_owners(wanted: Mapping[Operation, str | None], function: str) -> dict[str, Operation]:
    """Which op gets each name, where passes have given several ops the location of one node.

    A node of `function` itself comes before one that was inlined, and then one whose op is unchanged before
    one that replaced it. Of the ops that a node was expanded into, the last gives its value.
    """
    owners: dict[str, Operation] = {}
    for op, name in wanted.items():
        if name and (other := owners.setdefault(name, op)) is not op:
            claim = _right_to_name(op, function)
            if claim is not None and claim >= (_right_to_name(other, function) or (True, False)):
                owners[name] = op
    return owners


def _right_to_name(op: Operation, function: str) -> tuple[bool, bool] | None:
    """Whether an imported op is from this function, and whether it is of the node's kind."""
    parts = locations.fused_parts(op.location) if isinstance(op.location, FusedLoc) else ()
    if len(parts) < 2 or not isinstance(parts[0], NameLoc) or not isinstance(parts[1], NameLoc):
        return None
    home = parts[1].desc.data.partition("@")[2]
    return home == function, parts[0].desc.data == f"{op.name.split('.')[1]}:"


def write_origins(op: Operation, node_def: Message) -> None:
    """The nodes that this one was made from are the locations inside its name."""
    parts = locations.fused_parts(op.location) if isinstance(op.location, FusedLoc) else ()
    if len(parts) != 2 or not isinstance(parts[1], NameLoc) or isinstance(parts[1].location, NoneAttr):
        return
    (inside,) = locations.children(parts[1])
    origins = locations.fused_parts(inside) if isinstance(inside, FusedLoc) else (inside,)
    named = [origin.desc.data.partition("@") for origin in origins if isinstance(origin, NameLoc)]
    functions = [function for _, _, function in named]
    while functions and not functions[-1]:
        functions.pop()
    node_def.experimental_debug_info.original_node_names.extend(name for name, _, _ in named)
    node_def.experimental_debug_info.original_func_names.extend(functions)
