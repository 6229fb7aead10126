"""Mends a graph in which another freezer has put a constant where ops still expect a resource variable.

TensorFlow refuses such a graph. With the variable put back it is valid, and can be frozen properly.
"""

from collections.abc import Mapping

from tfdialect.dialects import op_table
from tfdialect.ir import dtypes
from tfdialect.ir.diagnostics import warn
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import THAWED, split_tensor_name

from ..protos import Message

_RESOURCE = dtypes.by_name["DT_RESOURCE"].number
_ROUTES = ("Switch", "_SwitchN", "Enter", "Exit", "Merge", "NextIteration", "Identity")


def _input_types(node: Message) -> list[int]:
    """As the node's attributes state them, as far as they do."""
    found: list[int] = []
    for arg in signature.inputs if (signature := op_table.signature(node.op)) else ():
        if any(key and key not in node.attr for key in (arg.type_list_attr, arg.number_attr, arg.type_attr)):
            break
        if arg.type_list_attr:
            found += node.attr[arg.type_list_attr].list.type
            continue
        fixed = arg.type and dtypes.dtype_of(arg.type)
        count = min(node.attr[arg.number_attr].i, len(node.input)) if arg.number_attr else 1
        found += [fixed.number if fixed else node.attr[arg.type_attr].type if arg.type_attr else 0] * count
    return found


def _constant_type(node: Message) -> int | None:
    dtype = node.attr["value"].tensor.dtype if node.op == "Const" and "value" in node.attr else None
    return None if dtype == _RESOURCE else dtype


def _routes_handle(node: Message) -> bool:
    return node.op in _ROUTES and "T" in node.attr and node.attr["T"].type == _RESOURCE


def _may_take_handle(node: Message) -> bool:
    return (
        _routes_handle(node)
        or "Tin" in node.attr
        or "Var" in node.op
        or "Resource" in node.op
        or "While" in node.op
    )


def thaw_constants(graph: Message) -> None:
    candidates = [node for node in graph.node if node.input and _may_take_handle(node)]
    nodes = {node.name: node for node in graph.node} if candidates else {}
    names, handles = Names(set(nodes)), dict[str, str]()
    for node in candidates:
        for index, (edge, dtype) in enumerate(zip(list(node.input), _input_types(node), strict=False)):
            constant = nodes.get(edge.removesuffix(":0")) if dtype == _RESOURCE else None
            if constant is not None and _constant_type(constant):
                if constant.name not in handles:
                    handles[constant.name] = _add_variable(graph, constant, names)
                node.input[index] = handles[constant.name]
    if handles:
        _add_reads(graph, nodes, names)
        others = f" and {len(handles) - 1} more constants" if len(handles) > 1 else ""
        warn(
            f"a freezer left this constant{others} in place of a variable; freezing again mends that",
            next(iter(handles)),
        )


def _add_variable(graph: Message, constant: Message, names: Names) -> str:
    """Gives the node whose output is a handle to the constant's value."""
    tensor = constant.attr["value"].tensor
    variable, assign, ready = (
        names.invent(f"{constant.name}/{part}") for part in ("variable", "thaw", "handle")
    )
    dtype = {"type": tensor.dtype}
    described = {
        "dtype": dtype,
        "shape": {"shape": tensor.tensor_shape},
        "shared_name": {"s": variable.encode()},
    }
    graph.node.add(name=variable, op="VarHandleOp", attr=described)
    marked = {"dtype": dtype, THAWED: {"b": True}}
    graph.node.add(name=assign, op="AssignVariableOp", input=[variable, constant.name], attr=marked)
    graph.node.add(name=ready, op="Identity", input=[variable, f"^{assign}"], attr={"T": {"type": _RESOURCE}})
    return ready


def _add_reads(graph: Message, nodes: Mapping[str, Message], names: Names) -> None:
    """The freezer turned each read into an Identity, even where a Switch or an Enter gives it a handle."""
    for node in nodes.values():
        for index, (edge, dtype) in enumerate(zip(list(node.input), _input_types(node), strict=False)):
            source = nodes.get(split_tensor_name(edge)[0])
            is_index = source is not None and source.op == "Merge" and split_tensor_name(edge)[1] == 1
            if source is not None and _routes_handle(source) and not is_index and dtype not in (0, _RESOURCE):
                node.input[index] = read = names.invent(f"{node.name}/read")
                graph.node.add(name=read, op="ReadVariableOp", input=[edge], attr={"dtype": {"type": dtype}})
