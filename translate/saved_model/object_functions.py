"""Exports the functions, variables and constants that a TensorFlow 2 SavedModel's objects hold."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tfdialect.dialects import saved_model, tf
from tfdialect.dialects.saved_model import Bindable, GlobalTensorOp
from tfdialect.ir import arrays, attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite.calls import call_attributes
from tfdialect.runtime.saved_state import SavedState

from ..checkpoint import paths
from ..checkpoint.objects import ObjectValues
from ..graphdef import tensors
from ..protos import Message
from .signature_functions import as_initializer, make_asset, replace_main

_MOST_NAMES = 32
"""For one object. Keras reaches each variable by many paths, and their number can grow exponentially."""
IndexPath = tuple[str | int, ...]


def _leaves(value: Message, path: IndexPath = ()) -> Iterator[tuple[IndexPath, Message]]:
    """The tensors of a structure, in the order in which TensorFlow flattens it."""
    children: list[tuple[str | int, Message]]
    match kind := value.WhichOneof("kind"):
        case "list_value" | "tuple_value":
            children = list(enumerate(list[Message](getattr(value, kind).values)))
        case "dict_value":
            children = [(key, value.dict_value.fields[key]) for key in sorted(value.dict_value.fields)]
        case "named_tuple_value":
            children = [(pair.key, pair.value) for pair in value.named_tuple_value.values]
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            yield path, getattr(value, kind)
            return
        case _:
            return
    for key, child in children:
        yield from _leaves(child, (*path, key))


class _Exporter:
    def __init__(self, module: ModuleOp, meta: Message, checkpoint: Path):
        self.meta, self.objects = meta, meta.object_graph_def.nodes
        symbols = SymbolTable(module)
        self.library = {
            node_name(function) or function.sym_name.data: function for function in symbols.functions()
        }
        self.values = ObjectValues(checkpoint)
        self.declared: dict[int, Bindable] = {}

    def object(self, number: int) -> Message:
        if not 0 <= number < len(self.objects):
            raise CompileError(f"the SavedModel is damaged: it has no object {number}")
        return self.objects[number]

    def child(self, number: int, name: str) -> int | None:
        return next((each.node_id for each in self.object(number).children if each.local_name == name), None)

    def find(self, name: str) -> int:
        number: int | None = 0
        for part in name.split("."):
            number = None if number is None else self.child(number, part)
        if number is None:
            exported = [each[0] for n, each in self.names.items() if self.objects[n].HasField("function")]
            raise CompileError(f"the model has no object '{name}'").note(
                f"its functions are: {', '.join(exported[:20])}"
            )
        return number

    @cached_property
    def names(self) -> dict[int, list[str]]:
        """The paths from the root to each object, shortest first."""
        found: dict[int, list[str]] = {}
        pending: list[tuple[str, tuple[int, ...]]] = [("", (0,))]
        for prefix, path in pending:
            for child in self.object(path[-1]).children:
                if (
                    child.node_id not in path
                    and len(names := found.setdefault(child.node_id, [])) < _MOST_NAMES
                ):
                    names.append(prefix + child.local_name)
                    pending.append((f"{names[-1]}.", (*path, child.node_id)))
        return {
            number: sorted(set(names), key=lambda name: (len(name), name))
            for number, names in sorted(found.items())
        }

    def bindable(self, number: int) -> Bindable:
        if number not in self.declared:
            self.declared[number] = self._declare(number, self.object(number))
        return self.declared[number]

    @cached_property
    def _nodes(self) -> dict[str, Message]:
        return {node.name: node for node in self.meta.graph_def.node}

    def _declare(self, number: int, held: Message) -> Bindable:
        symbol = "__".join([f"__sm_node{number}", *self.names.get(number, ())[:1]])
        if held.HasField("variable"):
            element = tensors.read_dtype(held.variable.dtype)
            type_ = types.tensor_type(tensors.read_shape(held.variable.shape), element)
            return GlobalTensorOp.of(
                symbol, type_, arrays.from_array(self.values.read(number, symbol, type_), element)
            )
        if (
            held.HasField("constant")
            and (node := self._nodes.get(held.constant.operation))
            and "value" in node.attr
        ):
            value = tensors.read_tensor(node.attr["value"].tensor)
            return GlobalTensorOp.of(symbol, value.type, value, is_mutable=False)
        if held.HasField("asset") and 0 <= (index := held.asset.asset_file_def_index) < len(
            self.meta.asset_file_def
        ):
            return make_asset(index, f"assets/{self.meta.asset_file_def[index].filename}")
        raise CompileError(
            f"a function captures '{symbol}', a {held.WhichOneof('kind')}, which cannot be a bound input"
        )

    def traces(self, number: int | None) -> Sequence[str]:
        """The library functions of an object, one for each signature that it was traced with."""
        if number is None:
            return ()
        held = self.object(number)
        is_bare = held.HasField("bare_concrete_function")
        return (
            [held.bare_concrete_function.concrete_function_name]
            if is_bare
            else held.function.concrete_functions
        )

    def described(self, trace: str) -> tuple[FuncOp, Message]:
        concrete = self.meta.object_graph_def.concrete_functions
        if trace not in self.library or trace not in concrete:
            raise CompileError(f"the SavedModel is damaged: it lacks the function '{trace}'")
        return self.library[trace], concrete[trace]

    def export(self, trace: str, names: Sequence[str]) -> FuncOp:
        callee, concrete = self.described(trace)
        # The signature is a pair: the arguments by position, and those by keyword.
        inputs = [(path[1:], spec) for path, spec in _leaves(concrete.canonicalized_input_signature)]
        outputs = [path for path, _ in _leaves(concrete.output_signature)]
        counts = len(inputs) + len(concrete.bound_inputs), len(outputs)
        if counts != (len(functions.input_types(callee)), len(functions.output_types(callee))):
            raise _Unexportable(f"'{names[0]}' takes or gives a sparse, ragged or other composite tensor")
        body = _Body(
            self,
            [types.tensor_type(tensors.read_shape(s.shape), tensors.read_dtype(s.dtype)) for _, s in inputs],
        )
        function = body.finish(
            names[0], body.call(trace, list(body.block.args)), [path for path, _ in inputs]
        )
        functions.set_result_attributes(
            function, [{saved_model.INDEX_PATH: attrs.to_attribute(path)} for path in outputs]
        )
        attrs.put(function, saved_model.EXPORTED_NAMES, names)
        return function

    def initializer(self) -> FuncOp | None:
        """It fills the tables, as `tf.saved_model.load` does."""
        body = _Body(self, [])
        for number, held in enumerate(self.objects):
            for trace in (
                self.traces(self.child(number, "_initialize"))[:1] if held.HasField("resource") else ()
            ):
                body.call(trace, [])
        return as_initializer(body.finish("initialize", [], []), "init_op") if body.block.first_op else None


class _Unexportable(CompileError):
    """An error only if the user has asked for this function."""


class _Body:
    """That of an exported function, which calls the library's with what those have captured."""

    def __init__(self, exporter: _Exporter, inputs: Sequence[Attribute]):
        self._exporter, self.block = exporter, Block(arg_types=inputs)
        self._captures: dict[int, SSAValue | None] = {}
        self._bound: list[Bindable] = []

    def _add(self, op: Operation) -> Sequence[SSAValue]:
        self.block.add_op(op)
        return op.results

    def call(self, trace: str, given: Sequence[SSAValue]) -> Sequence[SSAValue]:
        callee, concrete = self._exporter.described(trace)
        operands = [*given, *map(self._capture, concrete.bound_inputs)]
        named = call_attributes(SymbolRefAttr(callee.sym_name))
        return self._add(
            tf.create("StatefulPartitionedCall", operands, functions.output_types(callee), named)
        )

    def _capture(self, number: int) -> SSAValue:
        if number not in self._captures:
            self._captures[number] = None
            self._captures[number] = self._open(number)
        if (value := self._captures[number]) is None:
            raise CompileError(f"the SavedModel is damaged: making its object {number} needs that object")
        return value

    def _open(self, number: int) -> SSAValue:
        exporter = self._exporter
        if exporter.object(number).HasField("resource"):
            makers = exporter.traces(exporter.child(number, "_create_resource"))
            if not makers or len(handles := self.call(makers[0], [])) != 1:
                raise CompileError(f"the SavedModel does not say how to make its resource {number}")
            return handles[0]
        self._bound.append(op := exporter.bindable(number))
        argument = self.block.insert_arg(op.bound_type, len(self.block.args))
        if isinstance(op, GlobalTensorOp) and op.is_mutable is None:
            return self._add(tf.create("ReadVariableOp", [argument], [op.held_type]))[0]
        return argument

    def finish(self, name: str, results: Sequence[SSAValue], paths: Sequence[IndexPath]) -> FuncOp:
        self.block.add_op(functions.make_return(results))
        type_ = functions.function_type(self.block.arg_types, [value.type for value in results])
        function = functions.make_function(name, type_, Region(self.block), private=False)
        entries: list[dict[str, Attribute]] = [
            {saved_model.INDEX_PATH: attrs.to_attribute(path)} for path in paths
        ]
        entries.extend({saved_model.BOUND_INPUT: SymbolRefAttr(op.symbol)} for op in self._bound)
        functions.set_argument_attributes(function, entries)
        return function


def export_objects(
    module: ModuleOp,
    state: SavedState,
    meta: Message,
    folder: Path,
    names: Sequence[str],
    checkpoint: Path | None,
) -> None:
    """`module` is the model's graph. With no `names`, all is exported that can be."""
    if not meta.object_graph_def.nodes:
        raise CompileError(f"{folder} has no objects, as only TensorFlow 2 writes them").note(
            "use -savedmodel-signaturedefs-to-mlir"
        )
    exporter, chosen = (
        _Exporter(
            module, meta, paths.prefix_of(checkpoint) if checkpoint else folder / "variables" / "variables"
        ),
        dict[int, list[str]](),
    )
    for name in dict.fromkeys(names):
        chosen.setdefault(exporter.find(name), []).append(name)
    exported: list[FuncOp] = []
    skipped: list[str] = []
    for number, own in (chosen or exporter.names).items():
        kind, traces = exporter.object(number).WhichOneof("kind"), exporter.traces(number)
        try:
            if kind in ("variable", "constant"):
                attrs.put(exporter.bindable(number), saved_model.EXPORTED_NAMES, own)
            elif len(traces) == 1 and (chosen or kind == "function"):
                exported.append(exporter.export(traces[0], own))
            elif chosen or len(traces) > 1:
                raise _Unexportable(f"'{own[0]}' has {len(traces)} concrete functions, and needs just one")
        except _Unexportable as error:
            if chosen:
                raise
            skipped.append(error.diagnostics[0].message)
    if skipped:
        warn(f"{len(skipped)} functions are not exported; the first: {skipped[0]}")
    initializer = exporter.initializer()
    replace_main(
        module,
        state,
        folder,
        exported,
        [exporter.declared[each] for each in sorted(exporter.declared)],
        initializer,
    )
