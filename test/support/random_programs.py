"""Random TensorFlow 1 programs: nested conds, cases and loops, with gradients, variables and random values.

program = random_program(seed)
assert differences(program, transformed_graph_def) == []

Every program has one right answer. Its writes commute or are ordered, and its random values cancel out unless
they are drawn twice.
"""

import itertools
import operator
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .tensorflow import session, tf, v1

WIDTH = 2
INITIALIZER = "init"


@dataclass(frozen=True)
class Program:
    graph_def: object
    feeds: list
    """Several sets of values for the placeholders, by tensor name."""
    outputs: list
    """Tensor names."""
    variables: list
    """The tensors that read the variables which the program writes. `INITIALIZER` sets all variables."""


@contextmanager
def v1_graph():
    """A new default graph in which conds and loops are made of Switch and Merge."""
    was_enabled = v1.control_flow_v2_enabled()
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        if was_enabled:
            v1.enable_control_flow_v2()


class _Builder:
    """Each step takes the values in scope, and `pending`: what must run for the effects in it to happen."""

    def __init__(self, seed, size, variables, random_ops):
        self.random = random.Random(seed)
        self.budget = size
        self.random_ops = random_ops
        self.inputs = [v1.placeholder(tf.float32, [WIDTH], name) for name in "xy"]
        self.flags = [v1.placeholder(tf.bool, [], name) for name in "pq"]
        self.count = v1.placeholder(tf.int32, [], "n")
        start = np.linspace(-0.5, 1, WIDTH, dtype=np.float32)
        kinds = (True, False) if variables else ()
        self.weights = [v1.Variable(start, name="weight", use_resource=resource) for resource in kinds]
        self.tallies = [v1.Variable(0, name="tally", use_resource=True) for _ in kinds]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, values):
        return self.random.choice(values[-3:] if self.chance(0.6) else values)

    def predicate(self, values):
        if self.chance(0.4):
            test = tf.reduce_sum(self.pick(values)) > self.random.choice([-0.313, 0.217, 0.719])
        else:
            test = self.random.choice(self.flags)
        if self.chance(0.15):
            test = tf.logical_and(test, self.random.choice(self.flags))
        return tf.logical_not(test) if self.chance(0.2) else test

    def arithmetic(self, values):
        a, b = self.pick(values), self.pick(values)
        steps = [
            lambda: tf.sin(a),
            lambda: tf.tanh(a * b),
            lambda: a - b * 0.5,
            lambda: tf.cos(a) + b,
            lambda: tf.constant([0.25] * WIDTH),
        ]
        if self.weights:
            steps.append(lambda: tf.tanh(a * self.random.choice(self.weights)))
        if self.random_ops:
            steps.append(lambda: a * (noise := v1.random_uniform([WIDTH], 1, 2)) / noise)
        return self.random.choice(steps)()

    def effect(self):
        return self.random.choice(self.tallies).assign_add(self.random.randrange(1, 1000), read_value=False)

    def block(self, values, depth, pending):
        values = list(values)
        for _ in range(self.random.randint(1, 3) if depth else 4):
            if self.budget > 0 and depth < 3 and self.chance(0.45 if depth else 0.8):
                self.budget -= 1
                step = self.random.choice([self.cond] * 4 + [self.loop] * 3 + [self.case, self.scan])
                values += step(values, depth + 1, pending)
            else:
                values.append(self.arithmetic(values))
        if depth and self.tallies and self.chance(0.25):
            pending.append(self.effect())
        return values

    def branch(self, values, depth, count):
        """Only its first result waits for its effects."""

        def run():
            pending = []
            inner = self.block(values, depth, pending) if self.chance(0.85) else values
            first, *others = (self.pick(inner) for _ in range(count))
            with tf.control_dependencies(pending):
                return [tf.identity(first) if pending else first, *others]

        return run

    def cond(self, values, depth, pending):
        count = self.random.randint(1, 3)
        branches = [self.branch(values, depth, count) for _ in range(2)]
        results = v1.cond(self.predicate(values), *branches, strict=True)
        pending.append(results[0])
        return results

    def case(self, values, depth, pending):
        first, second, default = (self.branch(values, depth, 1) for _ in range(3))
        tests = [(self.predicate(values), first), (self.predicate(values), second)]
        results = v1.case(tests, default, strict=True)
        pending.append(results[0])
        return results

    def loop(self, values, depth, pending):
        limit = self.count if self.chance(0.5) else self.random.randint(0, 3)
        noise = []

        def goes_on(index, *_):
            with tf.control_dependencies([self.effect()] if self.tallies and self.chance(0.2) else []):
                if self.random_ops and self.chance(0.2):
                    with tf.control_dependencies([index]):
                        noise.append(v1.random_uniform([], 1, 2))
                    return tf.logical_and(index < limit, noise[0] > 0)
                return index < limit

        def body(index, *carried):
            inner_pending = []
            inner = self.block([*values, *carried], depth, inner_pending)
            results = [tf.tanh(self.pick(inner) + each) if self.chance(0.8) else each for each in carried]
            if noise:
                results[0] = results[0] * noise[0] / noise[0]
            with tf.control_dependencies(inner_pending):
                return [index + 1, *results]

        initial = [self.pick(values) for _ in range(self.random.randint(1, 2))]
        parallel = self.random.choice([1, 10])
        index, *results = v1.while_loop(goes_on, body, [0, *initial], parallel_iterations=parallel)
        pending.append(index)
        return results

    def scan(self, values, depth, pending):
        rows = tf.stack([self.pick(values) for _ in range(2)])
        steps = v1.scan(lambda total, row: tf.tanh(total + self.arithmetic([*values, row])), rows)
        return [tf.reduce_mean(steps, 0)]


def random_program(seed, *, size=5, gradients=True, variables=True, random_ops=True):
    """A program with up to `size` conds and loops."""
    with v1_graph() as graph:
        builder = _Builder(seed, size, variables, random_ops)
        values = builder.block(builder.inputs, 0, [])
        outputs = [values[-1], builder.pick(values), tf.add_n(values[2:])]
        if gradients and builder.chance(0.7):
            updates = [builder.effect()] if variables and builder.chance(0.3) else []
            with tf.control_dependencies(updates):
                found = tf.gradients(builder.random.choice(outputs), builder.inputs + builder.weights)
            outputs += [gradient for gradient in found if gradient is not None]
        names = [tf.identity(output, "out").name for output in outputs]
        reads = [tf.identity(tally, "read").name for tally in builder.tallies]
        tf.group(v1.global_variables_initializer(), name=INITIALIZER)
    numbers = np.random.default_rng(seed)
    feeds = [
        {
            "x:0": numbers.uniform(-1, 1, WIDTH).astype(np.float32),
            "y:0": numbers.uniform(-1, 1, WIDTH).astype(np.float32),
            "p:0": p,
            "q:0": q,
            "n:0": int(numbers.integers(4)),
        }
        for p in (True, False)
        for q in (True, False)
    ]
    return Program(graph.as_graph_def(), feeds, names, reads)


def results(program, graph_def, *, optimize=False, alone=True):
    """For each set of feeds: all outputs, then with `alone` the first by itself, each followed by the
    variables."""
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = not optimize
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    config.graph_options.optimizer_options.global_jit_level = v1.OptimizerOptions.OFF
    found = {}
    with session(graph_def, config) as running:
        for number, feeds in enumerate(program.feeds):
            for fetches in [program.outputs, program.outputs[:1]][: 1 + alone]:
                running.run(INITIALIZER)
                values = running.run(fetches, feeds) + running.run(program.variables)
                for name, value in zip(fetches + program.variables, values, strict=True):
                    found[f"feeds {number}, {len(fetches)} fetched: {name}"] = value
    return found


def differences(program, graph_def, *, optimize=False, alone=True):
    """Where `graph_def` gives something else than the program. With `optimize`, Grappler rewrites it
    first."""
    expected = results(program, program.graph_def, alone=alone)
    found = results(program, graph_def, optimize=optimize, alone=alone)
    return [
        f"{key} is {found[key]}, not {value}"
        for key, value in expected.items()
        if not np.allclose(found[key], value, rtol=1e-4 * (value.dtype.kind == "f"), atol=1e-4)
    ]


class _Switchboard:
    """Keeps with each tensor the cases, as `(p, q, whether n > 0, n)`, in which it is alive."""

    CASES = frozenset(itertools.product((False, True), (False, True), (False, True), range(3)))

    def __init__(self, seed):
        self.random = random.Random(seed)
        x, p, q = (
            v1.placeholder(dtype, [], name)
            for name, dtype in zip("xpq", (tf.float32, tf.bool, tf.bool), strict=True)
        )
        self.index = n = v1.placeholder(tf.int32, [], "n")
        self.tally = v1.Variable(0, name="tally", use_resource=True)
        self.values = [(x, self.CASES)]
        self.tests = [
            (lambda: p, lambda case: case[0]),
            (lambda: tf.logical_not(p), lambda case: not case[0]),
            (lambda: tf.identity(q), lambda case: case[1]),
            (lambda: n > 0, lambda case: case[2]),
            (lambda: n <= 0, lambda case: not case[2]),
        ]

    def pick(self):
        return self.random.choice(self.values[-6:] if self.random.random() < 0.7 else self.values)

    def branches(self, value, alive):
        if self.random.random() < 0.15:
            count = {"num_outs": v1.AttrValue(i=3), "T": v1.AttrValue(type=1)}
            outputs = (
                v1.get_default_graph()
                .create_op("_SwitchN", [value, self.index], name="s", attrs=count)
                .outputs
            )
            taken = operator.itemgetter(3)
        else:
            test, taken = self.random.choice(self.tests)
            outputs = tf.raw_ops.Switch(data=value, pred=test())
        return [
            (each, frozenset(case for case in alive if taken(case) == port))
            for port, each in enumerate(outputs)
        ]

    def switch(self):
        self.values += [(tf.sin(value + 1), alive) for value, alive in self.branches(*self.pick()) if alive]

    def combine(self):
        (a, first), (b, second) = self.pick(), self.pick()
        if first & second:
            with tf.control_dependencies([b] if self.random.random() < 0.3 else []):
                self.values.append((a - tf.cos(b), first & second))

    def merge(self):
        inputs, alive = [], frozenset()
        for value, where in (self.pick() for _ in range(6)):
            if where.isdisjoint(alive):
                inputs, alive = [*inputs, value], alive | where
        value, index = tf.raw_ops.Merge(inputs=inputs)
        self.values.append(
            (value + tf.cast(index, tf.float32) if self.random.random() < 0.3 else value, alive)
        )

    def completed(self, value, alive):
        """`value` where it is alive, after a count of that, and the input elsewhere."""
        with tf.control_dependencies([value]):
            counted = self.tally.assign_add(self.random.randrange(1, 1000), read_value=False)
        inputs, pending = [value], [(self.values[0][0], self.CASES)]
        while pending:
            other, where = pending.pop()
            if where and where.isdisjoint(alive):
                inputs.append(other)
            elif not where <= alive:
                pending += self.branches(other, where)
        with tf.control_dependencies([counted]):
            return tf.raw_ops.Merge(inputs=inputs)[0]


def random_switches(seed, *, size=25):
    """A program of bare Switches and Merges that no `tf.cond` builds: conditions in any order, Merges of many
    inputs or of only some cases, `_SwitchN`, used indices, and control edges out of branches."""
    with v1_graph() as graph:
        board = _Switchboard(seed)
        for _ in range(size):
            board.random.choice([board.switch, board.combine, board.merge])()
        names = [tf.identity(board.completed(*board.pick()), "out").name for _ in range(2)]
        reads = [tf.identity(board.tally, "read").name]
        tf.group(v1.global_variables_initializer(), name=INITIALIZER)
    cases = itertools.product((False, True), (False, True), (-1, 0, 1, 2))
    return Program(
        graph.as_graph_def(), [{"x:0": 0.5, "p:0": p, "q:0": q, "n:0": n} for p, q, n in cases], names, reads
    )
