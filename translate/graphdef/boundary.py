"""Chooses the arguments and results of `main`, as the flags of `tf-mlir-translate` ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute

from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import EntryNames, split_tensor_name
from tfdialect.ir.traversal import reachable

from . import marks
from .nodes import Node, Tensor, output_type
from .result_types import argument_type

_IN_THE_TYPE = ("_output_shapes", "_handle_dtypes", "_handle_shapes")


@dataclass(frozen=True)
class Feed:
    name: str
    element: Attribute | None = None
    """None for that of the tensor that it replaces."""
    shape: Shape = ()


@dataclass(frozen=True)
class Request:
    feeds: Sequence[Feed] = ()
    outputs: Sequence[str] = ()
    control_outputs: Sequence[str] = ()
    prune: bool = False
    graph_as_function: bool = False
    """The `_Arg` and `_Retval` nodes are the arguments and results."""
    convert_legacy_fed_inputs: bool = False


@dataclass
class Boundary:
    arguments: dict[Tensor, Attribute] = field(default_factory=dict[Tensor, Attribute])
    results: list[Tensor] = field(default_factory=list[Tensor])
    controls: list[str] = field(default_factory=list[str])
    argument_attributes: list[dict[str, Attribute]] = field(default_factory=list[dict[str, Attribute]])
    result_attributes: list[dict[str, Attribute]] = field(default_factory=list[dict[str, Attribute]])
    names: EntryNames | None = None
    feed_nodes: dict[Tensor, str] = field(default_factory=dict[Tensor, str])
    """The placeholder that upstream makes for each feed. Its name has a say in the order of the nodes."""


def cut_out(nodes: dict[str, Node], request: Request) -> Boundary:
    """The boundary that `request` describes. The nodes that it replaces or prunes leave `nodes`."""
    if len(set(request.control_outputs)) < len(request.control_outputs):
        raise CompileError("Control outputs must be unique")
    for name in request.control_outputs:
        if name not in nodes:
            raise CompileError(f"Control output '{name}' is missing")
    boundary = _at_arg_nodes(nodes, request) if request.graph_as_function else _at_names(nodes, request)
    boundary.controls += request.control_outputs
    if request.prune and (boundary.results or boundary.controls):
        _prune(nodes, boundary)
    return boundary


def _tensor(nodes: dict[str, Node], name: str, role: str) -> Tensor:
    node, port = split_tensor_name(name)
    if node not in nodes:
        raise CompileError(f"{role} {name} was not found in graph")
    if not nodes[node].has_output(port):
        raise CompileError(f"Invalid output index {port} specified for node: {node}")
    return node, port


def _at_names(nodes: dict[str, Node], request: Request) -> Boundary:
    boundary = Boundary(results=[_tensor(nodes, name, "Output") for name in request.outputs])
    for feed in request.feeds:
        tensor = name, port = _tensor(nodes, feed.name, "Input")
        if tensor in boundary.arguments:
            raise CompileError(f"tensor {feed.name} is repeated in the arrays flag")
        element = feed.element or nodes[name].outputs[port]
        is_converted = request.convert_legacy_fed_inputs and nodes[name].kind == "LegacyFedInput"
        if feed.element is None and is_converted:
            element = (attrs.as_list(nodes[name].attributes.get("output_types")) or [element])[0]
        if element is UNKNOWN_ELEMENT:
            raise CompileError("its type is not known: give it with -tf-input-data-types", name)
        boundary.arguments[tensor] = types.tensor_type(feed.shape, element)
        boundary.argument_attributes.append(_device_attribute(nodes[name]))
        boundary.feed_nodes[tensor] = name if len(nodes[name].outputs) == 1 else f"{name}_{port}"
    for name, _ in boundary.arguments:
        if name in nodes and len(nodes[name].outputs) == 1:
            del nodes[name]
    if request.feeds or request.outputs or request.control_outputs:
        inputs = [feed.name for feed in request.feeds]
        boundary.names = EntryNames(inputs, request.outputs, request.control_outputs)
    return boundary


def _take_indexed(nodes: dict[str, Node], kind: str) -> list[Node]:
    found = [node for node in nodes.values() if node.kind in (f"_{kind}", f"_Device{kind}")]
    found.sort(key=lambda node: attrs.as_int(node.attributes.get("index")) or 0)
    for index, node in enumerate(found):
        if (stated := attrs.as_int(node.attributes.get("index"))) != index:
            raise CompileError(f"has index {stated}, but the next _{kind} must have {index}", node.name)
        if len(node.inputs) != int(kind == "Retval"):
            raise CompileError(f"this {node.kind} cannot have {len(node.inputs)} inputs", node.name)
        del nodes[node.name]
    return found


def _device_attribute(node: Node) -> dict[str, Attribute]:
    return {marks.DEVICE: attrs.string(node.proto.device)} if node.proto.device else {}


def _value_attributes(node: Node) -> dict[str, Attribute]:
    kept = [key for key in node.attributes if key.startswith("_") and key not in _IN_THE_TYPE]
    return {marks.PREFIX + key: node.attributes[key] for key in kept} | _device_attribute(node)


def _at_arg_nodes(nodes: dict[str, Node], request: Request) -> Boundary:
    if request.feeds or request.outputs or request.prune:
        raise CompileError(
            "-tf-graph-as-function cannot be combined with input arrays, output arrays or pruning"
        )
    arguments, returns = _take_indexed(nodes, "Arg"), _take_indexed(nodes, "Retval")
    given = {(node.name, 0): argument_type(node.outputs[0], node.attributes) for node in arguments}
    for node in returns:
        if node.inputs[0] not in given:
            output_type(nodes, node.inputs[0], node.attributes.get("T", UNKNOWN_ELEMENT), node.name)
    return Boundary(
        given,
        [node.inputs[0] for node in returns],
        [name for node in returns for name in node.controls],
        [_value_attributes(node) for node in arguments],
        [_value_attributes(node) for node in returns],
        EntryNames(
            [node.name for node in arguments], [node.name for node in returns], request.control_outputs
        ),
    )


def _prune(nodes: dict[str, Node], boundary: Boundary) -> None:
    def computed(tensors: Sequence[Tensor]) -> list[str]:
        return [tensor[0] for tensor in tensors if tensor not in boundary.arguments]

    def sources(name: str) -> list[str]:
        return computed(nodes[name].inputs) + nodes[name].controls if name in nodes else []

    needed = reachable(computed(boundary.results) + boundary.controls, sources)
    for name in [name for name in nodes if name not in needed]:
        del nodes[name]
