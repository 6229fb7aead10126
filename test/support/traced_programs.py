"""Programs that TensorFlow traces twice: for two TPU replicas, and with no TPU.

Each graph has the inputs `x0` and `x1`, and the nodes `init`, `step`, and `value<N>` for each variable.
"""

from contextlib import contextmanager
from importlib import import_module

import numpy as np

from .tensorflow import tf, v1

xla_sharding = import_module("tensorflow.python.compiler.xla.experimental.xla_sharding")
tpu_ops = import_module("tensorflow.python.tpu.ops.tpu_ops")

FEEDS = {"x0": np.float32([[1, 2], [0.5, -1], [0, 3]]), "x1": np.float32([[-2, 1], [1, 1], [0.25, 0]])}
OPTIMIZERS = {
    "descent": lambda: v1.train.GradientDescentOptimizer(0.125),
    "momentum": lambda: v1.train.MomentumOptimizer(0.125, 0.5),
    "adam": lambda: v1.train.AdamOptimizer(0.125),
}


@contextmanager
def _tracing(v1_control_flow=False):
    """Gives the graph and its inputs, and then adds the nodes that start and show its variables."""
    (v1.disable_control_flow_v2 if v1_control_flow else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            yield graph, [v1.placeholder(tf.float32, value.shape, name) for name, value in FEEDS.items()]
            for number, variable in enumerate(v1.global_variables()):
                tf.identity(variable.read_value(), f"value{number}")
            v1.variables_initializer(v1.global_variables(), "init")
    finally:
        v1.enable_control_flow_v2()


def _in_place(function, *arguments):
    return function(*arguments)


def _loss(x, weights, bias, on_host):
    return tf.reduce_mean(tf.square(tf.tanh(tf.matmul(on_host(tf.cos, tf.sin(x)), weights) + bias) - 1))


def training_step(optimizer_name, *, on_tpu):
    """One step on the sum of the two replicas' gradients. `step` gives their losses."""
    with _tracing() as (graph, inputs):
        model = [tf.Variable([[0.5], [-0.25]], name="weights"), tf.Variable([0.125], name="bias")]
        optimizer = OPTIMIZERS[optimizer_name]()

        def replica(x):
            loss = _loss(x, *model, v1.tpu.outside_compilation)
            gradients = [tpu_ops.cross_replica_sum(each, [[0, 1]]) for each in tf.gradients(loss, model)]
            with tf.control_dependencies([loss, *gradients]):
                return loss, optimizer.apply_gradients(zip(gradients, model, strict=True))

        if on_tpu:
            tf.stack([loss for (loss,) in v1.tpu.replicate(replica, [[x] for x in inputs])], name="step")
        else:
            losses = [_loss(x, *model, _in_place) for x in inputs]
            gradients = tf.gradients(losses, model)
            with tf.control_dependencies([*losses, *gradients]):
                update = optimizer.apply_gradients(zip(gradients, model, strict=True))
            with tf.control_dependencies([update]):
                tf.stack(losses, name="step")
    return graph


def _after(effect, value):
    with tf.control_dependencies([effect]):
        return tf.identity(value)


def host_at_both_ends(x, v, on_host):
    y = tf.sin(on_host(tf.cos, x)) + v
    return on_host(tf.tanh, _after(v.assign_add(y[0], read_value=False), y))


def host_writes_last(x, v, on_host):
    y = tf.sin(x)
    return _after(on_host(lambda: tf.raw_ops.AssignAddVariableOp(resource=v.handle, value=y[0])), y)


def writes_a_constant(x, v, on_host):
    return _after(v.assign([3.0, 4.0], read_value=False), x)


def branch_writes(x, v, on_host):
    def taken():
        y = on_host(tf.cos, x) * v
        return _after(v.assign_sub(y[1], read_value=False), y)

    return tf.cond(x[0, 0] > 0, taken, lambda: x + v)


def loop_writes(x, v, on_host):
    def body(i, y):
        y = tf.sin(on_host(tf.cos, y + v))
        return i + 1, _after(v.assign_add(y[0], read_value=False), y)

    return tf.while_loop(lambda i, _: i < 3, body, [0, x], parallel_iterations=1)[1]


def call_writes(x, v, on_host):
    @tf.function(autograph=False)
    def inner(y):
        v.assign(tf.sin(y[0]) * v)
        return tf.tanh(y) + v

    return inner(on_host(tf.cos, inner(x)))


def sparse_update(x, v, on_host):
    picked = tf.gather(v, [1, 0])
    return _after(v.scatter_add(tf.IndexedSlices(x[0] * picked, tf.constant([1, 1]))).op, x * picked)


def loop_gradient(x, v, on_host):
    start = v.read_value()
    y = tf.while_loop(
        lambda i, _: i < 2, lambda i, y: (i + 1, tf.sin(y * x)), [0, start + x], maximum_iterations=2
    )
    return _after(v.assign_sub(tf.gradients(y[1], start)[0], read_value=False), y[1])


def scan(x, v, on_host):
    return tf.scan(lambda total, row: tf.sin(total) + row, x, v.read_value())


def dynamic_shape(x, v, on_host):
    return x * tf.reduce_sum(tf.sin(on_host(lambda: tf.unique(tf.reshape(x, [-1])).y))) + v


COMPUTATIONS = [host_at_both_ends, host_writes_last, writes_a_constant, branch_writes, loop_writes]
COMPUTATIONS += [call_writes, sparse_update, loop_gradient, scan, dynamic_shape]


def one_replica(computation, *, on_tpu, v1_control_flow=False):
    """`step` runs the computation on `x0`, and `evaluate` is a second one that only reads the variable."""
    with _tracing(v1_control_flow) as (graph, (x, other)):
        v = tf.Variable([0.5, -0.25], name="v")
        if on_tpu:
            (stepped,) = v1.tpu.rewrite(lambda x: computation(x, v, v1.tpu.outside_compilation), [x])
            (evaluated,) = v1.tpu.rewrite(lambda x: x * v, [other])
        else:
            stepped, evaluated = computation(x, v, _in_place), other * v
        tf.identity(stepped, "step")
        tf.identity(evaluated, "evaluate")
    return graph


def in_function(step, v):
    function = tf.function(step, autograph=False)
    return function() + function()


def in_host_loop(step, v):
    def body(i, total):
        y = step()
        return i + 1, _after(v.assign_add(y[0, 0], read_value=False), total + y)

    return tf.while_loop(lambda i, _: i < 2, body, [0, tf.zeros([2, 3, 2])], parallel_iterations=1)[1]


def in_constant_branch(step, v):
    return tf.cond(tf.constant(1) + 1 > 0, step, lambda: tf.zeros([2, 3, 2]))


def two_replicas(caller, *, on_tpu):
    """The replicas take different branches. `caller` says where in the host's program they run."""

    def computation(x, on_host):
        y = tf.cond(x[0, 0] > 0, lambda: on_host(tf.cos, tf.sin(x)) * v, lambda: x + v)
        return tf.while_loop(lambda i, _: i < 2, lambda i, z: (i + 1, on_host(tf.tanh, z + v)), [0, y])[1]

    def step():
        if not on_tpu:
            return tf.stack([computation(x, _in_place) for x in inputs])
        results = v1.tpu.replicate(
            lambda x: computation(x, v1.tpu.outside_compilation), [[x] for x in inputs]
        )
        return tf.stack([y for (y,) in results])

    with _tracing() as (graph, inputs):
        v = tf.Variable([0.5, -0.25], name="v")
        tf.identity(caller(step, v), "step")
    return graph


def once(step, v):
    return step()


def shared_variable(computation, caller, *, v1_control_flow=False):
    """Two replicas on different inputs update one variable that is not mirrored. Nothing is on the host."""

    def step():
        results = v1.tpu.replicate(lambda x: computation(x, v, _in_place), [[x] for x in inputs])
        return tf.stack([y for (y,) in results])

    with _tracing(v1_control_flow) as (graph, inputs):
        v = tf.Variable([0.5, -0.25], name="v")
        tf.identity(caller(step, v), "step")
    return graph


def printing():
    def computation(x):
        return _after(v1.tpu.outside_compilation(lambda y: tf.print("y is", y), x / 4), x)

    with _tracing() as (graph, (x, _)):
        tf.identity(v1.tpu.rewrite(computation, [x])[0], "step")
    return graph


def two_cores(*, on_tpu):
    """One replica, whose input is split over two cores."""
    cores = [[[0, 0, 0, 0], [0, 0, 0, 1]]]
    topology = tf.tpu.experimental.Topology(mesh_shape=[1, 1, 1, 2], device_coordinates=cores)

    def computation(x):
        y = tf.sin(xla_sharding.split(x, 1, 2, use_sharding_op=True) if on_tpu else x) * v
        return _after(v.assign_add(y[0], read_value=False), y)

    with _tracing() as (graph, (x, _)):
        v = tf.Variable([0.5, -0.25], name="v")
        assignment = tf.tpu.experimental.DeviceAssignment(topology, cores)
        y = v1.tpu.rewrite(computation, [x], device_assignment=assignment)[0] if on_tpu else computation(x)
        tf.identity(y, "step")
    return graph


def mirrored_variables(*, on_tpu):
    """Each replica adds to a variable of its own, as under a `TPUStrategy`."""

    def update(handle, x):
        y = tf.sin(x) * tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)
        return _after(tf.raw_ops.AssignAddVariableOp(resource=handle, value=y[0]), y)

    with _tracing() as (graph, inputs):
        handles = [tf.Variable([0.5, start], name="v").handle for start in (1.0, 2.0)]
        if on_tpu:
            own = tpu_ops.tpu_replicated_input(handles, is_mirrored_variable=True)
            results = [y for (y,) in v1.tpu.replicate(lambda x: update(own, x), [[x] for x in inputs])]
        else:
            results = list(map(update, handles, inputs))
        tf.stack(results, name="step")
    return graph


def shapes_from_values(x, v, on_host):
    """XLA needs the values of `x` and of `v` to compile this."""
    rows = tf.cast(x[0, 1], tf.int32)
    return tf.reduce_sum(tf.reshape(x, [rows, -1]), tf.cast(v[0] * 2, tf.int32))


def asks_if_initialized(x, v, on_host):
    with tf.init_scope():
        never_set = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="never_set")
    return x + tf.cast(tf.raw_ops.VarIsInitializedOp(resource=never_set), tf.float32)


JIT_COMPUTATIONS = [each for each in COMPUTATIONS if each is not dynamic_shape]
JIT_COMPUTATIONS += [shapes_from_values, asks_if_initialized]


def jit_compiled(computation, *, jit_compile):
    with _tracing() as (graph, (x, other)):
        v = tf.Variable([0.5, -0.25], name="v")
        function = tf.function(
            lambda x: computation(x, v, _in_place), jit_compile=jit_compile, autograph=False
        )
        tf.identity(function(x), "step")
        tf.identity(other * v, "evaluate")
    return graph
