"""Random programs over sequences: scans, maps, folds, RNNs and arrays that grow, with their gradients."""

import random
from collections import Counter

import numpy as np

import tfdialect
from tfdialect.ir.diagnostics import handling_warnings

from .conversion import converted, op_kinds
from .random_programs import v1_graph
from .tensorflow import session, tf, v1

WIDTH = 2
FLATTEN = "tf-functionalize-control-flow,tf-standard-pipeline"
OPTIONS = ("", "{dynamic=true}", "{tensors=false}", "{max-trips=3}", "{dynamic=true max-trips=2}")
TALLY = Counter()
"""How much the checks so far have compared."""


class _Builder:
    """A vector has `WIDTH` numbers, and a sequence is any number of vectors."""

    def __init__(self, seed, has_v1_loops):
        self.random = random.Random(seed)
        self.budget = self.random.choice([1, 1, 2, 2, 3])
        self.has_v1_loops = has_v1_loops
        self.steps = self.random.choice([None, None, 0, 1, 2, 3, 3])
        self.x = v1.placeholder(tf.float32, [self.steps, WIDTH], "x")
        self.w = v1.placeholder(tf.float32, [WIDTH], "w")
        self.n = v1.placeholder(tf.int32, [], "n")

    def choose(self, plain, makers, *arguments):
        if not self.budget or self.random.random() < 0.15:
            return plain
        self.budget -= 1
        return self.random.choice(makers)(*arguments)

    def vector(self, v):
        makers = [self.fold, self.total, self.total, self.total, self.branch, self.last]
        made = self.choose(tf.tanh(v * self.w + 0.3), makers, v)
        return tf.reshape(made, [WIDTH])

    def sequence(self, v):
        makers = [
            self.scan,
            self.map,
            self.rnn,
            self.decode,
            self.decode,
            self.shuffle,
            self.sparse,
            self.parts,
        ]
        return self.choose(self.x * v, makers, v)

    def total(self, v):
        self.budget += 1
        items = self.sequence(v)
        return tf.reduce_sum(items * tf.cumsum(tf.ones_like(items)), 0) * 0.3

    def fold(self, v):
        return self.random.choice([tf.foldl, tf.foldr])(lambda a, b: self.vector(a) + b, self.sequence(v), v)

    def branch(self, v):
        return tf.cond(v[0] > 0, lambda: self.vector(v), lambda: self.vector(-v) * 2)

    def last(self, v):
        """Each iteration reads what the one before it wrote."""
        array = tf.TensorArray(tf.float32, 3, clear_after_read=False).write(0, v)
        _, array = tf.while_loop(
            lambda i, _: i < 2, lambda i, a: (i + 1, a.write(i + 1, self.vector(a.read(i)))), [0, array]
        )
        return array.read(2) + array.read(1)

    def scan(self, v):
        return tf.scan(
            lambda a, b: self.vector(a + b), self.sequence(v), v, reverse=self.random.random() < 0.3
        )

    def map(self, v):
        return tf.map_fn(lambda item: self.vector(item) * v, self.sequence(v))

    def rnn(self, v):
        """As `dynamic_rnn` with sequence lengths builds it."""
        items = self.sequence(v)
        steps = tf.shape(items)[0]
        inputs = tf.TensorArray(tf.float32, steps).unstack(items)

        def step(time, outputs, state):
            state = tf.where(time < self.n, self.vector(state + inputs.read(time)), state)
            return time + 1, outputs.write(time, state), state

        bound = tf.minimum(steps, tf.maximum(1, self.n))
        start = 0, tf.TensorArray(tf.float32, steps, element_shape=[WIDTH]), v
        return tf.while_loop(lambda time, *_: time < bound, step, start, maximum_iterations=steps)[1].stack()

    def decode(self, v):
        bound = self.random.choice([0, 1, 3, self.n, tf.minimum(self.n, 2)])
        stops, stride, appends = (self.random.random() < chance for chance in (0.5, 0.2, 0.2))

        def goes_on(time, _, state):
            return tf.logical_and(time < bound, state[0] < 0.6) if stops else time < bound

        def step(time, outputs, state):
            state = self.vector(state)
            return time + 1, outputs.write(outputs.size() if appends else time * (1 + stride), state), state

        outputs = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[WIDTH])
        return tf.while_loop(goes_on, step, [0, outputs, v])[1].stack()

    def shuffle(self, v):
        items = tf.concat([self.sequence(v), [v, -v]], 0)
        order = tf.argsort(items[:, 0]) if self.random.random() < 0.5 else tf.range(tf.shape(items)[0])[::-1]
        array = tf.TensorArray(tf.float32, tf.shape(items)[0], clear_after_read=False).scatter(order, items)
        # The gradient of a list, unlike that of an array, keeps only one of those for the same index.
        return array.gather([1, 0, 1] if self.has_v1_loops else [1, 0])

    def sparse(self, v):
        """Only some elements are written."""
        array = tf.TensorArray(tf.float32, 4, element_shape=[WIDTH]).write(self.n, self.vector(v))
        return array.stack() if self.random.random() < 0.5 else tf.stack([array.read(1), array.read(2)])

    def parts(self, v):
        items = tf.stack([v, self.vector(v), v * v, -v])
        array = tf.TensorArray(tf.float32, 2, infer_shape=False).split(
            items, self.random.choice([[2, 2], [1, 3]])
        )
        _, doubled = tf.while_loop(
            lambda i, _: i < 2,
            lambda i, a: (i + 1, a.write(i, array.read(1 - i) * v)),
            [0, tf.TensorArray(tf.float32, 2, infer_shape=False)],
        )
        return tf.reshape(doubled.concat(), [4, WIDTH])

    def feeds(self):
        numbers = np.random.default_rng(self.random.getrandbits(32))
        return [
            {
                "x:0": numbers.uniform(-1, 1, [steps if self.steps is None else self.steps, WIDTH]),
                "w:0": numbers.uniform(-2, 2, [WIDTH]),
                "n:0": n,
            }
            for steps, n in ((3, 2), (0, 0), (1, 3))
        ]


def random_program(seed):
    """A GraphDef, outputs and feeds. Every fourth has While and TensorLists, and half have a gradient."""
    has_v1_loops = seed % 4 != 3
    with v1_graph() if has_v1_loops else tf.Graph().as_default() as graph:
        builder = _Builder(seed, has_v1_loops)
        results = [(builder.sequence if builder.random.random() < 0.7 else builder.vector)(builder.w)]
        if builder.random.random() < 0.5:
            results += filter(
                tf.is_tensor, tf.gradients(tf.reduce_sum(tf.sin(results[0])), [builder.x, builder.w])
            )
        outputs = [tf.identity(tf.convert_to_tensor(each), "out").name for each in results]
        tf.identity(tf.reduce_sum(builder.x) + tf.cast(builder.n, tf.float32), "other")
        keep = [name.removesuffix(":0") for name in outputs] + ["other"]
        return v1.graph_util.extract_sub_graph(graph.as_graph_def(), keep), outputs, builder.feeds()


def _results(graph_def, outputs, feeds):
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = -1
    with session(graph_def, config) as running:
        for given in feeds:
            try:
                yield running.run(outputs, given)
            except tf.errors.OpError as error:
                yield error.message


def check_list_program(seed, folder):
    """What is wrong with the lowering of one program."""
    original, outputs, feeds = random_program(seed)
    try:
        with handling_warnings(lambda warning: None):
            lowered = converted(
                original, folder, f"{FLATTEN},tf-lists-pipeline{OPTIONS[seed % len(OPTIONS)]}"
            )
    except tfdialect.CompileError as error:
        return [str(error)]
    kinds = set(op_kinds(lowered))
    problems = [f"{kind} is left" for kind in kinds if kind.startswith(("TensorArray", "Stack"))]
    TALLY["with lists left"] += any("TensorList" in kind for kind in kinds)
    for expected, found in zip(
        *(list(_results(each, outputs, feeds)) for each in (original, lowered)), strict=True
    ):
        TALLY["fail in TensorFlow" if isinstance(expected, str) else "runs compared"] += 1
        if isinstance(expected, str):
            continue
        if isinstance(found, str):
            problems.append(found)
        elif not all(
            a.shape == b.shape and np.allclose(a, b, 1e-4, 1e-4, equal_nan=True)
            for a, b in zip(expected, found, strict=True)
        ):
            problems.append(f"gives {found}, not {expected}")
    return problems
