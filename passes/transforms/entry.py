"""Gives an imported graph arguments and results, so that passes can tell what is used from what is dead."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of, is_control
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, fed_names, is_open_graph, output_nodes
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import name_location, node_location, node_name
from tfdialect.ir.node_names import EntryNames
from tfdialect.rewrite import edit


def make_entry_function(function: FuncOp) -> bool:
    """Close an open graph, and say whether `function` was one.

    Its placeholders become arguments. Its `output_nodes` become results, or control outputs where they
    have no value. `tf.entry_function` records their names, under which the exporter writes them again.

    A Session runs only what one fetch needs, but a call runs all of a function. So putting the ops of
    the result in sequence ties together fetches with different effects, such as `init` and `train`.
    """
    graph = graph_of(function)
    if graph is None or not is_open_graph(function):
        return False
    _shield_fed_nodes(function, GraphView(graph))
    view = GraphView(graph)
    feeds = dict.fromkeys(node for node in range(len(view)) if _is_input(view, node))
    fed = set(fed_names(function))
    defaulted = [
        node
        for node, op in enumerate(view.ops)
        if node_name(op) in fed
        or (view.is_a(node, tf.PlaceholderWithDefaultOp) and not view.successors[node])
    ]
    fetches = [node for node in dict.fromkeys(output_nodes(function, view) + defaulted) if node not in feeds]
    results = {
        f"{_name(view, node)}:{port}": value
        for node in fetches
        for port, value in enumerate(view.nodes[node].outputs)
    }
    controls = {
        _name(view, node): view.nodes[node].control for node in fetches if not view.nodes[node].outputs
    }
    set_fetches(function, graph, [*results.values(), *controls.values()])
    _make_arguments(function, view, list(feeds))
    EntryNames([_name(view, node) for node in feeds], list(results), list(controls)).put_on(function)
    return True


def close_graph(function: FuncOp, inputs: Sequence[str], outputs: Mapping[str, SSAValue]) -> None:
    """Give an open graph just these results, and its placeholders as arguments, `inputs` first.

    `outputs` has a control token for a node that is run for its effect.
    """
    graph = graph_of(function)
    assert graph is not None
    view = GraphView(graph)
    placeholders = {_name(view, node): node for node in range(len(view)) if _is_placeholder(view, node)}
    feeds = {name: placeholders[name] for name in inputs if name in placeholders} | placeholders
    results = {name: value for name, value in outputs.items() if not is_control(value)}
    controls = {name: value for name, value in outputs.items() if is_control(value)}
    set_fetches(function, graph, [*results.values(), *controls.values()])
    _make_arguments(function, view, list(feeds.values()))
    EntryNames(list(feeds), list(results), list(controls)).put_on(function)


def set_fetches(function: FuncOp, graph: GraphOp, fetched: list[SSAValue]) -> None:
    """Make `function`, whose body is `graph`, fetch these values and then these control tokens."""
    graph.fetch.operands = fetched
    outputs = [value.type for value in fetched if not is_control(value)]
    terminator_of(function.body).operands = edit.with_results(graph, outputs).results
    edit.erase([graph])
    functions.refresh_type(function)


def _name(view: GraphView, node: int) -> str:
    return node_name(view.ops[node]) or f"node_{node}"


def _is_placeholder(view: GraphView, node: int) -> bool:
    return view.is_a(node, tf.PlaceholderOp, tf.PlaceholderV2Op)


def _is_input(view: GraphView, node: int) -> bool:
    return _is_placeholder(view, node) and not view.control_inputs[node]


def _shield_fed_nodes(function: FuncOp, view: GraphView) -> None:
    """Put a PlaceholderWithDefault after each other op that is fed, so that no pass sees through it."""
    fed = set(fed_names(function))
    for number, (node, op) in enumerate(zip(view.nodes, view.ops, strict=True)):
        name = node_name(op)
        if name is None or name not in fed or view.kind(number) in PLACEHOLDERS or len(node.outputs) != 1:
            continue
        (value,) = node.outputs
        kind = "PlaceholderWithDefault"
        shield = tf.create(kind, [], [types.without_ref(value.type)], {}, node_location(kind, name))
        attrs.put(shield, "shape", ShapeAttr(types.shape_of(value.type)))
        island = edit.insert_after(node, IslandOp.wrap(shield))
        edit.replace_values({value: island.outputs[0]})
        shield.operands = [value]
        op.location = node.location = name_location(f"{name}/default")
        if isinstance(node, IslandOp):
            node.last_op.location = op.location


def _argument_attributes(placeholder_attributes: dict[str, Attribute]) -> dict[str, Attribute]:
    return {
        f"tf.{key}": value
        for key, value in placeholder_attributes.items()
        if (key.startswith("_") and key != "_output_shapes") or (key == "device" and attrs.as_str(value))
    }


def _make_arguments(function: FuncOp, view: GraphView, feeds: list[int]) -> None:
    islands = [view.nodes[node] for node in feeds]
    arguments = edit.add_arguments(function.body.block, [island.outputs[0].type for island in islands])
    edit.replace_values({island.outputs[0]: new for island, new in zip(islands, arguments, strict=True)})
    tokens = {island.control for island in islands}  # An argument is ready before any node runs.
    for user in dict.fromkeys(use.operation for island in islands for use in island.control.uses):
        user.operands = [value for value in user.operands if value not in tokens]
    functions.refresh_type(function)
    functions.set_argument_attributes(
        function, [_argument_attributes(attrs.all_of(view.ops[node])) for node in feeds]
    )
    edit.erase(islands)
