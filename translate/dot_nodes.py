"""What a drawing shows of a module: the nodes of all its functions, and the edges between them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from tfdialect import attrs, functions
from tfdialect.dialects import executor, tf
from tfdialect.locations import node_name
from tfdialect.node_names import MAIN, EntryNames
from tfdialect.symbols import SymbolTable, references
from tfdialect.traversal import captured_values, walk

from . import marks
from .export_nodes import op_of

ARGUMENT, RESULT, DECLARATION = "argument", "result", "no body"
EdgeKind = Literal["data", "control", "back", "call"]


class Node(NamedTuple):
    function: str | None
    """None for the graph itself."""
    name: str
    """Empty where the IR has none."""
    kind: str
    device: str = ""
    cluster: str = ""


class Edge(NamedTuple):
    """A call edge ends at the first node of the function."""

    source: int
    target: int
    kind: EdgeKind
    label: str = ""


@dataclass
class Graph:
    nodes: list[Node] = field(default_factory=list[Node])
    edges: list[Edge] = field(default_factory=list[Edge])

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


def read_graph(module: ModuleOp) -> Graph:
    """Each function is a declaration or in executor form."""
    graph = Graph()
    first_nodes: dict[str, int] = {}
    callers: list[tuple[int, Operation]] = []
    for function in SymbolTable(module).functions():
        first = len(graph.nodes)
        callers += _read_function(function, graph)
        if len(graph.nodes) > first:
            first_nodes[function.sym_name.data] = first
    for number, op in callers:
        for name in dict.fromkeys(name for inner in walk(op) for name in references(inner)):
            if name in first_nodes:
                graph.edges.append(Edge(number, first_nodes[name], "call", _role(op, name)))
    return graph


def _read_function(function: FuncOp, graph: Graph) -> list[tuple[int, Operation]]:
    owner = None if function.sym_name.data == MAIN else function.sym_name.data
    if function.is_declaration or (body := executor.graph_of(function)) is None:
        graph.add(Node(owner, "", DECLARATION))
        return []
    entry = EntryNames.of(function) or EntryNames()
    producers: dict[SSAValue, int] = {}
    inputs = dict(enumerate(entry.inputs))
    for argument, marked in zip(function.args, functions.argument_attributes(function), strict=True):
        name = inputs.get(argument.index) or attrs.as_str(marked.get(marks.ARG_NAME))
        device = attrs.as_str(marked.get(marks.DEVICE)) or ""
        producers[argument] = graph.add(Node(owner, name or f"arg{argument.index}", ARGUMENT, device))

    def connect(value: SSAValue, target: int) -> None:
        if value in producers:
            graph.edges.append(Edge(producers[value], target, _edge_kind(value), _branch(value)))

    numbered: list[tuple[int, Operation]] = []
    for node in body.block.ops:
        if isinstance(node, executor.NodeOp) and not isinstance(node, executor.NextIterationSourceOp):
            op = op_of(node)
            device, cluster = attrs.get_str(op, "device") or "", attrs.get_str(op, "_XlaCluster") or ""
            name = attrs.get_str(op, marks.NODE_NAME) or node_name(op) or ""
            number = graph.add(Node(owner, name, _kind(op), device, cluster))
            numbered.append((number, node))
            giver = node.source if isinstance(node, executor.NextIterationSinkOp) else node
            producers.update(dict.fromkeys(giver.results, number))
    for number, node in numbered:
        for value in captured_values(node):
            if value.type != executor.TOKEN:
                connect(value, number)
    outputs, fetched = dict(enumerate(entry.outputs)), body.fetch.operands
    returned = function.get_return_op()
    for index, value in enumerate(returned.operands if returned else ()):
        result = graph.add(Node(owner, outputs.get(index, f"result{index}"), RESULT))
        connect(fetched[value.index] if isinstance(value, OpResult) else value, result)
    return numbered


def _kind(op: Operation) -> str:
    return tf.kind_of(op) or (op.name.split(".")[1] if isinstance(op, executor.NodeOp) else op.name)


def _edge_kind(value: SSAValue) -> EdgeKind:
    if isinstance(value.owner, executor.NextIterationSourceOp):
        return "back"
    return "control" if executor.is_control(value) else "data"


def _branch(value: SSAValue) -> str:
    """Which way out of a Switch this is."""
    if not isinstance(value, OpResult) or executor.is_control(value):
        return ""
    if isinstance(value.op, executor.SwitchOp):
        return "FT"[value.index]
    return str(value.index) if isinstance(value.op, executor.SwitchNOp) else ""


def _role(node: Operation, function: str) -> str:
    """What a function is to a node that has several, such as `body` or `then_branch`."""
    named = attrs.all_of(op_of(node)).items()
    return ", ".join(sorted(key for key, value in named if key != "f" and attrs.as_symbol(value) == function))
