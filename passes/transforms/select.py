"""Cuts a graph down to what some of its nodes need."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import NodeOp, graph_of, is_control
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import is_open_graph
from tfdialect.ir import attrs, functions
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import FEEDS, FETCHES, KEPT, MAIN, EntryNames, split_tensor_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite import edit

from .entry import set_fetches


def main_graph(module: ModuleOp, purpose: str) -> tuple[FuncOp, GraphView]:
    main = SymbolTable(module).get(MAIN)
    if main is None or (graph := graph_of(main)) is None:
        raise CompileError(f"{purpose} only where @main is a tf_executor.graph", main or module)
    return main, GraphView(graph)


def nodes_by_name(view: GraphView) -> dict[str, NodeOp]:
    named = ((node_name(op), node) for op, node in zip(view.ops, view.nodes, strict=True) if node.results)
    return {name: node for name, node in named if name}


def no_such_node(name: str, names: Iterable[str]) -> CompileError:
    close = get_close_matches(name, list(names), n=1)
    hint = f"; did you mean '{close[0]}'?" if close else "; --summarize lists the inputs and likely outputs"
    return CompileError(f"the graph has no node '{name}'{hint}")


def tensor_named(name: str, nodes: Mapping[str, NodeOp], view: GraphView) -> SSAValue:
    """The tensor of this name, or the control token of a node that has none."""
    wanted, port = split_tensor_name(name)
    if (node := nodes.get(wanted)) is None:
        raise no_such_node(wanted, nodes)
    if port < len(node.outputs):
        return node.outputs[port]
    op = view.ops[view.number[node]]
    if name != wanted and not (isinstance(op, tf.TFOp) and op.signature is None):
        raise CompileError(f"the output '{name}' is out of range: there are {len(node.outputs)}", op)
    return node.control


def keep_only(module: ModuleOp, names: Sequence[str], also: Iterable[str] = ()) -> None:
    """Make `names`, which are nodes or tensors, the outputs of `main`, and erase what they do not need.

    The nodes of those in `also` that exist stay too.
    """
    main, view = main_graph(module, "outputs can be chosen")
    entry = EntryNames.of(main) or EntryNames()
    results = {
        split_tensor_name(name): value
        for name, value in zip(entry.outputs, view.graph.fetch.operands, strict=False)
    }
    nodes = nodes_by_name(view)
    chosen = {name: results.get(split_tensor_name(name)) or tensor_named(name, nodes, view) for name in names}
    others = [view.number[node] for name in also if (node := nodes.get(split_tensor_name(name)[0]))]
    needed = view.needed_by([*(view.edge(value).node for value in chosen.values()), *others])
    if not is_open_graph(main):
        _return_only(main, entry, chosen)
    edit.erase(node for number, node in enumerate(view.nodes) if number not in needed)
    remaining = {node_name(view.ops[node]) for node in needed}
    for key in FEEDS, KEPT:
        if (listed := attrs.get_strs(module, key)) is not None:
            attrs.put(module, key, [name for name in listed if split_tensor_name(name)[0] in remaining])
    attrs.put(module, FETCHES, list(chosen))


def _return_only(main: FuncOp, entry: EntryNames, chosen: dict[str, SSAValue]) -> None:
    values = {name: value for name, value in chosen.items() if not is_control(value)}
    controls = {split_tensor_name(name)[0]: value for name, value in chosen.items() if is_control(value)}
    graph = graph_of(main)
    assert graph is not None
    set_fetches(main, graph, [*values.values(), *controls.values()])
    functions.set_result_attributes(main, [])
    EntryNames(entry.inputs, list(values), list(controls)).put_on(main)
