"""Auto-clustering and encapsulation."""

import random

from growth import Case, PassRun

from tfdialect.passes.clustering.encapsulate import EncapsulateClusters
from tfdialect.passes.clustering.mark import MarkForCompilation
from tfdialect.translate import protos
from tfdialect.translate.graphdef.importer import import_graph

FLOAT, BOOL = 1, 10


class _Graph:
    def __init__(self):
        self.graph = protos.new("GraphDef")
        self.x = self.add("Placeholder", key="dtype")

    def add(self, op, *inputs, key="T", dtype=FLOAT):
        node = self.graph.node.add(name=f"n{len(self.graph.node)}", op=op, input=inputs)
        node.attr[key].type = dtype
        if op in ("AddN", "Merge"):
            node.attr["N"].i = len(inputs)
        if op == "CheckNumerics":
            node.attr["message"].s = b""
        if op == "VarHandleOp":
            node.attr["shape"].shape.SetInParent()
            node.attr["shared_name"].s = node.name.encode()
        return node.name


def deep_chain(g, count):
    value = g.x
    for _ in range(count):
        value = g.add("AddV2", value, g.x)


def deep_with_barriers(g, count):
    """Every block has an edge that cannot be contracted, and all of them use one early node."""
    value = shared = g.add("Neg", g.x)
    for _ in range(count // 3):
        value = g.add("Mul", g.add("AddV2", g.add("CheckNumerics", value), value), shared)


def deep_conds(g, count):
    value, flag = g.x, g.add("Placeholder", key="dtype", dtype=BOOL)
    for _ in range(count // 4):
        switch = g.add("Switch", value, flag)
        value = g.add("Merge", g.add("Neg", switch), g.add("Sin", f"{switch}:1"))


def deep_updates(g, count):
    variable, after = g.add("VarHandleOp", key="dtype"), []
    for _ in range(count // 3):
        value = g.add("Neg", g.add("ReadVariableOp", variable, *after, key="dtype"))
        after = ["^" + g.add("AssignVariableOp", variable, value, key="dtype")]


def wide_fan(g, count):
    shared = g.add("Neg", g.x)
    g.add("AddN", *(g.add("Sin", g.add("Cos", shared)) for _ in range(count // 2)))


def wide_with_barriers(g, count):
    shared = g.add("Neg", g.x)
    branches = [g.add("Sin", shared) for _ in range(count // 3)]
    g.add("AddN", *(g.add("Mul", g.add("CheckNumerics", each), each) for each in branches))


def wide_separate_models(g, count):
    for _ in range(count // 3):
        g.add("Sin", g.add("Neg", g.add("Placeholder", key="dtype")))


def random_edges(g, count):
    dice, values = random.Random(0), [g.x]
    for _ in range(count):
        a, b = dice.choice(values[-20:]), dice.choice(values)
        values.append(g.add("CheckNumerics", a) if dice.random() < 0.1 else g.add("Mul", a, b))


def _case(step, shape, before=()):
    def prepare(count):
        shape(made := _Graph(), count)
        module = import_graph(made.graph)
        for each in before:
            each.run(module)
        return PassRun([step], module)

    return Case(f"{step.name}: {shape.__name__.replace('_', ' ')}", prepare, 200)


_MARK = MarkForCompilation(min_cluster_size=1)
_DEEP = deep_chain, deep_with_barriers, deep_conds, deep_updates
_SHAPES = *_DEEP, wide_fan, wide_with_barriers, wide_separate_models, random_edges
CASES = [
    *(_case(_MARK, shape) for shape in _SHAPES),
    *(_case(EncapsulateClusters(), shape, [_MARK]) for shape in _SHAPES),
]
