"""Random TPU computations with host ops at any depth, as MLIR text in both forms.

They mix arithmetic, dynamic shapes, host prints, and a variable that both sides read and write, inside If,
Case, While and (in graph form) calls. Every effect follows the one before it, so there is one right answer.
"""

import itertools
import random

T, DYNAMIC, INT, BOOL = "tensor<2xf32>", "tensor<?xf32>", "tensor<i32>", "tensor<i1>"
HANDLE = "tensor<!tf_type.resource<tensor<2xf32>>>"
LINE = "tensor<!tf_type.string>"
_TASK = "/job:worker/replica:0/task:0/device:"
_DEVICES = ", ".join(f'"{_TASK}{name}"' for name in ("CPU:0", "TPU_SYSTEM:0", "TPU:0"))


class _Builder:
    """Writes the ops of one block. The forms differ in how they write an op and control flow."""

    def __init__(self, seed):
        self.random, self.numbers, self.budget = random.Random(seed), itertools.count(), 24
        self.lines, self.handle, self.on_host = [], "%v", False

    def name(self):
        return f"%n{next(self.numbers)}"

    def mark(self, chance=0.45):
        if self.on_host or self.random.random() > chance:
            return []
        return [f'_xla_outside_compilation = "{self.random.randrange(3)}"']

    def constant(self, value, type_):
        return self.op("Const", [], [type_], [f"value = dense<{value}> : {type_}", *self.mark(0.2)])[0]

    def scalar(self, x):
        axis = self.constant(0, INT)
        return self.op("Sum", [x, axis], ["tensor<f32>"], self.mark())[0]

    def is_large(self, x):
        limit = self.constant(self.random.choice(["0.0", "0.5"]), "tensor<f32>")
        return self.op("Greater", [self.scalar(x), limit], [BOOL], self.mark())[0]

    def block(self, values, depth):
        """Gives a value that most of the new ones feed."""
        values = list(values)
        for _ in range(self.random.randint(1, 3) + 3 * (depth == 0)):
            self.budget -= 1
            steps = [self.arithmetic] * 3 + [self.dynamic, self.print, self.write, self.read]
            if depth < 3 and self.budget > 0:
                steps += [self.branch, self.case, self.loop, *self.more_steps()]
            values.append(self.random.choice(steps)(values[-3:], depth))
        return self.op("AddV2", [values[-1], self.random.choice(values)], [T], self.mark())[0]

    def more_steps(self):
        return []

    def arithmetic(self, values, depth):
        kind = self.random.choice(["Sin", "Tanh", "AddV2", "Sub"])
        operands = self.random.choices(values, k=1 if kind in ("Sin", "Tanh") else 2)
        return self.op(kind, operands, [T], self.mark())[0]

    def dynamic(self, values, depth):
        unique, _ = self.op("Unique", values[-1:], [DYNAMIC, "tensor<2xi32>"], self.mark(0.7))
        for _ in range(self.random.randrange(3)):
            (unique,) = self.op("Cos", [unique], [DYNAMIC], self.mark(0.7))
        return self.op("Mul", [self.scalar(unique), self.random.choice(values)], [T], self.mark())[0]

    def print(self, values, depth):
        if self.random.random() < 0.5:
            (line,) = self.op("AsString", [self.scalar(values[-1])], [LINE], self.mark(1))
        else:
            (line,) = self.op(
                "Const", [], [LINE], [f'value = dense<"at {self.budget}"> : {LINE}', *self.mark(1)]
            )
        self.op("PrintV2", [line], [], self.mark(1), has_effects=True)
        return values[-1]

    def write(self, values, depth):
        kind = self.random.choice(["AssignVariableOp", "AssignAddVariableOp"])
        self.op(kind, [(self.handle, HANDLE), self.random.choice(values)], [], self.mark(), has_effects=True)
        return values[-1]

    def read(self, values, depth):
        return self.op("ReadVariableOp", [(self.handle, HANDLE)], [T], self.mark(), has_effects=True)[0]

    def branch(self, values, depth):
        return self.choice("If", self.is_large(values[-1]), values, 2, depth)

    def case(self, values, depth):
        (index,) = self.op("Cast", [self.scalar(values[-1])], [INT], self.mark())
        return self.choice("Case", index, values, 3, depth)

    def choice(self, kind, selector, values, count, depth):
        branches = [lambda inner, _: [self.block(inner, depth + 1)]] * count
        return self.control_flow(kind, [selector], [], values, branches, [T])[0]

    def loop(self, values, depth):
        def condition(inner, carried):
            if self.random.random() < 0.4:
                self.block([*inner, carried[1]], depth + 2)
            limit = self.constant(self.random.randrange(3), INT)
            return self.op("Less", [carried[0], limit], [BOOL], self.mark(0.3))

        def body(inner, carried):
            (counter,) = self.op("AddV2", [carried[0], self.constant(1, INT)], [INT], self.mark(0.3))
            return [counter, self.block([*inner, carried[1]], depth + 1)]

        start = [self.constant(0, INT), values[-1]]
        return self.control_flow("While", [], start, values, [condition, body], [INT, T])[1]

    def control_flow(self, kind, selector, carried, values, bodies, result_types):
        mark, was_on_host = self.mark(0.15), self.on_host
        self.on_host = was_on_host or bool(mark)
        written = [self.body(kind, carried, values, body) for body in bodies]
        self.on_host = was_on_host
        return self.holder(kind, selector, carried, values, written, result_types, mark)


def _names(values):
    return ", ".join(name for name, _ in values)


def _types(values):
    return ", ".join(type_ for _, type_ in values)


def _typed(values):
    return ", ".join(f"{name}: {type_}" for name, type_ in values)


def _call(kind, operands, result_types, attributes, regions=""):
    signature = f"({_types(operands)}) -> ({', '.join(result_types)})"
    return f'"tf.{kind}"({_names(operands)}) {regions} {{{", ".join(attributes)}}} : {signature}'


class _RegionBuilder(_Builder):
    def op(self, kind, operands, result_types, attributes, has_effects=False, regions=""):
        results = [(self.name(), type_) for type_ in result_types]
        text = _call(kind, operands, result_types, attributes, regions)
        self.lines.append(f"{_names(results)} = {text}" if results else text)
        return results

    def body(self, kind, carried, values, build):
        arguments = [(self.name(), type_) for _, type_ in carried]
        outer, self.lines = self.lines, [f"^bb0({_typed(arguments)}):"]
        self.op("Yield", build(values, arguments), [], [])
        text, self.lines = "\n".join(self.lines), outer
        return f"{{\n{text}\n}}"

    def holder(self, kind, selector, carried, values, bodies, result_types, mark):
        attributes, regions = ["is_stateless = false", *mark], f"({', '.join(bodies)})"
        return self.op(f"{kind}Region", selector + carried, result_types, attributes, regions=regions)


class _GraphBuilder(_Builder):
    def __init__(self, seed):
        super().__init__(seed)
        self.functions, self.last_effect, self.tag = [], None, ['_tpu_replicate = "cluster"']

    def op(self, kind, operands, result_types, attributes, has_effects=False):
        results, control = [(self.name(), type_) for type_ in result_types], self.name()
        after = f"({self.last_effect})" if has_effects and self.last_effect else ""
        text = _call(kind, operands, result_types, attributes + self.tag)
        names = _names([*results, (control, "")])
        self.lines.append(f'{names} = tf_executor.island{after} wraps {text} loc("{control[1:]}")')
        self.last_effect = control if has_effects else self.last_effect
        return results

    def function(self, name, arguments, returned):
        fetched = [*returned, *([(self.last_effect, "!tf_executor.control")] if self.last_effect else [])]
        results = [(f"%r#{index}", type_) for index, (_, type_) in enumerate(returned)]
        nodes = "\n".join(self.lines)
        return f"""func.func {name}({_typed(arguments)}) -> ({_types(returned)}) {{
            %r:{len(returned)} = tf_executor.graph {{\n{nodes}
            tf_executor.fetch {_names(fetched)} : {_types(fetched)}\n}}
            return {_names(results)} : {_types(results)}\n}}"""

    def more_steps(self):
        return [self.call]

    def call(self, values, depth):
        body = [lambda inner, _: [self.block(inner, depth + 1)]]
        return self.control_flow("StatefulPartitionedCall", [], [], values, body, [T])[0]

    def body(self, kind, carried, values, build):
        outer = self.lines, self.handle, self.last_effect, self.tag
        self.lines, self.handle, self.last_effect, self.tag = [], self.name(), None, []
        own, passed = ([(self.name(), type_) for _, type_ in group] for group in (carried, values))
        returned, name = build(passed, own), f"@f{next(self.numbers)}"
        passed.append((self.handle, HANDLE))
        is_loop_body = len(returned) > 1
        self.functions.append(
            self.function(f"private {name}", own + passed, returned + passed * is_loop_body)
        )
        self.lines, self.handle, self.last_effect, self.tag = outer
        return name

    def holder(self, kind, selector, carried, values, bodies, result_types, mark):
        passed = [*values, (self.handle, HANDLE)]
        keys = {"If": ["then_branch", "else_branch"], "While": ["cond", "body"]}.get(kind, ["f"])
        attributes = [f"{key} = {name}" for key, name in zip(keys, bodies, strict=False)]
        if kind == "Case":
            attributes = [f"branches = [{', '.join(bodies)}]"]
        if kind == "StatefulPartitionedCall":
            attributes += ['config = ""', 'config_proto = ""', 'executor_type = ""']
        else:
            attributes.append("is_stateless = false")
        result_types = result_types + [type_ for _, type_ in passed] * (kind == "While")
        return self.op(kind, selector + carried + passed, result_types, attributes + mark, has_effects=True)


def cluster_form(seed):
    """A `tf_device.cluster` in region form."""
    builder = _RegionBuilder(seed)
    (result, _), ops = builder.block([("%x", T), ("%y", T)], 0), "\n".join(builder.lines)
    return f"""module attributes {{tf.devices = [{_DEVICES}]}} {{
        func.func @main(%x: {T}, %y: {T}, %v: {HANDLE}) -> {T} {{
        %r = "tf_device.cluster"() ({{\n{ops}\ntf_device.return {result} : {T}
        }}) {{num_cores_per_replica = 1, topology = "", device_assignment = []}} : () -> {T}
        return %r : {T}\n}}\n}}"""


def graph_form(seed):
    """The graph that `tpu.rewrite` would write."""
    builder = _GraphBuilder(seed)
    builder.op("TPUReplicateMetadata", [], [], ["num_replicas = 1"])
    tag, builder.tag = builder.tag, []
    inputs = [builder.op("TPUReplicatedInput", [(name, T)], [T], [])[0] for name in ("%x", "%y")]
    builder.tag = tag
    result = builder.block(inputs, 0)
    builder.tag = []
    returned = builder.op("TPUReplicatedOutput", [result], [T], [])
    main = builder.function("@main", [("%x", T), ("%y", T), ("%v", HANDLE)], returned)
    return "\n".join([main, *builder.functions])
