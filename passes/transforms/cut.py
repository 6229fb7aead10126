"""Cuts an open graph at the tensors that are to be its inputs."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import IslandOp, NodeOp, is_control
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, is_open_graph, nesting_depths
from tfdialect.dialects.tf_type import Dims, Shape, ShapeAttr
from tfdialect.ir import attrs, dims, dtypes, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_location
from tfdialect.ir.node_names import FEEDS, FETCHES, node_for_tensor, split_tensor_name
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from .islands import forwarding_op, set_controls
from .select import main_graph, nodes_by_name, tensor_named


def cut_at(module: ModuleOp, names: Sequence[str], shapes: Mapping[str, Dims] = {}) -> None:
    """Put a Placeholder in the place of each of these tensors, and make them the first of `tf.feeds`.

    It has the shape that the tensor had, or else the one in `shapes`: a queue's batch size does not bind it.
    The nodes before it stay until the graph is pruned.
    """
    main, view = main_graph(module, "inputs can be chosen")
    if not is_open_graph(main):
        raise CompileError("inputs can be chosen only in a graph that has no arguments or results yet", main)
    nodes, depths = nodes_by_name(view), nesting_depths(view)
    chosen: dict[str, SSAValue] = {}
    for name in names:
        value = _input(name, nodes, view, depths)
        if chosen.setdefault(node_for_tensor(name), value) is not value:
            raise CompileError(f"two of the inputs would both be called '{node_for_tensor(name)}'")
    cut = {
        name: value
        for name, value in chosen.items()
        if not view.is_a(view.edge(value).node, tf.PlaceholderOp)
    }
    given = {node_for_tensor(name): shape for name, shape in shapes.items()}
    found = _shapes(module, view, [value for name, value in cut.items() if name not in given])
    placeholders = {
        value: _placeholder(view, name, value, given[name] if name in given else found[value])
        for name, value in cut.items()
    }
    _rename_fetches(module, nodes, view, cut)
    _reroute(placeholders)
    for name in filter(nodes.__contains__, cut):
        _give_way(nodes, view, name)
    others = [name for name in attrs.get_strs(module, FEEDS) or () if node_for_tensor(name) not in chosen]
    attrs.put(module, FEEDS, [*chosen, *others])


def take_defaults(module: ModuleOp, names: Sequence[str]) -> None:
    """Make an Identity of each of these PlaceholderWithDefault nodes."""
    _, view = main_graph(module, "defaults can be taken")
    nodes = nodes_by_name(view)
    for name in names:
        old = view.ops[view.number[nodes[name]]]
        location = node_location("Identity", name)
        edit.replace_by(old, tf.IdentityOp(old.operands[0], result_types=old.result_types, location=location))


def _input(name: str, nodes: Mapping[str, NodeOp], view: GraphView, depths: Sequence[int]) -> SSAValue:
    value = tensor_named(name, nodes, view)
    node = view.edge(value).node
    if is_control(value):
        raise CompileError("cannot be an input, as it gives no tensor", view.ops[node])
    if depths[node] and view.kind(node) not in PLACEHOLDERS:
        error = CompileError("cannot be an input, as it is inside a branch or a loop", view.ops[node])
        raise error.note("name a tensor that goes into the Switch or Enter, or the Merge or Exit")
    if dtypes.dtype_of(value.type) is None:
        raise CompileError("cannot be an input, as no node states its type", view.ops[node])
    return value


def _shapes(module: ModuleOp, view: GraphView, values: Sequence[SSAValue]) -> dict[SSAValue, Shape]:
    """From the types, from what TensorFlow recorded, and from inference where nothing was recorded."""
    shapes: dict[SSAValue, Shape] = {}
    vague: list[SSAValue] = []
    for value in values:
        node, port = view.edge(value)
        shapes[value] = types.shape_of(value.type)
        recorded = (attrs.get_list(view.ops[node], "_output_shapes") or ())[port : port + 1]
        if recorded and isinstance(recorded[0], ShapeAttr):
            if types.shapes_compatible(recorded[0].data, shapes[value]):
                shapes[value] = dims.merge(shapes[value], recorded[0].data)
        elif view.kind(node) not in PLACEHOLDERS and types.static_shape(value.type) is None:
            vague.append(value)
    if vague:
        from ..analysis.shapes.solver import infer  # It imports NumPy.

        inference = infer(module, rounds=1)
        shapes |= {value: types.shape_of(inference.type_of(value)) for value in vague}
    return shapes


def _placeholder(view: GraphView, name: str, value: SSAValue, shape: Shape) -> IslandOp:
    type_ = types.with_shape(types.without_ref(value.type), shape)
    op = tf.PlaceholderOp(shape=shape, result_types=[type_], location=node_location("Placeholder", name))
    return edit.insert_before(view.nodes[0], IslandOp.wrap(op))


def _reroute(placeholders: Mapping[SSAValue, IslandOp]) -> None:
    """What waited for a node that is now fed waits for nothing, as its values are there from the start."""
    tokens = {_node_of(value).control for value in placeholders}
    for user in dict.fromkeys(use.operation for token in tokens for use in token.uses):
        set_controls(user, [value for value in user.operands if is_control(value) and value not in tokens])
    edit.replace_values({value: island.outputs[0] for value, island in placeholders.items()})


def _node_of(value: SSAValue) -> NodeOp:
    assert isinstance(value, OpResult) and isinstance(value.op, NodeOp)
    return value.op


def _rename_fetches(
    module: ModuleOp, nodes: Mapping[str, NodeOp], view: GraphView, cut: Mapping[str, SSAValue]
) -> None:
    """An output that is now an input, or whose node loses its name to one, gets a node of its own."""
    fetches = attrs.get_strs(module, FETCHES) or []
    for index, name in enumerate(fetches):
        own = node_for_tensor(name)
        if own not in cut and split_tensor_name(name)[0] not in cut:
            continue
        value, fetches[index] = tensor_named(name, nodes, view), own
        if own in cut and cut[own] is not value:
            raise CompileError(f"an input and the output '{name}' would both be called '{own}'")
        if own not in cut:
            copy = forwarding_op([value], node_location("Identity", own))
            edit.insert_after(_node_of(value), IslandOp.wrap(copy))
            if own in nodes:
                _give_way(nodes, view, own)
    if fetches:
        attrs.put(module, FETCHES, fetches)


def _give_way(nodes: Mapping[str, NodeOp], view: GraphView, name: str) -> None:
    free = f"{name}/replaced"
    while free in nodes:
        free += "_"
    node: Operation = nodes[name]
    location = node_location(view.kind(view.number[node]), free)
    for op in walk(node):
        op.location = location
