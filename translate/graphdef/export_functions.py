"""Writes a `func.func` as a FunctionDef."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import DictionaryAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.marks import IS_STATEFUL
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import CALLED_FROM_OUTSIDE, ENTRY_FUNCTION, EntryNames, split_tensor_name

from .. import protos
from ..protos import Message
from . import marks, tensors
from .attributes import AttributeWriter
from .conventions import OURS
from .export_nodes import ExportState, GraphWriter, drop_if_stale, shape_list
from .names import legal_argument_name

_NOT_EXPORTED = frozenset(
    {
        ENTRY_FUNCTION,
        CALLED_FROM_OUTSIDE,
        "tf.aliasing_output",
        *(marks.GRADIENT, IS_STATEFUL, marks.SIGNATURE_EXTRAS, marks.CONTROL_NAMES),
        *(marks.OUTSIDE_COLOCATIONS, marks.ORIGINAL_NAME, marks.ARG_NAME, marks.ARG_EXTRAS, marks.DEVICE),
    }
)


def exported_attributes(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """Those of a function, an argument or a result that are TensorFlow's, or another dialect's."""
    return {
        key.removeprefix(marks.PREFIX): value
        for key, value in attributes.items()
        if (key.startswith(marks.PREFIX) and key not in _NOT_EXPORTED)
        or (marks.is_foreign(key) and _fits(key, value))
    }


def _fits(key: str, value: Attribute) -> bool:
    try:
        AttributeWriter({}, OURS).write_all({key: value}, protos.new("NameAttrList").attr)
    except CompileError as error:
        warn(f"'{key}' is left out: {error.diagnostics[0].message}")
        return False
    return True


def warn_of_lost(attributes: Mapping[str, Attribute], where: str, function: FuncOp) -> None:
    for key in filter(marks.is_foreign, attributes):
        warn(
            f"'{key}' is left out: a GraphDef has no place for it on {where}@{function.sym_name.data}",
            function,
        )


def handle_attributes(type_: Attribute) -> dict[str, Attribute]:
    held = types.subtypes(type_) if types.is_resource(type_) else ()
    dtypes = attrs.array(map(types.element_type, held))
    return {"_handle_dtypes": dtypes, "_handle_shapes": shape_list(held)} if held else {}


def base_dtype(type_: Attribute, function: FuncOp) -> int:
    """The data type of an argument or a result."""
    name = function.sym_name.data
    if not types.is_tensor(type_):
        raise CompileError(
            f"arguments and results must have tensor types, but @{name} has '{type_}'", function
        )
    if not (number := tensors.dtype_number(types.plain_element(type_))):
        raise CompileError(
            f"@{name} passes on a result of an unknown op, whose type no node states", function
        )
    return number


def signature_names(function: FuncOp, node_names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names of the arguments and of the results. An argument's must differ from every node's."""
    entry = EntryNames.of(function) or EntryNames()
    sides = functions.argument_attributes(function), functions.result_attributes(function)
    own = [[attrs.as_str(each.get(marks.ARG_NAME)) for each in side] for side in sides]
    names = Names({*node_names, *filter(None, own[0] + own[1])})

    def choose(own: Sequence[str | None], given: Sequence[str]) -> list[str]:
        stems = [split_tensor_name(name)[0] for name in given] if len(given) == len(own) else []
        return [
            names.claim(name, "")
            if name
            else names.invent(legal_argument_name(stems[index] if stems else function.sym_name.data), "")
            for index, name in enumerate(own)
        ]

    return choose(own[0], entry.inputs), choose(own[1], entry.outputs)


def write_function(
    state: ExportState, function: FuncOp, names: tuple[list[str], list[str]], definition: Message
) -> None:
    symbol, signature = function.sym_name.data, definition.signature
    if (text := attrs.get_bytes(function, marks.FUNCTION_DEF)) is not None:
        protos.merge_line(text, definition)
        return
    extras = attrs.get_bytes(function, marks.SIGNATURE_EXTRAS)
    if extras:
        protos.merge_line(extras, signature)
    signature.name = state.library_names.get(symbol, symbol)
    graph = GraphWriter(state, function, in_library=True)
    graph.argument_names = [graph.names.claim(name) for name in names[0]]
    graph.name_nodes()
    graph.write(definition.node_def)
    _write_arguments(state, function, names[0], definition)
    for name, value, marked in zip(
        names[1], graph.results, functions.result_attributes(function), strict=True
    ):
        _write_arg(signature.output_arg.add(name=name, type=base_dtype(value.type, function)), marked)
        definition.ret[name] = graph.edge(value)
        warn_of_lost(marked, "a result of ", function)
    renamed = attrs.get_typed(function, marks.CONTROL_NAMES, DictionaryAttr)
    control_names = Names()
    for node in dict.fromkeys(graph.name_of[op] for op in graph.control_results):
        stated = renamed and renamed.data.get(node)
        for key in map(control_names.claim, attrs.as_strs(stated) or [attrs.as_str(stated) or node]):
            signature.control_output.append(key)
            definition.control_ret[key] = node
    stated = attrs.get(function, IS_STATEFUL)
    signature.is_stateful = graph.is_stateful if stated is None else isinstance(stated, UnitAttr)
    if not signature.is_stateful:
        state.stateless.add(symbol)
    attributes = exported_attributes(function.attributes)
    drop_if_stale(attributes, "_input_shapes", functions.input_types(function))
    state.writer.write_all(attributes, definition.attr)


def _write_arg(arg: Message, marked: Mapping[str, Attribute]) -> None:
    if extras := attrs.as_bytes(marked.get(marks.ARG_EXTRAS)):
        protos.merge_line(extras, arg)


def _write_arguments(state: ExportState, function: FuncOp, names: Sequence[str], definition: Message) -> None:
    for index, marked in enumerate(functions.argument_attributes(function)):
        type_ = function.args[index].type
        arg = definition.signature.input_arg.add(name=names[index], type=base_dtype(type_, function))
        _write_arg(arg, marked)
        attributes = exported_attributes(marked)
        if types.is_resource(type_) and not arg.handle_data and "_handle_dtypes" not in attributes:
            for held in types.subtypes(type_):
                handle = arg.handle_data.add(dtype=tensors.dtype_number(held))
                tensors.write_shape(types.shape_of(held), handle.shape)
        if state.options.conventions.spells_out:
            attributes |= {"_output_shapes": shape_list([type_]), **handle_attributes(type_)}
        if not types.is_resource(type_):  # A resource's is the shape of its variable.
            drop_if_stale(attributes, "_output_shapes", [type_])
        if (unique_id := attrs.as_int(marked.get(marks.RESOURCE_ID))) is not None:
            definition.resource_arg_unique_id[index] = unique_id
        if attributes:
            state.writer.write_all(attributes, definition.arg_attr[index].attr)
