"""What a drawing shows of a module: the nodes of all its functions, and the edges between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from tfdialect.dialects import executor, tf
from tfdialect.ir import attrs, functions
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable, references
from tfdialect.translate.graphdef import marks

ARGUMENT, RESULT, DECLARATION = "argument", "result", "no body"
EdgeKind = Literal["data", "control", "back", "call"]


class DrawnNode(NamedTuple):
    function: str | None
    """None for the graph itself."""
    name: str
    """Empty where the IR has none."""
    kind: str
    device: str = ""
    cluster: str = ""


class DrawnEdge(NamedTuple):
    """A call edge ends at the first node of the function."""

    source: int
    target: int
    kind: EdgeKind
    label: str = ""


@dataclass
class Graph:
    nodes: list[DrawnNode] = field(default_factory=list[DrawnNode])
    edges: list[DrawnEdge] = field(default_factory=list[DrawnEdge])

    def add(self, node: DrawnNode) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


def read_graph(module: ModuleOp) -> Graph:
    """Any form will do. An island is just the ops in it, and any other op's region is a name scope."""
    graph = Graph()
    first_nodes: dict[str, int] = {}
    callers: list[tuple[int, Operation]] = []
    for function in SymbolTable(module).functions():
        first = len(graph.nodes)
        callers += _FunctionReader(function, graph).read()
        if len(graph.nodes) > first:
            first_nodes[function.sym_name.data] = first
    for number, op in callers:
        for name in dict.fromkeys(references(op)):
            if name in first_nodes:
                graph.edges.append(DrawnEdge(number, first_nodes[name], "call", _role(op, name)))
    return graph


class _FunctionReader:
    def __init__(self, function: FuncOp, graph: Graph):
        self.function, self.graph = function, graph
        self.owner = None if function.sym_name.data == MAIN else function.sym_name.data
        self.entry = EntryNames.of(function) or EntryNames()
        self.producers: dict[SSAValue, int] = {}
        self.forwarded: dict[SSAValue, SSAValue] = {}
        """For a result of a graph or an island, the value inside."""
        self.uses: list[tuple[SSAValue, int]] = []
        self.ops: list[tuple[int, Operation]] = []
        self.scopes = Counter[str]()

    def read(self) -> list[tuple[int, Operation]]:
        """Add the nodes and the edges between them, and return the op of each node that has one."""
        function = self.function
        if function.is_declaration:
            self._add("", DECLARATION)
            return []
        inputs = dict(enumerate(self.entry.inputs))
        for argument, marked in zip(function.args, functions.argument_attributes(function), strict=True):
            name = inputs.get(argument.index) or attrs.as_str(marked.get(marks.ARG_NAME))
            device = attrs.as_str(marked.get(marks.DEVICE)) or ""
            self.producers[argument] = self._add(name or f"arg{argument.index}", ARGUMENT, device=device)
        for block in function.body.blocks:
            self._add_arguments(block, "", ())
            self._add_ops(block.ops, "", "")
        for value, target in sorted(self.uses, key=lambda use: use[1]):
            if (source := self.producers.get(value := self.forwarded.get(value, value))) is not None:
                self.graph.edges.append(DrawnEdge(source, target, _edge_kind(value), _branch(value)))
        return self.ops

    def _add(
        self, name: str, kind: str, inputs: Iterable[SSAValue] = (), device: str = "", cluster: str = ""
    ) -> int:
        number = self.graph.add(DrawnNode(self.owner, name, kind, device, cluster))
        self.uses += [(value, number) for value in inputs if value.type != executor.TOKEN]
        return number

    def _add_arguments(self, block: Block, scope: str, given: Sequence[SSAValue]) -> None:
        for index, argument in enumerate(block.args):
            if argument not in self.producers:
                self.producers[argument] = self._add(f"{scope}arg{index}", ARGUMENT, given[index : index + 1])

    def _add_ops(self, ops: Iterable[Operation], scope: str, device: str) -> None:
        for op in ops:
            if isinstance(op, executor.GraphOp | executor.IslandOp):
                self._add_contents(op, scope, device)
            elif isinstance(op, ReturnOp):
                outputs = dict(enumerate(self.entry.outputs))
                for index, value in enumerate(op.operands):
                    self._add(outputs.get(index, f"result{index}"), RESULT, [value])
            elif not isinstance(op, executor.NextIterationSourceOp):
                self._add_op(op, scope, device)

    def _add_contents(self, op: executor.GraphOp | executor.IslandOp, scope: str, device: str) -> None:
        *inner, terminator = op.block.ops
        first = len(self.graph.nodes)
        self._add_ops(inner, scope, device)
        given = (self.forwarded.get(value, value) for value in terminator.operands)
        self.forwarded.update(zip(op.results, given, strict=False))
        if isinstance(op, executor.IslandOp):  # Its ops run in order, after its control inputs.
            if len(self.graph.nodes) == first:
                self._add(scope and f"{scope}island", "island", terminator.operands)
            self.uses += [(value, first) for value in op.operands]
            self.producers[op.control] = len(self.graph.nodes) - 1

    def _add_op(self, op: Operation, scope: str, device: str) -> None:
        kind = op.kind if isinstance(op, tf.TFOp | executor.NodeOp) else op.name
        name = attrs.get_str(op, marks.NODE_NAME) or node_name(op) or ""
        if scope or op.regions:
            name = scope + (name or kind)
        inputs, device = list(op.operands), attrs.get_str(op, "device") or device
        if op.regions:
            self.scopes[name] += 1
            name += f"_{self.scopes[name] - 1}" if self.scopes[name] > 1 else ""
            inputs = self._add_regions(op, name, device)
        number = self._add(name, kind, inputs, device, attrs.get_str(op, "_XlaCluster") or "")
        self.ops.append((number, op))
        producer = op.source if isinstance(op, executor.NextIterationSinkOp) else op
        self.producers.update(dict.fromkeys(producer.results, number))

    def _add_regions(self, op: Operation, name: str, device: str) -> list[SSAValue]:
        """The op's own node comes last. This gives its inputs: what the regions yield or do not take."""
        operands, yielded, taken = list(op.operands), list[SSAValue](), False
        for index, region in enumerate(op.regions):
            scope = f"{name}/region{index}/" if len(op.regions) > 1 else f"{name}/"
            for block in region.blocks:
                takes = len(block.args) == len(operands)
                taken |= takes
                self._add_arguments(block, scope, operands if takes else ())
                inner = list(block.ops)
                if inner and inner[-1].has_trait(IsTerminator):
                    yielded += inner.pop().operands
                self._add_ops(inner, scope, device)
        return yielded if taken else operands + yielded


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


def _role(op: Operation, function: str) -> str:
    """What a function is to a node that has several, such as `body` or `then_branch`."""
    named = attrs.all_of(op).items()
    return ", ".join(sorted(key for key, value in named if key != "f" and attrs.as_symbol(value) == function))
