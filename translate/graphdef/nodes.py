"""A graph's nodes as the importer first reads them: attributes, edges and types, with no IR yet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute

from tfdialect.dialects import derived, op_table
from tfdialect.dialects.definitions import definition
from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.dialects.op_table import Arg, AttrDef, Signature
from tfdialect.dialects.tf_type import RefType
from tfdialect.ir import attrs, dtypes, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import split_tensor_name

from ..protos import Message
from . import tensors
from .attributes import AttributeReader

Tensor = tuple[str, int]
"""A node's name and a port."""
ARGUMENT = -1
"""The port of a function's argument."""
MAX_PORTS = 1 << 20


@dataclass(eq=False, slots=True)
class Node:
    name: str
    kind: str
    proto: Message
    attributes: dict[str, Attribute]
    signature: Signature | None
    omitted: list[str]
    """The attributes that the file leaves at their defaults."""
    outputs: list[Attribute] = field(default_factory=list[Attribute])
    """Element types. For an unknown op, as many as the graph shows it to have."""
    output_names: list[str] = field(default_factory=list[str])
    """Where a function has asked for them: what it calls each output, such as `values:1`."""
    inputs: list[Tensor] = field(default_factory=list[Tensor])
    controls: list[str] = field(default_factory=list[str])

    def sizes(self, args: Iterable[Arg]) -> list[int]:
        sizes: list[int] = []
        for arg in args:
            size = derived.stated_size(arg, self.attributes)
            if size is None or not 0 <= size <= MAX_PORTS:
                key = arg.number_attr or arg.type_list_attr
                raise CompileError(f"attribute '{key}' must give the length of '{arg.name}'", self.name)
            sizes.append(size)
        return sizes

    def element_types(self, args: Sequence[Arg]) -> list[Attribute]:
        found: list[Attribute] = []
        for arg in args:
            size = self.sizes([arg])[0] if arg.is_list else 1
            if arg.type_list_attr:
                listed = attrs.as_list(self.attributes[arg.type_list_attr]) or ()
                found += [self._element(arg, element) for element in listed]
            else:
                found += [self._element(arg, self.attributes.get(arg.type_attr, arg.type))] * size
        return found

    def _element(self, arg: Arg, element: Attribute | None) -> Attribute:
        if element is None or element is UNKNOWN_ELEMENT:
            return UNKNOWN_ELEMENT
        if not types.is_type(element):
            raise CompileError(f"attribute '{arg.type_attr or arg.type_list_attr}' must be a type", self.name)
        return types.as_ref(element) if arg.is_ref and not isinstance(element, RefType) else element

    def name_outputs(self) -> list[str]:
        if self.signature is not None and not self.output_names:
            args = self.signature.outputs
            sizes = zip(args, self.sizes(args), strict=True)
            self.output_names = [f"{arg.name}:{index}" for arg, size in sizes for index in range(size)]
        return self.output_names

    def has_output(self, port: int) -> bool:
        """Whether there is such an output. An unknown op has any that the graph asks for."""
        if self.signature is None and port < MAX_PORTS:
            self.outputs += [UNKNOWN_ELEMENT] * (port + 1 - len(self.outputs))
        return port < len(self.outputs)


def signature_of(op_def: Message, reader: AttributeReader) -> Signature:
    def arg(proto: Message) -> Arg:
        type_ = tensors.read_dtype(proto.type) if proto.type else None
        return Arg(proto.name, type_, proto.type_attr, proto.number_attr, proto.type_list_attr, proto.is_ref)

    def attribute(proto: Message) -> AttrDef:
        default = reader.read(proto.default_value) if proto.HasField("default_value") else None
        return AttrDef(proto.name, proto.type, default, ())

    return Signature(
        tuple(map(arg, op_def.input_arg)),
        tuple(map(arg, op_def.output_arg)),
        {proto.name: attribute(proto) for proto in op_def.attr},
        op_def.is_stateful,
    )


def _stated_result(text: str) -> Arg:
    """One word of a definition's `result_types`."""
    count, _, element = text.rpartition("*")
    dtype = dtypes.by_numpy_name.get(element)
    return Arg(text, dtype and dtype.element, "" if dtype else element, count)


def read_nodes(
    node_defs: Iterable[Message], reader: AttributeReader, defined: Mapping[str, Signature]
) -> dict[str, Node]:
    """The nodes by name, without their edges. `defined` has the ops that the file itself describes."""
    nodes: dict[str, Node] = {}
    for proto in node_defs:
        name, kind = proto.name, proto.op
        if not name or not kind:
            raise CompileError(
                f"node number {len(nodes) + 1} has no {'op' if name else 'name'}", name or None
            )
        if name in nodes:
            raise CompileError("duplicate name: an earlier node has it too", name)
        try:
            attributes = reader.read_all(proto.attr)
        except CompileError as error:
            raise CompileError(error.diagnostics[0].message, name) from None
        signature = defined.get(kind) or op_table.signature(kind)
        node = nodes[name] = Node(name, kind, proto, attributes, signature, [])
        if signature is None:
            node.outputs = node.element_types(
                list(map(_stated_result, definition(kind).result_types.split()))
            )
            node.has_output(len(attrs.as_list(attributes.get("_output_shapes")) or ()) - 1)
            continue
        for key, declared in signature.attrs.items():
            if key not in attributes and declared.default is not None:
                attributes[key] = declared.default
                node.omitted.append(key)
        node.outputs = node.element_types(signature.outputs)
    return nodes


def connect_graph(nodes: Mapping[str, Node]) -> None:
    """Read edges spelled `node`, `node:1` and `^node`."""
    for node in nodes.values():
        for text in node.proto.input:
            if text.startswith("^"):
                node.controls.append(text[1:])
            else:
                node.inputs.append(split_tensor_name(text))


class FunctionEdges:
    """Reads edges as a function spells them: `argument`, `node:output:1`, `node:output` and `^node`."""

    def __init__(self, nodes: Mapping[str, Node], arguments: Iterable[str], returned: Iterable[str]):
        self._nodes = nodes
        self._arguments = set(arguments)
        self._ports: dict[str, dict[str, int]] = {}
        if any(node.signature is None for node in nodes.values()):
            self._name_unknown_outputs([*(text for n in nodes.values() for text in n.proto.input), *returned])

    def _name_unknown_outputs(self, edges: Iterable[str]) -> None:
        used: dict[Node, set[str]] = {}
        for text in edges:
            name, _, output = text.partition(":")
            if output and (node := self._nodes.get(name)) is not None and node.signature is None:
                used.setdefault(node, set()).add(output)
        for node, outputs in used.items():
            node.output_names = sorted(outputs, key=split_tensor_name)
            node.outputs = [UNKNOWN_ELEMENT] * len(outputs)

    def connect(self) -> None:
        for node in self._nodes.values():
            for text in node.proto.input:
                if text.startswith("^"):
                    node.controls.append(text[1:])
                else:
                    node.inputs += self.tensors(text, node.name)

    def tensors(self, text: str, user: str) -> list[Tensor]:
        name, _, output = text.partition(":")
        if name in self._arguments and output in ("", "0"):
            return [(name, ARGUMENT)]
        if (source := self._nodes.get(name)) is None:
            raise CompileError(f"dangling input '{text}': there is no node or argument '{name}'", user)
        if name not in self._ports:
            self._ports[name] = {each: port for port, each in enumerate(source.name_outputs())}
        ports = self._ports[name]
        if output in ports:
            return [(name, ports[output])]
        if whole := [(name, port) for each, port in ports.items() if each.startswith(f"{output}:")]:
            return whole
        raise CompileError(f"input '{text}' is out of range: {source.kind} has no output '{output}'", user)


def check_edges(nodes: Mapping[str, Node], given: Mapping[Tensor, Attribute]) -> None:
    """Check that each input exists and has the type that its user states. `given` has the arguments' types.

    What a user states is also all that can be known of an unknown op's result.
    """
    argument_names = {name for name, _ in given}
    for node in nodes.values():
        expected = None if node.signature is None else node.element_types(node.signature.inputs)
        if expected is not None and len(expected) != len(node.inputs):
            counts = f"takes {len(expected)} inputs, but has {len(node.inputs)}"
            raise CompileError(f"this {node.kind} {counts}", node.name)
        for index, tensor in enumerate(node.inputs):
            wanted = UNKNOWN_ELEMENT if expected is None else expected[index]
            found = given[tensor] if tensor in given else output_type(nodes, tensor, wanted, node.name)
            if found is wanted or found is UNKNOWN_ELEMENT or wanted is UNKNOWN_ELEMENT:
                continue
            if types.plain_element(found) != types.plain_element(wanted):
                mismatch = f"is {types.plain_element(found)}, but the node's attributes say {wanted}"
                raise CompileError(f"input {index} ('{tensor[0]}') {mismatch}", node.name)
        for name in node.controls:
            if name not in nodes and name not in argument_names:
                raise CompileError(f"dangling input '^{name}': there is no such node", node.name)


def output_type(nodes: Mapping[str, Node], tensor: Tensor, wanted: Attribute, user: str) -> Attribute:
    """The element type of `tensor`, which is `wanted` if nothing else has said."""
    name, port = tensor
    if (source := nodes.get(name)) is None:
        raise CompileError(f"dangling input '{name}': there is no such node", user)
    if not source.has_output(port):
        count = len(source.outputs)
        raise CompileError(
            f"input '{name}:{port}' is out of range: {source.kind} has {count} output(s)", user
        )
    if source.outputs[port] is UNKNOWN_ELEMENT or (source.signature is None and isinstance(wanted, RefType)):
        source.outputs[port] = wanted
    return source.outputs[port]
