"""Checks the `_XlaCluster` marks of a GraphDef. It shares no code with the pass, and uses other methods.

Deadness is simulated: each condition gets a random truth value in each of many worlds, one bit a world.
"""

import random
import re
from collections import defaultdict
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from operator import and_, or_

WORLDS = 4096
EVERY_WORLD = (1 << WORLDS) - 1
CONTROL = -1
CONTROL_FLOW = re.compile(r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|_SwitchN|LoopCond|ControlTrigger")
UPDATES = r"Assign(Add|Sub)VariableOp|Resource(Apply|Sparse|Scatter|StridedSliceAssign).*"
READS = re.compile(f"ReadVariableOp|ResourceGather|VariableShape|VarIsInitializedOp|{UPDATES}")
WRITES = re.compile(f"AssignVariableOp|{UPDATES}")
INTEGERS = (3, 9)
PURE_TESTS = ("Const", "Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "LogicalAnd", "Sum")


def clusters_of(graph_def):
    """The cluster of each node that has one."""
    return {n.name: n.attr["_XlaCluster"].s.decode() for n in graph_def.node if "_XlaCluster" in n.attr}


def _edge(text):
    name, _, port = text.lstrip("^").partition(":")
    return name, CONTROL if text.startswith("^") else int(port or 0)


def _device(text):
    kind, number = re.search(r"(\w*[CGT]PU):(\d+)|$", text.upper()).groups()
    job, task = (re.search(f"/{key}:(\\w+)|$", text)[1] for key in ("job", "task"))
    return job or "localhost", task or "0", kind or "CPU", number or "0"


class _Graph:
    def __init__(self, graph_def):
        self.nodes = {node.name: node for node in graph_def.node}
        self.op = {name: node.op.removeprefix("Ref") for name, node in self.nodes.items()}
        self.edges = {
            name: [edge for edge in map(_edge, node.input) if self.op[edge[0]] != "NextIteration"]
            for name, node in self.nodes.items()
        }
        self.sources = {name: [source for source, _ in edges] for name, edges in self.edges.items()}
        self.order = list(TopologicalSorter(self.sources).static_order())

    def frames(self):
        """The loops around each node's outputs."""
        frames = {}
        for name in self.order:
            around = frames[self.sources[name][0]] if self.sources[name] else ()
            if self.op[name] == "Enter":
                around += (self.nodes[name].attr["frame_name"].s,)
            frames[name] = around[:-1] if self.op[name] == "Exit" else around
        return frames

    def meanings(self):
        """For each node's outputs, a number that equal tensors share, and whether they are its negation."""
        numbers, meanings = {}, {}

        def meaning(edge):
            return meanings.get(edge[0]) or (numbers.setdefault(edge, len(numbers)), False)

        for name in self.order:
            node, op = self.nodes[name], self.op[name]
            operands = [meaning(edge) for edge in self.edges[name] if edge[1] != CONTROL]
            if op in ("Identity", "Switch") or (op == "Enter" and node.attr["is_constant"].b):
                meanings[name] = operands[0]
            elif op == "LogicalNot":
                meanings[name] = operands[0][0], not operands[0][1]
            elif op in PURE_TESTS:
                negated = op == "LessEqual" and node.attr["T"].type in INTEGERS
                operands = sorted(operands) if op in ("Equal", "LogicalAnd") else operands
                value = node.attr["value"].SerializeToString() if op == "Const" else None
                key = "Greater" if negated else op, tuple(operands), value
                meanings[name] = numbers.setdefault(key, len(numbers)), negated
        return meaning

    def alive(self):
        """The worlds in which each node runs."""
        meaning, alive, taken = self.meanings(), {}, {}

        def carries(edge):
            return alive[edge[0]] & taken.get(edge, EVERY_WORLD)

        for name in self.order:
            op, edges = self.op[name], self.edges[name]
            if op == "Merge":
                alive[name] = reduce(or_, (carries(edge) for edge in edges if edge[1] != CONTROL))
            elif op == "Exit":  # A loop that starts also ends.
                switch = edges[0][0]
                while self.op[switch] == "Identity":
                    switch = self.sources[switch][0]
                alive[name] = alive[switch]
            else:
                alive[name] = reduce(and_, map(carries, () if op == "ControlTrigger" else edges), EVERY_WORLD)
            if op in ("Switch", "_SwitchN"):
                count = 2 if op == "Switch" else self.nodes[name].attr["num_outs"].i
                number, negated = meaning(edges[1])
                dice, left = random.Random(f"{number} {count}"), EVERY_WORLD
                for port in range(count):
                    worlds = left & dice.getrandbits(WORLDS) if port + 1 < count else left
                    taken[name, port ^ negated], left = worlds, left & ~worlds
        return alive


def _cycle(graph, clusters, frames):
    order = TopologicalSorter()
    for name, sources in graph.sources.items():
        target = clusters.get(name, name)
        order.add(target, *({clusters.get(source, source) for source in sources} - {target}))
        if graph.op[name] == "Enter":  # No Exit is sure to be ready before every Enter is.
            order.add(frames[name], name)
        elif graph.op[name] == "Exit":
            order.add(name, frames[sources[0]])
    try:
        order.prepare()
    except CycleError as error:
        yield f"cycle: {error.args[1]}"


def _unsafe_reads(graph, clusters):
    written = {}  # The clusters that have a write at the node or before it.
    for name in graph.order:
        written[name] = set().union(*(written[source] for source in graph.sources[name]))
        if name in clusters:
            if READS.fullmatch(graph.op[name]) and clusters[name] in written[name]:
                yield f"resource order: {name} reads after a write in {clusters[name]}"
            if WRITES.fullmatch(graph.op[name]):
                written[name].add(clusters[name])


def faults(graph_def):
    """What is wrong with the clusters. Each fault starts with its kind and a colon."""
    graph, clusters = _Graph(graph_def), clusters_of(graph_def)
    frames = graph.frames()
    found = [*_cycle(graph, clusters, frames), *_unsafe_reads(graph, clusters)]
    found += [f"control flow: {name}" for name in clusters if CONTROL_FLOW.fullmatch(graph.op[name])]
    devices = {name: _device(graph.nodes[name].device) for name in clusters}
    for kind, values in (("device", devices), ("frame", frames), ("deadness", graph.alive())):
        examples = defaultdict(dict)
        for name, cluster in clusters.items():
            examples[cluster].setdefault(values[name], name)
        found += [f"{kind}: {list(each.values())} in {c}" for c, each in examples.items() if len(each) > 1]
    return found
