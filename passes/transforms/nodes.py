"""Rewrites single ops alike in a plain function and in a graph, where each op has to be a node of its own."""

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from tfdialect.dialects import derived, tf
from tfdialect.dialects.executor import GraphOp, IslandOp, NextIterationSourceOp, NodeOp, node_of
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.traversal import captured_values
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder, helper_location

from .islands import set_controls, split_island

_DESCRIBE_TYPES = ("_output_shapes", "_read_only_resource_inputs", "tf.experimental_type")
_DESCRIBE_ARGUMENT = (
    *("tf._output_shapes", "tf._handle_dtypes", "tf._handle_shapes", "tf._resource_arg_unique_id"),
    "tf.arg_extras",
)


class NodeRewriter:
    """Build with `at`, then `replace`. `finish` splits the islands that have come to hold several ops."""

    def __init__(self) -> None:
        self._islands: dict[IslandOp, None] = {}

    def at(self, op: Operation) -> Builder:
        if isinstance(island := node_of(op), IslandOp):
            self._islands[island] = None
        return Builder(op)

    def replace(self, op: Operation, new: Operation, values: Sequence[SSAValue] | None = None) -> None:
        """`new` takes the name of `op`. It gives the results, unless `values` does."""
        builder = self.at(op)
        if new.parent is None:
            builder.add(new)
        if isinstance(new, tf.ConstOp):
            new.attributes.update({key: op.attributes[key] for key in ("device",) if key in op.attributes})
        name, kind = node_name(op), tf.kind_of(new)
        new.location = op.location if name is None or kind is None else node_location(kind, name)
        edit.replace_op(op, new.results[: len(op.results)] if values is None else values)

    def finish(self) -> None:
        routed: dict[Operation | None, bool] = {}
        for island in self._islands:
            if (op := island.wrapped_op()) is not None:
                island.location = island.last_op.location = op.location
                continue
            if (graph := island.parent_op()) not in routed:
                assert isinstance(graph, GraphOp)
                routed[graph] = not all(isinstance(node, IslandOp) for node in graph.body_ops())
            _split_in_order(island, routed[graph])
        self._islands.clear()


def _split_in_order(island: IslandOp, is_routed: bool) -> None:
    """Effects keep their order, and the island's control token becomes that of its last op."""
    captured, controls = captured_values(island.block), list(island.operands)
    ops = island.body_ops()
    anchor = controls
    if is_routed and captured and not controls and not all(op.operands for op in ops):
        # With no input, a node would be outside the loop, and alive in a branch that is not taken.
        source = min(captured, key=lambda value: types.is_resource(value.type))
        identity = tf.IdentityOp(source, result_types=[source.type])
        identity.location = helper_location(ops[-1], "Identity")
        anchor = [edit.insert_before(island, IslandOp.wrap(identity)).control]
    pieces = split_island(island)
    for op, piece in pieces.items():
        set_controls(piece, controls if op.operands else controls or anchor)
        if own_effects(op).effect:
            controls = [piece.control]
    edit.replace_values({island.control: pieces[ops[-1]].control})
    edit.erase([island])


def add_before(place: Operation, new: Operation, controls: Iterable[SSAValue] = ()) -> Operation:
    """Gives what has the results: an island that waits for `controls`, if `place` is a node of a graph."""
    node = node_of(place)
    in_graph = isinstance(node.parent_op(), GraphOp)
    return edit.insert_before(node, IslandOp.wrap(new, list(dict.fromkeys(controls))) if in_graph else new)


def erase_if_unused(op: Operation) -> None:
    """Along with its island, if it has one to itself."""
    node = node_of(op)
    if all(result.first_use is None for result in node.results):
        edit.erase([node])


def retype(new_types: Mapping[SSAValue, Attribute]) -> None:
    """Give values another kind of element, and drop what attributes say of the old one."""
    arguments: dict[FuncOp, list[int]] = {}
    returning: dict[FuncOp, list[int]] = {}
    ops: dict[Operation, None] = {}
    for value, type_ in new_types.items():
        edit.set_type(value, type_)
        if isinstance(value, BlockArgument) and isinstance(function := value.block.parent_op(), FuncOp):
            arguments.setdefault(function, []).append(value.index)
        elif isinstance(value.owner, Operation):
            ops[value.owner] = None
        for use in value.uses:
            if isinstance(use.operation, ReturnOp) and isinstance(
                function := use.operation.parent_op(), FuncOp
            ):
                returning.setdefault(function, []).append(use.index)
            elif isinstance(use.operation, tf.FunctionalOp):
                ops[use.operation] = None
    for op in ops:
        _restate_types(op)
    for function, indices in arguments.items():
        function.attributes.pop("tf._input_shapes", None)
        functions.set_argument_attributes(
            function, _stripped(functions.argument_attributes(function), indices)
        )
    for function, indices in returning.items():
        functions.set_result_attributes(function, _stripped(functions.result_attributes(function), indices))
    for function in arguments | returning:
        functions.refresh_type(function)


def _stripped(entries: list[dict[str, Attribute]], indices: Iterable[int]) -> list[dict[str, Attribute]]:
    for index in indices:
        entries[index] = {
            key: value for key, value in entries[index].items() if key not in _DESCRIBE_ARGUMENT
        }
    return entries


def _restate_types(op: Operation) -> None:
    if isinstance(op, NextIterationSourceOp):
        _restate_types(op.sink)
    for name in _DESCRIBE_TYPES:
        op.attributes.pop(name, None)
    if isinstance(op, NodeOp):
        op.attributes.pop("T", None)
    elif isinstance(op, tf.TFOp):
        implied = derived.derived_attributes(op.kind, op.operand_types, op.result_types, attrs.all_of(op))
        op.attributes.update({name: value for name, value in implied.items() if name in op.attributes})
