"""Makes a `func.func` from a graph's nodes, or from a FunctionDef."""

from collections.abc import Iterator, KeysView, Mapping

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Region

from tfdialect.dialects import tf_type
from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.locations import name_location
from tfdialect.ir.marks import IS_STATEFUL
from tfdialect.ir.node_names import COLOCATION_PREFIX
from tfdialect.ir.traversal import reachable

from .. import protos
from ..protos import Message
from . import marks, tensors
from .boundary import Boundary
from .import_nodes import GraphBuilder, ImportState
from .nodes import ARGUMENT, FunctionEdges, Node, Tensor, check_edges, output_type, read_nodes
from .result_types import argument_type, shapes_in


def build_function(
    state: ImportState, symbol: str, nodes: Mapping[str, Node], boundary: Boundary, library_name: str = ""
) -> FuncOp:
    check_edges(nodes, {tensor: types.element_type(type_) for tensor, type_ in boundary.arguments.items()})
    block = Block(arg_types=boundary.arguments.values())
    builder = GraphBuilder(state, dict(zip(boundary.arguments, block.args, strict=True)), library_name)
    graph = builder.build(nodes, boundary)
    block.add_ops([graph, functions.make_return(graph.results)])
    function = functions.function_of(symbol, block, private=bool(library_name))
    functions.set_argument_attributes(function, boundary.argument_attributes)
    functions.set_result_attributes(function, boundary.result_attributes)
    if boundary.names is not None:
        boundary.names.put_on(function)
    if state.options.conventions.lossless and (outside := _outside_colocations(nodes)):
        attrs.put(function, marks.OUTSIDE_COLOCATIONS, outside)
    return function


def _outside_colocations(nodes: Mapping[str, Node]) -> list[str]:
    texts = {text for node in nodes.values() for text in attrs.as_strs(node.attributes.get("_class")) or ()}
    names = (text.removeprefix(COLOCATION_PREFIX) for text in texts if text.startswith(COLOCATION_PREFIX))
    return sorted(name for name in names if name not in nodes)


def is_polymorphic(definition: Message) -> bool:
    """Whether the function's types or attributes depend on those that each caller gives it."""
    signature = definition.signature
    return any(not arg.type for arg in (*signature.input_arg, *signature.output_arg)) or (
        len(signature.attr) > 0
        and any(value.placeholder for node in definition.node_def for value in node.attr.values())
    )


def mentioned_functions(node_defs: Message) -> Iterator[str]:
    """Each name in these nodes that may be a function's."""
    for node in node_defs:
        yield node.op
        for key in sorted(node.attr):
            yield node.attr[key].func.name
            yield from (function.name for function in node.attr[key].list.func)


def used_functions(graph: Message, library: Mapping[str, Message]) -> KeysView[str]:
    """The functions of `library` that the nodes of `graph` reach, in the order of use."""

    def used_in(node_defs: Message) -> Iterator[str]:
        return (name for name in mentioned_functions(node_defs) if name and name in library)

    return reachable(used_in(graph.node) if library else (), lambda name: used_in(library[name].node_def))


def import_function(state: ImportState, definition: Message, is_used: bool) -> FuncOp:
    name = definition.signature.name
    try:
        function = (
            _opaque(state, definition)
            if name in state.polymorphic
            else _with_body(state, definition, is_used)
        )
    except CompileError as error:
        if is_used:
            raise error.note(f"in function '{name}'") from None
        # TensorFlow looks into a function only when something calls it.
        warn(f"the unused function '{name}' is kept unread: {error.diagnostics[0].message}")
        function = _opaque(state, definition)
    if state.options.original_function_names:
        attrs.put(function, marks.ORIGINAL_NAME, name)
    if state.symbols[name] != name:
        function.location = name_location(name)
    return function


def _opaque(state: ImportState, definition: Message) -> FuncOp:
    """A declaration that holds the FunctionDef. One body cannot be typed for every caller."""
    signature = definition.signature
    inputs, outputs = (
        [types.unranked_type(tensors.read_dtype(arg.type)) for arg in args]
        for args in (signature.input_arg, signature.output_arg)
    )
    used = [name for name in dict.fromkeys(mentioned_functions(definition.node_def)) if name in state.symbols]
    attributes = {
        marks.FUNCTION_DEF: attrs.string(protos.to_line(definition)),
        marks.USES: attrs.array(SymbolRefAttr(state.symbols[name]) for name in used),
    }
    type_ = functions.function_type(inputs, outputs)
    return functions.make_function(state.symbols[signature.name], type_, Region(), attributes=attributes)


def _with_body(state: ImportState, definition: Message, is_used: bool) -> FuncOp:
    signature = definition.signature
    nodes = read_nodes(definition.node_def, state.reader, state.defined)
    edges = FunctionEdges(nodes, [arg.name for arg in signature.input_arg], definition.ret.values())
    edges.connect()
    attributes = state.reader.read_all(definition.attr)
    boundary = Boundary()
    _add_arguments(state, definition, attributes, boundary)
    if is_used and not state.options.conventions.trusts_argument_shapes:
        boundary.arguments = {key: types.with_shape(type_, None) for key, type_ in boundary.arguments.items()}
    for arg in signature.output_arg:
        boundary.results.append(_returned(arg, definition, nodes, edges))
        boundary.result_attributes.append(_arg_marks(state, arg, keeps_handle_data=True))
    control_names = dict.fromkeys([*signature.control_output, *sorted(definition.control_ret)])
    for key in control_names:
        if (target := definition.control_ret.get(key)) not in nodes:
            raise CompileError(f"dangling control output '{key}': there is no node '{target or key}'")
        boundary.controls.append(target)
    function = build_function(state, state.symbols[signature.name], nodes, boundary, signature.name)
    function.attributes.update(_prefixed(state, attributes))
    if signature.is_stateful:
        attrs.put(function, IS_STATEFUL, attrs.UNIT)
    if state.options.conventions.lossless:
        _mark_signature(function, definition, nodes)
    return function


def _returned(arg: Message, definition: Message, nodes: Mapping[str, Node], edges: FunctionEdges) -> Tensor:
    if arg.name not in definition.ret:
        raise CompileError(f"nothing is returned as the output '{arg.name}'")
    tensor, *others = edges.tensors(definition.ret[arg.name], arg.name)
    if others:
        raise CompileError(f"a list is returned as the single output '{arg.name}'")
    if tensor[1] != ARGUMENT:
        output_type(nodes, tensor, tensors.read_dtype(arg.type), arg.name)
    return tensor


def _add_arguments(
    state: ImportState, definition: Message, function_attributes: Mapping[str, Attribute], boundary: Boundary
) -> None:
    args = definition.signature.input_arg
    for index, shape in enumerate(shapes_in(function_attributes.get("_input_shapes"), len(args))):
        arg = args[index]
        if (arg.name, ARGUMENT) in boundary.arguments:
            raise CompileError(f"duplicate name: two arguments are called '{arg.name}'")
        given = state.reader.read_all(definition.arg_attr[index].attr) if index in definition.arg_attr else {}
        element = tensors.read_dtype(arg.type)
        typed_handle = element == tf_type.resource and _has_plain_handle_data(arg)
        if typed_handle:
            held = [
                (tensors.read_shape(each.shape), tensors.read_dtype(each.dtype)) for each in arg.handle_data
            ]
            element = tf_type.ResourceType([types.tensor_type(*each) for each in held])
        type_ = argument_type(types.as_ref(element) if arg.is_ref else element, given)
        boundary.arguments[arg.name, ARGUMENT] = type_ if shape is None else types.with_shape(type_, shape)
        if not state.options.conventions.lossless:
            given.pop("_output_shapes", None)
        if index in definition.resource_arg_unique_id:
            given["_resource_arg_unique_id"] = attrs.integer(definition.resource_arg_unique_id[index])
        own = _prefixed(state, given)
        boundary.argument_attributes.append(own | _arg_marks(state, arg, keeps_handle_data=not typed_handle))


def _has_plain_handle_data(arg: Message) -> bool:
    return len(arg.handle_data) > 0 and all(
        tensors.read_dtype(each.dtype) is not UNKNOWN_ELEMENT for each in arg.handle_data
    )


def _extras(message: Message, *known: str) -> str:
    """The text of the other fields."""
    if all(field.name in known for field, _ in message.ListFields()):
        return ""
    rest = protos.copy(message)
    for name in known:
        rest.ClearField(name)
    return protos.to_line(rest)


def _prefixed(state: ImportState, attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    keeps = state.options.conventions.lossless
    return {
        key if keeps and marks.is_foreign(key) else marks.PREFIX + key: value
        for key, value in attributes.items()
    }


def _arg_marks(state: ImportState, arg: Message, keeps_handle_data: bool) -> dict[str, Attribute]:
    if not state.options.conventions.lossless:
        return {}
    extras = _extras(arg, "name", "type", *(() if keeps_handle_data else ("handle_data",)))
    texts = {marks.ARG_NAME: arg.name, marks.ARG_EXTRAS: extras}
    return {key: attrs.string(text) for key, text in texts.items() if text}


def _mark_signature(function: FuncOp, definition: Message, nodes: Mapping[str, Node]) -> None:
    signature = definition.signature
    if not signature.is_stateful and any(n.signature is None or n.signature.stateful for n in nodes.values()):
        attrs.put(function, IS_STATEFUL, False)  # Or else the exporter would go by the body.
    if extras := _extras(signature, "name", "input_arg", "output_arg", "control_output", "is_stateful"):
        attrs.put(function, marks.SIGNATURE_EXTRAS, extras)
    keys: dict[str, list[str]] = {}
    for key in dict.fromkeys([*signature.control_output, *sorted(definition.control_ret)]):
        keys.setdefault(definition.control_ret[key], []).append(key)
    if renamed := {node: each if each[1:] else each[0] for node, each in keys.items() if each != [node]}:
        attrs.put(function, marks.CONTROL_NAMES, renamed)
