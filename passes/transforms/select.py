"""Cuts a graph down to what some of its nodes need."""

from collections.abc import Sequence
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


def keep_only(module: ModuleOp, names: Sequence[str]) -> None:
    """Make `names`, which are nodes or tensors, the outputs of `main`, and erase what they do not need."""
    main = SymbolTable(module).get(MAIN)
    if main is None or (graph := graph_of(main)) is None:
        raise CompileError("outputs can be chosen only where @main is a tf_executor.graph", main or module)
    view = GraphView(graph)
    entry = EntryNames.of(main) or EntryNames()
    results = {
        split_tensor_name(name): value
        for name, value in zip(entry.outputs, graph.fetch.operands, strict=False)
    }
    nodes = {node_name(op) or "": node for op, node in zip(view.ops, view.nodes, strict=True) if node.results}
    chosen: dict[str, SSAValue] = {}
    for name in names:
        found = results.get(split_tensor_name(name))
        chosen[name] = _value(name, nodes, view) if found is None else found
    needed = view.needed_by(view.edge(value).node for value in chosen.values())
    if not is_open_graph(main):
        _return_only(main, entry, chosen)
    edit.erase(node for number, node in enumerate(view.nodes) if number not in needed)
    remaining = {node_name(view.ops[node]) for node in needed}
    for key in FEEDS, KEPT:
        if (listed := attrs.get_strs(module, key)) is not None:
            attrs.put(module, key, [name for name in listed if split_tensor_name(name)[0] in remaining])
    attrs.put(module, FETCHES, list(chosen))


def _value(name: str, nodes: dict[str, NodeOp], view: GraphView) -> SSAValue:
    """The tensor of this name, or the control token of a node that has none."""
    wanted, port = split_tensor_name(name)
    if (node := nodes.get(wanted)) is None or not wanted:
        close = get_close_matches(wanted, nodes, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else "; --summarize lists the likely outputs"
        raise CompileError(f"the graph has no node '{wanted}'{hint}")
    if port < len(node.outputs):
        return node.outputs[port]
    op = view.ops[view.number[node]]
    if name != wanted and not (isinstance(op, tf.TFOp) and op.signature is None):
        raise CompileError(f"the output '{name}' is out of range: there are {len(node.outputs)}", op)
    return node.control


def _return_only(main: FuncOp, entry: EntryNames, chosen: dict[str, SSAValue]) -> None:
    values = {name: value for name, value in chosen.items() if not is_control(value)}
    controls = {split_tensor_name(name)[0]: value for name, value in chosen.items() if is_control(value)}
    graph = graph_of(main)
    assert graph is not None
    set_fetches(main, graph, [*values.values(), *controls.values()])
    functions.set_result_attributes(main, [])
    EntryNames(entry.inputs, list(values), list(controls)).put_on(main)
