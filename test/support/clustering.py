"""Clusters graph files, and makes random graphs that try every rule of joining. It needs no TensorFlow."""

import random

import tfdialect
from tfdialect.translate import protos

from .graphs import graph_def, node

MARK, ENCAPSULATE = "tf-xla-mark-for-compilation", "tf-xla-encapsulate-clusters"
FLOAT = "type: DT_FLOAT"
FEEDS = [{"x:0": 0.5, "p:0": p, "q:0": q} for p in (False, True) for q in (False, True)]


def clustered(source, folder, options=""):
    """The GraphDef with marks, and that with calls. They are also in `folder`, as marked.pb and called.pb."""
    if hasattr(source, "SerializeToString"):
        (folder / "in.pb").write_bytes(source.SerializeToString())
        source = folder / "in.pb"
    module, graphs = tfdialect.load(source), []
    for step, name in ((f"{MARK}{{{options}}}", "marked.pb"), (ENCAPSULATE, "called.pb")):
        tfdialect.run_passes(module, step)
        tfdialect.save(module, folder / name)
        graphs.append(protos.new("GraphDef"))
        graphs[-1].ParseFromString((folder / name).read_bytes())
    return graphs


def random_graph(seed, size=40):
    """Arithmetic on two devices, with conds, ops that XLA lacks, and ordered uses of two variables.

    Run "init", then fetch "out:0" with any of FEEDS.
    """
    dice, lines, values, last_use = random.Random(seed), [], ["x"], {}

    def add(op, *inputs, name=None, **attributes):
        name = name or f"n{len(lines)}"
        lines.append(node(name, op, *inputs, **(attributes or {"T": FLOAT})))
        return name

    def pick():
        return dice.choice(values[-4:] if dice.random() < 0.7 else values)

    def use(op, *inputs):
        variable = dice.choice("vw")
        last_use[variable] = "^" + add(
            op, variable, *inputs, *last_use.get(variable, "").split(), dtype=FLOAT
        )
        return last_use[variable][1:]

    def cond():
        switch = add("Switch", pick(), dice.choice("pq"))
        sides = [add("Sin", add("Sub", f"{switch}:{port}", pick())) for port in (0, 1)]
        return add("Merge", *sides, T=FLOAT, N="i: 2")

    for name, dtype in (("x", FLOAT), ("p", "type: DT_BOOL"), ("q", "type: DT_BOOL")):
        add("Placeholder", name=name, dtype=dtype, shape="shape {}")
    add("Const", name="one", dtype=FLOAT, value="tensor { dtype: DT_FLOAT tensor_shape {} float_val: 1 }")
    for name in "vw":
        add("VarHandleOp", name=name, dtype=FLOAT, shape="shape {}", shared_name=f's: "{name}"')
        add("AssignVariableOp", name, "one", name=f"{name}/init", dtype=FLOAT)
    lines.append(node("init", "NoOp", "^v/init", "^w/init"))
    steps = [
        *[lambda: add("Sin", add(dice.choice(["Sub", "Mul"]), pick(), dice.choice([pick(), "one"])))] * 4,
        lambda: add("Cos", pick(), f"^{pick()}"),
        lambda: add("CheckNumerics", pick(), T=FLOAT, message='s: ""'),
        lambda: add("Sin", use("ReadVariableOp")),
        lambda: add(
            "Neg", pick(), "^" + use(dice.choice(["AssignVariableOp", "AssignAddVariableOp"]), pick())
        ),
        cond,
    ]
    for _ in range(size):
        values.append(dice.choice(steps)())
    add("AddN", *values, name="out", T=FLOAT, N=f"i: {len(values)}")
    graph = graph_def("".join(lines))
    for each in graph.node:
        if each.op in ("Sin", "Cos", "Mul"):
            each.device = dice.choice([""] * 6 + ["/cpu:0", "/device:CPU:1"])
    return graph
