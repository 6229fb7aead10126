"""A module to a GraphDef: `main` is the graph, and the other functions are its library."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.dialects.func import FuncOp

from tfdialect.dialects import tf
from tfdialect.dialects.executor import FORM_RULE, graph_problem
from tfdialect.ir import attrs, locations
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.marks import VERSIONS
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import post_order, walk
from tfdialect.text.literals import quote

from .. import protos
from ..protos import Message
from . import marks
from .attributes import AttributeWriter
from .export_functions import signature_names, warn_of_lost, write_function
from .export_main import ArgRetvalWriter, SessionWriter
from .export_nodes import ExportOptions, ExportState
from .origins import own_name

_CURRENT_PRODUCER = 2474
"""The GraphDef version of TensorFlow 2.21, for a module that states none."""


@contextmanager
def _names_in_utf8() -> Generator[None]:
    """MLIR's strings hold any bytes. A protocol buffer's names do not."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise CompileError(f"the name {quote(error.object)} is not UTF-8, as a GraphDef needs") from None


@_names_in_utf8()
def export_graph(module: ModuleOp, options: ExportOptions = ExportOptions()) -> Message:  # noqa: B008 (frozen)
    library = _Library(module, options)
    main = None if options.entry_to_library else library.state.symbols.get(MAIN)
    if not options.entry_to_library and (main is None or main.is_declaration):
        raise CompileError("entry function `main` must be present", module)
    graph = protos.new("GraphDef")
    _write_module_attributes(module, graph)
    if options.conventions.spells_out:
        graph.library.SetInParent()
    for function in library.callees_first():
        if function is not main:
            library.write(function, graph.library.function.add())
            library.write_gradient(function, graph.library)
    if main is not None:
        warn_of_lost(main.attributes, "", main)
        (SessionWriter if options.conventions.for_session else ArgRetvalWriter)(
            library.state, main, graph.node
        ).write()
    return graph


@_names_in_utf8()
def export_function(module: ModuleOp, symbol: str, options: ExportOptions) -> Message:
    """One function as a FunctionDef."""
    library = _Library(module, options)
    if (function := library.state.symbols.get(symbol)) is None:
        raise CompileError(f"the module has no function @{symbol}")
    library.write(function, definition := protos.new("FunctionDef"))
    return definition


class _Library:
    def __init__(self, module: ModuleOp, options: ExportOptions):
        symbols = SymbolTable(module)
        for function in symbols.functions():
            _check_exportable(function)
        names = _library_names(symbols, options)
        found = attrs.get_typed(module, marks.OMITTED_DEFAULTS, DictionaryAttr)
        omitted = {kind: attrs.as_strs(keys) or () for kind, keys in found.data.items()} if found else {}
        self._signature_names = cache(_signature_names)
        writer = AttributeWriter(names, options.conventions)
        self.state = ExportState(
            options, symbols, writer, names, omitted, lambda function: self._signature_names(function)[1]
        )

    def write(self, function: FuncOp, definition: Message) -> None:
        write_function(self.state, function, self._signature_names(function), definition)

    def write_gradient(self, function: FuncOp, library: Message) -> None:
        if attrs.has(function, marks.GRADIENT):
            pair = function.sym_name.data, self.state.symbols.callee(function, marks.GRADIENT).sym_name.data
            name, gradient = (self.state.library_names.get(symbol, symbol) for symbol in pair)
            library.gradient.add(function_name=name, gradient_func=gradient)

    def callees_first(self) -> list[FuncOp]:
        """Whether a function is stateful depends on those that it calls. A gradient is not one of them."""
        symbols = self.state.symbols

        def callees(function: FuncOp) -> Iterator[FuncOp]:
            for op in walk(function.body) if len(everything) > 1 else ():
                if isinstance(op, tf.TFOp):
                    yield from symbols.callees(op)
                    yield from filter(None, [symbols.get(op.kind)])

        everything = sorted(symbols.functions(), key=lambda function: function.sym_name.data != MAIN)
        return post_order(everything, callees)


def _signature_names(function: FuncOp) -> tuple[list[str], list[str]]:
    return signature_names(function, [name for op in walk(function.body) if (name := own_name(op))])


def _check_exportable(function: FuncOp) -> None:
    if function.is_declaration:
        if not attrs.has(function, marks.FUNCTION_DEF):
            raise OpError(function, "has no body: External functions not supported")
    elif problem := graph_problem(function):
        error = CompileError(f"{FORM_RULE}: {problem[0]}", problem[1])
        raise error.note("the pass tf-dialect-to-executor-v2 gives that form")


def _library_names(symbols: SymbolTable, options: ExportOptions) -> dict[str, str]:
    """Undo the importer's renaming, which the function's location records."""
    names: dict[str, str] = {}
    taken = {function.sym_name.data for function in symbols.functions()}
    if not options.entry_to_library:
        taken.discard(MAIN)
    for function in symbols.functions():
        symbol, original = function.sym_name.data, locations.node_name(function) or ""
        if not original or not symbol.removeprefix(original).isdecimal():
            original = (
                attrs.get_str(function, marks.ORIGINAL_NAME) if options.original_function_names else None
            )
        if original and original not in taken:
            names[symbol] = original
            taken.add(original)
    return names


def _write_module_attributes(module: ModuleOp, graph: Message) -> None:
    versions = attrs.get_typed(module, VERSIONS, DictionaryAttr)
    try:
        graph.MergeFromString(attrs.get_bytes(module, marks.GRAPH_EXTRAS) or b"")
        if versions is None:
            graph.versions.producer = _CURRENT_PRODUCER
            return
        graph.versions.producer = attrs.as_int(versions.data.get("producer")) or 0
        graph.versions.min_consumer = attrs.as_int(versions.data.get("min_consumer")) or 0
        graph.versions.bad_consumers.extend(attrs.as_ints(versions.data.get("bad_consumers")) or ())
    except (DecodeError, ValueError) as error:
        raise CompileError(f"{VERSIONS} or {marks.GRAPH_EXTRAS} is damaged: {error}", module) from None
