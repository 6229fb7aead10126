"""Functionalization and `--pin`, on graphs that grow in each way that v1 control flow can."""

from growth import Case, pass_case

from tfdialect.passes.control_flow.pin import pin
from tfdialect.text.parser import parse_module

PASS = "tf-functionalize-control-flow"
F, B = "tensor<f32>", "tensor<i1>"


class Graph:
    """Writes MLIR text. A node is its name; a value is `name#port`."""

    def __init__(self):
        self.lines = []
        self.x, self.p = self.op("Placeholder", name="x"), self.op("Placeholder", type_=B, name="p")

    def add(self, text, results, name=None):
        name = name or f"n{len(self.lines)}"
        self.lines.append(f'%{name}:{results} = tf_executor.{text} loc("{name}")')
        return name

    def op(self, kind, *inputs, type_=F, name=None):
        operands, types = ", ".join(f"%{each}" for each in inputs), ", ".join([F] * len(inputs))
        return self.add(f'island wraps "tf.{kind}"({operands}) : ({types}) -> {type_}', 2, name) + "#0"

    def switch(self, value, predicate):
        name = self.add(f"Switch %{value}, %{predicate} : {F}", 3)
        return f"{name}#0", f"{name}#1"

    def merge(self, *inputs):
        operands, types = ", ".join(f"%{each}" for each in inputs), ", ".join([F] * len(inputs))
        return self.add(f"Merge {operands} : ({types}) -> ({F}, tensor<i32>, !tf_executor.control)", 3) + "#0"

    def cond(self, value, predicate, branch=lambda value: value):
        no, yes = self.switch(value, predicate)
        return self.merge(self.op("Neg", no), branch(self.op("Sin", yes)))

    def loop(self, values, body=lambda value: value):
        frame = f"frame{len(self.lines)}"
        sources = [self.add(f"NextIteration.Source : {F}", 3) for _ in values]
        enters = [self.add(f'Enter %{value} frame "{frame}" : {F}', 2) for value in values]
        merges = [
            self.merge(f"{enter}#0", f"{source}#0") for enter, source in zip(enters, sources, strict=True)
        ]
        goes_on = self.add(f"LoopCond %{self.op('IsFinite', merges[0], type_=B)} : {B}", 2)
        exits = []
        for merge, source in zip(merges, sources, strict=True):
            last, current = self.switch(merge, f"{goes_on}#0")
            following = body(self.op("Exp", current))
            self.lines.append(f"tf_executor.NextIteration.Sink[%{source}#1] %{following} : {F}")
            exits.append(self.add(f"Exit %{last} : {F}", 2) + "#0")
        return exits

    def text(self):
        return "\n".join(["func.func @main() {", "tf_executor.graph {", *self.lines, "}", "func.return", "}"])


def chain(step):
    def text(count):
        graph = Graph()
        value = graph.x
        for _ in range(count):
            value = step(graph, value)
        return graph.text()

    return text


def with_loose_effect(graph, value):
    def branch(inner):
        graph.op("Log", graph.op("WriteToLog", inner))
        return inner

    return graph.cond(value, graph.p, branch)


def wide_cond(count):
    graph = Graph()
    for _ in range(count):
        graph.cond(graph.x, graph.p)
    return graph.text()


def wide_loop(count):
    graph = Graph()
    graph.loop([graph.x] * count)
    return graph.text()


def conds_in_loop(count):
    graph = Graph()

    def body(value):
        for _ in range(count):
            value = graph.cond(value, graph.op("IsNan", value, type_=B))
        return value

    graph.loop([graph.x], body)
    return graph.text()


def wide_merge(count):
    graph = Graph()
    index = graph.op("Placeholder", type_="tensor<i32>")
    name = graph.add(f"_SwitchN %{graph.x}, %{index} of {count} : {F}", count + 1)
    graph.merge(*(graph.op("Neg", f"{name}#{port}") for port in range(count)))
    return graph.text()


def pinned_chain(count):
    module = parse_module(same_flag(count))
    return lambda: pin(module, {"p": "true"})


same_flag = chain(lambda graph, value: graph.cond(value, graph.p))
own_tests = chain(lambda graph, value: graph.cond(value, graph.op("IsNan", value, type_=B)))

CASES = [
    pass_case(PASS, "a chain of conds on one flag", same_flag, 60),
    pass_case(PASS, "a chain of conds on their inputs", own_tests, 60),
    pass_case(PASS, "a chain of conds with effects that feed no Merge", chain(with_loose_effect), 60),
    pass_case(PASS, "a chain of loops", chain(lambda graph, value: graph.loop([value])[0]), 40),
    pass_case(PASS, "a chain of conds in a loop", conds_in_loop, 60),
    pass_case(PASS, "a cond with many results", wide_cond, 60),
    pass_case(PASS, "a loop with many variables", wide_loop, 40),
    pass_case(PASS, "a Merge with many inputs", wide_merge, 60),
    Case("--pin: a chain of conds on one flag", pinned_chain, 60),
    pass_case(
        "run-tf-graph-optimization{graph-passes=FunctionalizeControlFlowForXlaPass}",
        "a chain of conds",
        own_tests,
        50,
    ),
]
