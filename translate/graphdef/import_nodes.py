"""Makes the ops of a `tf_executor.graph` from nodes."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import LocationAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import derived, executor, op_table, tf
from tfdialect.dialects.definitions import definition
from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.dialects.executor import CONTROL, TOKEN, GraphOp, IslandOp, NodeOp
from tfdialect.dialects.op_table import Signature
from tfdialect.dialects.tf_type import FuncAttr
from tfdialect.ir import attrs, elements, locations
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.xdsl_internals import type_of

from .. import protos
from . import marks, spelling
from .attributes import AttributeReader
from .boundary import Boundary
from .conventions import OURS, Conventions
from .node_order import NEXT_ITERATION, NodeOrder
from .nodes import Node, Tensor
from .result_types import result_types

_EXECUTOR_OPS: dict[str, type[NodeOp]] = {
    "_SwitchN": executor.SwitchNOp,
    "LoopCond": executor.LoopCondOp,
    "ControlTrigger": executor.ControlTriggerOp,
    **dict.fromkeys(("Switch", "RefSwitch"), executor.SwitchOp),
    **dict.fromkeys(("Merge", "RefMerge"), executor.MergeOp),
    **dict.fromkeys(("Enter", "RefEnter"), executor.EnterOp),
    **dict.fromkeys(("Exit", "RefExit"), executor.ExitOp),
}
_CONTROL_FLOW = {prefix + kind: kind for kind in ("If", "Case", "While") for prefix in ("", "Stateless")}
_TASK_ONLY = re.compile(r"(/job:\w+)?(/replica:\d+)?(/task:\d+)?")
_SHORT_DEVICE = re.compile(r"/(cpu|gpu):", re.IGNORECASE)


@dataclass(frozen=True)
class ImportOptions:
    conventions: Conventions = OURS
    use_output_shapes: bool = False
    original_function_names: bool = False


@dataclass
class ImportState:
    """What the graph and its functions share."""

    options: ImportOptions
    producer: int
    reader: AttributeReader
    symbols: Mapping[str, str]
    """The symbol of each library function."""
    polymorphic: frozenset[str]
    defined: Mapping[str, Signature]
    """Library functions, and custom ops that the file describes."""
    unknown: dict[str, Node] = field(default_factory=dict[str, Node])
    """The first node of each unknown op."""
    omitted: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    """For each op, the attributes that some node of it leaves at their defaults."""
    made: list[tuple[Node, Operation]] = field(default_factory=list[tuple[Node, Operation]])
    first_alike: dict[Hashable, Operation] = field(default_factory=dict[Hashable, Operation])
    """The first op of each likeness. Most nodes differ from an earlier one only in their edges."""


class GraphBuilder:
    def __init__(self, state: ImportState, given: Mapping[Tensor, SSAValue], function: str = ""):
        self._state = state
        self._conventions = state.options.conventions
        self._function = function
        self._given = given
        self._ops: dict[str, Operation] = {}
        """For a NextIteration, its Source."""

    def build(self, nodes: Mapping[str, Node], boundary: Boundary) -> GraphOp:
        order = NodeOrder(nodes, self._given, boundary.feed_nodes)
        ordered = order.as_in_file() if self._conventions.nodes_in_file_order else order.depth_first()
        ops = [self._source(node) for node in reversed(ordered) if node.kind in NEXT_ITERATION]
        ops += map(self._node, ordered)
        fetched = [*map(self._value, boundary.results), *self._controls(boundary.controls)]
        return GraphOp(Block([*ops, executor.FetchOp(fetched)]))

    def _value(self, tensor: Tensor) -> SSAValue:
        found = self._given.get(tensor)
        return self._ops[tensor[0]].results[tensor[1]] if found is None else found

    def _controls(self, names: Sequence[str]) -> list[SSAValue]:
        """An argument has no control token: it is ready before any node runs."""
        listed = names if self._conventions.lossless else dict.fromkeys(names)
        return [self._ops[name].results[-1] for name in listed if name in self._ops]

    def _result_types(self, node: Node) -> Sequence[Attribute]:
        return result_types(node, self._state.producer, self._state.options.use_output_shapes)

    def _source(self, node: Node) -> Operation:
        attributes = self._attributes(node)
        source = self._ops[node.name] = executor.NextIterationSourceOp.create(
            result_types=[*self._result_types(node), TOKEN, CONTROL],
            location=self._location(node, attributes),
            attributes=attributes,
        )
        return source

    def _node(self, node: Node) -> Operation:
        operands = list(map(self._value, node.inputs))
        controls = self._controls(node.controls) if node.controls else []
        key = self._likeness(node, operands) if len(controls) == len(node.controls) else None
        if (first := self._state.first_alike.get(key)) is None:
            op = self._new_op(node, operands, controls)
            if key is not None and isinstance(op, tf.TFOp):
                self._state.first_alike[key] = op
        else:
            op = self._op_like(first, node, operands)
        self._state.made.append((node, op))
        if node.omitted:
            self._state.omitted.setdefault(node.kind, set()).update(node.omitted)
        made = IslandOp.wrap(op, controls) if isinstance(op, tf.TFOp) else op
        self._ops.setdefault(node.name, made)
        return made

    def _likeness(self, node: Node, operands: Sequence[SSAValue]) -> Hashable | None:
        """Equal where ops differ at most in operands, location and `_class`. None for a rare kind."""
        proto, attributes = node.proto, node.attributes
        if node.signature is None or self._state.reader.has_oddities or proto.HasField("experimental_type"):
            return None
        if proto.HasField("experimental_debug_info") and not self._conventions.lossless:
            return None
        if "_class" in attributes:
            attributes = attributes | {"_class": None}
        identities = map(id, (*attributes.values(), *map(type_of, operands), *node.outputs))
        return node.kind, proto.device, len(operands), *attributes, *identities

    def _op_like(self, first: Operation, node: Node, operands: list[SSAValue]) -> Operation:
        op = first.create(
            operands=operands,
            result_types=first.result_types,
            properties=first.properties,
            attributes=first.attributes,
            location=self._location(node, {}),
        )
        if "_class" in node.attributes:
            op.attributes["_class"] = node.attributes["_class"]
        return op

    def _new_op(self, node: Node, operands: list[SSAValue], controls: list[SSAValue]) -> Operation:
        attributes = self._attributes(node)
        location = self._location(node, attributes)
        if len(controls) < len(node.controls) and self._function and self._conventions.lossless:
            waited = [name for name in node.controls if name not in self._ops]
            attributes[marks.AFTER_ARGUMENTS] = attrs.to_attribute(waited)
        if node.kind in NEXT_ITERATION:
            operands = [self._ops[node.name].results[1], *operands, *controls]
            return executor.NextIterationSinkOp.create(
                operands=operands, attributes=attributes, location=location
            )
        if node.kind in _EXECUTOR_OPS:
            return _EXECUTOR_OPS[node.kind].create(
                operands=operands + controls,
                result_types=[*self._result_types(node), CONTROL],
                attributes=attributes,
                location=location,
            )
        return self._tf_op(node, operands, attributes, location)

    def _attributes(self, node: Node) -> dict[str, Attribute]:
        found: dict[str, Attribute] = {"device": self._state.reader.string(self._device(node.proto.device))}
        for key, value in node.attributes.items():
            if key in marks.NOT_NODE_ATTRIBUTES or key.startswith(marks.PREFIX):
                key = marks.PREFIX + key
            if type(value) is not FuncAttr or key.startswith("_") or "." in key:
                found[key] = value
            elif attrs.as_symbol(value):
                found[key] = value.symbol
                found.update({f"{key}.{inner}": item for inner, item in value.attributes.data.items()})
            elif node.signature is None or key not in node.signature.attrs:
                found[key] = value
        if not self._conventions.lossless:
            found.pop("_output_shapes", None)
            return found
        if node.proto.HasField("experimental_type"):
            found[marks.FULL_TYPE] = attrs.string(protos.to_line(node.proto.experimental_type))
        return found | spelling.marks_of(node, self._state.reader)

    def _device(self, device: str) -> str:
        if not self._conventions.completes_devices or not device:
            return device
        if _TASK_ONLY.fullmatch(device):
            return f"{device}/device:CPU:0"
        return _SHORT_DEVICE.sub(lambda match: f"/device:{match[1].upper()}:", device)

    def _location(self, node: Node, attributes: dict[str, Attribute]) -> LocationAttr:
        own = locations.node_location(node.kind, node.name, self._function)
        if not node.proto.HasField("experimental_debug_info"):
            return own
        info = node.proto.experimental_debug_info
        functions = [*info.original_func_names, *[""] * len(info.original_node_names)]
        names = [f"{n}@{f}" if f else n for n, f in zip(info.original_node_names, functions, strict=False)]
        if not names or (not self._conventions.lossless and names == [node.name]):
            return own
        kind, name = locations.fused_parts(own)
        origins = [locations.name_location(each) for each in names]
        if not self._conventions.lossless:
            attributes[marks.NODE_NAME] = attrs.string(node.name)  # Upstream puts the node's own name last.
            return locations.fuse([kind, *origins, name])
        own_name = f"{node.name}@{self._function}" if self._function else node.name
        return locations.fuse([kind, locations.name_location(own_name, locations.fuse(origins))])

    def _tf_op(
        self, node: Node, operands: list[SSAValue], attributes: dict[str, Attribute], location: LocationAttr
    ) -> Operation:
        state, kind, results = self._state, node.kind, self._result_types(node)
        self._check_functions(node)
        if kind in state.symbols and kind not in state.polymorphic:
            attributes["f"] = SymbolRefAttr(state.symbols[kind])
            if self._conventions.spells_out:
                attributes.setdefault("_disable_call_shape_inference", attrs.FALSE)
            kind = "LegacyCall"
        elif node.signature is None:
            is_new = kind not in state.unknown and not definition(kind).result_types
            if is_new or UNKNOWN_ELEMENT in node.outputs:
                state.unknown[kind] = node
            if node.output_names:
                attributes[marks.USED_RESULT_NAMES] = attrs.to_attribute(node.output_names)
        elif kind in state.defined:
            attributes[marks.RESULT_NAMES] = attrs.to_attribute(node.name_outputs())
            if kind in state.polymorphic:
                attributes[marks.USES] = attrs.array([SymbolRefAttr(state.symbols[kind])])
        else:
            if kind in _CONTROL_FLOW:
                attributes["is_stateless"] = attrs.to_attribute(kind.startswith("Stateless"))
                kind = _CONTROL_FLOW[kind]
                if kind == "While" and attrs.as_list(attributes.get("output_shapes")):
                    attributes["shape_invariant"] = attrs.UNIT
            self._fit_declaration(node, kind, [value.type for value in operands], results, attributes)
        return tf.op_class(kind).create(
            operands=operands, result_types=results, attributes=attributes, location=location
        )

    def _check_functions(self, node: Node) -> None:
        for key, declared in node.signature.attrs.items() if node.signature else ():
            if "func" in declared.kind and key in node.proto.attr:
                value = node.proto.attr[key]
                for name in (value.func.name, *(each.name for each in value.list.func)):
                    if name and name not in self._state.symbols and op_table.signature(name) is None:
                        raise CompileError(
                            f"missing function: '{name}', its {key}, is not in the library", node.name
                        )

    def _fit_declaration(
        self,
        node: Node,
        kind: str,
        operand_types: Sequence[Attribute],
        results: Sequence[Attribute],
        attributes: dict[str, Attribute],
    ) -> None:
        """Add segment sizes, and take out the attributes that the exporter derives from the types."""
        if (declaration := op_table.declaration(kind)) is None or node.signature is None:
            return
        if kind == "Const" and elements.is_elements(attributes.get("value")):
            attributes.pop("dtype", None)
            return
        for side, args in ("operand", node.signature.inputs), ("result", node.signature.outputs):
            if f"{side}SegmentSizes" in declaration.properties:
                attributes[f"{side}SegmentSizes"] = attrs.segment_sizes(node.sizes(args))
        implied = derived.derived_attributes(kind, operand_types, results, attributes)
        if self._conventions.lossless:
            implied.pop("element_dtype", None)  # A variant's subtype is a hint, which passes may lose.
        for key in declaration.derived:
            if key in implied and (not self._conventions.lossless or implied[key] == attributes.get(key)):
                attributes.pop(key, None)
