"""TensorFlow builds random graphs with several fetches, whose results follow from their edges alone."""

import random
from contextlib import contextmanager

import numpy as np

from .tensorflow import tf, v1

FLOATS = "float16", "bfloat16", "float32", "float64"
INTEGERS = "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"
ON_NUMBERS = """AddV2 Sub Mul Maximum Minimum Less GreaterEqual Equal NotEqual FloorDiv FloorMod Neg Abs Sign
Square SquaredDifference Relu ZerosLike OnesLike"""
OPS = {
    **dict.fromkeys(INTEGERS, f"{ON_NUMBERS} BitwiseAnd BitwiseXor Invert LeftShift RightShift TruncateDiv"),
    **dict.fromkeys(
        FLOATS,
        f"""{ON_NUMBERS} RealDiv DivNoNan MulNoNan Xdivy Sqrt Rsqrt Exp Log Log1p Floor Ceil Round Tanh
        Sigmoid Relu6 Reciprocal IsNan IsFinite SqrtGrad TanhGrad""",
    ),
    **dict.fromkeys(("complex64", "complex128"), "AddV2 Sub Mul Neg Conj Equal ZerosLike OnesLike"),
    "bool": "LogicalAnd LogicalOr LogicalNot Equal NotEqual ZerosLike",
    "string": "Add Equal NotEqual StringLength",
}
NO_GRAPPLER = v1.ConfigProto(
    graph_options={"rewrite_options": {"disable_meta_optimizer": True}}
).SerializeToString()
"""A call has a configuration of its own, and Grappler drops a check that only a control edge needs."""
REDUCTIONS = tf.reduce_max, tf.reduce_min, tf.argmax, tf.argmin


def edge_values(name):
    dtype = tf.as_dtype(name)
    if name in INTEGERS:
        return [0, 1, 2, 7, dtype.max, dtype.min, *([] if dtype.is_unsigned else [-1, -3])]
    if name in FLOATS:
        return [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -300.0, 6.0, 1e-40, np.inf, -np.inf, np.nan]
    return {"bool": [False, True], "string": [b"", b"a", b"\xff\x00b"]}.get(name, [0j, 1 + 0j, -1j, 2 - 3j])


@contextmanager
def control_flow_version(version):
    was_v2 = v1.control_flow_v2_enabled()
    (v1.enable_control_flow_v2 if version == 2 else v1.disable_control_flow_v2)()
    try:
        yield
    finally:
        (v1.enable_control_flow_v2 if was_v2 else v1.disable_control_flow_v2)()


class RandomGraph:
    """Each step takes the value so far and gives the next. One with effects waits for that value."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.version = rng.choice([1, 2])
        self.fed_edges = {}
        with tf.Graph().as_default() as graph, control_flow_version(self.version):
            self.x = v1.placeholder(tf.float32, rng.choice([[2], [None], None]), "x")
            self.p = v1.placeholder(tf.bool, [], "p")
            self.n = v1.placeholder(tf.int32, [], "n")
            self.variables = [
                v1.Variable(
                    [1.0 + n, -0.5], name=f"v{n}", use_resource=self.version == 2 or rng.random() < 0.4
                )
                for n in range(2)
            ]
            tf.group([each.initializer for each in self.variables], name="init")
            self.state = [tf.add(each, 0.5, f"state{n}").name for n, each in enumerate(self.variables)]
            shared = self.step(tf.reshape(self.x, [2]), 1, pure=True)
            self.fetches = [
                tf.identity(self.block(shared, 2, pure=False), f"out{n}").name
                for n in range(rng.randint(1, 2))
            ]
            self.fetches += [tf.identity(self.edge_expression(), f"edge{n}").name for n in range(2)]
        self.graph_def = graph.as_graph_def(add_shapes=rng.random() < 0.3)
        for nodes in self.graph_def.node, *(each.node_def for each in self.graph_def.library.function):
            for node in (each for each in nodes if "config_proto" in each.attr):
                node.attr["config_proto"].s = NO_GRAPPLER

    def feeds(self, rng):
        x = [rng.uniform(-2, 2), rng.uniform(-2, 2)]
        return {"x:0": x, "p:0": rng.random() < 0.5, "n:0": rng.randrange(3), **self.fed_edges}

    def block(self, value, depth, pure):
        for _ in range(self.rng.randint(1, 1 + depth)):
            value = self.step(value, depth, pure)
        return value

    def step(self, value, depth, pure):
        steps = [self.arithmetic, self.arithmetic]
        steps += [] if pure else [self.read, self.write, self.write, self.reread, self.check, self.in_place]
        if depth:
            nested = [self.cond, self.cond, self.loop, self.loop, self.scan, self.call]
            steps += [lambda value, each=each: each(value, depth - 1, pure) for each in nested]
            steps += [lambda value: self.gradient(value, depth)] * (depth == 2)
        return self.rng.choice(steps)(value)

    def constant(self):
        return tf.constant([self.rng.choice([0.0, 1.0, -1.0, 0.5, 2.0])] * 2)

    def arithmetic(self, value):
        return self.rng.choice(
            [
                lambda: value + self.constant(),
                lambda: tf.sin(value * self.constant()),
                lambda: tf.tanh(value) - (-value),
                lambda: tf.maximum(value, 0.0),
                lambda: tf.identity(value) * tf.cast(tf.size(value), tf.float32),
                lambda: tf.reshape(tf.transpose(value[None]), tf.shape(value)),
                lambda: tf.stack(tf.unstack(value, 2)[::-1]),
                lambda: self.after(value, self.constant),
                lambda: self.after(value, lambda: self.constant() + self.constant()),
            ]
        )()

    def after(self, value, make):
        with tf.control_dependencies([value]):
            return make()

    def read(self, value):
        variable = self.rng.choice(self.variables)
        return self.after(value, lambda: tf.sin(variable) + value)

    def write(self, value):
        variable, rng = self.rng.choice(self.variables), self.rng
        change = rng.choice([lambda: tf.tanh(value), self.constant])
        update = rng.choice(
            [
                lambda: v1.assign(variable, tf.cos(change())),
                lambda: v1.assign_add(variable, change()),
                lambda: v1.assign_sub(variable, change()),
                lambda: v1.scatter_add(variable, [0], change()[:1]),
                lambda: v1.train.GradientDescentOptimizer(0.5).apply_gradients([(change(), variable)]),
            ]
        )
        return self.after(self.after(value, update), rng.choice([lambda: tf.identity(value), self.constant]))

    def reread(self, value):
        """Two equal ops read a variable, with a write between them."""
        variable = self.rng.choice(self.variables)
        first = self.after(value, lambda: tf.negative(variable))
        update = self.after(first, lambda: v1.assign_add(variable, self.constant() + 1.0))
        return first * 0.5 + self.after(update, lambda: tf.negative(variable))

    def check(self, value):
        """It fails on some inputs."""
        make = self.rng.choice(
            [
                lambda: tf.debugging.Assert(value[0] < 1.5, [value]),
                lambda: tf.debugging.check_numerics(tf.sqrt(value + 1.5), "negative"),
                lambda: tf.ensure_shape(tf.where(value > -1.5), [2, 1]),
            ]
        )
        return self.after(make(), lambda: tf.identity(value))

    def in_place(self, value):
        fresh = self.after(value, lambda: tf.raw_ops.Empty(shape=[1, 2], dtype=tf.float32, init=True))
        return tf.raw_ops.InplaceAdd(x=fresh, i=[0], v=value[None])[0]

    def cond(self, value, depth, pure):
        choice = self.rng.choice([lambda: self.p, lambda: value[0] > 0.1234, lambda: tf.constant(2) > 1])
        branch = lambda: tf.reshape(self.block(tf.identity(value), depth, pure), [2])  # noqa: E731
        other = self.rng.choice([branch, self.constant, lambda: value])
        return self.after(value, lambda: tf.cond(tf.identity(choice()), *self.rng.sample([branch, other], 2)))

    def loop(self, value, depth, pure):
        count = self.rng.choice([self.n, 0, 1, 2])

        def body(i, value):
            following = tf.reshape(self.block(tf.identity(value), depth, pure), [2])
            return i + 1, following

        return tf.while_loop(lambda i, _: i < count, body, (0, tf.reshape(value, [2])))[1]

    def scan(self, value, depth, pure):
        rows = tf.reshape(tf.stack([value, self.constant()]), [2, 2])
        step = lambda total, row: tf.reshape(self.block(total * 0.5 + row, 0, pure), [2])  # noqa: E731
        return tf.reduce_sum(tf.scan(step, rows, tf.reshape(value, [2])), 0)

    def call(self, value, depth, pure):
        if self.version == 1:
            return self.arithmetic(value)
        return self.after(value, lambda: tf.function(self.block, autograph=False)(value, depth, pure))

    def gradient(self, value, depth):
        start = tf.identity(value)
        (found,) = tf.gradients(self.step(self.block(start, depth - 1, pure=True), 1, pure=True), start)
        return value if found is None else tf.tanh(tf.convert_to_tensor(found)) + value

    def edge_operand(self, name):
        values = [self.rng.choice(edge_values(name)) for _ in range(self.rng.choice([1, 4, 4]))]
        array = np.resize(np.array(values, tf.as_dtype(name).as_numpy_dtype), 4)
        if self.rng.random() < 0.75:
            return tf.constant(array, name)
        placeholder = v1.placeholder(name, [4])
        self.fed_edges[placeholder.name] = array
        return placeholder

    def edge_expression(self):
        rng = self.rng
        value = self.edge_operand(rng.choice(list(OPS)))
        for _ in range(rng.randint(1, 3)):
            name, is_number = value.dtype.name, value.dtype.name in FLOATS + INTEGERS
            graph = v1.get_default_graph()
            if is_number and rng.random() < 0.2:
                value = tf.cast(value, rng.choice([*FLOATS, *INTEGERS, "bool"]))
                continue
            definition = graph.op_def_for_type(rng.choice(OPS[name].split()))
            allowed = [each.allowed_values.list.type for each in definition.attr if each.name == "T"]
            if all(not each or value.dtype.as_datatype_enum in each for each in allowed):
                operands = [value, *(self.edge_operand(name) for _ in definition.input_arg[1:])]
                rng.shuffle(operands)
                given = {arg.name: each for arg, each in zip(definition.input_arg, operands, strict=True)}
                value = getattr(tf.raw_ops, definition.name)(**given)
        return rng.choice(REDUCTIONS)(value) if value.dtype.name in FLOATS and rng.random() < 0.3 else value
