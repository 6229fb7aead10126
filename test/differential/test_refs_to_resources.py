"""Graphs with ref variables give the same numbers in a Session once those are resources."""

import numpy as np
import pytest

import tfdialect
from support.conversion import converted, op_kinds, v1_ops
from support.random_programs import v1_graph
from support.tensorflow import session, tf, v1

raw = tf.raw_ops
PASSES = ["tf-refs-to-resources", "tf-functionalize-control-flow"]
PLAIN = v1.ConfigProto(
    graph_options={
        "rewrite_options": {"disable_meta_optimizer": True},
        "optimizer_options": {"opt_level": -1},
    }
)


def ref(value, name="v"):
    return v1.Variable(value, name=name, use_resource=False)


def view_after_a_write(x, p):
    v = ref(1.0)
    with tf.control_dependencies([v.value()]):
        write = v1.cond(p, lambda: v.assign_add(x), lambda: v.assign_sub(x))
    with tf.control_dependencies([write]):
        return v.value() * 2


def view_in_a_loop(x, p):
    v = ref(1.0)

    def body(n, total):
        total = v1.cond(p, lambda: total + v.value(), lambda: total * v.value())
        with tf.control_dependencies([total]), tf.control_dependencies([v.assign_add(x)]):
            return n + 1, total + 0

    return v1.while_loop(lambda n, _: n < 3, body, [0, x], parallel_iterations=1)[1]


def chained_updates(x, p):
    v, count = ref([1.0, 2, 3]), ref(0, "count")

    def update():
        scattered = v1.scatter_nd_sub(v1.scatter_add(v, [2], [x]), [[0]], [x])
        sliced = raw.StridedSliceAssign(ref=scattered, begin=[1], end=[2], strides=[1], value=[x])
        return sliced * tf.cast(count.count_up_to(9) + 1, tf.float32)

    return v1.cond(p, update, lambda: tf.fill([3], tf.cast(v1.is_variable_initialized(v), tf.float32)))


def new_shape(x, p):
    v = ref([1.0])
    return v1.cond(p, lambda: tf.reduce_sum(v1.assign(v, [x, x], validate_shape=False)), lambda: x)


def stack(x, p):
    handle = raw.Stack(elem_type=tf.float32)
    count, _ = v1.while_loop(
        lambda n, _: n < 3,
        lambda n, y: (n + 1, raw.StackPush(handle=handle, elem=y * 2)),
        [0, x],
        parallel_iterations=1,
    )
    with tf.control_dependencies([count, _]):
        return raw.StackPop(handle=handle, elem_type=tf.float32)


def old_table(x, p):
    table = raw.HashTable(key_dtype=tf.int64, value_dtype=tf.float32)
    v1.add_to_collection(
        "table_initializer", raw.InitializeTable(table_handle=table, keys=np.array([1]), values=[5.0])
    )
    return v1.cond(
        p, lambda: raw.LookupTableFind(table_handle=table, keys=np.array(1), default_value=x), lambda: x
    )


def results(graph_def):
    with session(graph_def, PLAIN) as running:
        running.run("setup")
        return [running.run("out:0", {"x:0": 0.75, "p:0": p}) for p in (True, False, True)]


@pytest.mark.parametrize("name", PASSES)
@pytest.mark.parametrize(
    "make", [view_after_a_write, view_in_a_loop, chained_updates, new_shape, stack, old_table]
)
def test_same_results(make, name, tmp_path):
    with v1_graph() as graph:
        tf.identity(make(v1.placeholder(tf.float32, [], "x"), v1.placeholder(tf.bool, [], "p")), "out")
        tf.group(v1.global_variables_initializer(), v1.tables_initializer(), name="setup")
    expected = results(graph.as_graph_def())
    changed = converted(graph.as_graph_def(), tmp_path, name)
    assert not {"VariableV2", "Stack"}.intersection(op_kinds(changed))
    np.testing.assert_allclose(results(changed), expected, rtol=1e-6)


def normalized(x, is_training):
    """Batch norm as TF1 scripts wrote it, with the averages updated inside the cond."""
    mean, variance = tf.nn.moments(x, [0])
    average = tf.train.ExponentialMovingAverage(0.5)

    def update():
        with tf.control_dependencies([average.apply([mean, variance])]):
            return tf.identity(mean), tf.identity(variance)

    moments = v1.cond(is_training, update, lambda: (average.average(mean), average.average(variance)))
    return tf.nn.batch_normalization(x, *moments, v1.get_variable("offset", [4]), None, 1e-3)


@pytest.mark.parametrize("name", PASSES)
def test_training_with_batch_norm_in_a_cond(name, tmp_path):
    data = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
    was_enabled = v1.resource_variables_enabled()
    v1.disable_resource_variables()
    try:
        with v1_graph(), v1.variable_scope("", use_resource=False):
            x, is_training = v1.placeholder(tf.float32, [8, 4], "x"), v1.placeholder(tf.bool, [], "training")
            y = tf.tanh(normalized(x @ v1.get_variable("w", [4, 4]), is_training))
            v1.train.AdamOptimizer(0.05).minimize(tf.reduce_mean((y - x) ** 2, name="loss"), name="train")
            with v1.Session() as running:
                running.run(v1.global_variables_initializer())
                v1.train.Saver().save(running, str(tmp_path / "model"))
    finally:
        v1.enable_resource_variables() if was_enabled else None
    tfdialect.run_passes(module := tfdialect.load(tmp_path / "model.meta"), name)
    tfdialect.save(module, tmp_path / "new.meta", like=tmp_path / "model.meta")

    def losses(meta):
        with tf.Graph().as_default() as graph, v1.Session() as running:
            v1.train.import_meta_graph(str(tmp_path / meta)).restore(running, str(tmp_path / "model"))
            steps = [
                running.run(["loss:0", "train"], {"x:0": data + n, "training:0": True})[0] for n in range(10)
            ]
            steps.append(running.run("loss:0", {"x:0": data, "training:0": False}))
            values = [value.sum() for value in running.run(v1.global_variables())]
            return steps + values, graph.as_graph_def()

    (expected, before), (found, after) = losses("model.meta"), losses("new.meta")
    assert "RefSwitch" in op_kinds(before) and "VarHandleOp" in op_kinds(after)
    assert name == PASSES[0] or not v1_ops(after)
    np.testing.assert_allclose(found, expected, rtol=1e-4)
