"""A GraphDef to a module: the graph is `main`, and each library function is a private function."""

from collections.abc import Iterable, Mapping
from itertools import count

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr, i32
from xdsl.dialects.func import FuncOp

from tfdialect.dialects import op_table, tf
from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.ir import attrs, functions
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.marks import VERSIONS
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.verifier import verify

from .. import protos
from ..protos import Message
from . import marks
from .attributes import AttributeReader
from .boundary import Request, cut_out
from .import_functions import (
    build_function,
    import_function,
    is_polymorphic,
    used_functions,
)
from .import_nodes import ImportOptions, ImportState
from .nodes import connect_graph, read_nodes, signature_of


def import_graph(
    graph: Message,
    op_defs: Iterable[Message] = (),
    options: ImportOptions = ImportOptions(),  # noqa: B008 (frozen)
    request: Request = Request(),  # noqa: B008 (frozen)
) -> ModuleOp:
    """The verified module. `op_defs` describes custom ops, as a meta graph does."""
    library = _library(graph)
    symbols = _choose_symbols(library, options)
    reader = AttributeReader({name: symbol for name, symbol in symbols.items() if name})
    described = [op_def for op_def in op_defs if op_table.signature(op_def.name) is None]
    described += [definition.signature for definition in library.values()]
    state = ImportState(
        options,
        graph.versions.producer,
        reader,
        symbols,
        frozenset(name for name, definition in library.items() if is_polymorphic(definition)),
        {op_def.name: signature_of(op_def, reader) for op_def in described},
    )
    nodes = read_nodes(graph.node, reader, state.defined)
    connect_graph(nodes)
    main = build_function(state, MAIN, nodes, cut_out(nodes, request))
    used = used_functions(graph, library)
    order = dict.fromkeys([*used, *library]) if options.conventions.numbers_functions else library
    imported = {name: import_function(state, library[name], name in used) for name in order}
    _add_gradients(graph, imported, symbols)
    _type_polymorphic_functions(state, imported)
    module = ModuleOp([main, *imported.values()])
    _mark_module(module, graph, state)
    _warn_of_unknown_ops(state)
    verify(module)
    return module


def _warn_of_unknown_ops(state: ImportState) -> None:
    if state.unknown:
        warn(f"these ops are unknown, and are kept as they are: {', '.join(sorted(state.unknown))}")
    if untyped := [node for node in state.unknown.values() if UNKNOWN_ELEMENT in node.outputs]:
        others = f" (as with {len(untyped) - 1} more of the unknown ops)" if len(untyped) > 1 else ""
        warn(f"no node states the type of a result, so its element type is 'none'{others}", untyped[0].name)


def _library(graph: Message) -> dict[str, Message]:
    library: dict[str, Message] = {}
    for definition in graph.library.function:
        name = definition.signature.name
        if library.setdefault(name, definition) is not definition and library[name] != definition:
            raise CompileError(f"duplicate name: the library has two different functions called '{name}'")
    return library


def _choose_symbols(library: Mapping[str, Message], options: ImportOptions) -> dict[str, str]:
    """Upstream adds a number to every function's name. Otherwise only one called `main` needs it."""
    symbols = {name: name for name in library}
    taken = set(library)
    for name in sorted(library):
        if options.conventions.numbers_functions or name in (MAIN, ""):
            symbols[name] = next(symbol for number in count() if (symbol := f"{name}{number}") not in taken)
            taken.add(symbols[name])
    return symbols


def _add_gradients(graph: Message, imported: Mapping[str, FuncOp], symbols: Mapping[str, str]) -> None:
    for registered in graph.library.registered_gradients:
        if registered.gradient_func in imported:  # No op refers to it, and yet it is in use.
            imported[registered.gradient_func].properties.pop("sym_visibility", None)
    for gradient in graph.library.gradient:
        for name in gradient.function_name, gradient.gradient_func:
            if name not in imported:
                raise CompileError(
                    f"missing function: the library lists a gradient with '{name}', but lacks it"
                )
        symbol = SymbolRefAttr(symbols[gradient.gradient_func])
        attrs.put(imported[gradient.function_name], marks.GRADIENT, symbol)


def _type_polymorphic_functions(state: ImportState, imported: Mapping[str, FuncOp]) -> None:
    """Give a polymorphic function's declaration the types with which an If, Case, While or call uses it."""
    declarations = {state.symbols[name]: imported[name] for name in state.polymorphic}
    for _, op in state.made if declarations else ():
        if isinstance(op, tf.FunctionalOp) and all(attrs.has(op, key) for key in _function_keys(op)):
            for index, reference in enumerate(op.function_references()):
                if (function := declarations.get(attrs.as_symbol(reference) or "")) is not None:
                    is_condition = isinstance(op, tf.WhileOp) and index == 0
                    outputs = functions.output_types(function) if is_condition else op.result_types
                    inputs = [value.type for value in op.arguments]
                    function.function_type = functions.function_type(inputs, outputs)


def _function_keys(op: tf.FunctionalOp) -> tuple[str, ...]:
    return ("branches",) if isinstance(op, tf.CaseOp) else op.function_attributes


def _mark_module(module: ModuleOp, graph: Message, state: ImportState) -> None:
    versions = {
        "bad_consumers": [attrs.integer(version, i32) for version in graph.versions.bad_consumers],
        "min_consumer": attrs.integer(graph.versions.min_consumer, i32),
        "producer": attrs.integer(graph.versions.producer, i32),
    }
    attrs.put(module, VERSIONS, versions)
    if not state.options.conventions.lossless:
        return
    extras = protos.new("GraphDef", version=graph.version)
    if graph.debug_info.ByteSize():
        extras.debug_info.CopyFrom(graph.debug_info)
    if graph.library.registered_gradients:
        extras.library.registered_gradients.extend(graph.library.registered_gradients)
    if data := extras.SerializeToString(deterministic=True):
        attrs.put(module, marks.GRAPH_EXTRAS, data)
    if state.omitted:
        attrs.put(
            module, marks.OMITTED_DEFAULTS, {kind: sorted(keys) for kind, keys in state.omitted.items()}
        )
    for node, op in state.made:
        if node.kind in state.omitted and node.signature is not None:
            defaults = node.signature.attrs
            keys = state.omitted[node.kind].difference(node.omitted)
            if stated := sorted(key for key in keys if node.attributes[key] == defaults[key].default):
                attrs.put(op, marks.STATED_DEFAULTS, stated)
