"""A `tf_executor.graph` as numbered nodes and edges. It is a snapshot: plan with it, then edit the IR."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ...ir import attrs
from ...ir.locations import node_name
from ...ir.traversal import captured_values, reachable
from .. import tf
from . import GraphOp, IslandOp, NextIterationSinkOp, NodeOp, is_control

OUTSIDE = -1


class Edge(NamedTuple):
    """An output of a node. For a value from outside the graph, `port` is its index in `outside`."""

    node: int
    port: int


class GraphView:
    """Nodes are numbered in block order, so every edge runs upwards, except those in `back_edges`."""

    def __init__(self, graph: GraphOp):
        self.graph = graph
        self.nodes = [op for op in graph.block.ops if isinstance(op, NodeOp)]
        self.number: dict[Operation, int] = {op: number for number, op in enumerate(self.nodes)}
        self.outside: list[SSAValue] = []
        self._outside_ports: dict[SSAValue, int] = {}
        self.ops: list[Operation] = []
        """The one op that an island wraps, and otherwise the node itself."""
        self.inputs: list[list[Edge]] = []
        """In operand order. For an island of several ops, the values that it captures."""
        self.control_inputs: list[list[int]] = []
        self.back_edges: dict[int, int] = {}
        """The NextIteration.Sink of each Source."""
        for number, node in enumerate(self.nodes):
            wrapped = node.wrapped_op() if isinstance(node, IslandOp) else None
            self.ops.append(node if wrapped is None else wrapped)
            self.inputs.append([self.edge(value) for value in _data_inputs(node, wrapped)])
            self.control_inputs.append(self._producers(node.control_inputs))
            if isinstance(node, NextIterationSinkOp):
                self.back_edges[self.number[node.source]] = number
        self.source_of = {sink: source for source, sink in self.back_edges.items()}
        self.fetched = [self.edge(value) for value in graph.fetch.operands if not is_control(value)]
        self.fetched_controls = self._producers(filter(is_control, graph.fetch.operands))

    def __len__(self) -> int:
        return len(self.nodes)

    def _producers(self, controls: Iterable[SSAValue]) -> list[int]:
        return [node for value in controls if (node := self.edge(value).node) != OUTSIDE]

    def edge(self, value: SSAValue) -> Edge:
        result: Any = value  # Only an op's result can have a node for its owner.
        if (node := self.number.get(result.owner)) is not None:
            return Edge(node, result.index)
        if value not in self._outside_ports:
            self._outside_ports[value] = len(self.outside)
            self.outside.append(value)
        return Edge(OUTSIDE, self._outside_ports[value])

    def value(self, edge: Edge) -> SSAValue:
        return self.outside[edge.port] if edge.node == OUTSIDE else self.nodes[edge.node].results[edge.port]

    def kind(self, node: int) -> str:
        """The op's name in a GraphDef: `AddV2`, `Switch`, `NextIteration`. It is `island` for several ops."""
        return tf.kind_of(op := self.ops[node]) or op.name.split(".")[1]

    def is_a(self, node: int, *kinds: type[Operation]) -> bool:
        """Whether the node's op is of one of these classes. `OUTSIDE` is of none."""
        return node != OUTSIDE and isinstance(self.ops[node], kinds)

    def name(self, node: int) -> str:
        """The node's name, or for one that has none, its kind and number."""
        return node_name(self.ops[node]) or f"{self.kind(node)}#{node}"

    def device(self, node: int) -> str:
        return attrs.get_str(self.ops[node], "device") or ""

    @cached_property
    def predecessors(self) -> list[list[int]]:
        """Over data and control edges, once each."""
        return [
            list(dict.fromkeys([edge.node for edge in inputs if edge.node != OUTSIDE] + controls))
            for inputs, controls in zip(self.inputs, self.control_inputs, strict=True)
        ]

    @cached_property
    def successors(self) -> list[list[int]]:
        successors: list[list[int]] = [[] for _ in self.nodes]
        for node, predecessors in enumerate(self.predecessors):
            for predecessor in predecessors:
                successors[predecessor].append(node)
        return successors

    @property
    def fetched_nodes(self) -> list[int]:
        """Those whose outputs or control tokens are fetched."""
        return [edge.node for edge in self.fetched] + self.fetched_controls

    def sources(self, node: int) -> list[int]:
        """Its predecessors, over back edges too."""
        return [self.back_edges[node]] if node in self.back_edges else self.predecessors[node]

    def targets(self, node: int) -> list[int]:
        """Its successors, over back edges too."""
        return [self.source_of[node]] if node in self.source_of else self.successors[node]

    def needed_by(self, roots: Iterable[int]) -> set[int]:
        """`roots` and all that they depend on."""
        return set(reachable((node for node in roots if node != OUTSIDE), self.sources))

    def depths(self, steps: Mapping[str, int]) -> list[int]:
        """How deep in v1 control flow each node's outputs are, if a node of each kind goes `steps` deeper.

        The Merge that heads a loop closes no branch, so it takes no step.
        """
        depths: list[int] = []
        for node, predecessors in enumerate(self.predecessors):
            kind = self.kind(node)
            heads_a_loop = kind == "Merge" and any(other in self.back_edges for other in predecessors)
            deepest = max((depths[other] for other in predecessors), default=0)
            depths.append(max(deepest + (0 if heads_a_loop else steps.get(kind, 0)), 0))
        return depths


def _data_inputs(node: NodeOp, wrapped: Operation | None) -> Iterable[SSAValue]:
    if not isinstance(node, IslandOp):
        return node.data_inputs
    return captured_values(node.block) if wrapped is None or wrapped.regions else wrapped.operands
