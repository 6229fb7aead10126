"""Programs of any size for the growth cases.

A *step* writes a few ops that give a pass something to do, and returns a value of the type that it took.
A *shape* repeats a step: in a chain, side by side, in many functions, in loops, or in nested branches.
"""

from itertools import count as numbers
from typing import NamedTuple

from growth import pass_case

IMAGE, FLOAT, INT, BOOL = "tensor<1x2x2x2xf32>", "tensor<f32>", "tensor<i32>", "tensor<i1>"
HANDLE = f"tensor<!tf_type.resource<{IMAGE}>>"


class Value(NamedTuple):
    name: str
    type: str


def _names(values):
    return ", ".join(value.name for value in values)


def _types(values):
    return ", ".join(value.type for value in values)


def _typed(values):
    return ", ".join(f"{value.name}: {value.type}" for value in values)


class Program:
    """Writes MLIR text. Every function takes an image and a flag, and returns an image."""

    def __init__(self):
        self.lines, self.symbols, self._numbers = [], [], numbers()
        self.flag = Value("%flag", BOOL)

    def fresh(self, stem):
        return f"{stem}{next(self._numbers)}"

    def ops(self, kind, operands, types, attributes="", regions=""):
        name = self.fresh("%v")
        start = f"{name}:{len(types)} = " if types else ""
        signature = f"({_types(operands)}) -> ({', '.join(types)})"
        kind = kind if "." in kind else f"tf.{kind}"
        self.lines.append(f'{start}"{kind}"({_names(operands)}) {regions} {{{attributes}}} : {signature}')
        return [Value(f"{name}#{index}", type_) for index, type_ in enumerate(types)]

    def op(self, kind, *operands, to=None, attributes=""):
        """One result, by default of the type of the first operand."""
        return self.ops(kind, operands, [to or operands[0].type], attributes)[0]

    def constant(self, value, type_=None):
        type_ = type_ or (f"tensor<{len(value)}xi32>" if isinstance(value, list) else INT)
        return self.op("Const", to=type_, attributes=f"value = dense<{value}> : {type_}")

    def _block(self, write, arguments):
        outer, self.lines = self.lines, []
        results = write(*arguments)
        text, self.lines = "\n".join(self.lines), outer
        return text, results

    def region(self, write, types=(), terminator="tf.Yield"):
        arguments = [Value(self.fresh("%a"), type_) for type_ in types]
        text, results = self._block(write, arguments)
        ending = f'"{terminator}"({_names(results)}) : ({_types(results)}) -> ()'
        return f"{{\n^bb0({_typed(arguments)}):\n{text}\n{ending}\n}}"

    def branch(self, then, otherwise, types=(IMAGE,)):
        regions = f"({self.region(then)}, {self.region(otherwise)})"
        return self.ops("IfRegion", [self.flag], types, "is_stateless = false", regions)

    def loop(self, body, values, attributes=""):
        """It runs three times."""
        values = [self.constant(0), *values]
        types = [value.type for value in values]
        test = self.region(lambda i, *_: [self.op("Less", i, self.constant(3), to=BOOL)], types)
        steps = self.region(lambda i, *rest: [self.op("AddV2", i, self.constant(1)), *body(*rest)], types)
        return self.ops(
            "WhileRegion", values, types, f"{attributes} is_stateless = false", f"({test}, {steps})"
        )[1:]

    def function(self, name, write, type_=IMAGE):
        text, result = self._block(write, arguments := [Value("%x", type_)])
        head = f"func.func {'' if name == 'main' else 'private'} @{name}({_typed([*arguments, self.flag])})"
        self.symbols.append(f"{head} -> {result.type} {{\n{text}\nreturn {result.name} : {result.type}\n}}")

    def call(self, name, x, to=None):
        return self.op("StatefulPartitionedCall", x, self.flag, to=to, attributes=f"f = @{name}, {_CALL}")


_CALL = 'config = "", config_proto = "", executor_type = ""'


def chain(p, x, step, count):
    for _ in range(count):
        x = step(p, x)
    return x


def fan(p, x, step, count):
    return p.op("AddN", *(step(p, x) for _ in range(count)))


def functions(p, x, step, count):
    for index in range(count):
        p.function(f"f{index}", lambda x: step(p, x))
        x = p.call(f"f{index}", x)
    return x


def nested_calls(p, x, step, count):
    p.function("f0", lambda x: step(p, x))
    for index in range(1, count):
        p.function(f"f{index}", lambda x, inner=f"f{index - 1}": p.call(inner, step(p, x)))
    return p.call(f"f{count - 1}", x)


def branches(p, x, step, count):
    return chain(p, x, lambda p, x: p.branch(lambda: [step(p, x)], lambda: [x])[0], count)


def nested_branches(p, x, step, count):
    return p.branch(lambda: [nested_branches(p, step(p, x), step, count - 1)], lambda: [x])[0] if count else x


def loops(p, x, step, count):
    return chain(p, x, lambda p, x: p.loop(lambda x: [step(p, x)], [x])[0], count)


def nested_loops(p, x, step, count):
    return p.loop(lambda x: [nested_loops(p, step(p, x), step, count - 1)], [x])[0] if count else x


def long_loop(p, x, step, count):
    return p.loop(lambda x: [chain(p, x, step, count)], [x])[0]


def wide_loop(p, x, step, count):
    """Of every three variables, one changes, one does not, and one is not needed."""

    def body(*values):
        return [value if index % 3 == 1 else step(p, value) for index, value in enumerate(values)]

    return p.op("AddN", *(each for at, each in enumerate(p.loop(body, [x] * count)) if at % 3 < 2))


def shifting_loop(p, x, step, count):
    """Each variable takes its value from the next, so a fact needs as many rounds as there are variables."""

    def body(*values):
        return [*(step(p, value) for value in values[1:]), x]

    return p.loop(body, [p.constant(1.0, IMAGE)] * count)[0]


def text_of(shape, step):
    def make_text(count):
        p = Program()
        p.function("main", lambda x: shape(p, x, step, count))
        return "\n".join(p.symbols)

    return make_text


def cases(pipeline, step, sizes, **preparation):
    """One for each shape in `sizes`."""
    return [
        pass_case(
            pipeline,
            f"{step.__name__}, {shape.__name__}".replace("_", " "),
            text_of(shape, step),
            size,
            **preparation,
        )
        for shape, size in sizes.items()
    ]


def sine(p, x):
    return p.op("Sin", x)


TO_FUNCTIONS = "tf-region-control-flow-to-functional"
TO_GRAPHS = f"{TO_FUNCTIONS},tf-dialect-to-executor-v2"
TO_DATAFLOW = f"{TO_GRAPHS},tf-lower-functional-control-flow"
