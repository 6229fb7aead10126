"""Writes the ops of a `tf_executor.graph` as NodeDefs."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from tfdialect.dialects import derived, executor, op_table, tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import IslandOp, NextIterationSinkOp, NextIterationSourceOp, NodeOp
from tfdialect.dialects.op_effects import own_effects
from tfdialect.dialects.tf.signature_checks import verify_agreement
from tfdialect.dialects.tf_type import FuncAttr, ShapeAttr
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError, OpError, warn
from tfdialect.ir.identity import likeness
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import COLOCATION_PREFIX
from tfdialect.ir.symbols import SymbolTable

from .. import protos
from ..protos import Message
from . import marks, spelling
from .attributes import AttributeWriter
from .conventions import OURS, Conventions
from .names import legal_node_name
from .origins import name_owners, own_name, write_origins
from .result_types import shape_in

_HAS_REF_FORM = ("Switch", "Merge", "Enter", "Exit", "NextIteration")
_NO_FUNCTION = FuncAttr("")


@dataclass(frozen=True)
class ExportOptions:
    conventions: Conventions = OURS
    strip_default_attrs: bool = False
    entry_to_library: bool = False
    original_function_names: bool = False


@dataclass
class ExportState:
    """What the graph and its functions share."""

    options: ExportOptions
    symbols: SymbolTable
    writer: AttributeWriter
    library_names: Mapping[str, str]
    """For each function whose symbol is not its name."""
    omitted: Mapping[str, Sequence[str]]
    result_names: Callable[[FuncOp], Sequence[str]]
    stateless: set[str] = field(default_factory=set[str])
    """The symbols of the functions that have been written as such."""
    warned: set[str] = field(default_factory=set[str])


def op_of(node: Operation) -> Operation:
    """The op that is a graph node's NodeDef."""
    if isinstance(node, IslandOp):
        return node.block.first_op or node
    return node.sink if isinstance(node, NextIterationSourceOp) else node


class GraphWriter:
    """Name the nodes with `name_nodes`, after any names that must win have been claimed. Then `write`."""

    def __init__(self, state: ExportState, function: FuncOp, in_library: bool):
        graph = executor.graph_of(function)
        assert graph is not None
        self.state, self.function, self.in_library = state, function, in_library
        self.nodes = [
            node
            for node in graph.block.ops
            if isinstance(node, NodeOp) and not isinstance(node, NextIterationSourceOp)
        ]
        self.wanted = {op: own_name(op) for op in map(op_of, self.nodes)}
        symbol = function.sym_name.data
        self.owners = name_owners(self.wanted, state.library_names.get(symbol, symbol) if in_library else "")
        self.names = Names(set(self.owners))
        self.name_of: dict[Operation, str] = {}
        self.argument_names: list[str] = []
        fetched = tuple(graph.fetch.operands)
        self.results = [
            fetched[value.index] if isinstance(value, OpResult) else value
            for value in terminator_of(function.body).operands
        ]
        self.control_results = [op_of(_node_of(value)) for value in fetched if executor.is_control(value)]
        self.is_stateful = False
        self._first_alike: dict[Hashable, Message] = {}
        self._output_names: dict[Operation, Sequence[str]] = {}
        self._colocatable = set(attrs.get_strs(function, marks.OUTSIDE_COLOCATIONS) or ())

    def name_nodes(self) -> None:
        for name, op in self.owners.items():
            if op not in self.name_of and name not in self.names.taken:
                self.name_of[op] = self.names.claim(name)
        for op, name in self.wanted.items():
            if op not in self.name_of:
                self.name_of[op] = self.names.invent(name or legal_node_name(op.name))

    def edge(self, value: SSAValue) -> str:
        if type(value) is BlockArgument:
            return self.argument_names[value.index]
        op, index = op_of(cast(OpResult, value).op), cast(OpResult, value).index
        if self.in_library:
            return f"{self.name_of[op]}:{self._outputs_of(op)[index]}"
        if marks.USED_RESULT_NAMES in op.attributes:
            self._warn_once(op, "the order of its outputs is not known; they are numbered by name")
        return f"{self.name_of[op]}:{index}" if index else self.name_of[op]

    def write(self, node_defs: Message) -> None:
        for node in self.nodes:
            op = op_of(node)
            try:
                self._write_node(node, op, node_defs.add())
            except CompileError as error:
                if isinstance(error, OpError):
                    raise
                raise error.reworded(at=op) from None

    def _warn_once(self, op: Operation, message: str) -> None:
        if op.name not in self.state.warned:
            self.state.warned.add(op.name)
            warn(f"op '{tf.kind_of(op)}' is unknown, so {message}", op)

    def _callee(self, op: Operation) -> FuncOp | None:
        if isinstance(op, tf.LegacyCallOp | CallOp):
            return self.state.symbols.callee(op, "callee" if isinstance(op, CallOp) else "f")
        kind = tf.kind_of(op)
        return None if kind is None or op_table.signature(kind) else self.state.symbols.get(kind)

    def _kind(self, op: Operation) -> str:
        if (callee := self._callee(op)) is not None:
            return self.state.library_names.get(callee.sym_name.data, callee.sym_name.data)
        if isinstance(op, tf.TFOp) and not op.regions:
            return f"Stateless{op.kind}" if isinstance(op, tf.ControlFlowOp) and op.is_stateless else op.kind
        if isinstance(op, NodeOp):
            return f"Ref{op.kind}" if op.kind in _HAS_REF_FORM and types.is_ref(_outputs(op)[0]) else op.kind
        if op.name == "arith.constant" and tf.constant_value(op.results[0]) is not None:
            return "Const"
        raise OpError(op, "has no form in a GraphDef; lower it to ops of the tf dialect that have no regions")

    def _outputs_of(self, op: Operation) -> Sequence[str]:
        if op not in self._output_names:
            self._output_names[op] = self._name_outputs(op)
        return self._output_names[op]

    def _name_outputs(self, op: Operation) -> Sequence[str]:
        count = len(_outputs(op))
        for key in marks.RESULT_NAMES, marks.USED_RESULT_NAMES:
            if (names := attrs.get_strs(op, key)) is not None and len(names) == count:
                return names
        if (callee := self._callee(op)) is not None:
            return [f"{name}:0" for name in self.state.result_names(callee)]
        if (signature := op_table.signature(self._kind(op))) is None:
            self._warn_once(op, "the names of its outputs, which a function needs, are a guess: 'output'")
            return [f"output:{index}" for index in range(count)]
        if (sizes := derived.group_sizes(signature.outputs, count, attrs.all_of(op), "result")) is None:
            raise OpError(op, f"has {count} results, which its definition in TensorFlow does not allow")
        groups = zip(signature.outputs, sizes, strict=True)
        return [f"{arg.name}:{index}" for arg, size in groups for index in range(size)]

    def _write_node(self, node: NodeOp, op: Operation, node_def: Message) -> None:
        key = likeness(op) if isinstance(op, tf.TFOp) else None
        if (first := self._first_alike.get(key)) is None:
            self._write_op(op, node.data_inputs if node is op else op.operands, node_def)
            if key is not None:
                self._first_alike[key] = node_def
        else:
            node_def.CopyFrom(first)
            node_def.ClearField("input")
            node_def.ClearField("experimental_debug_info")
        node_def.name = self.name_of[op]
        edges = list(map(self.edge, node.data_inputs if node is op else op.operands))
        if marks.AFTER_ARGUMENTS in op.attributes:
            waited = attrs.get_strs(op, marks.AFTER_ARGUMENTS) or ()
            edges += [f"^{name}" for name in waited if name in self.argument_names]
        if node.operands:
            edges += [f"^{self.name_of[op_of(_node_of(value))]}" for value in node.control_inputs]
        node_def.input.extend(edges)
        if "_class" in op.attributes:
            self._write_colocations(op.attributes["_class"], node_def)
        write_origins(op, node_def)
        if self.state.options.conventions.spells_out:
            node_def.experimental_debug_info.SetInParent()

    def _write_op(self, op: Operation, operands: Sequence[SSAValue], node_def: Message) -> None:
        """What is the same for all ops of one likeness."""
        kind, attributes = self._kind(op), attrs.all_of(op)
        attributes.pop("_class", None)
        node_def.op = kind
        if device := attrs.as_bytes(attributes.get("device")):
            node_def.device = device.decode(errors="replace")
        if full_type := attrs.as_bytes(attributes.get(marks.FULL_TYPE)):
            protos.merge_line(full_type, node_def.experimental_type)
        elif full_type is not None:
            node_def.experimental_type.SetInParent()
        for type_ in (outputs := _outputs(op)):
            if not types.is_tensor(type_):
                raise OpError(op, f"has a result of type '{type_}', but a GraphDef has only tensors")
        self._complete(op, kind, [value.type for value in operands], outputs, attributes)
        self.state.writer.write_all(
            _node_attributes(attributes), node_def.attr, spelling.plain_strings(kind, attributes)
        )
        spelling.restore(attributes, node_def)

    def _complete(
        self,
        op: Operation,
        kind: str,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        attributes: dict[str, Attribute],
    ) -> None:
        """Make `attributes` those that TensorFlow expects of the node."""
        options, callee = self.state.options, self._callee(op)
        signature = None if callee else op_table.signature(kind)
        if callee is not None:
            self.is_stateful |= callee.sym_name.data not in self.state.stateless
        elif options.conventions.for_session or own_effects(op).effect & ~Effect.DISTINCT:
            self.is_stateful |= signature is None or signature.stateful
        if options.conventions.spells_out and outputs and op.results:
            attributes["_output_shapes"] = shape_list(outputs)
        if signature is not None or callee is not None:  # An unknown op may have more results than we see.
            drop_if_stale(attributes, "_output_shapes", outputs)
        _drop_mlir_attributes(op, attributes)
        if signature is None:
            return
        if isinstance(op, tf.TFOp) and op.kind == kind:
            verify_agreement(op, signature, is_for_tensorflow=True)
        implied = derived.derived_attributes(kind, inputs, outputs, attributes)
        shapes = derived.RESULT_SHAPES.get(kind, "")
        if attrs.as_list(attributes.get(shapes)) == () and all(types.shape_of(t) is None for t in outputs):
            del implied[shapes]
        attributes.update(implied)
        omitted = self.state.omitted.get(kind, ())
        stated = attrs.get_strs(op, marks.STATED_DEFAULTS) or ()
        for key, definition in signature.attrs.items():
            if definition.kind == "func":
                attributes.setdefault(key, _NO_FUNCTION)
            elif options.conventions.spells_out and definition.default is not None:
                attributes.setdefault(key, definition.default)
            if key not in attributes:
                continue
            strip = options.strip_default_attrs or (key in omitted and key not in stated)
            if strip and definition.default is not None and attributes[key] == definition.default:
                del attributes[key]

    def _write_colocations(self, classes: Attribute, node_def: Message) -> None:
        """Without those whose nodes are gone."""
        if "_class" in node_def.attr:
            del node_def.attr["_class"]
        listed = attrs.as_strs(classes) or ()
        kept = [
            text
            for text in listed
            if (name := text.removeprefix(COLOCATION_PREFIX)) == text
            or name in self.names.taken
            or name in self._colocatable
        ]
        if kept or not listed:
            written = classes if len(kept) == len(listed) else attrs.to_attribute(kept)
            self.state.writer.write_all({"_class": written}, node_def.attr)


def _node_of(value: SSAValue) -> Operation:
    if not isinstance(value, OpResult):
        raise CompileError("a function's argument cannot be a control token", value.owner.parent_op())
    return value.op


def _outputs(op: Operation) -> Sequence[Attribute]:
    if isinstance(op, NodeOp):
        return [value.type for value in (op.source if isinstance(op, NextIterationSinkOp) else op).outputs]
    return op.result_types


def shape_list(tensor_types: Iterable[Attribute]) -> Attribute:
    return attrs.array(ShapeAttr(types.shape_of(type_)) for type_ in tensor_types)


def drop_if_stale(attributes: dict[str, Attribute], key: str, tensor_types: Sequence[Attribute]) -> None:
    """Remove a list of shapes that a pass has left at odds with the types. TensorFlow would refuse it."""
    listed = attrs.as_list(attributes.get(key))
    if not listed:
        return
    shapes = map(types.shape_of, tensor_types)
    if len(listed) != len(tensor_types) or not all(
        map(types.shapes_compatible, map(shape_in, listed), shapes)
    ):
        del attributes[key]


def _drop_mlir_attributes(op: Operation, attributes: dict[str, Attribute]) -> None:
    if isinstance(op, tf.FunctionalOp | CallOp | tf.TPUPartitionedCallOp):
        for key in "is_stateless", "shape_invariant", "arg_attrs", "res_attrs":
            attributes.pop(key, None)
        if isinstance(op, tf.LegacyCallOp | CallOp):
            del attributes["callee" if isinstance(op, CallOp) else "f"]
    elif isinstance(op, tf.StringFormatOp):
        attributes.setdefault("template", attributes.pop("strtemplate"))


def _node_attributes(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """Without our own, and with those such as `then_branch.T` put back in their function's."""
    found: dict[str, Attribute] = {}
    of_functions: dict[str, dict[str, Attribute]] = {}
    for key, value in attributes.items():
        if key in marks.NOT_NODE_ATTRIBUTES or key in marks.ON_OPS:
            continue
        owner, dot, inner = key.partition(".")
        if dot and isinstance(attributes.get(owner), SymbolRefAttr):
            of_functions.setdefault(owner, {})[inner] = value
        else:
            found[key.removeprefix(marks.PREFIX)] = value
    for key, entries in of_functions.items():
        found[key] = FuncAttr(attrs.as_symbol(attributes[key]) or "", entries)
    return found
